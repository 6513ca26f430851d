"""Which of the tick's own variables a `strict` run inherits. It gets all that `env` sets."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

# Behind a company's proxy, no provider is reached without these.
CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
)
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_OF_ANY_PROGRAM = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "NO_COLOR"),
    *("LANG", "LANGUAGE", "LC_*", "TZ"),
    "XDG_*_HOME",
    *CERTIFICATES,
    *_PROXIES,
    *(name.lower() for name in _PROXIES),
)


def kept(inherited: Mapping[str, str], needed: Collection[str]) -> dict[str, str]:
    """`needed` has the globs of the run's driver."""
    globs = (*_OF_ANY_PROGRAM, *needed)
    return {
        name: value
        for name, value in inherited.items()
        if any(fnmatchcase(name, glob) for glob in globs)
    }

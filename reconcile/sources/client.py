"""The one HTTP client of all sources.

A URL is either the user's own, from the config, or a link that a feed or a note supplies. The
user's may be private, and may come with a key. Neither holds for a link, and a redirect to another
site is a link too.

A key may also stand anywhere in the user's URL, or in one to which it redirects. So no message
shows those.
"""

import re
import socket
import time
from collections.abc import Mapping
from email.message import Message
from http.client import responses
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from msgspec import Struct
from urllib3 import exceptions
from urllib3.util import Url, parse_url

from reconcile import __version__
from reconcile.model.text import one_line, short_hash
from reconcile.sources.connections import USUAL_PORTS, port_of, response_to, shown
from reconcile.sources.errors import Failure, KeptOff, Refused, Unavailable, Unreachable
from reconcile.sources.time_limit import time_limit

TOTAL_SECONDS = 60.0  # for one request, from the look-up to the last byte
SIZE_LIMIT = 20 * 2**20  # after decompression
MOST_REDIRECTS = 5
LONGEST_WAIT = 30  # seconds. A server that asks for more is left alone until a later poll.
MOST_WAITS = 2  # for one request
LONGEST_KEEPING_OFF = 24 * 3600
MOST_SITES_KEPT_OFF = 200

_HEADERS = {
    "User-Agent": f"reconcile/{__version__}",
    "Accept": "*/*",
    "Accept-Encoding": "gzip, deflate",
}
_REDIRECTS = (301, 302, 303, 307, 308)
_NOT_MODIFIED = 304
_TRY_LATER = (408, 429)  # and all from 500 on
# What can be stored, and sent back in a header.
_VALIDATOR = re.compile(r"[ -~]{1,200}")


class Validators(Struct, frozen=True, omit_defaults=True):
    """By these a server can tell that we have its present version."""

    etag: str = ""
    modified: str = ""


class Answer(Struct, frozen=True):
    """What a server has sent."""

    url: str  # after any redirects, and without a password
    place: str  # for messages
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def is_unchanged(self) -> bool:
        """Whether the server has sent no body because of our validators."""
        return self.status == _NOT_MODIFIED

    @property
    def validators(self) -> Validators:
        """For the next request."""
        etag = _VALIDATOR.fullmatch(self.headers.get("ETag", ""))
        modified = _VALIDATOR.fullmatch(self.headers.get("Last-Modified", ""))
        return Validators(etag[0] if etag else "", modified[0] if modified else "")

    @property
    def content_type(self) -> Message:
        """That header, parsed. A server that names no type is taken to send a page."""
        message = Message()
        message["Content-Type"] = self.headers.get("Content-Type", "text/html")
        return message


class Client:
    """Raises a Failure for whatever is no answer with a body, or "not modified"."""

    def __init__(self, *, allow_private: bool, kept_off: dict[str, float]) -> None:
        """`kept_off` has the time until which each site is left alone. It is changed in place."""
        self._allow_private = allow_private
        self._kept_off = kept_off
        now = time.time()
        for site, until in list(kept_off.items()):
            # A time that is too far off is from before the clock was set back.
            if not now < until <= now + LONGEST_KEEPING_OFF:
                del kept_off[site]

    def get_own(
        self,
        url: str,
        place: str,
        key: Mapping[str, str] | None = None,
        known: Validators | None = None,
    ) -> Answer:
        """Fetch a URL of the config. `place` names it in messages, and only its site sees `key`."""
        own = _parsed(url, place)
        secret = dict(key or {})
        if own.auth:
            login = unquote(own.auth, encoding="latin-1")
            secret |= urllib3.make_headers(basic_auth=login)
        return self._follow(own, own, place, secret, _conditions(known or Validators()))

    def get_link(self, url: str) -> Answer:
        """Fetch a URL that a feed or a note supplies."""
        place = _without_password(url)
        return self._follow(_parsed(url, place), None, place, {}, {})

    def _follow(
        self,
        first: Url,
        own: Url | None,
        place: str,
        secret: dict[str, str],
        conditions: dict[str, str],
    ) -> Answer:
        url = first
        for _ in range(MOST_REDIRECTS + 1):
            if own and not _is_same_site(own, url):
                own = None  # for good: a stranger could lead back to any path there
            headers = _HEADERS | conditions | (secret if own else {})
            answer = self._ask_patiently(url, place, headers, not own and not self._allow_private)
            if answer.status not in _REDIRECTS or "Location" not in answer.headers:
                return _checked(answer, is_conditional=bool(conditions))
            # Headers are read as Latin-1, but servers write UTF-8.
            location = answer.headers["Location"].encode("latin-1").decode(errors="replace")
            url = _parsed(location, f"{place} redirects to what", base=answer.url)
        raise Failure(f"{place} redirects more than {MOST_REDIRECTS} times; check the URL")

    def _ask_patiently(
        self, url: Url, place: str, headers: dict[str, str], only_public: bool
    ) -> Answer:
        """Ask, and do as a Retry-After says."""
        site = short_hash(url.host, port_of(url))
        waits = 0
        while site not in self._kept_off:
            answer = _ask(url, place, headers, only_public)
            seconds = _retry_after(answer)
            if seconds is None:
                return answer
            if seconds <= LONGEST_WAIT and waits < MOST_WAITS:
                waits += 1
                time.sleep(seconds)
            elif seconds and len(self._kept_off) < MOST_SITES_KEPT_OFF:
                self._kept_off[site] = time.time() + seconds
            else:
                return answer
        raise KeptOff(f"{place} is busy, and has asked to be left alone for a while; wait")


def host_of(url: str) -> str:
    """All that a message may show of a URL of the config."""
    return urlsplit(url.strip()).hostname or ""


def _without_password(url: str) -> str:
    return one_line(re.sub(r"(?<=//)[^/]*@", "", url, count=1), 200)


def _parsed(written: str, place: str, base: str = "") -> Url:
    try:
        url = parse_url(urljoin(base, written.strip()))
    except ValueError:
        url = Url()
    if url.scheme not in USUAL_PORTS or not url.host:
        raise Failure(f"{place} is no http or https URL; only those are fetched")
    return url


def _is_same_site(own: Url, url: Url) -> bool:
    if url.host != own.host:
        return False
    before = (own.scheme, port_of(own))
    after = (url.scheme, port_of(url))
    return after == before or (before, after) == (("http", 80), ("https", 443))


def _conditions(known: Validators) -> dict[str, str]:
    headers = {"If-None-Match": known.etag, "If-Modified-Since": known.modified}
    return {name: value for name, value in headers.items() if value}


def _ask(url: Url, place: str, headers: dict[str, str], only_public: bool) -> Answer:
    too_slow = Unavailable(f"{place} took over {TOTAL_SECONDS:g} s to answer; try again later")
    try:
        with (
            time_limit(TOTAL_SECONDS, too_slow),
            response_to(url, place, headers, only_public=only_public) as response,
        ):
            body = _body_of(response, place) if _is_success(response.status) else b""
            return Answer(shown(url), place, response.status, response.headers, body)
    except (socket.gaierror, exceptions.ConnectTimeoutError, exceptions.ProxyError) as error:
        raise Unreachable(
            f"{place} cannot be reached ({_cause(error)}); check the network and the URL"
        ) from None
    except (exceptions.HTTPError, OSError) as error:
        raise Unavailable(
            f"{place} gave no sound answer ({_cause(error)}); try again later"
        ) from None
    except ValueError:  # such as a part of the host's name that is too long
        raise Failure(f"{place} is no valid URL; correct it") from None


def _body_of(response: urllib3.BaseHTTPResponse, place: str) -> bytes:
    too_large = Failure(f"{place} is over the limit of {SIZE_LIMIT // 2**20} MB; save it by hand")
    if (response.length_remaining or 0) > SIZE_LIMIT:
        raise too_large
    body = bytearray()
    for part in response.stream():
        body += part
        if len(body) > SIZE_LIMIT:
            raise too_large
    return bytes(body)


def _cause(error: BaseException) -> str:
    """The system's own words, without the layers that the library has put around them."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if not isinstance(error, OSError):
        return type(error).__name__  # its text may quote the request
    return one_line(error.strerror or str(error), 120)


def _is_success(status: int) -> bool:
    return 200 <= status < 300


def _may_pass(status: int) -> bool:
    return status in _TRY_LATER or status >= 500


def _retry_after(answer: Answer) -> float | None:
    """The seconds for which the server asks to be left alone, if it does."""
    if not _may_pass(answer.status):
        return None
    try:
        reader = urllib3.Retry(retry_after_max=LONGEST_KEEPING_OFF)
        return reader.parse_retry_after(answer.headers.get("Retry-After", ""))
    except (exceptions.InvalidHeader, ValueError):
        return None


def _checked(answer: Answer, *, is_conditional: bool) -> Answer:
    if _is_success(answer.status) or (answer.is_unchanged and is_conditional):
        return answer
    said = f"{answer.place} answers {answer.status} {responses.get(answer.status, '')}".rstrip()
    if _may_pass(answer.status):
        raise Unavailable(f"{said}; try again later")
    raise Refused(f"{said}; check the URL", answer.status)

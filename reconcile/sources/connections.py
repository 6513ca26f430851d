"""Sends one request: to an address that has been checked, or through the user's proxy.

A name may stand for another address each time that it is looked up. So it is looked up once, and
the connection is made to the very address that was checked. A proxy would look it up again, which
is why a request that must stay on public addresses never takes one.
"""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from urllib.parse import unquote
from urllib.request import getproxies_environment, proxy_bypass

import certifi
import urllib3
from urllib3.exceptions import ConnectTimeoutError, LocationValueError
from urllib3.util import Url, parse_url

from reconcile.sources.addresses import is_public
from reconcile.sources.errors import Failure, NeedsPerson

CONNECT_SECONDS = 10
USUAL_PORTS = {"http": 80, "https": 443}


def shown(url: Url) -> str:
    """The URL without a password."""
    return url._replace(auth=None).url


def port_of(url: Url) -> int:
    """The port to connect to."""
    return url.port or USUAL_PORTS[url.scheme or ""]


@contextmanager
def response_to(
    url: Url, place: str, headers: dict[str, str], *, only_public: bool
) -> Iterator[urllib3.BaseHTTPResponse]:
    """The response to a GET, with its body unread. Raises urllib3's errors, and `gaierror`."""
    proxy = None if only_public else _proxy_for(url)
    if proxy:
        response = proxy.request(
            "GET", shown(url), headers=headers, redirect=False, retries=False, preload_content=False
        )
    else:
        response = _ask_directly(url, place, headers, only_public)
    try:
        yield response
    finally:
        response.close()


def _ask_directly(
    url: Url, place: str, headers: dict[str, str], only_public: bool
) -> urllib3.BaseHTTPResponse:
    name = (url.host or "").strip("[]")
    found = socket.getaddrinfo(name, port_of(url), type=socket.SOCK_STREAM)
    addresses = [str(socket_address[0]) for *_, socket_address in found]
    if only_public and not all(map(is_public, addresses)):
        raise Failure(
            f"{place} leads to a private address; "
            "to fetch it, set `allow_private: true` in the node's source"
        )

    def ask(address: str) -> urllib3.BaseHTTPResponse:
        return _pool_for(url, name, address).urlopen(
            "GET",
            url.request_uri,
            headers={"Host": url.netloc or "", **headers},
            redirect=False,
            retries=False,
            preload_content=False,
        )

    *others, last = addresses
    for address in others:
        try:
            return ask(address)
        except ConnectTimeoutError:  # which a refused connection is too
            continue
    return ask(last)


def _pool_for(url: Url, name: str, address: str) -> urllib3.HTTPConnectionPool:
    if url.scheme == "http":
        return urllib3.HTTPConnectionPool(address, port_of(url), timeout=_timeout())
    return urllib3.HTTPSConnectionPool(
        address, port_of(url), timeout=_timeout(), ssl_context=_trust(), server_hostname=name
    )


def _proxy_for(url: Url) -> urllib3.ProxyManager | None:
    written = getproxies_environment().get(url.scheme or "")
    if not written or proxy_bypass(url.netloc or ""):
        return None
    try:
        proxy = parse_url(written if "://" in written else f"http://{written}")
        login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth) if proxy.auth else None)
        return urllib3.ProxyManager(
            shown(proxy), proxy_headers=login, timeout=_timeout(), ssl_context=_trust()
        )
    except (LocationValueError, UnicodeError):
        raise NeedsPerson(
            f"{url.scheme}_proxy names no HTTP proxy; write it as http://HOST:PORT, or unset it"
        ) from None


def _timeout() -> urllib3.Timeout:
    # The client limits the time of the whole request.
    return urllib3.Timeout(connect=CONNECT_SECONDS, read=None)


@cache
def _trust() -> ssl.SSLContext:
    """The system's authorities and Mozilla's, since a Python on macOS may know of none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context

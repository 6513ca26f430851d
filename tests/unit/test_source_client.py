"""The HTTP client of the sources, against servers of our own."""

import gzip
import shutil
import socket
import ssl
import subprocess
import time
from email.utils import formatdate

import pytest

from reconcile.sources import client, connections
from reconcile.sources.addresses import is_public
from reconcile.sources.client import Client
from reconcile.sources.errors import Failure, KeptOff, Refused, Unavailable, Unreachable
from tests.support.servers import Reply, Site, closed_port, redirect


def new_client(allow_private=False, kept_off=None):
    return Client(allow_private=allow_private, kept_off={} if kept_off is None else kept_off)


def get_own(url, key=None, **settings):
    return new_client(**settings).get_own(url, "the feed", key)


@pytest.fixture
def other(lab):
    with Site() as opened:
        yield opened


PRIVATE = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1
    192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1
    fec0::1 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: 2001::1 2001:db8::1
""".split()  # noqa: SIM905
PUBLIC = ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"]


@pytest.mark.parametrize("address", PRIVATE + PUBLIC)
def test_which_addresses_are_public(address):
    assert is_public(address) == (address in PUBLIC)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.0.0.1"])
def test_a_link_to_a_private_address_is_not_followed(site, host):
    site.serve("/", "text")
    with pytest.raises(Failure, match="allow_private"):
        new_client().get_link(f"http://{host}:{site.port}/")
    assert site.requests == []


def test_a_private_address_is_fetched_if_allowed_or_written_in_the_config(site):
    url = site.serve("/", "text")
    assert new_client(allow_private=True).get_link(url).body == b"text"
    assert get_own(url).body == b"text"


def test_the_connection_goes_to_the_address_that_was_checked(site, monkeypatch):
    site.serve("/", "text")
    look_up = socket.getaddrinfo
    asked = []

    def as_loopback(name, *arguments, **options):
        asked.append(name)
        return look_up("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", as_loopback)
    monkeypatch.setattr(connections, "is_public", lambda _: True)
    new_client().get_link(f"http://bücher.example:{site.port}/")
    assert asked == ["xn--bcher-kva.example", "127.0.0.1"]
    assert site.requests[0].headers["Host"] == f"xn--bcher-kva.example:{site.port}"


def test_a_redirect_to_another_site_is_a_link(site, other):
    url = site.serve("/", redirect(other.serve("/", "text")))
    with pytest.raises(Failure, match="allow_private"):
        get_own(url)
    assert other.requests == []


@pytest.mark.parametrize("link", ["file:///note.md", "ftp://127.0.0.1/", "http://", "http://[", ""])
def test_only_the_web_is_fetched(link):
    with pytest.raises(Failure, match="no http or https URL"):
        new_client(allow_private=True).get_link(link)


def test_a_redirect_stays_on_the_web_and_comes_to_an_end(site):
    with pytest.raises(Failure, match="the feed redirects to what is no http"):
        get_own(site.serve("/file", redirect("file:///x")))
    with pytest.raises(Failure, match="redirects more than 5 times"):
        get_own(site.serve("/ring", redirect("/ring")))


def test_a_key_and_a_password_stay_with_their_site(site, other):
    site.serve("/first", redirect("/second"))
    site.serve("/second", redirect(other.serve("/", "text")))
    url = f"http://ann:s%40fe@127.0.0.1:{site.port}/first"
    get_own(url, allow_private=True, key={"X-API-Key": "k"})
    sent = [
        (request.headers["X-API-Key"], request.headers["Authorization"])
        for request in site.requests + other.requests
    ]
    assert sent == [("k", "Basic YW5uOnNAZmU=")] * 2 + [(None, None)]


def test_a_message_shows_no_password(site):
    with pytest.raises(Refused) as refusal:
        new_client(allow_private=True).get_link(f"http://ann:safe@127.0.0.1:{site.port}/gone")
    assert str(refusal.value) == f"{site.url}/gone answers 404 Not Found; check the URL"


def test_a_proxy_serves_all_but_the_links_that_must_stay_public(site, other, monkeypatch):
    url = site.serve("/", "direct")
    other.serve("/", "by proxy")
    monkeypatch.setenv("http_proxy", other.url)
    assert get_own(url).body == b"by proxy"
    with pytest.raises(Failure, match="allow_private"):
        new_client().get_link(url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert get_own(url).body == b"direct"
    assert [request.target for request in other.requests] == [url]


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes the certificate")
def test_a_certificate_must_be_trusted_and_for_the_name(lab, monkeypatch):
    key, certificate = lab.home / "key.pem", lab.home / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    options = ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setattr(connections, "_trust", connections._trust.__wrapped__)
    with Site(tls) as site:
        site.serve("/", "text")
        with pytest.raises(Unavailable, match="certificate"):
            get_own(f"https://localhost:{site.port}/")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert get_own(f"https://localhost:{site.port}/").body == b"text"
        with pytest.raises(Unavailable, match="mismatch"):
            get_own(f"https://127.0.0.1:{site.port}/")


def test_no_network(lab):
    with pytest.raises(Unreachable, match=r"\(Connection refused\); check the network"):
        get_own(closed_port())


def test_a_slow_drip_is_cut_off(site, monkeypatch):
    def drip():
        while True:
            time.sleep(0.01)
            yield b"x"

    monkeypatch.setattr(client, "TOTAL_SECONDS", 0.2)
    with pytest.raises(Unavailable, match=r"took over 0\.2 s"):
        get_own(site.serve("/", Reply(drip())))


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"", headers={"Content-Length": 2**30}),
        Reply(iter(lambda: bytes(2**16), None)),
        Reply(gzip.compress(bytes(2**22)), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["announced", "endless", "compressed"],
)
def test_a_large_answer_is_refused(site, monkeypatch, reply):
    monkeypatch.setattr(client, "SIZE_LIMIT", 2**20)
    with pytest.raises(Failure, match="over the limit of 1 MB"):
        get_own(site.serve("/", reply))


def test_half_an_answer_is_none(site):
    with pytest.raises(Unavailable, match="no sound answer"):
        get_own(site.serve("/", Reply("half", headers={"Content-Length": 99})))


def test_a_short_retry_after_is_waited_for(site, monkeypatch):
    naps = []
    monkeypatch.setattr(client.time, "sleep", naps.append)
    replies = iter([Reply(status=429, headers={"Retry-After": "3"}), "text"])
    assert get_own(site.serve("/", lambda _: next(replies))).body == b"text"
    assert naps == [3]


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_keeps_later_polls_off(site, as_date):
    until = time.time() + 3600
    value = formatdate(until, usegmt=True) if as_date else "3600"
    url = site.serve("/", Reply(status=503, headers={"Retry-After": value}))
    kept_off = {}
    for _ in range(2):
        with pytest.raises(KeptOff):
            get_own(url, kept_off=kept_off)
    assert len(site.requests) == 1
    assert list(kept_off.values()) == [pytest.approx(until, abs=60)]

    site.serve("/", "text")
    assert get_own(url, kept_off=dict.fromkeys(kept_off, time.time() - 1)).body


@pytest.mark.parametrize("value", ["0", "soon", "-5"])
def test_a_server_that_stays_busy_is_given_up(site, value):
    url = site.serve("/", Reply(status=429, headers={"Retry-After": value}))
    with pytest.raises(Unavailable, match="429 Too Many Requests"):
        get_own(url)

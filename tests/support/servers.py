"""Web servers on loopback: a site, feeds on it, and a stand-in for the Limitless service."""

import json
import socket
import threading
from datetime import UTC, datetime
from email.utils import format_datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

KEY = "key-of-the-test"
FILLER = "The tide comes in twice a day, and the harbour master writes down its height. " * 4


class Request(NamedTuple):
    target: str
    path: str
    query: dict
    headers: object
    body: bytes = b""


class Reply(NamedTuple):
    """A body that is neither text nor bytes is sent part by part."""

    body: object = b""
    status: int = 200
    headers: dict | None = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, parts.path, dict(parse_qsl(parts.query)), self.headers, sent)
        reply = self.server.site.answer(request)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        self.send_response(reply.status)
        for name, value in (headers | (reply.headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        for part in [body] if isinstance(body, bytes) else body:
            self.wfile.write(part)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def server_bind(self):
        self.socket.bind(self.server_address)  # without the usual look-up of the machine's name

    def handle_error(self, *_):
        pass  # a client that has had enough hangs up


class Site:
    """`pages` has, by path, a body, a `Reply`, or a function from a request to either."""

    def __init__(self, tls=None):
        self.pages = {}
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.port = self._server.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def serve(self, path, page):
        """Returns its URL."""
        self.pages[path] = page
        return self.url + path

    def answer(self, request):
        self.requests.append(request)
        page = self.pages.get(request.path, Reply(status=404))
        if callable(page):
            page = page(request)
        return page if isinstance(page, Reply) else Reply(page)


def closed_port():
    """The URL of a port of our own on which nothing listens, as if there were no network."""
    with socket.socket() as opened:
        opened.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{opened.getsockname()[1]}"


def redirect(target):
    return Reply(status=302, headers={"Location": target})


def article(title="Tides", text=""):
    return f"""<html><head><title>{escape(title)}</title><meta name="author" content="Ann Lee">
        <meta property="article:published_time" content="2026-03-04T10:00:00Z"></head>
        <body><nav><a href="/">Menu</a></nav>
        <article><p>{FILLER}</p>{text}<p>That is all for today.</p></article></body></html>"""


def item(number, **fields):
    """An RSS item. Those with higher numbers are newer, and a field that is None is left out."""
    usual = {
        "title": f"Post {number}",
        "link": f"https://blog.example/{number}",
        "guid": f"id-{number}",
        "pubDate": format_datetime(datetime.fromtimestamp(1_772_323_200 + number * 60, UTC)),
        "description": f"<p>Text {number}</p>",
    }
    present = {name: value for name, value in (usual | fields).items() if value is not None}
    elements = [f"<{name}>{escape(value)}</{name}>" for name, value in present.items()]
    return f"<item>{''.join(elements)}</item>"


def rss(*items):
    """The items are given oldest first, and listed newest first."""
    head = "<title>Blog</title><link>https://blog.example/</link>"
    return f'<rss version="2.0"><channel>{head}{"".join(reversed(items))}</channel></rss>'


class Recorder:
    """`GET /v1/lifelogs`, as the service's published description has it."""

    def __init__(self, site):
        self.lifelogs = []
        self.replies = {}  # by date, in place of the true one
        self._site = site
        site.serve("/v1/lifelogs", self._answer)
        self.source = {"type": "limitless", "api_key": KEY, "api_base_url": f"{site.url}/v1"}

    def record(self, start, title, *sentences):
        """Add a conversation with a sentence a second, and return it."""
        began = datetime.fromisoformat(start).timestamp()
        contents = [{"type": "heading1", "content": title}]
        for number, sentence in enumerate(sentences):
            time = datetime.fromtimestamp(began + number, UTC).isoformat().replace("+00:00", "Z")
            said = {"content": sentence, "speakerName": "Ann", "startTime": time, "children": []}
            contents.append({"type": "blockquote", **said})
        lifelog = {
            "id": f"log-{len(self.lifelogs)}",
            "title": title,
            "markdown": None,
            "startTime": start,
            "isStarred": False,
            "contents": contents,
        }
        self.lifelogs.append(lifelog)
        return lifelog

    def days_asked(self):
        """Since the last call."""
        days = [request.query["date"] for request in self._site.requests]
        self._site.requests.clear()
        return list(dict.fromkeys(days))

    def _answer(self, request):
        if request.headers["X-API-Key"] != KEY:
            return Reply('{"error": "Unauthorized"}', 401)
        query = request.query
        if query["date"] in self.replies:
            return self.replies[query["date"]]

        def start_of(lifelog):
            zone = ZoneInfo(query.get("timezone", "UTC"))
            return datetime.fromisoformat(lifelog["startTime"]).astimezone(zone)

        of_day = [each for each in self.lifelogs if str(start_of(each).date()) == query["date"]]
        of_day.sort(key=start_of, reverse=query.get("direction") != "asc")
        first = int(query.get("cursor", "c0")[1:])
        end = first + min(int(query.get("limit", 3)), 10)
        page = of_day[first:end]
        paging = {"nextCursor": f"c{end}" if end < len(of_day) else None, "count": len(page)}
        return json.dumps({"data": {"lifelogs": page}, "meta": {"lifelogs": paging}})

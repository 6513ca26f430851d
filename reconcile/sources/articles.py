"""Fetches a web page, and takes its article out of it."""

import re

import trafilatura
from bs4 import BeautifulSoup, Tag, UnicodeDammit

from reconcile.sources import markdown
from reconcile.sources.client import Answer, Client
from reconcile.sources.clippings import Clipping
from reconcile.sources.errors import Failure, Unavailable
from reconcile.sources.time_limit import time_limit

READING_SECONDS = 60
# With fewer letters a page is a notice, such as that it needs JavaScript.
LEAST_LETTERS = 120
LEAST_LETTERS_BESIDE_A_LOGIN = 500

_PAGES = ("text/html", "application/xhtml+xml")
_TEXTS = ("text/plain", "text/markdown")
_PASSWORD_FIELD = re.compile(r"""<input\s[^<>]*\btype\s*=\s*["']?password""", re.IGNORECASE)


def fetch_article(client: Client, link: str) -> Clipping:
    """Raises a Failure if there is none."""
    answer = client.get_link(link)
    kind = answer.content_type.get_content_type()
    if kind not in (*_PAGES, *_TEXTS):
        raise Failure(f"{answer.url} is {kind} and no web page; save it by hand")

    source = markdown.inert_url(link)
    too_slow = Unavailable(f"{answer.url} took over {READING_SECONDS} s to read; clip it by hand")
    with time_limit(READING_SECONDS, too_slow):
        try:
            article = _article_in(answer, source)
        except Exception:  # the parsers raise all kinds, and no page may stop a feed
            raise Failure(f"{answer.url} cannot be read; clip it in a browser") from None
    if not article.body:
        raise Failure(
            f"{answer.url} shows too little text without a login or a script; clip it in a browser"
        )
    return article


def _text_of(answer: Answer) -> str:
    charset = answer.content_type.get_content_charset()
    decoded = UnicodeDammit(answer.body, [charset] if charset else [], is_html=True)
    return decoded.unicode_markup or ""


def _article_in(answer: Answer, source: str) -> Clipping:
    if answer.content_type.get_content_type() in _TEXTS:
        return Clipping(source=source, body=markdown.from_text(_text_of(answer)))
    page = _text_of(answer)
    found = trafilatura.extract_with_metadata(
        page,
        url=answer.url,
        output_format="html",
        include_comments=False,
        include_formatting=True,
        include_images=True,
        include_links=True,
        # Else any year in the text may be taken for the date.
        date_extraction_params={"extensive_search": False, "original_date": True},
    )
    if found is None:
        return Clipping(source=source)
    body = markdown.from_html(_with_code_restored(found.text or ""), answer.url)
    least = LEAST_LETTERS_BESIDE_A_LOGIN if _PASSWORD_FIELD.search(page) else LEAST_LETTERS
    if markdown.length_of(body) < least:
        return Clipping(source=source)
    return Clipping(
        source=source,
        title=found.title or "",
        author=found.author or "",
        published=found.date or "",
        body=body,
    )


def _with_code_restored(html: str) -> str:
    """The library makes a `pre` of inline code too, and indents one `pre` inside another."""
    # Unlike lxml's, this parser lets a `pre` stay inside its paragraph.
    soup = BeautifulSoup(html, "html.parser")
    for code in soup.find_all("pre"):
        if code.find("pre"):
            code.name = "div"
        elif _stands_in_a_line(code):
            code.name = "code"
    return str(soup)


def _stands_in_a_line(code: Tag) -> bool:
    is_in_block = code.parent is not None and code.parent.name in ("body", "div", "blockquote")
    return not is_in_block and "\n" not in code.get_text().strip()

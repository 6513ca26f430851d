"""A stranger's HTML as Markdown that reads as an article, and does nothing.

Headings, lists, quotes, tables, emphasis, links and code stay. An image becomes a link, since
Obsidian would fetch it. All the markup is ours, and all the text is escaped.

Text cannot be escaped element by element: `%<span></span>%` is harmless in its parts. So the
converter only sets each piece of text between two control characters. Pieces that end up side by
side are joined, and then escaped.
"""

import re
from collections.abc import Callable
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from reconcile.sources.plain_text import cleaned, words
from reconcile.vault import escaping
from reconcile.vault.active_content import active_content_in

_START = "\x01"
_END = "\x02"
_PIECE = re.compile(f"{_START}(?P<text>[^{_END}]*){_END}(?=(?P<link>\\[)?)")
# What `prose` leaves, but would join our markup: brackets, and the start of a fence.
_JOINS_MARKUP = re.compile(r"(?P<escaped>\\.)|[\[\]`]|^~|~$")
# Templater's `<%` as it would be shown, with only our markup between its signs.
_SPLIT_OPENING = re.compile(rf"(<(?:[{_START}{_END}*~`\[]|\]\([^)]*\))+)%")
# Before a deletion, more tildes would look like a fence.
_BEFORE_DELETION = re.compile(f"(~{_END}|{_END}~~)(?=~~)")

_UNSEEN = ["head", "title", "script", "style", "template", "svg"]
_BLOCKS = ["dd", "figure", "header", "footer", "aside", "main", "details", "summary", "address"]
_CONVERTED = [
    *("[document]", "p", "div", "article", "section", "br", "hr", "blockquote", "figcaption"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "dl", "dt"),
    *("table", "caption", "tr", "th", "td"),
    *("a", "img", "b", "strong", "i", "em", "del", "s", "q", "pre", "code", "kbd", "samp"),
]
_WIDEST_CELL = 20  # in columns

_OPENS_NOTHING_ELSE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
# Dataview runs code that starts like this.
_QUERY = re.compile(r"\s*\$?=")


def from_html(html: str, base: str) -> str:
    """`base` is the URL from which relative links start."""
    try:
        markdown = _converted(html, base, keeps_code=True)
        # Code is not escaped. If some parser might not take it for code, it is shown as text.
        if any(active_content_in("article.md", markdown.encode())):
            return _converted(html, base, keeps_code=False)
        return markdown
    except (RecursionError, ValueError):
        # It is nested too deeply, or a number in it is none.
        return from_text(_parsed(html).get_text("\n"))


def from_text(text: str) -> str:
    """Plain text, with its lines."""
    return escaping.prose(cleaned(text)).strip()


def length_of(converted: str) -> int:
    """The letters and digits that a reader sees of Markdown that was made here.

    They are counted in bytes, since a Chinese character says as much as several letters.
    """
    seen = re.sub(r"\]\(\S*\)", "", converted)
    return len("".join(filter(str.isalnum, seen)).encode())


def text_of(html: str) -> str:
    """What HTML says, on one line and not escaped."""
    return words(_parsed(html).get_text())


def inert_url(written: str, base: str = "") -> str:
    """The URL with no sign that could end a link or act. Empty unless it is for the web or mail."""
    try:
        url = urljoin(base, cleaned(written).strip())
    except ValueError:
        return ""
    if not written.strip() or not _OPENS_NOTHING_ELSE.match(url):
        return ""
    scheme, colon, rest = url.partition(":")
    return scheme.lower() + colon + quote(_STRAY_PERCENT.sub("%25", rest), safe="%/:?#@&=+,;!")


def _parsed(html: str) -> BeautifulSoup:
    soup = BeautifulSoup(cleaned(html), "lxml")
    for tag in soup.find_all(_UNSEEN):
        tag.extract()
    return soup


def _converted(html: str, base: str, *, keeps_code: bool) -> str:
    soup = _parsed(html)
    for tag in soup.find_all(_BLOCKS):
        tag.name = "div"
    for tag in soup.find_all(colspan=True):
        if int(str(tag["colspan"]) or 1) > _WIDEST_CELL:
            del tag["colspan"]
    marked = _Converter(base, keeps_code).convert_soup(soup)
    joined = _SPLIT_OPENING.sub(r"\1 %", marked.replace(_END + _START, ""))
    joined = _BEFORE_DELETION.sub(r"\1 ", joined)
    markdown = _PIECE.sub(_escaped, joined)
    return re.sub(r"\n{4,}", "\n\n", markdown).strip()


def _piece(text: str) -> str:
    """The text, marked for escaping. The space around it stays outside, for the converter."""
    spaced = re.sub(r"\s+", " ", cleaned(text))
    inner = spaced.strip()
    return spaced.replace(inner, f"{_START}{inner}{_END}", 1) if inner else spaced


def _escaped(piece: re.Match[str]) -> str:
    text = escaping.prose(piece["text"])
    text = _JOINS_MARKUP.sub(lambda sign: sign["escaped"] or f"\\{sign[0]}", text)
    if piece["link"] and text.endswith("!"):
        return f"{text[:-1]}&excl;"  # or the link would be an image
    return text


class _Converter(MarkdownConverter):
    """The library calls `convert_NAME` for each element, with its content as converted so far."""

    def __init__(self, base: str, keeps_code: bool) -> None:
        super().__init__(convert=_CONVERTED, heading_style=ATX, bullets="-")
        self._base = base
        self._keeps_code = keeps_code

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _piece(text)

    def convert_a(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        url = inert_url(str(element.get("href", "")), self._base)
        if not url or "a" in parent_tags or "\n" in text.strip():
            return text
        return _around(text, lambda label: f"[{label}]({url})")

    def convert_img(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        url = inert_url(str(element.get("src", "")), self._base)
        description = words(str(element.get("alt", "")))
        label = _piece(f"Image: {description}" if description else "Image")
        if "a" in parent_tags:
            return label
        is_counter = element.get("width") in ("0", "1")
        return f"[{label}]({url})" if url and not is_counter else ""

    def convert_del(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"del", "s"} or "\n" in text:
            return text  # four tildes would open a fence
        return _around(text, lambda deleted: f"~~{deleted}~~")

    convert_s = convert_del

    def convert_code(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags:
            return ""  # the code around it reads its own text
        code = re.sub(r"\s+", " ", cleaned(element.get_text()))
        if not self._can_show(code) or re.search(r"[`|]", code):
            return _piece(code)
        return _around(code, escaping.code_span)

    convert_kbd = convert_code
    convert_samp = convert_code

    def convert_pre(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"_noformat", "_inline", "a", "b", "strong", "i", "em", "dt", "q"}:
            return self.convert_code(element, text, parent_tags)
        for line_break in element.find_all("br"):
            line_break.replace_with("\n")
        lines = cleaned(element.get_text()).strip("\n").rstrip().splitlines()
        if not lines:
            return ""
        if not self._can_show("\n".join(lines)):
            return "\n\n" + "  \n".join(_piece(line.strip()) for line in lines) + "\n\n"
        code = escaping.code_block("\n".join(lines), language="", caption="")
        without_caption = code.replace("\n\n", "\n", 1)
        return f"\n\n{without_caption}\n\n"

    def _can_show(self, code: str) -> bool:
        return self._keeps_code and not _QUERY.match(code)


def _around(text: str, mark_up: Callable[[str], str]) -> str:
    """The text in markup, with the space at its ends left outside."""
    inner = text.strip()
    return text.replace(inner, mark_up(inner), 1) if inner else text

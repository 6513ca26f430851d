"""Digest a note: quote its most telling sentences, and link the topic notes that it touches.

It stands in for an AI agent, so that the demo needs no login. It only counts words: a sentence is
telling if it has many of the words that are frequent in the note.

It runs in the vault's top folder as `digest.py NOTE`, and writes the file RECONCILE_OUTPUT names.
"""

from __future__ import annotations

import codecs
import os
import re
import sys
import unicodedata
from collections import Counter
from pathlib import Path

KEY_POINTS = 3
KEY_TERMS = 6
LONGEST_QUOTE = 400

# The block between two `---` lines at the top, if it opens with a key or is empty. A note may
# also just begin with a rule.
PROPERTIES = re.compile(r"\A---[ \t]*\n(?=[\w\"' -]+:|---).*?^---[ \t]*$", re.DOTALL | re.MULTILINE)
NOT_PROSE = re.compile(
    r"^```.*?^```"  # code
    r"|%%.*?%%"  # a comment
    r"|^#+ [^\n]*"  # a heading
    r"|!\[\[[^][\n]*\]\]"  # ![[an embedded file]]
    r"|!\[[^][\n]*\]\([^)[\n]*\)",  # ![a picture](address)
    re.DOTALL | re.MULTILINE,
)
LINK = re.compile(
    r"\[\[(?:[^][|\n]*\|)?(?P<wiki_text>[^][\n]*)\]\]"  # [[text]] or [[target|text]]
    r"|\[(?P<markdown_text>[^][\n]*)\]\([^)[\n]*\)"  # [text](address)
)
ADDRESS_OR_EMPHASIS = re.compile(r"https?://\S+|\*\*|==")
# An empty line, or the mark that opens a list item or a quotation.
BLOCK_BREAK = re.compile(r"\n\s*\n|^[ \t]*(?:[-*+>]|\d+\.) +", re.MULTILINE)
# After a full stop or the like. Hindi has its own, and no space follows a Chinese or Japanese one.
SENTENCE_BREAK = re.compile(r"(?<=[.!?\u0964])\s+|(?<=[\u3002\uff01\uff1f])")

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese put no spaces between words
DEVANAGARI = "\u0900-\u0963"  # Python does not count its vowel signs as letters
WORD = re.compile(
    rf"[{UNSPACED}]{{2}}"  # two such characters pass for a word
    rf"|(?:(?![{UNSPACED}])[^\W\d_]|[{DEVANAGARI}]){{2,}}"  # elsewhere, two letters or more
)
PLURAL_S = re.compile(r"(?<=\w\w[^s])s$")  # as in "habits", but not in "gas" or "class"

# All that stands under a heading "Keywords", up to the next heading.
KEYWORDS_SECTION = re.compile(
    r"^#+ Keywords[ \t]*$(.*?)(?=^#+ |\Z)", re.DOTALL | re.MULTILINE | re.IGNORECASE
)
BULLET = re.compile(r"^[-*] +(.+)", re.MULTILINE)  # the text of a list item

# What would end or redirect each kind of link.
BREAKS_WIKI_LINK = re.compile(r"[][#^|]|%%")
BREAKS_LINK_ADDRESS = re.compile(r"[][#^|%() ]")
BREAKS_LINK_TEXT = re.compile(r"[][%]")

COMMON = """
    about after again all also an and any are as at be because been before between both but by can
    could did do does each even every few for from get had has have he her here his how if in into
    is it its just less like make makes many may more most much must my never no not now of on once
    one only or other our out over own same she should so some still such than that the their them
    then there these they this those three through to too two under until up very was we well were
    what when where which while who why will with without would you your
"""
COMMON_WORDS = frozenset(COMMON.split())


def read(path: Path) -> str:
    """A note's text below its properties, however the file was saved."""
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = unicodedata.normalize("NFC", text)  # an accent can be stored in two ways
    return PROPERTIES.sub("", text, count=1)


def words(text: str) -> list[str]:
    """The words that carry meaning, as they are written."""
    return [word for word in WORD.findall(text) if word.casefold() not in COMMON_WORDS]


def stem(word: str) -> str:
    """One form for `Habit` and `habits`."""
    return PLURAL_S.sub("", word.casefold())


def stems(text: str) -> list[str]:
    """The stem of each word that carries meaning."""
    return [stem(word) for word in words(text)]


def sentences(body: str) -> list[str]:
    """The note's prose, each sentence once, without code, comments, headings and pictures."""
    text = NOT_PROSE.sub("", body)
    text = LINK.sub(r"\g<wiki_text>\g<markdown_text>", text)
    text = ADDRESS_OR_EMPHASIS.sub("", text)

    found = []
    for block in BLOCK_BREAK.split(text):
        for sentence in SENTENCE_BREAK.split(block):
            found.append(" ".join(sentence.split()))
    return [sentence for sentence in dict.fromkeys(found) if words(sentence)]


def key_points(prose: list[str], frequency: Counter[str]) -> list[str]:
    """The sentences richest in the note's frequent words, in their own order."""

    def weight(sentence: str) -> float:
        distinct = set(stems(sentence))
        # Without the 5, a sentence of one frequent word would beat all others.
        return sum(frequency[word] for word in distinct) / (len(distinct) + 5)

    best = sorted(prose, key=weight, reverse=True)[:KEY_POINTS]
    return [shortened(sentence) for sentence in prose if sentence in best]


def shortened(sentence: str) -> str:
    """The sentence, cut if it is too long to quote."""
    if len(sentence) <= LONGEST_QUOTE:
        return sentence
    return f"{sentence[:LONGEST_QUOTE]} [...]"


def key_terms(text: str, frequency: Counter[str]) -> list[str]:
    """The most frequent words, each in the form in which it first appears."""
    first_form: dict[str, str] = {}
    for word in words(text):
        first_form.setdefault(stem(word), word.lower())
    return [first_form[term] for term, _ in frequency.most_common(KEY_TERMS)]


def topics(text: str) -> list[str]:
    """Each note in Topics/ whose name, or a phrase under its `Keywords`, is in the text."""
    # With a space on both sides of every stem, a search finds only whole words.
    stemmed_text = f" {' '.join(stems(text))} "

    def is_mentioned(phrase: str) -> bool:
        stemmed_phrase = " ".join(stems(phrase))
        if not stemmed_phrase:
            return False
        if f" {stemmed_phrase} " in stemmed_text:
            return True
        # In many other languages we cannot tell where a word ends, so any occurrence counts.
        return not phrase.isascii() and phrase in text

    found = []
    for topic in sorted(Path("Topics").rglob("*.md")):
        mentioned = [phrase for phrase in [topic.stem, *keywords(topic)] if is_mentioned(phrase)]
        if mentioned:
            found.append(f"{link(topic)}: {', '.join(mentioned).lower()}")
    return found


def keywords(topic: Path) -> list[str]:
    """The list under a topic note's `Keywords` heading."""
    section = KEYWORDS_SECTION.search(read(topic))
    return BULLET.findall(section[1]) if section else []


def link(path: Path) -> str:
    """A link to a note. Some names cannot stand in a wiki link, and get a Markdown link."""
    target = path.as_posix()
    if not BREAKS_WIKI_LINK.search(target):
        return f"[[{target.removesuffix('.md')}|{path.stem}]]"
    text = BREAKS_LINK_TEXT.sub("", path.stem)
    address = BREAKS_LINK_ADDRESS.sub(lambda match: f"%{ord(match[0]):02X}", target)
    return f"[{text}]({address})"


def main(note: Path) -> None:
    """Write the digest."""
    prose = sentences(read(note))
    text = " ".join(prose)
    frequency = Counter(stems(text))
    sections = {
        "Key points": key_points(prose, frequency),
        "Topics": topics(f"{note.stem}. {text}"),
        "Key terms": key_terms(text, frequency),
    }

    opening = f"Digest of {link(note)}."
    if not prose:
        opening += " It has no prose to quote."
    lines = [opening]
    for heading, items in sections.items():
        if items:
            lines += ["", f"## {heading}", ""]
            lines += [f"- {item}" for item in items]
    Path(os.environ["RECONCILE_OUTPUT"]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

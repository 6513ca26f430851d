"""Digest a note: quote its most telling sentences, and link the topic notes that it touches."""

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
NOT_PROSE = r"^```.*?^```|%%.*?%%|^#+ [^\n]*|!\[\[[^][\n]*\]\]|!\[[^][\n]*\]\([^)[\n]*\)"
PROPERTIES = re.compile(r"\A---[ \t]*\n(?=[\w\"' -]+:|---).*?^---[ \t]*$", re.S | re.M)
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese put no spaces between words
WORD = re.compile(rf"[{UNSPACED}]{{2}}|(?:(?![{UNSPACED}])[^\W\d_]|[\u0900-\u0963]){{2,}}")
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
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text))
    return PROPERTIES.sub("", text, count=1)


def words(text: str) -> list[str]:
    """The words that carry meaning, as they are written."""
    return [word for word in WORD.findall(text) if word.casefold() not in COMMON_WORDS]


def stem(word: str) -> str:
    """One form for `Habit` and `habits`."""
    return re.sub(r"(?<=\w\w[^s])s$", "", word.casefold())


def keywords(topic: Path) -> list[str]:
    """The list under a topic note's `Keywords` heading."""
    section = re.search(r"^#+ Keywords[ \t]*$(.*?)(?=^#+ |\Z)", read(topic), re.S | re.M | re.I)
    return re.findall(r"^[-*] +(.+)", section[1], re.M) if section else []


def link(path: Path) -> str:
    """A link to a note. Some names cannot stand in a wiki link, and get a Markdown link."""
    target = path.as_posix()
    if not re.search(r"[][#^|]|%%", target):
        return f"[[{target.removesuffix('.md')}|{path.stem}]]"
    target = re.sub(r"[][#^|%() ]", lambda match: f"%{ord(match[0]):02X}", target)
    return f"[{re.sub(r'[][%]', '', path.stem)}]({target})"


def sentences(body: str) -> list[str]:
    """The note's prose, without code, comments, headings, pictures and link targets."""
    text = re.sub(NOT_PROSE, "", body, flags=re.S | re.M)
    text = re.sub(r"\[\[(?:[^][|\n]*\|)?([^][\n]*)\]\]|\[([^][\n]*)\]\([^)[\n]*\)", r"\1\2", text)
    text = re.sub(r"https?://\S+|\*\*|==", "", text)
    blocks = re.split(r"\n\s*\n|^[ \t]*(?:[-*+>]|\d+\.) +", text, flags=re.M)
    ends = r"(?<=[.!?\u0964])\s+|(?<=[\u3002\uff01\uff1f])"
    found = (" ".join(part.split()) for block in blocks for part in re.split(ends, block))
    return [sentence for sentence in dict.fromkeys(found) if words(sentence)]


def key_points(prose: list[str], counts: Counter[str]) -> list[str]:
    """The sentences richest in the note's frequent words, in their own order."""

    def weight(sentence: str) -> float:
        stems = {stem(word) for word in words(sentence)}
        return sum(counts[word] for word in stems) / (len(stems) + 5)

    best = set(sorted(prose, key=weight, reverse=True)[:KEY_POINTS])
    return [shortened(sentence) for sentence in prose if sentence in best]


def shortened(sentence: str) -> str:
    """The sentence, cut if it is too long to quote."""
    return sentence if len(sentence) <= LONGEST_QUOTE else f"{sentence[:LONGEST_QUOTE]} [...]"


def topics(text: str) -> list[str]:
    """Each note in Topics/ whose name, or a phrase under its `Keywords`, is in the text."""
    stems = f" {' '.join(map(stem, words(text)))} "
    found = []
    for topic in sorted(Path("Topics").rglob("*.md")):
        shared = [
            phrase
            for phrase in [topic.stem, *keywords(topic)]
            if (wanted := " ".join(map(stem, words(phrase))))
            and (f" {wanted} " in stems or (not phrase.isascii() and phrase in text))
        ]
        if shared:
            found.append(f"{link(topic)}: {', '.join(shared).lower()}")
    return found


def main(note: Path) -> None:
    """Write the digest."""
    prose = sentences(read(note))
    text = " ".join(prose)
    counts = Counter(map(stem, words(text)))
    spelling = {stem(word): word.lower() for word in reversed(words(text))}
    sections = {
        "Key points": key_points(prose, counts),
        "Topics": topics(f"{note.stem}. {text}"),
        "Key terms": [spelling[term] for term, _ in counts.most_common(KEY_TERMS)],
    }
    lines = [f"Digest of {link(note)}." + ("" if prose else " It has no prose to quote.")]
    for heading, items in sections.items():
        if items:
            lines += ["", f"## {heading}", "", *(f"- {item}" for item in items)]
    Path(os.environ["RECONCILE_OUTPUT"]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

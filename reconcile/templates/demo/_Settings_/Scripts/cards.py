"""Turn a digest's key points into fill-in-the-blank cards, with the answers folded away.

It runs in the vault's top folder as `cards.py DIGEST`, and writes the file RECONCILE_OUTPUT names.
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

BULLET = re.compile(r"^[-*] +(.+)", re.MULTILINE)  # the text of a list item
WORD = re.compile(r"\w+")


def bullets(text: str, heading: str) -> list[str]:
    """The list items under a heading."""
    _, _, below_heading = text.partition(f"## {heading}\n")
    section, _, _ = below_heading.partition("\n#")
    return BULLET.findall(section)


def whole_word(word: str) -> re.Pattern[str]:
    """A pattern that finds the word, but not inside a longer one."""
    # Not \b, which finds no word in a language that is written without spaces.
    return re.compile(rf"(?<![a-z]){re.escape(word)}(?![a-z])", re.IGNORECASE)


def word_to_hide(point: str, terms: list[str]) -> str:
    """The first key term that the point has, or else its longest word."""
    for term in terms:
        if whole_word(term).search(point):
            return term
    return max(WORD.findall(point), key=len, default=point)


def main(digest: Path) -> None:
    """Write a card for each key point."""
    text = digest.read_text(encoding="utf-8-sig", errors="replace")
    terms = bullets(text, "Key terms")
    points = bullets(text, "Key points")

    opening = f"Cards for [[{digest.with_suffix('').as_posix()}|{digest.stem}]]."
    if not points:
        opening += " It has no key points."
    lines = [opening]
    for point in points:
        answer = word_to_hide(point, terms)
        question = whole_word(answer).sub("…", point)
        # The dash after the callout's type makes Obsidian fold it.
        lines += ["", f"> [!question]- {question}", f"> {answer}"]
        # This term goes to the back, so that the next card asks for another one.
        terms.sort(key=lambda term: term == answer)
    Path(os.environ["RECONCILE_OUTPUT"]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

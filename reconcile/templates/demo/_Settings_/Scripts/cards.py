"""Turn a digest's key points into fill-in-the-blank cards, with the answers folded away."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path


def bullets(text: str, heading: str) -> list[str]:
    """The list items under a heading."""
    section = text.partition(f"## {heading}\n")[2].partition("\n#")[0]
    return re.findall(r"^[-*] +(.+)", section, re.M)


def whole(word: str) -> re.Pattern[str]:
    """Finds the word, but not inside a longer one."""
    return re.compile(rf"(?<![a-z]){re.escape(word)}(?![a-z])", re.I)


def main(digest: Path) -> None:
    """Write a card for each key point. It hides a key term, or else the longest word."""
    text = digest.read_text(encoding="utf-8-sig", errors="replace")
    terms, points = bullets(text, "Key terms"), bullets(text, "Key points")
    source = f"[[{digest.with_suffix('').as_posix()}|{digest.stem}]]"
    lines = [f"Cards for {source}." + ("" if points else " It has no key points.")]
    for point in points:
        longest = max(re.findall(r"\w+", point) or [point], key=len)
        answer = next((term for term in terms if whole(term).search(point)), longest)
        terms.sort(key=lambda term: term == answer)  # the next card asks for another one
        lines += ["", f"> [!question]- {whole(answer).sub('…', point)}", f"> {answer}"]
    Path(os.environ["RECONCILE_OUTPUT"]).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

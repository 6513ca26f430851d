"""Round up what the other nodes made since the last roundup, and say what is missing."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path


def link(note: Path) -> str:
    """A wiki link."""
    return f"[[{note.with_suffix('').as_posix()}|{note.stem}]]"


def sections(upstream: dict[str, dict[str, list[str]]]) -> dict[str, list[str]]:
    """The roundup's headings, each with its list."""

    def outputs(node: str) -> list[Path]:
        paths = map(Path, sorted(upstream.get(node, {}).get("outputs", [])))
        return [path for path in paths if path.is_file()]

    digests = []
    topics: dict[str, list[str]] = {}
    for digest in outputs("DIG"):
        text = digest.read_text(encoding="utf-8-sig", errors="replace")
        digests.append(": ".join([link(digest), *re.findall(r"## Key points\s+- (.+)", text)]))
        for topic in set(re.findall(r"\[\[Topics/([^]|]+)", text)):
            topics.setdefault(link(Path("Topics", f"{topic}.md")), []).append(link(digest))
    return {
        "New digests": digests,
        "By topic": [f"{topic}: {', '.join(links)}" for topic, links in sorted(topics.items())],
        "Cards to review": [link(cards) for cards in outputs("CRD")],
        "Missing": [f"{node}: {gap}" for node, work in upstream.items() for gap in work["missing"]],
    }


def main() -> None:
    """Write the day's roundup, or add to it."""
    context = json.loads(Path(os.environ["RECONCILE_CONTEXT"]).read_bytes())
    output = Path(os.environ["RECONCILE_OUTPUT"])
    title = f"# Roundup for {os.environ['RECONCILE_DATE']}"
    lines = ["\n# Later that day" if output.exists() else title]
    for heading, items in sections(context["upstream"]).items():
        if items:
            lines += ["", f"## {heading}", "", *(f"- {item}" for item in items)]
    if len(lines) == 1:
        lines += ["", "Nothing new."]
    with output.open("a", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

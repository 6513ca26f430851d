"""Round up what the other nodes made since the last roundup, and say what is missing.

It runs in the vault's top folder. The JSON file that RECONCILE_CONTEXT names tells it, under
`upstream`, the `outputs` of each node that it waits for and what is `missing` from them.
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

FIRST_KEY_POINT = re.compile(r"## Key points\s+- (.+)")
LINKED_TOPIC = re.compile(r"\[\[Topics/([^]|]+)")  # the name in a link to a topic note


def link(note: Path) -> str:
    """A wiki link."""
    return f"[[{note.with_suffix('').as_posix()}|{note.stem}]]"


def read(note: Path) -> str:
    """A note's text."""
    return note.read_text(encoding="utf-8-sig", errors="replace")


def outputs(upstream: dict[str, dict[str, list[str]]], node: str) -> list[Path]:
    """The notes that a node has made, without those that were deleted since."""
    names = upstream.get(node, {}).get("outputs", [])
    return [Path(name) for name in sorted(names) if Path(name).is_file()]


def summary(digest: Path) -> str:
    """A link to the digest, with its first key point."""
    return ": ".join([link(digest), *FIRST_KEY_POINT.findall(read(digest))])


def by_topic(digests: list[Path]) -> list[str]:
    """For each topic, a line with the digests that link to it."""
    digests_of_topic: dict[str, list[str]] = {}
    for digest in digests:
        for name in set(LINKED_TOPIC.findall(read(digest))):
            topic = link(Path("Topics", f"{name}.md"))
            digests_of_topic.setdefault(topic, []).append(link(digest))
    return [f"{topic}: {', '.join(links)}" for topic, links in sorted(digests_of_topic.items())]


def sections(upstream: dict[str, dict[str, list[str]]]) -> dict[str, list[str]]:
    """The roundup's headings, each with its list."""
    digests = outputs(upstream, "DIG")
    missing = []
    for node, work in upstream.items():
        missing += [f"{node}: {gap}" for gap in work["missing"]]
    return {
        "New digests": [summary(digest) for digest in digests],
        "By topic": by_topic(digests),
        "Cards to review": [link(cards) for cards in outputs(upstream, "CRD")],
        "Missing": missing,
    }


def main() -> None:
    """Write the day's roundup, or add to it."""
    context = json.loads(Path(os.environ["RECONCILE_CONTEXT"]).read_bytes())
    body = []
    for heading, items in sections(context["upstream"]).items():
        if items:
            body += ["", f"## {heading}", ""]
            body += [f"- {item}" for item in items]
    if not body:
        body = ["", "Nothing new."]

    output = Path(os.environ["RECONCILE_OUTPUT"])
    date = os.environ["RECONCILE_DATE"]
    title = "\n# Later that day" if output.exists() else f"# Roundup for {date}"
    with output.open("a", encoding="utf-8") as file:
        file.write("\n".join([title, *body]) + "\n")


if __name__ == "__main__":
    main()

"""The `## Name` sections of a note's body. A line in a code block is no heading."""

from __future__ import annotations

import re
from typing import NamedTuple

from .issues import comparable
from .this_run import Refusal

LINE = re.compile(r".*\n|.+")  # `splitlines` would also split at signs that Markdown does not
HEADING = re.compile(r" {0,3}(?P<marks>#{1,6})(?:[ \t]+(?P<name>.*?))?(?:[ \t]+#+)?\s*")
# A fence may open in a list item. Backticks that are closed in the same line are inline code.
FENCE = re.compile(r"(?P<margin>[ \t]*(?:(?:[-+*]|\d+[.)])[ \t]+)?)(?P<signs>`{3,}(?!.*`)|~{3,})")
SECTION_LEVEL = 2


class Heading(NamedTuple):
    """A heading, and the number of its line."""

    line: int
    level: int
    name: str


def with_section(body: str, name: str, content: str, *, append: bool, newline: str) -> str:
    """The body with the content as the section's text, or after that. A missing one goes last."""
    lines = LINE.findall(body)
    headings, open_fence = _outline(lines)
    borders = [heading for heading in headings if heading.level <= SECTION_LEVEL]
    named = [
        heading.line
        for heading in borders
        if heading.level == SECTION_LEVEL and comparable(heading.name) == comparable(name)
    ]
    if len(named) > 1:
        raise Refusal(f'The issue has {len(named)} sections "{name}". Rename all but one.')

    start = named[0] if named else len(lines)
    end = next((heading.line for heading in borders if heading.line > start), len(lines))
    if open_fence and end == len(lines):
        # The section may be hidden in that block, or other sections that would be replaced.
        raise Refusal(f"The issue has a code block that is never closed. End it with {open_fence}.")

    if not named:
        kept = [body.rstrip("\r\n"), f"## {name}"]
    else:
        last_kept = end if append else start + 1
        kept = ["".join(lines[:last_kept]).rstrip("\r\n")]
    added = newline.join(_contained(content))
    text = (newline * 2).join(part for part in [*kept, added] if part) + newline
    rest = "".join(lines[end:])
    return text + newline + rest if rest else text


def _contained(content: str) -> list[str]:
    """The content's lines, such that they neither end their section nor swallow the next."""
    lines = re.split(r"\r\n|\r|\n", content.rstrip().lstrip("\r\n"))
    headings, open_fence = _outline(lines)
    for heading in headings:
        if heading.level <= SECTION_LEVEL:
            lines[heading.line] = f"### {heading.name}"
    return [*lines, open_fence] if open_fence else lines


def _outline(lines: list[str]) -> tuple[list[Heading], str]:
    """The headings, and the line that would close a code block which is open at the end."""
    headings = []
    opening = None
    for number, line in enumerate(lines):
        if opening:
            if _closes(line, opening):
                opening = None
        elif fence := FENCE.match(line):
            opening = fence
        elif heading := HEADING.fullmatch(line):
            headings.append(Heading(number, len(heading["marks"]), heading["name"] or ""))
    if opening is None:
        return headings, ""
    return headings, " " * len(opening["margin"]) + opening["signs"]


def _closes(line: str, opening: re.Match[str]) -> bool:
    signs = line.strip()
    indent = len(line) - len(line.lstrip())
    is_only_signs = len(set(signs)) == 1 and signs.startswith(opening["signs"])
    return is_only_signs and indent < len(opening["margin"]) + 4

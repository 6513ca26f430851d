"""A day's conversations as the lines and properties of AI4PKM's day files."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct

from reconcile.sources.lifelogs import Content, Lifelog, local_time
from reconcile.sources.plain_text import words
from reconcile.vault import escaping

STAR = "⭐ "
SPEECH = 0  # in place of a heading's level

_LEVELS = {"blockquote": SPEECH, "heading1": 1, "heading2": 2}
_BREAKS_LINK = re.compile(r"[\[\]|#^\\]")


class Line(Struct, frozen=True, kw_only=True):
    """A heading, or something that was said."""

    conversation: int  # counted within the day
    level: int
    second: int  # of the day
    text: str
    speaker: str = ""
    stamp: str = ""

    @property
    def unescaped(self) -> str:
        """As AI4PKM writes it."""
        return self._prefix + self._content

    @property
    def written(self) -> str:
        """As we write it. Anyone within earshot, and a model, have a say in the text."""
        return self._prefix + escaping.prose(self._content)

    @property
    def _prefix(self) -> str:
        return "- " if self.level == SPEECH else "#" * self.level + " "

    @property
    def _content(self) -> str:
        return f"{self.speaker} ({self.stamp}): {self.text}" if self.level == SPEECH else self.text


def lines_of(lifelogs: list[Lifelog], zone: ZoneInfo) -> list[Line]:
    """The lines of a day's file, in order."""
    lines = []
    for number, lifelog in enumerate(lifelogs):
        start = local_time(lifelog.start_time, zone)
        assert start, "else it is of no day"
        midnight = start.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        for content in _flattened(lifelog.contents):
            level = _LEVELS.get(content.type or "")
            text = words(content.content or "")
            if level is None or not text:
                continue
            time = local_time(content.start_time, zone)
            line = Line(
                conversation=number,
                level=level,
                second=int((time or start).timestamp() - midnight),
                text=STAR + text if level == 1 and lifelog.is_starred else text,
                speaker=words(content.speaker_name or "") or "Unknown",
                stamp=_stamp(time) if time else "",
            )
            lines.append(line)
    return lines


def properties_of(lifelogs: list[Lifelog], lines: list[Line]) -> dict[str, Any]:
    """The frontmatter of a day's file."""
    starred = [line for line in lines if line.level == 1 and lifelogs[line.conversation].is_starred]
    titles = [words(_BREAKS_LINK.sub(" ", line.text)) for line in starred]
    return {
        "total_conversations": len(lifelogs),
        "starred_conversations": sum(1 for lifelog in lifelogs if lifelog.is_starred),
        "starred_list": [f"[[#{escaping.property_value(title)}]]" for title in titles],
    }


def _flattened(contents: list[Content] | None) -> Iterator[Content]:
    for content in contents or []:
        yield content
        yield from _flattened(content.children)


def _stamp(time: datetime) -> str:
    """`3/7/26 9:05 AM`, in any locale."""
    half = "AM" if time.hour < 12 else "PM"
    return f"{time.month}/{time.day}/{time:%y} {time.hour % 12 or 12}:{time:%M} {half}"

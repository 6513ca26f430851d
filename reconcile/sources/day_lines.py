"""A day's conversations as the lines and properties of AI4PKM's day files."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any

from msgspec import Struct

from reconcile.sources.lifelogs import Recording, flattened, local_time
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
    time: int  # in seconds since 1970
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


def lines_of(recordings: list[Recording], zone: tzinfo) -> list[Line]:
    """The lines of a day's file, in order."""
    lines = []
    for number, recording in enumerate(recordings):
        lifelog = recording.lifelog
        for content in flattened(lifelog.contents):
            level = _LEVELS.get(content.type or "")
            text = words(content.content or "")
            if level is None or not text:
                continue
            time = local_time(content.start_time, zone)
            line = Line(
                conversation=number,
                level=level,
                time=int(time.timestamp()) if time else recording.start,
                text=STAR + text if level == 1 and lifelog.is_starred else text,
                speaker=words(content.speaker_name or "") or "Unknown",
                stamp=_stamp(time) if time else "",
            )
            lines.append(line)
    return lines


def properties_of(recordings: list[Recording], lines: list[Line]) -> dict[str, Any]:
    """The frontmatter of a day's file."""
    lifelogs = [recording.lifelog for recording in recordings]
    starred = [line for line in lines if line.level == 1 and lifelogs[line.conversation].is_starred]
    titles = [words(_BREAKS_LINK.sub(" ", line.text)) for line in starred]
    return {
        "total_conversations": len(lifelogs),
        "starred_conversations": sum(1 for lifelog in lifelogs if lifelog.is_starred),
        "starred_list": [f"[[#{escaping.property_value(title)}]]" for title in titles],
    }


def read_stamp(stamp: str) -> datetime | None:
    """The time that a row shows, as if it were UTC."""
    try:
        return datetime.strptime(stamp, "%m/%d/%y %I:%M %p").replace(tzinfo=UTC)
    except ValueError:
        return None


def _stamp(time: datetime) -> str:
    """`3/7/26 9:05 AM`, in any locale."""
    half = "AM" if time.hour < 12 else "PM"
    return f"{time.month}/{time.day}/{time:%y} {time.hour % 12 or 12}:{time:%M} {half}"

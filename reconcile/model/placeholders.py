"""The one placeholder language: `{{title}}`, `{{note.NAME}}`, `{{date-1w:GGGG-[W]WW}}`.

A placeholder is either about the time, and worked out when it is asked for, or has a value by name.
`vault/filled_paths.py` fills paths, and `config/placeholders.py` says which may stand where.
"""

import calendar
import posixpath
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any

from msgspec import Struct, structs

from reconcile.model.date_formats import format_date
from reconcile.model.obsidian import DailyNotes
from reconcile.model.text import as_text, lookup

# `{{ name }}`. The group is the name, with the spaces around it.
_PLACEHOLDER = re.compile(r"\{\{([^{}]+)\}\}")
_SLASH_OUTSIDE = re.compile(r"/(?![^{}]*\}\})")
_HASH_OUTSIDE = re.compile(r"#(?![^{}]*\}\})")
# `date`, `date-1w`, `time:HH`, `daily_note+1d`.
_OF_THE_TIME = re.compile(
    r"""
    (?P<kind> date | time | daily_note )
    (?: [ ]* (?P<amount> [+-][0-9]{1,30} ) (?P<unit> [dwMy] ) )?
    (?: [ ]* : [ ]* (?P<pattern> .+ ) )?
    """,
    re.VERBOSE,
)
_DEFAULT_PATTERNS = {"date": "YYYY-MM-DD", "time": "HH:mm"}

FURTHEST_YEARS = 100  # of an offset
_IN_A_YEAR = {"d": 366, "w": 53, "M": 12, "y": 1}


class OfTheTime(Struct, frozen=True):
    """A placeholder whose value follows from the time."""

    kind: str  # date, time or daily_note
    amount: int
    unit: str
    pattern: str  # empty if none is written

    @property
    def is_too_far(self) -> bool:
        """Whether its offset is past the limit. It has no value then."""
        return abs(self.amount) > FURTHEST_YEARS * _IN_A_YEAR[self.unit]


def of_the_time(name: str) -> OfTheTime | None:
    """What the name asks for, if it is that of such a placeholder."""
    found = _OF_THE_TIME.fullmatch(name)
    if found is None or (found["kind"] == "daily_note" and found["pattern"]):
        return None
    return OfTheTime(
        kind=found["kind"],
        amount=int(found["amount"] or 0),
        unit=found["unit"] or "d",
        pattern=found["pattern"] or "",
    )


class Values(Struct, frozen=True):
    """What placeholders stand for."""

    time: datetime  # in the vault's zone
    daily_notes: DailyNotes
    named: Mapping[str, str] = {}
    properties: Mapping[str, Any] = {}  # the input's, for `note.NAME`
    vars_of_note: frozenset[str] = frozenset()  # the `vars.NAME` that the input has set itself
    # Each `answer.NAME` with its type. Its text is in `named`.
    answer_fields: Mapping[str, Any] = {}
    own_choices: frozenset[str] = frozenset()  # those whose value is one that the config lists
    chosen_folders: frozenset[str] = frozenset()  # those whose value is a folder of the vault

    def plus(self, more: Mapping[str, str]) -> "Values":
        """These values, and more by name, which count over them."""
        return structs.replace(self, named={**self.named, **more})

    def get(self, name: str) -> str | None:
        """The value of `{{name}}`, or None if that is no placeholder here."""
        if name in self.named:
            return self.named[name]
        if name.startswith("note."):
            # To lack a property is the same as to have an empty one.
            return str(as_text(self.property_for(name)))
        asked = of_the_time(name)
        if asked is None or asked.is_too_far:
            return None

        time = _shifted(self.time, asked.amount, asked.unit)
        if asked.kind == "daily_note":
            day = format_date(time, self.daily_notes.format)
            return posixpath.join(self.daily_notes.folder, f"{day.strip('/')}.md")
        return format_date(time, asked.pattern or _DEFAULT_PATTERNS[asked.kind])

    def property_for(self, name: str) -> Any:
        """The value behind `note.NAME`, which may be a list. None if there is none."""
        if not name.startswith("note."):
            return None
        key = name.removeprefix("note.")
        return self.properties.get(key, lookup(self.properties, key))

    def is_foreign(self, name: str) -> bool:
        """Whether a note or a model chooses the value, and not the vault's owner."""
        if name.startswith("vars."):
            return name in self.vars_of_note
        if is_of_the_answer(name):
            return name not in self.own_choices
        return name in ("title", "error") or name.startswith("note.")


def is_of_the_answer(name: str) -> bool:
    """Whether the placeholder is `answer`, or one of its fields."""
    return name == "answer" or name.startswith("answer.")


def _shifted(time: datetime, amount: int, unit: str) -> datetime:
    """The same time on the clock, on another day. A month that is too short gives its last day."""
    if amount == 0:
        return time
    if unit in ("d", "w"):
        shifted = time + timedelta(days=amount * 7 if unit == "w" else amount)
    else:
        months = amount * 12 if unit == "y" else amount
        year, months_into_year = divmod(time.year * 12 + time.month - 1 + months, 12)
        month = months_into_year + 1
        _, last_day = calendar.monthrange(year, month)
        shifted = time.replace(year=year, month=month, day=min(time.day, last_day), fold=0)
    # By way of UTC, a time that the clocks skip on that day becomes one that they show.
    return shifted.astimezone(UTC).astimezone(time.tzinfo)


def placeholders_in(template: str) -> list[str]:
    """The NAME of each `{{NAME}}`, in order."""
    return [name.strip() for name in _PLACEHOLDER.findall(template)]


def variables_in(template: str) -> set[str]:
    """The NAME of each `{{vars.NAME}}`."""
    names = placeholders_in(template)
    return {name.removeprefix("vars.") for name in names if name.startswith("vars.")}


def split_names(template: str) -> list[str]:
    """The names of a path. A slash inside a placeholder divides none."""
    return _SLASH_OUTSIDE.split(template)


def split_place(template: str) -> tuple[str, list[str]]:
    """The note and the headings of `note#A#B`. No note means the input, as in `[[#Heading]]`."""
    note, *headings = _HASH_OUTSIDE.split(template)
    return note.strip() or "{{input}}", headings


def sole_placeholder(template: str) -> str:
    """The placeholder's name, if the template is one and nothing else. Else it is empty."""
    found = _PLACEHOLDER.fullmatch(template)
    return found[1].strip() if found else ""


def fixed_head(template: str) -> str:
    """The folders of a path that come before its first placeholder, or all of it."""
    names = split_names(template)
    return "/".join(takewhile(lambda name: not placeholders_in(name), names))


def fill(template: str, values: Values) -> str:
    """The template with the values as they are."""
    return fill_with(template, values.get)


def fill_with(template: str, value_of: Callable[[str], str | None]) -> str:
    """Fill in the placeholders that are known, in one pass: a value is never itself expanded."""

    def replacement(placeholder: re.Match[str]) -> str:
        value = value_of(placeholder[1].strip())
        # An unknown one may be meant for another program, such as a template plugin of Obsidian.
        return placeholder[0] if value is None else value

    return _PLACEHOLDER.sub(replacement, template)

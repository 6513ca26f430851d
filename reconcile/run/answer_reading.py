"""From what a run has said to the fields of its node's `answer`.

Few executors are held to the schema, so every reply is checked here. What departs from the schema
passes only if it can mean one thing: `"4"` for 4, or `#Health` for the choice `health`.
"""

import contextlib
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from reconcile.config.answer_fields import Field, number_in
from reconcile.model.errors import nearest
from reconcile.model.tags import bare
from reconcile.model.text import caseless, lookup, one_line
from reconcile.run.answer_schema import Choices
from reconcile.run.replies import cleaned
from reconcile.vault.encoding import printable
from reconcile.vault.names import nfc

MOST_ITEMS = 1000  # of a list that has no `max`

_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS_TRIED = 100  # since each try may read all the rest of the reply
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_LONGEST_SHOWN = 80  # characters of a value, in a reason
_MOST_ITEMS_NAMED = 5

# Without `strict`, a text may hold a line end as it is, which is how models often write it.
_decoder = json.JSONDecoder(strict=False)


class Misfit(Exception):
    """The reply does not fit. The reason is for the next attempt's prompt, and for people."""


def read_reply(reply: str, fields: Mapping[str, Field], choices: Choices) -> dict[str, Any]:
    """The value of each field, and of no other. A date is its text. Raises Misfit."""
    given = _object_in(_without_reasoning(reply), fields)
    values = {}
    reasons = []
    for name, field in fields.items():
        try:
            values[name] = _value(given.get(name, lookup(given, name)), field, choices.get(name))
        except Misfit as misfit:
            reasons.append(f"{name}: {misfit}")
    if reasons:
        raise Misfit("; ".join(reasons))
    return values


# Finding the object.


def _without_reasoning(reply: str) -> str:
    """Drafts in it are no answer. Before JSON, the closing tag counts also amid a line."""
    reply = cleaned(reply)
    reasoning, closing, rest = reply.partition("</think>")
    tag_is_in_the_answer = reasoning.startswith(("{", "```")) or "<think>" in reasoning
    return rest if closing and not tag_is_in_the_answer else reply


def _object_in(text: str, fields: Mapping[str, Field]) -> dict[str, Any]:
    """It may stand in a code fence, or between sentences."""
    if not text.strip():
        raise Misfit("it is empty")
    names = {name.casefold() for name in fields}
    answers = [found for found in _objects_in(text) if names & set(map(str.casefold, found))]
    if not answers:
        raise Misfit(f"it holds no valid JSON object with the fields {', '.join(fields)}")
    if any(other != answers[0] for other in answers[1:]):
        raise Misfit("it holds several JSON objects that differ; give just one")
    return answers[0]


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    for _ in range(_MOST_OBJECTS_TRIED):
        start = _OBJECT_START.search(text, position)
        if start is None:
            return
        try:
            found, position = _decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        yield found
    raise Misfit("it holds too much besides the one JSON object")


# Its values.


def _value(given: Any, field: Field, choices: Sequence[str] | None) -> Any:
    if given is None or _is_blank(given):
        if field.optional:
            return None
        raise Misfit("it is missing" if given is None else "it is empty")

    match field.type:
        case "list":
            return _list(given, field, choices)
        case "number":
            return _number(given, choices)
        case "boolean":
            return _boolean(given)
        case "date":
            return _date(given)
        case "text":
            return _text(given, choices)


def _is_blank(given: Any) -> bool:
    return isinstance(given, str) and not given.strip()


def _list(given: Any, field: Field, choices: Sequence[str] | None) -> list[str]:
    if isinstance(given, str) and not re.search("[,\n]", given):
        given = [given]  # with a comma, it could be one item or several
    if not isinstance(given, list):
        raise Misfit(f"{_shown(given)} is not a list")
    most = field.max or MOST_ITEMS
    if len(given) > max(most, MOST_ITEMS):
        raise Misfit(f"it has {len(given)} items, and may have {most}")

    items = []
    reasons = []
    for item in given:
        try:
            if not _is_blank(item):
                items.append(_text(item, choices))
        except Misfit as misfit:
            reasons.append(str(misfit))
        if len(reasons) == _MOST_ITEMS_NAMED:
            break
    items = list(dict.fromkeys(items))
    if len(items) + len(reasons) > most:
        reasons.append(f"it has {len(given)} items, and may have {most}")
    if reasons:
        raise Misfit(", and ".join(reasons))
    return items


def _text(given: Any, choices: Sequence[str] | None) -> str:
    # A title may well be 1984. Of 1.10, JSON has kept only 1.1.
    if type(given) not in (str, int):
        raise Misfit(f"{_shown(given)} is not a text")
    text = printable(str(given)).strip()
    return text if choices is None else _choice(text, choices)


def _choice(text: str, choices: Sequence[str]) -> str:
    """As the config or the vault spells it."""
    if text in choices:
        return text
    wanted = _loosely(text)
    alike = [choice for choice in choices if _loosely(choice) == wanted]
    if len(alike) == 1:
        return alike[0]
    reason = f"{_shown(text)} is none of the choices"
    if close := nearest(text[:_LONGEST_SHOWN], choices):
        reason += f" (the nearest is {_shown(close)})"
    raise Misfit(reason)


def _loosely(choice: str) -> str:
    return caseless(nfc(bare(choice))).strip("/")


def _number(given: Any, choices: Sequence[str] | None) -> int | float:
    number = number_in(printable(given)) if isinstance(given, str) else given
    is_finite_float = isinstance(number, float) and math.isfinite(number)
    if type(number) is not int and not is_finite_float:
        raise Misfit(f"{_shown(given)} is not a number")
    if choices is not None and number not in map(number_in, choices):
        raise Misfit(f"{_shown(given)} is none of the choices")
    assert isinstance(number, int | float)
    return number


def _boolean(given: Any) -> bool:
    truth = _TRUTH.get(given.strip().lower()) if isinstance(given, str) else given
    if not isinstance(truth, bool):
        raise Misfit(f"{_shown(given)} is neither true nor false")
    return truth


def _date(given: Any) -> str:
    if isinstance(given, str) and _DATE.fullmatch(given.strip()):
        with contextlib.suppress(ValueError):  # there is no such day
            return date.fromisoformat(given.strip()).isoformat()
    raise Misfit(f"{_shown(given)} is not a date of the form YYYY-MM-DD")


def _shown(given: Any) -> str:
    if isinstance(given, list | dict):
        return "a list" if isinstance(given, list) else "an object"
    return one_line(printable(json.dumps(given, ensure_ascii=False)), _LONGEST_SHOWN)

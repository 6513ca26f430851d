"""Reading the events that a CLI prints, one JSON object to a line.

Their shape changes between versions, and a killed process leaves half a line. A run is paid for by
then, and must be recorded whatever it printed. So nothing here raises: a value that is missing, or
of another type than expected, reads as empty.
"""

import json
from collections.abc import Iterable
from typing import Any

Event = dict[str, Any]

# No true count or cost comes near this. It keeps out infinity and huge integers, which the
# manifest could not store.
_LARGEST_AMOUNT = 1e15


def parse_events(printed: str) -> list[Event]:
    """The lines that are JSON objects."""
    events = []
    # Not splitlines(), which also cuts at U+2028. JSON lets that stand inside a string.
    for line in printed.split("\n"):
        if not line.startswith("{"):
            continue
        try:
            events.append(json.loads(line))
        except (ValueError, RecursionError):
            continue
    return events


def of_type(events: Iterable[Any], kind: str) -> list[Event]:
    """The objects with this `type`."""
    return [event for event in events if value_at(event, "type") == kind]


def last_of_type(events: Iterable[Any], kind: str) -> Event:
    """The last object with this `type`, or an empty one."""
    matching = of_type(events, kind)
    return matching[-1] if matching else {}


def value_at(value: Any, *keys: str) -> Any:
    """`value[key1][key2]...`, or None if the keys lead nowhere."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: Any, *keys: str) -> str:
    """The string below these keys, or the empty one."""
    found = value_at(value, *keys)
    if not isinstance(found, str):
        return ""
    # JSON can spell half of a surrogate pair, which no UTF-8 file can hold.
    return found.encode(errors="replace").decode()


def items_at(value: Any, *keys: str) -> list[Any]:
    """The items of the list, or the values of the object, below these keys."""
    found = value_at(value, *keys)
    if isinstance(found, dict):
        return list(found.values())
    if isinstance(found, list):
        return found
    return []


def total(values: Iterable[Any]) -> float | None:
    """The sum of those values that are amounts, or None if none is."""
    amounts = [value for value in values if _is_amount(value)]
    return sum(amounts) if amounts else None


def _is_amount(value: Any) -> bool:
    # Not isinstance(), which takes True for a number.
    return type(value) in (int, float) and 0 <= value < _LARGEST_AMOUNT


def total_tokens(usages: Iterable[Any], *keys: str) -> int | None:
    """The sum of the counts that the objects have under these keys, or None if they have none."""
    amount = total(value_at(usage, key) for usage in usages for key in keys)
    return None if amount is None else int(amount)


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once, in order, without the empty one."""
    return tuple(dict.fromkeys(name for name in names if name))


def count(usages: Iterable[Any], key: str) -> int:
    """As `total_tokens`, where a missing count is as good as none used."""
    return total_tokens(usages, key) or 0


def named_at(value: Any, *keys: str) -> list[tuple[str, Any]]:
    """The names and values of the object below these keys."""
    found = value_at(value, *keys)
    if not isinstance(found, dict):
        return []
    return [(text_at(name), item) for name, item in found.items()]

"""From what was written to the types of `keys`, with an error that says where and why.

The spellings of a section are normalised first, and msgspec then checks its types and ranges. When
msgspec refuses a value, it names a path such as `$.workers[1].label`. We follow that path to the
key's line, and say what is wrong in words for someone who writes YAML.
"""

import re
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from reconcile.config import normalise
from reconcile.config.errors import ConfigError
from reconcile.config.keys import Keys
from reconcile.config.normalise import Unusable
from reconcile.config.section import Section
from reconcile.config.types import SECRETS_FILE
from reconcile.config.unknown_keys import warn_of_unknown
from reconcile.model.errors import Problem, suggest
from reconcile.model.text import as_text, one_line

K = TypeVar("K", bound=Keys)

# msgspec gives the path only in its message, after this.
_BEFORE_THE_PATH = " - at `$"
# One step of such a path: `.key`, `[1]`, or `[...]` for some value of a free-form mapping.
_STEP = re.compile(r"\.(?P<key>\w+)|\[(?P<index>\d+)\]|\[\.\.\.\]")
_LONGEST_VALUE_SHOWN = 60
_NO_REAL_LIMIT = 10**6  # an upper limit from here on only keeps out absurd numbers


def convert(keys: type[K], section: Section, warnings: list[Problem]) -> K:
    """The section as its type. Raises ConfigError at the first value that does not fit."""
    values = _normalise_section(keys, section, warnings)
    try:
        return msgspec.convert(values, keys)
    except msgspec.ValidationError as error:
        path = str(error).rpartition(_BEFORE_THE_PATH)[2]
        raise _error_at(path, values) from None


def subsection(parent: Section, key: str) -> Section:
    """The mapping under a key, which is empty if there is none. Raises ConfigError."""
    value = parent.get(key)
    if value is None or value == []:
        return Section(parent.where(key))
    if not isinstance(value, Section):
        cause = f"{key} is not a mapping"
        raise ConfigError(parent, key, cause, "Indent `key: value` lines below it.")
    return value


@cache
def field_types(keys: type[Keys]) -> dict[str, inspect.Type]:
    """Each key's type, with its description."""
    info = inspect.type_info(keys)
    assert isinstance(info, inspect.StructType)
    return {field.name: field.type for field in info.fields}


def _bare_type(wanted: inspect.Type) -> inspect.Type:
    """The type without its description, and without `| None`, which only a default uses."""
    if isinstance(wanted, inspect.Metadata):
        return _bare_type(wanted.type)
    if isinstance(wanted, inspect.UnionType):
        return _bare_type(wanted.types[0])
    return wanted


# Normalising.


class _Normalised(dict[str, Any]):
    """A section's values for msgspec, and what an error needs to know of where they came from."""

    def __init__(self, written: Section, types: dict[str, inspect.Type]) -> None:
        super().__init__()
        self.written = written
        self.types = types


def _normalise_section(keys: type[Keys], section: Section, warnings: list[Problem]) -> _Normalised:
    written = section.tidied()
    warn_of_unknown(keys, written, warnings)

    values = _Normalised(written, field_types(keys))
    for key, value in written.items():
        if key not in values.types:
            continue
        wanted = _bare_type(values.types[key])
        if value is False and isinstance(wanted, inspect.StructType):
            # `review: false` turns off a review that `defaults` asks for.
            values[key] = None
        else:
            values[key] = _normalise(wanted, key, value, warnings)
    return values


def _normalise(wanted: inspect.Type, key: str, value: Any, warnings: list[Problem]) -> Any:
    match wanted:
        case inspect.AnyType():
            return normalise.without_places(value)

        case inspect.VarTupleType():
            items = normalise.items(key, value)
            if isinstance(items, Unusable):
                return items
            return [_normalise(wanted.item_type, key, item, warnings) for item in items]

        case inspect.StructType() if value is True:
            # `review: true` asks for one with all the defaults.
            return {}

        case inspect.StructType() if isinstance(value, Section):
            assert issubclass(wanted.cls, Keys)
            return _normalise_section(wanted.cls, value, warnings)

        case inspect.DictType() if isinstance(value, Section):
            return {
                name: _normalise(wanted.value_type, key, item, warnings)
                for name, item in value.items()
            }

        case inspect.StructType() | inspect.DictType():
            # It is no mapping, which msgspec will find.
            return value

        case _:
            return normalise.scalar(wanted, value)


# Explaining.


def _error_at(path: str, root: _Normalised) -> ConfigError:
    """The error for the value at msgspec's path. It points at the last key on the way there."""
    section = root
    key = ""
    wanted: Any = None
    value: Any = root
    for step in _STEP.finditer(path):
        if step["key"]:
            section = value
            key = step["key"]
            wanted = _bare_type(section.types[key])
            value = section[key]
        elif step["index"]:
            wanted = wanted.item_type
            value = value[int(step["index"])]
        else:
            # msgspec does not say which value. Only a mapping of texts can refuse one.
            wanted = wanted.value_type
            value = next(item for item in value.values() if not isinstance(item, str))

    why = _why_refused(wanted, value)
    cause = f"{key}: {_shown(section.written, key)} {why.cause}"
    return ConfigError(section.written, key, cause, why.remedy)


def _shown(section: Section, key: str) -> str:
    if _holds_a_secret(section, key):
        return "its value"
    return f'"{one_line(as_text(section[key]), _LONGEST_VALUE_SHOWN)}"'


def _holds_a_secret(section: Section, key: str) -> bool:
    if section.where(key).file == SECRETS_FILE:
        return True
    # A mapping such as a node's `env` may have been merged with one from there.
    value = section[key]
    return isinstance(value, Section) and any(_holds_a_secret(value, name) for name in value)


def _why_refused(wanted: inspect.Type, value: Any) -> Unusable:
    if isinstance(value, Unusable):
        return value
    if isinstance(wanted, inspect.StructType | inspect.DictType):
        return Unusable("is not a mapping", "Write `key: value` lines, indented below it.")
    if isinstance(value, list | dict):
        return Unusable("is not a single value", "Give one value, or quote this value.")
    if isinstance(wanted, inspect.BoolType):
        return Unusable("is neither true nor false", "Write true or false.")
    if isinstance(wanted, inspect.LiteralType):
        return Unusable("is not a known value", suggest(value, map(str, wanted.values)))

    # Any single value makes a text, so only numbers are left.
    assert isinstance(wanted, inspect.IntType | inspect.FloatType)
    cause = "is not a number" if isinstance(value, str) else "is out of range"
    return Unusable(cause, _remedy_for_number(wanted))


def _remedy_for_number(wanted: inspect.IntType | inspect.FloatType) -> str:
    noun = "whole number" if isinstance(wanted, inspect.IntType) else "number"
    least = f"of {wanted.ge:g} or more" if wanted.gt is None else f"above {wanted.gt:g}"
    if wanted.le is not None and wanted.le < _NO_REAL_LIMIT:
        return f"Write a {noun} {least}, up to {wanted.le:g}, with no unit."
    return f"Write a {noun} {least}, with no unit."

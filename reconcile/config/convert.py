"""From what was written to the types of `keys`, with an error that says where and why."""

import shlex
from functools import cache
from typing import Any, TypeVar

from msgspec import inspect

from reconcile.config.errors import ConfigError
from reconcile.config.keys import Keys
from reconcile.config.section import Section
from reconcile.config.types import SECRETS_FILE
from reconcile.config.unknown_keys import warn_of_unknown
from reconcile.model.errors import Problem, suggest
from reconcile.model.text import as_text, one_line

K = TypeVar("K", bound=Keys)

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SYNONYMS = {"new_files": "new_file", "updated_files": "updated_file", "med": "medium"}
_SEPARATORS = {"input_pattern": "|", "trigger_exclude_pattern": "|"} | dict.fromkeys(
    ("trigger_wait_for", "allow", "keywords", "may_request", "mcp_servers", "executor_choices"), ","
)


class _Misfit(Exception):
    pass


@cache
def field_types(keys: type[Keys]) -> dict[str, inspect.Type]:
    """Each key's type."""
    info = inspect.type_info(keys)
    assert isinstance(info, inspect.StructType)
    return {field.name: field.type for field in info.fields}


def subsection(parent: Section, key: str) -> Section:
    """The mapping under a key, which is empty if there is none. Raises ConfigError."""
    value = parent.get(key)
    if value is None or value == []:
        return Section(parent.where(key))
    if not isinstance(value, Section):
        cause = f"{key} is not a mapping"
        raise ConfigError(parent, key, cause, "Indent `key: value` lines below it.")
    return value


def convert(keys: type[K], section: Section, warnings: list[Problem]) -> K:
    """The section as its type. Raises ConfigError at the first value that does not fit."""
    section = section.tidied()
    known = field_types(keys)
    warn_of_unknown(keys, section, warnings)
    values = {}
    for key, value in section.items():
        try:
            if key in known:
                values[key] = _fit(known[key], key, value, warnings)
        except _Misfit as misfit:
            shown = f'"{one_line(as_text(value), 60)}"'
            shown = "its value" if section.where(key).file == SECRETS_FILE else shown
            cause = f"{key}: {shown} {misfit.args[0]}"
            raise ConfigError(section, key, cause, misfit.args[1]) from None
    return keys(**values)


def _fit(wanted: inspect.Type, key: str, value: Any, warnings: list[Problem]) -> Any:
    match wanted:
        case inspect.Metadata():
            return _fit(wanted.type, key, value, warnings)
        case inspect.UnionType():
            off = value is False and isinstance(wanted.types[0], inspect.StructType)
            return None if off else _fit(wanted.types[0], key, value, warnings)
        case inspect.VarTupleType():
            return tuple(_fit(wanted.item_type, key, v, warnings) for v in _items(key, value))
        case inspect.StructType() if isinstance(value, Section) or value is True:
            assert issubclass(wanted.cls, Keys)
            return wanted.cls() if value is True else convert(wanted.cls, value, warnings)
        case inspect.DictType() if isinstance(value, Section):
            return {k: _fit(wanted.value_type, key, v, warnings) for k, v in value.items()}
        case inspect.StructType() | inspect.DictType():
            raise _Misfit("is not a mapping", "Write `key: value` lines, indented below it.")
        case inspect.AnyType():
            return _bare(value)
    if isinstance(value, list | dict):
        raise _Misfit("is not a single value", "Give one value, or quote this value.")
    return _fit_scalar(wanted, as_text(value))


def _fit_scalar(wanted: inspect.Type, text: str) -> Any:
    word = text.strip().lower().replace("-", "_")
    match wanted:
        case inspect.BoolType():
            if word not in _TRUTH:
                raise _Misfit("is neither true nor false", "Write true or false.")
            return _TRUTH[word]
        case inspect.LiteralType():
            word = "none" if _TRUTH.get(word) is False else _SYNONYMS.get(word, word)
            if word not in wanted.values:
                raise _Misfit("is not a known value", suggest(word, map(str, wanted.values)))
            return word
        case inspect.IntType() | inspect.FloatType():
            return _number(wanted, text)
    if "\0" in text:
        raise _Misfit("holds a NUL character", "Take it out.")
    return text


def _number(wanted: inspect.IntType | inspect.FloatType, text: str) -> float:
    whole = isinstance(wanted, inspect.IntType)
    least = f"of {wanted.ge:g} or more" if wanted.gt is None else f"above {wanted.gt:g}"
    remedy = f"Write a {'whole ' * whole}number {least}, with no unit."
    try:
        number = float(text)
    except ValueError:
        raise _Misfit("is not a number", remedy) from None
    in_range = (wanted.ge or 0) <= number <= (wanted.le or 0) and number != wanted.gt
    if not in_range or (whole and not number.is_integer()):
        raise _Misfit("is out of range", remedy)
    return int(number) if whole else number


def _items(key: str, value: Any) -> list[Any]:
    if key in ("command", "args") and isinstance(value, str):
        try:
            return shlex.split(value)
        except ValueError as error:
            raise _Misfit(f"cannot be split ({error})", "Write it as a list.") from None
    items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    if key in ("command", "args"):  # YAML reads an unquoted {input} as a mapping
        return ["{input}" if item == {"input": None} else item for item in items]
    if key in ("private", "ignore") and isinstance(value, str) and "," in value:
        return [value, *filter(str.strip, value.split(","))]  # a name with a comma, or a list
    if key in _SEPARATORS and not any(isinstance(item, list | dict) for item in items):
        parts = (part.strip() for item in items for part in as_text(item).split(_SEPARATORS[key]))
        return [part for part in parts if part]
    return [item for item in items if item != ""]


def _bare(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _bare(item) for key, item in value.items()}
    return [_bare(item) for item in value] if isinstance(value, list) else value

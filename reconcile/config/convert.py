"""From what was written to the types of `keys`, with an error that says where and why."""

import difflib
import shlex
from functools import cache
from typing import Any, TypeVar

from msgspec import inspect

from reconcile.config.keys import SILENT, Keys, NodeKeys, Settings
from reconcile.config.types import SECRETS_FILE
from reconcile.config.yaml_source import Section
from reconcile.model.errors import Problem, nearest, suggest
from reconcile.model.text import as_text, one_line

K = TypeVar("K", bound=Keys)

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SYNONYMS = {"new_files": "new_file", "updated_files": "updated_file", "med": "medium"}
_SAFEGUARDS = ("private", "ignore", "max_runs_per_day", "max_cost_per_day", "approval", "enabled")
_SEPARATORS = {"input_pattern": "|", "trigger_exclude_pattern": "|"} | dict.fromkeys(
    ("trigger_wait_for", "allow", "keywords", "may_request", "mcp_servers", "executor_choices"), ","
)


class ConfigError(Exception):
    """A value that cannot be used."""

    def __init__(self, section: Section, key: str, cause: str, remedy: str) -> None:
        self.problem = section.problem(key, cause, remedy)


class _Misfit(Exception):
    pass


@cache
def field_types(keys: type[Keys]) -> dict[str, inspect.Type]:
    """Each key's type."""
    info = inspect.type_info(keys)
    assert isinstance(info, inspect.StructType)
    return {field.name: field.type for field in info.fields}


def tidy_keys(section: Section) -> Section:
    """The section with its keys in lower case, and without empty values, which mean unset."""
    tidy = Section(section.place)
    for key, value in section.items():
        name = key.strip().lower().replace("-", "_")
        if name == "output_type" and value == "":
            value = "none"  # AI4PKM's way to turn the check off
        if value not in (None, "", "null"):
            tidy.put(name, value, section.where(key))
    return tidy


def _remedy_for(keys: type[Keys], key: str) -> str:
    if key in field_types(Settings):
        return "It belongs under `orchestrator:`."
    if keys is not NodeKeys and key in field_types(NodeKeys):
        return "It belongs on a node, or under `defaults:`."
    if key == "model":
        return "Write `agent_params: {model: NAME}`."
    close = nearest(key, field_types(keys))
    return f'Did you mean "{close}"?' if close else "It has no effect."


def warn_of_unknown(keys: type[Keys], section: Section, warnings: list[Problem]) -> None:
    """Name each key that has no meaning. `x_` keys hold anchors.

    Raises ConfigError if it is a slip for a safeguard, which would else be off without a word.
    """
    for key in section:
        if key in field_types(keys) or key in SILENT.get(keys, ()) or key.startswith("x_"):
            continue
        unknown = ConfigError(section, key, f'unknown key "{key}"', _remedy_for(keys, key))
        if difflib.get_close_matches(key, _SAFEGUARDS, cutoff=0.9):
            raise unknown
        warnings.append(unknown.problem)


def convert(keys: type[K], section: Section, warnings: list[Problem]) -> K:
    """The section as its type. Raises ConfigError at the first value that does not fit."""
    section, known = tidy_keys(section), field_types(keys)
    warn_of_unknown(keys, section, warnings)
    values = {}
    for key, value in section.items():
        try:
            if key in known:
                values[key] = _fit(known[key], key, value, warnings)
        except _Misfit as misfit:
            shown = f'"{one_line(as_text(value), 60)}"'
            shown = "its value" if section.where(key)[0] == SECRETS_FILE else shown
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

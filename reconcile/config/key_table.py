"""The keys of `keys.py` as plain data, for whatever explains them."""

import msgspec
from msgspec import Struct, inspect

from reconcile.config.convert import field_types
from reconcile.config.key_groups import Group
from reconcile.config.keys import Keys


class Key(Struct, frozen=True):
    """One key of a section."""

    name: str
    meaning: str
    default: str  # as it is written; empty if the key is unset by default
    choices: tuple[str, ...]  # the words that it can take, if they are a fixed set
    section: type[Keys] | None  # the keys that stand below it
    begins: Group | None  # the group that lasts from this key on


def groups_of(section: type[Keys]) -> dict[Group, list[Key]]:
    """The keys by purpose. Those of a section below a key, such as `review`, go with that key."""
    groups: dict[Group, list[Key]] = {}
    group = None
    for key in keys_of(section):
        group = key.begins or group
        assert group, "a section's first key needs a group"
        groups.setdefault(group, []).append(key)
    return groups


def keys_of(section: type[Keys]) -> list[Key]:
    """In the order of `keys.py`."""
    defaults = msgspec.to_builtins(section())
    keys = []
    for name, key_type in field_types(section).items():
        assert isinstance(key_type, inspect.Metadata), "each key needs a description"
        assert key_type.extra_json_schema is not None
        assert key_type.extra is not None
        innermost = _innermost(key_type)
        words = innermost.values if isinstance(innermost, inspect.LiteralType) else ()
        below = innermost.cls if isinstance(innermost, inspect.StructType) else None
        key = Key(
            name=name,
            meaning=key_type.extra_json_schema["description"],
            default=_as_written(defaults[name]),
            choices=tuple(map(str, words)),
            section=below if below and issubclass(below, Keys) else None,
            begins=key_type.extra["group"],
        )
        keys.append(key)
    return keys


def _innermost(key_type: inspect.Type) -> inspect.Type:
    """The type of the value, or of each in a list."""
    match key_type:
        case inspect.Metadata():
            return _innermost(key_type.type)
        case inspect.CollectionType():
            return _innermost(key_type.item_type)
        case inspect.UnionType():
            return _innermost(key_type.types[0])
    return key_type


def _as_written(default: object) -> str:
    if isinstance(default, bool):
        return "true" if default else "false"
    if isinstance(default, tuple):
        return ", ".join(default)
    return str(default) if default else ""

"""A node's `answer`: the fields that its reply must have.

The node keeps them as plain mappings in one spelling, since they are hashed and printed.
"""

import math
import re
from typing import Any, Literal

import msgspec
from msgspec import structs

from reconcile.config.convert import convert
from reconcile.config.errors import ConfigError
from reconcile.config.keys import Keys, Positive, Texts
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Section
from reconcile.config.types import Config, Node
from reconcile.model.errors import suggest
from reconcile.model.patterns import is_hidden
from reconcile.model.tags import WHAT_A_TAG_IS, bare, is_tag

MOST_CHOICES = 1000  # in one schema. OpenAI refuses more.
MOST_OFFERED = 200  # of the vault's tags or folders, for one field

# Claude takes no other names for the properties of a schema.
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Field(Keys, kw_only=True, omit_defaults=True):
    """One field of the answer."""

    type: Literal["text", "number", "boolean", "date", "list"] = "text"
    description: str = ""  # for the model
    optional: bool = False  # it may be null
    choices: Texts = ()
    choices_from: Literal["tags", "folders"] | None = None
    within: Texts = ()  # the folders or the tags below which those are
    max: Positive | None = None  # items of a list


def fields_of(node: Node) -> dict[str, Field]:
    """By name, in the order written. There are none if its reply may be any text."""
    return msgspec.convert(node.answer, dict[str, Field])


def resolve(node: Node, section: Section, reader: Reader, config: Config) -> None:
    """Check the node's `answer`, and bring it to one spelling. Raises ConfigError."""
    if not node.answer:
        return
    if node.source:
        raise ConfigError(section, "answer", "a source gives no answer", "Take this key out.")
    if any(config.executor_of(node, name).prints_output for name in node.work_executors):
        cause = "one reply cannot be both the fields of answer and the output note"
        remedy = "Drop output_path, and place the fields with append_to or set_properties."
        raise ConfigError(section, "answer", cause, remedy)

    written = section.tidied()["answer"]
    fields = {}
    for name in written:
        _check_name(written, name)
        try:
            fields[name] = _field(_long_form(written, name), reader)
        except ConfigError as error:
            # Keys such as `type` are in every field, and several fields may share a line.
            cause = f"answer.{name}: {error.problem.cause}"
            error.problem = structs.replace(error.problem, cause=cause)
            raise
    _check_size(fields, section)
    node.answer = msgspec.to_builtins(fields)


def _check_name(written: Section, name: str) -> None:
    if not _NAME.fullmatch(name):
        remedy = "Use up to 64 of the letters A to Z, digits, _ and -."
        raise ConfigError(written, name, f'answer: "{name}" cannot be a field\'s name', remedy)


def _long_form(written: Section, name: str) -> Section:
    """`title: text` is short for its type, and `folder: [A, B]` for its choices."""
    value = written[name]
    if isinstance(value, Section):
        for key in value:
            if value[key] is None:
                remedy = "Give it one. Write tags without #, which starts a comment."
                raise ConfigError(value, key, f"{key} has no value", remedy)
        return value.tidied()
    if value in (None, ""):
        raise ConfigError(written, name, "it has no type", f"Write `{name}: text`.")
    keys = Section(written.where(name))
    keys.put("choices" if isinstance(value, list) else "type", value, keys.place)
    return keys


def _field(keys: Section, reader: Reader) -> Field:
    for key in keys:
        if key not in Field.__struct_fields__:
            # With a mere warning, a slip in `choices` would let any value through.
            remedy = suggest(key, Field.__struct_fields__)
            raise ConfigError(keys, key, f'unknown key "{key}"', remedy)

    field = convert(Field, keys, warnings=[])
    _check_keys_go_together(field, keys)
    field.choices = _choices(field, keys)
    has_numbers = field.choices and all(type(each) in (int, float) for each in keys["choices"])
    if has_numbers and "type" not in keys:
        field.type = "number"  # as in `rating: [1, 2, 3]`
    if field.choices_from == "tags":
        field.within = tuple(_parent_tag(keys, written) for written in field.within)
    else:
        field.within = tuple(_parent_folder(keys, written, reader) for written in field.within)
    return field


def _check_keys_go_together(field: Field, keys: Section) -> None:
    if field.max and field.type != "list":
        remedy = "Add `type: list`, or give the limit in words, as its description."
        raise ConfigError(keys, "max", "max is for the items of a list", remedy)
    if field.choices and field.choices_from:
        raise ConfigError(keys, "choices", "it has both choices and choices_from", "Keep one.")
    if field.within and not field.choices_from:
        remedy = "Add `choices_from: folders` or `choices_from: tags`."
        raise ConfigError(keys, "within", "within has nothing to narrow", remedy)
    if field.choices and field.type in ("boolean", "date"):
        raise ConfigError(keys, "choices", f"a {field.type} takes no choices", "Make it a text.")
    if field.choices_from and field.type not in ("text", "list"):
        cause = f"{field.choices_from} are no {field.type}s"
        raise ConfigError(keys, "choices_from", cause, "Make it a text or a list.")


def _choices(field: Field, keys: Section) -> tuple[str, ...]:
    if "choices" not in keys:
        return ()
    if not field.choices or not isinstance(keys["choices"], list):
        remedy = "Write them as in [Areas, Projects]."
        if keys["choices"] in ("tags", "folders"):
            remedy = f"Did you mean `choices_from: {keys['choices']}`?"
        raise ConfigError(keys, "choices", "choices is no list of values", remedy)
    for choice in field.choices:
        if field.type == "number" and number_in(choice) is None:
            raise ConfigError(keys, "choices", f'"{choice}" is not a number', "Make it a text.")
    return tuple(dict.fromkeys(field.choices))


def number_in(text: str) -> int | float | None:
    """The number, if the text is one as JSON writes it."""
    try:
        number: Any = msgspec.json.decode(text, type=int | float)
        return number if math.isfinite(number) else None
    except (msgspec.MsgspecError, OverflowError):
        return None


def _parent_tag(keys: Section, written: str) -> str:
    tag = bare(written).rstrip("/")
    if not is_tag(tag):
        raise ConfigError(keys, "within", f'within: "{written}" is no tag', WHAT_A_TAG_IS)
    return tag


def _parent_folder(keys: Section, written: str, reader: Reader) -> str:
    folder = reader.path(written)
    if is_outside(folder) or is_hidden(folder):
        cause = f'within: "{written}" is hidden or outside the vault'
        raise ConfigError(keys, "within", cause, "Give a folder that Obsidian shows.")
    return folder


def _check_size(fields: dict[str, Field], section: Section) -> None:
    counts = [MOST_OFFERED if each.choices_from else len(each.choices) for each in fields.values()]
    if sum(counts) > MOST_CHOICES:
        cause = f"answer has more than {MOST_CHOICES:,} choices"
        remedy = f"Give fewer. Each choices_from counts as {MOST_OFFERED}."
        raise ConfigError(section, "answer", cause, remedy)

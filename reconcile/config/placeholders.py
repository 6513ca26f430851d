"""Which placeholders may stand in which of a node's keys.

In a path a slip would make a folder of that name, so it is a fault.
Elsewhere braces may be meant for another program. They stay, and only a prompt gets no warning.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from reconcile.config.errors import ConfigError
from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.config.types import Node
from reconcile.model.errors import Problem, nearest, suggest
from reconcile.model.own_placeholders import RunFacts, split_form
from reconcile.model.placeholders import (
    FURTHEST_YEARS,
    fill_with,
    fixed_head,
    of_the_time,
    placeholders_in,
    sole_placeholder,
    split_place,
)

# The kinds of placeholder that have a value, as a job goes on.
_ALWAYS = ("date", "daily_note", "vars.NAME")
_WITH_A_JOB = (*_ALWAYS, "time", "agent", "title", "input", "folder", "note.NAME")
_IN_A_PROMPT = (*_WITH_A_JOB, "content")
_AFTER_SUCCESS = (*_WITH_A_JOB, "session", "answer", "answer.NAME")
_AFTER_FAILURE = (*_WITH_A_JOB, "session", "error")
_TEXT_AFTER_SUCCESS = (*_AFTER_SUCCESS, "link")
_TEXT_AFTER_FAILURE = (*_AFTER_FAILURE, "link")

_WHERE_IT_HAS_A_VALUE = {
    "answer": "It has one in the finishing edits of a run that has succeeded.",
    "answer.NAME": "It has one in the finishing edits of a run that has succeeded.",
    "content": "It has one in a prompt or a module.",
    "error": "It has one in on_failure.",
    "session": "It has one in the finishing edits, and in on_failure.",
    "link": "It has one in set_properties and append_text.",
}
_OFFSET = re.compile(r"(?:date|time|daily_note) *[+-]")
_HOW_TO_WRITE_AN_OFFSET = "Write an offset as in {{date-1d}}, with d, w, M or y."
# `dtae` in `dtae-1d:YYYY`, `notes` in `notes.status`, or all of `daily-note`.
_FIRST_WORD = re.compile(r"(?:\w|[ -](?=[A-Za-z]))*")
# `{date}`, `{{date}` or `{{date`. The group is what may be a placeholder's name.
_ODD_BRACES = re.compile(r"\{+([^{}]*)\}*")


class Template(Struct, frozen=True):
    """A text of a node in which placeholders are filled."""

    key: str  # with a dot, if it is inside another key
    text: str
    kinds: tuple[str, ...]  # of the placeholders that have a value there
    use: Literal["path", "text", "prompt"]


def templates_of(node: Node) -> list[Template]:
    """All of them but its command, which takes only variables."""
    naming = fill_with(node.output_naming, {"datetime": ""}.get)  # only that key knows this one
    templates = [
        Template("prompt", node.body, _IN_A_PROMPT, "prompt"),
        Template("review", node.review_body, _IN_A_PROMPT, "prompt"),
        Template("output_path", node.output_template or node.output_path, _WITH_A_JOB, "path"),
        Template("output_naming", naming, _WITH_A_JOB, "text"),
        Template("workdir", node.workdir, _WITH_A_JOB, "path"),
        Template("branch", node.branch, _WITH_A_JOB, "text"),
        Template("when", _texts_in(node.when), _ALWAYS, "text"),
        Template("approval_when", _texts_in(node.approval_when), _ALWAYS, "text"),
        Template("set_properties", _texts_in(node.set_properties), _TEXT_AFTER_SUCCESS, "text"),
        Template("add_tags", _texts_in(node.add_tags), _AFTER_SUCCESS, "text"),
        Template("remove_tags", _texts_in(node.remove_tags), _AFTER_SUCCESS, "text"),
        Template("rename_to", node.rename_to, _AFTER_SUCCESS, "path"),
        Template("move_to", node.move_to, _AFTER_SUCCESS, "path"),
        Template("append_to", node.append_to, _AFTER_SUCCESS, "path"),
        Template("append_text", node.append_text, _TEXT_AFTER_SUCCESS, "text"),
    ]
    if links := node.wait_for_links:
        until = _texts_in(links.until)
        templates.append(Template("wait_for_links.until", until, _ALWAYS, "text"))
    if linked := node.trash_linked:
        templates.append(Template("trash_linked.folder", linked.folder, _AFTER_SUCCESS, "path"))
        starts = linked.name_starts
        templates.append(Template("trash_linked.name_starts", starts, _AFTER_SUCCESS, "text"))
    if linked := node.include_linked:
        texts = _texts_in([linked.folder, linked.name_starts])
        templates.append(Template("include_linked", texts, _WITH_A_JOB, "text"))
    if failed := node.on_failure:
        texts = _texts_in([failed.set_properties, failed.add_tags, failed.remove_tags])
        templates.append(Template("on_failure", texts, _TEXT_AFTER_FAILURE, "text"))
        templates.append(Template("on_failure.move_to", failed.move_to, _AFTER_FAILURE, "path"))
    return templates


def _own_placeholders(node: Node) -> Template:
    """It is none of `templates_of`, since a variable may be unset there without holding the job."""
    text = fill_with(_texts_in(node.placeholders), lambda name: _in_braces(split_form(name)[1]))
    return Template("placeholders", text, (*_WITH_A_JOB, *RunFacts.__struct_fields__), "text")


def _texts_in(value: object) -> str:
    """The texts at any depth of a value, one to a line. A mapping's keys are never filled."""
    if isinstance(value, dict):
        return _texts_in(list(value.values()))
    if isinstance(value, list | tuple):
        return "\n".join(map(_texts_in, value))
    return value if isinstance(value, str) else ""


def check(node: Node, section: Section, reader: Reader, warnings: list[Problem]) -> None:
    """Say which of the node's placeholders will not be filled in. Raises ConfigError."""
    for template in (*templates_of(node), _own_placeholders(node)):
        key, _, _ = template.key.partition(".")
        slips = (
            *_slips_in(template),
            *_slips_in_answer(template, node),
            *_missing_braces(template, node, reader),
        )
        for slip in slips:
            cause = f"{template.key}: {slip.cause}"
            if slip.is_fault:
                raise ConfigError(section, key, cause, slip.remedy)
            warning = section.problem(key, cause, slip.remedy, node.group)
            if warning not in warnings:  # of another worker
                warnings.append(warning)
    _check_has_a_note(node, section)


class _Slip(Struct, frozen=True):
    cause: str
    remedy: str
    is_fault: bool


def _slips_in(template: Template) -> Iterator[_Slip]:
    is_strict = template.use == "path"
    for name in dict.fromkeys(placeholders_in(template.text)):
        kind = _kind_of(name)
        written = _in_braces(name)
        asked = of_the_time(name)
        if asked and asked.is_too_far:
            cause = f"{written} is more than {FURTHEST_YEARS} years away"
            yield _Slip(cause, "Make its offset smaller.", is_fault=True)
        elif not asked and _OFFSET.match(name):
            yield _Slip(f"{written} is no placeholder", _HOW_TO_WRITE_AN_OFFSET, is_strict)
        elif kind == "daily_note" and template.key.endswith(("output_path", "move_to")):
            remedy = "Name its folder. To add to the note, use append_to."
            yield _Slip(f"{written} is a note, not a folder", remedy, is_fault=True)
        elif kind in template.kinds or template.use == "prompt":
            continue
        elif kind in _WITH_A_JOB or kind in _WHERE_IT_HAS_A_VALUE:
            remedy = _WHERE_IT_HAS_A_VALUE.get(kind) or _choices(template.kinds)
            yield _Slip(f"{written} has no value there", remedy, is_strict)
        else:
            yield _Slip(f"{written} is no placeholder", _near_match(name, template), is_strict)


def _slips_in_answer(template: Template, node: Node) -> Iterator[_Slip]:
    """The fields are known, so a slip in one is never meant for another program."""
    if "answer" not in template.kinds or (template.key == "append_text" and not node.append_to):
        return
    is_strict = template.use == "path"
    fields = [f"answer.{name}" for name in node.answer]
    for name in dict.fromkeys(placeholders_in(template.text)):
        written = _in_braces(name)
        if name == "answer" and fields:
            yield _Slip(f"{written} is the whole JSON object", _choices(fields), is_strict)
        elif _kind_of(name) != "answer.NAME" or name in fields:
            continue
        elif fields:
            remedy = suggest(name.removeprefix("answer."), node.answer)
            yield _Slip(f"{written} is no field of answer", remedy, is_fault=True)
        else:
            remedy = f"Add `answer: {{{name.removeprefix('answer.')}: text}}` to the node."
            yield _Slip(f"{written} has no value", remedy, is_strict)


def _missing_braces(template: Template, node: Node, reader: Reader) -> Iterator[_Slip]:
    """In a path, unless a folder that is there has them in its name."""
    if template.use != "path":
        return
    for found in _ODD_BRACES.finditer(fill_with(template.text, lambda _: "")):
        name = found[1].strip()
        if _kind_of(name) not in template.kinds and not found[0].startswith("{{"):
            continue
        folders = [fixed_head(template.text), *node.destinations]
        if any(found[0] in folder and reader.is_folder(reader.path(folder)) for folder in folders):
            continue
        remedy = _near_match(name, template)
        yield _Slip(f"{found[0]} is no placeholder", remedy, is_fault=True)


def _kind_of(name: str) -> str:
    """As the lists above have it. An unknown name is returned as it is."""
    if asked := of_the_time(name):
        return asked.kind
    family, _, member = name.partition(".")
    return f"{family}.NAME" if member else name


def _near_match(name: str, template: Template) -> str:
    rest = _FIRST_WORD.sub("", name, count=1)
    word = name.removesuffix(rest)
    families = [kind.removesuffix(".NAME") for kind in template.kinds]
    meant = f"{nearest(word, families)}{rest}"
    if _kind_of(meant) in template.kinds:
        return f'Did you mean "{_in_braces(meant)}"?'
    return _choices(template.kinds)


def _choices(kinds: Iterable[str]) -> str:
    return f"Use one of: {', '.join(map(_in_braces, kinds))}."


def _in_braces(name: str) -> str:
    return "{{" + name + "}}"


def _check_has_a_note(node: Node, section: Section) -> None:
    """Every job of a node without one would be held for what it cannot get."""
    is_only_scheduled = bool(node.cron) and not node.file_trigger
    if not is_only_scheduled and node.file_trigger not in ("batch", "deleted"):
        return
    appended_note, _ = split_place(node.append_to)
    if node.append_to and sole_placeholder(appended_note) == "input":
        cause = "append_to: it names the input, but this node's jobs have no note"
        raise ConfigError(section, "append_to", cause, "Give a note's path, before any #.")
    for key, text in (("output_path", node.output_template), ("output_naming", node.output_naming)):
        for name in placeholders_in(text):
            if name.startswith("note."):
                cause = f"{key}: {_in_braces(name)} has no value, as this node's jobs have no note"
                raise ConfigError(section, key, cause, "Take it out.")

"""A node's keys about what it writes and where, checked and tidied."""

import re
import string

from reconcile.config import replies
from reconcile.config.answers import uses_answer
from reconcile.config.errors import ConfigError
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Section
from reconcile.config.types import Config, Node
from reconcile.model.errors import Problem, suggest
from reconcile.model.link_text import wiki_target
from reconcile.model.placeholders import fill_with, fixed_head, placeholders_in
from reconcile.vault.names import nfc

_OUTPUT_NAME_FIELDS = ("agent", "date", "datetime", "title")
_LOG_NAME_FIELDS = ("agent", "execution_id", "timestamp")

# `{title}` in `output_naming`. The group is the field's name.
_FIELD = re.compile(r"\{(\w+)\}")
# `./` at the start of a folder, or `/` at its end.
_NEEDLESS_SLASH = re.compile(r"\A\./|/\Z")
# `.md` after a placeholder that has its extension already. The group is the placeholder.
_SECOND_EXTENSION = re.compile(r"(\{\{ *(?:daily_note|input)[^{}]*\}\})\.md")


def resolve(node: Node, section: Section, reader: Reader, config: Config) -> None:
    """Fill in the node's output folder and output type. Raises ConfigError."""
    if node.output_path:
        _resolve_output_path(node, section, reader)
    if node.output_type is None:
        node.output_type = "new_file" if node.output_path else "none"
    node.output_placeholders = _output_placeholders(node)

    _check_output_naming(node, section, config.warnings)
    _resolve_appending(node, section, config.warnings)
    replies.check(node, section, config)
    _check_stdout(node, section, config)
    _check_isolation(node, section)
    if node.trash_linked and not node.trash_linked.property:
        raise ConfigError(section, "trash_linked", "trash_linked has no property", "Add one.")
    if not _is_log_pattern(node.log_pattern):
        remedy = "Use only {timestamp}, {agent} and {execution_id}."
        raise ConfigError(section, "log_pattern", "log_pattern has an unknown field", remedy)

    # It may hold placeholders, so it is looked up on disk only once they are filled in.
    node.move_to = _NEEDLESS_SLASH.sub("", node.move_to.replace("\\", "/"))


def _resolve_output_path(node: Node, section: Section, reader: Reader) -> None:
    written = nfc(node.output_path.strip()).replace("\\", "/")
    head = fixed_head(written)
    node.output_path = _output_folder(head, node, section, reader)
    if head != written:
        rest = written.removeprefix(head).strip("/")
        node.output_template = f"{node.output_path}/{rest}".removeprefix("./")


def _output_placeholders(node: Node) -> tuple[str, ...]:
    names = placeholders_in(node.output_template)
    if node.names_its_output:
        in_naming = placeholders_in(node.output_naming)
        names += [name for name in in_naming if name not in _OUTPUT_NAME_FIELDS]
    return tuple(dict.fromkeys(names))


def _output_folder(written: str, node: Node, section: Section, reader: Reader) -> str:
    # The vault's root is ".", because an empty `output_path` means that there is none.
    folder = reader.path(written) or "."
    if is_outside(folder) and node.isolation != "none":
        cause = f'output_path: "{folder}" is outside the vault'
        remedy = "That needs `isolation: none`, which gives up merge and undo."
        raise ConfigError(section, "output_path", cause, remedy)
    reader.check_folder(section, "output_path", folder)
    return folder


def _check_output_naming(node: Node, section: Section, warnings: list[Problem]) -> None:
    # Those with two braces are for `placeholders.py` to check.
    fields = _FIELD.findall(fill_with(node.output_naming, lambda _: ""))
    unknown = [name for name in fields if name not in _OUTPUT_NAME_FIELDS]
    if not unknown:
        return
    name = min(unknown)
    cause = "{" + name + "} is not filled in"
    remedy = suggest(name, _OUTPUT_NAME_FIELDS)
    warnings.append(section.problem("output_naming", cause, remedy, node.group))


def _resolve_appending(node: Node, section: Section, warnings: list[Problem]) -> None:
    place = node.append_to.strip()
    if place.startswith("[[") and place.endswith("]]"):
        place = wiki_target(place.removeprefix("[[").removesuffix("]]"))
    node.append_to = _SECOND_EXTENSION.sub(r"\1", place)

    if not node.append_to and node.append_text != "{{answer}}":
        cause = "append_text has nowhere to go"
        warnings.append(section.problem("append_text", cause, "Add append_to.", node.group))


def _check_stdout(node: Node, section: Section, config: Config) -> None:
    if node.output_path or uses_answer(node) or config.default_executor(node).only_replies:
        return
    executor_prints = not node.has_own_program and config.executors[node.executor].prints_output
    if node.output_from == "stdout" or executor_prints:
        raise ConfigError(section, "output_from", "stdout has nowhere to go", "Add output_path.")


def _check_isolation(node: Node, section: Section) -> None:
    is_checked_first = node.review is not None or node.approval == "before_apply"
    if node.isolation == "none" and is_checked_first:
        cause = "with isolation: none, changes are in the vault before anyone can check them"
        raise ConfigError(section, "isolation", cause, "Drop it, or drop review and before_apply.")


def _is_log_pattern(pattern: str) -> bool:
    """Whether `str.format` will fill it in without an error."""
    try:
        parts = list(string.Formatter().parse(pattern))
    except ValueError:
        # A brace has no partner.
        return False

    for _text, field, format_spec, conversion in parts:
        if field is None:
            # Plain text that no field follows.
            continue
        if field not in _LOG_NAME_FIELDS or format_spec or conversion:
            return False
    return True

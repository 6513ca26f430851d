"""Where the reply goes of an executor that has no tools, and so can change no file itself."""

from typing import Literal

from reconcile.config.answers import uses_answer
from reconcile.config.errors import ConfigError
from reconcile.config.section import Section
from reconcile.config.types import API, Config, Executor, Node

ReplyUse = Literal[
    "output",  # it is the output note
    "marker",  # it takes the marker's place
    "body",  # it takes the place of the input's body
    "answer",  # only finishing edits use it
]
INTO_THE_INPUT = ("body", "marker")


def use_of_reply(node: Node, executor: Executor) -> ReplyUse | None:
    """None if the executor has tools, or the node has no use for a reply."""
    if not executor.only_replies:
        return None
    if node.answer:
        return "answer"
    if node.names_its_output:
        return "output"
    updates_input = node.output_type == "update_file"
    if uses_answer(node) and not updates_input:
        return "answer"
    if node.trigger_content_pattern:
        return "marker"
    return "body" if updates_input else None


def check(node: Node, section: Section, config: Config) -> None:
    """Raise ConfigError if a model's reply would be paid for and lost, or do harm."""
    for name in node.work_executors:
        executor = config.executor_of(node, name)
        # A command that a note picks may as well edit files.
        must_reply = executor.kind == API or (executor.only_replies and name == node.executor)
        if must_reply:
            _check_use(node, section, executor)


def _check_use(node: Node, section: Section, executor: Executor) -> None:
    use = use_of_reply(node, executor)
    has_no_tools = f"{executor.name} has no tools"
    if use is None:
        cause = f"{has_no_tools}, and its reply has nowhere to go"
        remedy = "Add output_path or `output_type: update_file`, or use {{answer}} in an edit."
        raise ConfigError(section, "executor", cause, remedy)
    if node.answer and node.output_type != "none":
        key = "output_path" if node.output_path else "output_type"
        cause = f"{has_no_tools}, and its reply is the `answer`, so nothing would write the note"
        raise ConfigError(section, key, cause, f"Take out {key}; append_to can write one.")
    if use == "body" and uses_answer(node):
        cause = f"{has_no_tools}, so its reply would be {{{{answer}}}} and replace the note's body"
        raise ConfigError(section, "output_type", cause, "Take out one of the two.")

    if executor.kind != API:
        return  # a command can do these by itself
    if node.workdir:
        cause = f"{has_no_tools}, so it cannot work in a workdir"
        raise ConfigError(section, "workdir", cause, "Use an agent CLI for this node.")
    if use in INTO_THE_INPUT and node.isolation == "none":
        cause = f"with isolation: none, the reply of {executor.name} could replace what you type"
        raise ConfigError(section, "isolation", cause, "Set `isolation: workspace` on this node.")

"""`why` and `graph`, the commands that explain the nodes. They take no lock."""

from itertools import islice
from typing import Annotated

import typer

from reconcile.cli import exit_codes
from reconcile.cli.arguments import complete_node, vault_path
from reconcile.cli.surveys import take_survey
from reconcile.cli.terminal import Terminal
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import Config
from reconcile.model.errors import Refused, nearest
from reconcile.observe.inputs import find_input
from reconcile.plan import explain
from reconcile.plan.verdicts import Verdict
from reconcile.report.graph import mermaid
from reconcile.survey import Survey, read_config
from reconcile.vault.watch import Watch

MOST_VERDICTS = 40
MOST_PATHS_TO_SUGGEST_FROM = 5000  # comparing a typo with every path of a large vault is slow


def why(
    terminal: Terminal,
    target: Annotated[str, typer.Argument(metavar="PATH-OR-NODE", autocompletion=complete_node)],
) -> int:
    """Why a note is or is not processed, or what a node owes."""
    config = read_config(terminal.vault)
    if config.named(target) or _set_aside_named(config, target):
        _explain_node(terminal, config, target)
    else:
        _explain_file(terminal, config, target)
    return exit_codes.OK


def graph(terminal: Terminal) -> int:
    """The nodes as a Mermaid diagram."""
    config = read_config(terminal.vault)
    diagram = mermaid(config)
    terminal.say(diagram.rstrip())
    terminal.remarks("error", config.errors)
    terminal.result(mermaid=diagram, errors=config.errors)
    return exit_codes.OK


def _set_aside_named(config: Config, name: str) -> list[str]:
    return [node_id for node_id in config.set_aside if node_id.casefold() == name.casefold()]


def _explain_node(terminal: Terminal, config: Config, name: str) -> None:
    survey = take_survey(terminal.vault)
    verdicts = []
    for node in config.named(name):
        verdicts += explain.about_node(config, survey.plan, node)
    for node_id in _set_aside_named(config, name):
        verdicts.append(Verdict(node_id, "set aside", config.set_aside[node_id]))

    rows = [
        (verdict.node, verdict.input or "-", verdict.state, verdict.reason)
        for verdict in verdicts[:MOST_VERDICTS]
    ]
    terminal.table(("Node", "Input", "State", "Reason"), rows)
    if len(verdicts) > MOST_VERDICTS:
        terminal.say(f"And {len(verdicts) - MOST_VERDICTS} more: --json lists them all.")
    terminal.result(nodes=verdicts, warnings=survey.warnings, errors=config.errors)


def _explain_file(terminal: Terminal, config: Config, typed: str) -> None:
    vault = terminal.vault
    reader = Reader(vault, Watch())
    written = vault_path(vault, typed)
    # A private or deleted file is no input, but there is still something to say about it.
    path = find_input(config, reader, written) or reader.path(written)
    survey = take_survey(vault, also=[] if is_outside(path) else [path])
    if not _is_known(survey, path):
        raise Refused(_describe_unknown(survey, typed))

    verdicts = explain.about_path(config, survey.snapshot, survey.plan, path)
    terminal.say(path)
    file = survey.snapshot.files.get(path)
    if file and file.flaw:
        terminal.say(f"Note: {file.flaw}.")
    rows = [(verdict.node, verdict.state, verdict.reason) for verdict in verdicts]
    terminal.table(("Node", "State", "Reason"), rows)
    terminal.result(nodes=verdicts, warnings=survey.warnings, errors=config.errors)


def _is_known(survey: Survey, path: str) -> bool:
    """Whether a file is at the path, or was when it was last seen."""
    if path in survey.snapshot.files:
        return True
    return any(seen.path == path for seen in survey.plan.ledger.files.values())


def _describe_unknown(survey: Survey, typed: str) -> str:
    message = f'"{typed}" is neither a node nor a file in the vault.'
    paths = islice(survey.snapshot.files, MOST_PATHS_TO_SUGGEST_FROM)
    if meant := nearest(typed, [*survey.config.nodes, *paths]):
        message += f' Did you mean "{meant}"?'
    return message

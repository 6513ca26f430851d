"""The commands that explain. They take no lock."""

import json
from itertools import islice
from typing import Annotated, Any

import msgspec
import typer

from reconcile.changes.store import ChangesLost, ChangeStore
from reconcile.cli import views
from reconcile.cli.control import Run, in_vault
from reconcile.cli.registry import command, complete_node
from reconcile.cli.terminal import Terminal
from reconcile.commands.handlers import nodes_named
from reconcile.config.keys import ConfigFile, NodeKeys
from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import Config
from reconcile.manifest.file import Manifest
from reconcile.manifest.history import PastRun, find_run, past_runs
from reconcile.model.changes import ChangeSet
from reconcile.model.errors import Refused, nearest
from reconcile.model.secrets import hide
from reconcile.observe.scan import find_input
from reconcile.plan import explain
from reconcile.report.graph import mermaid
from reconcile.run import transcript
from reconcile.survey import read_config
from reconcile.vault.watch import Watch

MOST_VERDICTS = 40


@command
def why(
    terminal: Terminal,
    target: Annotated[str, typer.Argument(metavar="PATH-OR-NODE", autocompletion=complete_node)],
) -> int:
    """Why a note is or is not processed, or what a node owes."""
    vault = terminal.vault()
    config, reader = read_config(vault), Reader(vault, Watch())
    aside = [name for name in config.set_aside if name.casefold() == target.casefold()]
    if config.named(target) or aside:
        view = views.survey(vault)
        verdicts = [
            v for n in config.named(target) for v in explain.about_node(config, view.plan, n)
        ]
        verdicts += [explain.Verdict(name, "set aside", config.set_aside[name]) for name in aside]
        rows = [(v.node, v.input or "-", v.state, v.reason) for v in verdicts[:MOST_VERDICTS]]
        terminal.table(("Node", "Input", "State", "Reason"), rows)
        if len(verdicts) > MOST_VERDICTS:
            terminal.say(f"And {len(verdicts) - MOST_VERDICTS} more: --json lists them all.")
    else:
        written = in_vault(vault, target)
        path = find_input(config, reader, written) or reader.path(written)
        view = views.survey(vault, [] if is_outside(path) else [path])
        if path not in view.snapshot.files and all(
            s.path != path for s in view.plan.ledger.files.values()
        ):
            close = nearest(target, [*config.nodes, *islice(view.snapshot.files, 5000)])
            hint = f' Did you mean "{close}"?' * bool(close)
            raise Refused(f'"{target}" is neither a node nor a file in the vault.{hint}')
        verdicts = explain.about_path(config, view.snapshot, view.plan, path)
        terminal.say(path)
        if path in view.snapshot.files and (flaw := view.snapshot.files[path].flaw):
            terminal.say(f"Note: {flaw}.")
        terminal.table(("Node", "State", "Reason"), [(v.node, v.state, v.reason) for v in verdicts])
    terminal.result(nodes=verdicts, warnings=view.warnings, errors=config.errors)
    return 0


def _past_json(config: Config, past: PastRun) -> dict[str, Any]:
    started, finished = past.started, past.finished
    return {
        "id": started.run,
        "node": started.node,
        "input": started.job.path or None,
        "slot": started.job.slot or None,
        "status": past.status,
        "changed": past.changed,
        "role": started.role,
        "executor": started.executor,
        "started": config.local(started.at).isoformat(timespec="seconds"),
        "seconds": finished and round(finished.at - started.at, 1),
        "cost_usd": finished and finished.cost,
        "tokens": finished and finished.tokens,
        "message": finished and finished.message,
        "undone": past.undone,
        "task": started.task or None,
        "log": started.log or None,
    }


@command
def log(
    terminal: Terminal,
    node: Annotated[str, typer.Argument(metavar="NODE", autocompletion=complete_node)] = "",
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, metavar="N", help="Default: 20.")
    ] = 20,
) -> int:
    """Past runs, the newest first."""
    vault = terminal.vault()
    config = read_config(vault)
    wanted = {node.casefold(), *(found.id.casefold() for found in config.named(node))}
    mine = (
        p
        for p in past_runs(Manifest(vault.state))
        if not node or p.started.node.casefold() in wanted
    )
    runs = list(islice(mine, limit))
    if node and not runs:
        nodes_named(config, node)
    rows = [
        (
            past.started.run,
            f"{config.local(past.started.at):%m-%d %H:%M}",
            past.started.node + " review" * (past.started.role == "review"),
            "UNDONE" if past.undone else past.status,
            views.subject_of(past.started.job),
        )
        for past in runs
    ]
    if rows:
        terminal.table(("Run", "Started", "Node", "Status", "Input"), rows)
    else:
        terminal.say("No runs yet.")
    terminal.result(runs=[_past_json(config, past) for past in runs])
    return 0


@command
def show(terminal: Terminal, run: Run) -> int:
    """One run's prompt, output, verdict and diff."""
    vault = terminal.vault()
    config, store, past = (
        read_config(vault),
        ChangeStore(vault.state),
        find_run(Manifest(vault.state), run),
    )
    started, facts = past.started, _past_json(config, past)
    prompt, output = transcript.read((vault.read(started.log) if started.log else None) or b"")
    try:
        changes = store.load(started.run)
    except ChangesLost:
        changes = ChangeSet()
    verdict = facts["message"] if started.role == "review" else None
    texts = {"prompt": prompt, "output": output, "verdict": verdict}
    texts["diff"] = hide(store.diff(started.run, changes, limit=2**26), config.secrets)
    for name, value in facts.items():
        if value and not (verdict and name == "message"):
            terminal.say(f"{name + ':':<10}{', '.join(value) if name == 'changed' else value}")
    for line in changes.dropped:
        terminal.say(f"dropped:  {line}")
    for name, text in texts.items():
        if text and text.strip():
            terminal.say(f"\n--- {name} ---\n{text.strip()}")
    terminal.result(**facts, **texts, dropped=changes.dropped)
    return 0


@command
def graph(terminal: Terminal) -> int:
    """The nodes as a Mermaid diagram."""
    loaded = read_config(terminal.vault())
    terminal.say(mermaid(loaded).rstrip())
    terminal.problems("error", loaded.errors)
    terminal.result(mermaid=mermaid(loaded), errors=loaded.errors)
    return 0


def _hidden(value: Any, secrets: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(item, secrets) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(item, secrets) for item in value]
    return hide(value, secrets) if isinstance(value, str) else value


def _lenient(schema: Any) -> Any:
    """The loader takes one text for a list of texts, and any scalar for a text."""
    if isinstance(schema, list):
        return [_lenient(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "array" and "$ref" not in schema.get("items", {}):
        schema = {**schema, "type": ["array", "string", "null"]}
    elif schema.get("type") == "string":
        schema = {**schema, "type": ["string", "number", "boolean", "null"]}
    return {key: _lenient(item) for key, item in schema.items()}


@command
def config(
    terminal: Terminal,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema instead.")
    ] = False,
) -> int:
    """The resolved configuration as JSON, with secrets hidden."""
    if schema:
        dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        print(json.dumps(dialect | _lenient(msgspec.json.schema(ConfigFile)), indent=1))
        return 0
    loaded, terminal.json = read_config(terminal.vault()), True
    keys = (*NodeKeys.__struct_fields__, "prompt_file")
    nodes = [
        {key: getattr(node, key) for key in keys}
        | {"settle_seconds": node.settle, "min_interval_minutes": node.min_interval / 60}
        | {"output_from": "stdout" if loaded.default_executor(node).prints_output else "files"}
        for node in loaded.nodes.values()
    ]
    resolved = {"orchestrator": loaded.settings, "executors": loaded.executors, "nodes": nodes}
    fields = _hidden(msgspec.to_builtins(resolved), loaded.secrets)
    terminal.result(
        **fields, set_aside=loaded.set_aside, warnings=loaded.warnings, errors=loaded.errors
    )
    return 2 if loaded.errors else 0

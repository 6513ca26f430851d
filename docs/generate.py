"""Renews the parts of the manual that come from the program: `make docs`."""

import io
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import typer
from msgspec import inspect
from rich.console import CONSOLE_SVG_FORMAT, Console

from reconcile.cli.app import app
from reconcile.config import keys
from reconcile.config.convert import field_types

ROOT = Path(__file__).resolve().parents[1]
SECTIONS = {
    "## `orchestrator`": keys.Settings,
    "## Nodes and `defaults`": keys.NodeKeys,
    "### `review`": keys.Review,
    "### `on_failure`": keys.OnFailure,
    "### `workers`": keys.Worker,
    "### `wait_for_links`": keys.Links,
    "### `trash_linked`": keys.Linked,
    "## `executors`": keys.ExecutorKeys,
}


def _choices(kind: inspect.Type) -> list[str]:
    inner = [getattr(kind, name) for name in ("type", "item_type") if hasattr(kind, name)]
    nested = (
        choice for other in (*inner, *getattr(kind, "types", ())) for choice in _choices(other)
    )
    return [*getattr(kind, "values", ()), *nested]


def _key_rows(section: type[keys.Keys]) -> Iterator[str]:
    defaults = msgspec.to_builtins(section())
    for name, kind in field_types(section).items():
        assert isinstance(kind, inspect.Metadata) and kind.extra_json_schema
        meaning, default = kind.extra_json_schema["description"], defaults[name]
        if choices := _choices(kind):
            meaning += f" Values: {', '.join(f'`{choice}`' for choice in choices)}."
        shown = ", ".join(default) if isinstance(default, tuple) else str(default)
        shown = shown.lower() if isinstance(default, bool) else shown
        cells = (f"`{name}`", f"`{shown}`" if default or default is False else "", meaning)
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def key_tables() -> str:
    """Every config key, with its default."""
    head = "| Key | Default | Meaning |\n|---|---|---|"
    tables = ("\n".join([f"{h}\n", head, *_key_rows(s)]) for h, s in SECTIONS.items())
    return "\n\n".join(tables)


def _argument(parameter: Any) -> str:
    name = parameter.metavar + "..." * (parameter.nargs == -1)
    return name if parameter.required else f"[{name}]"


def command_table() -> str:
    """Every command, with its options."""
    root = typer.main.get_command(app)
    rows = ["| Command | Does |", "|---|---|"]
    for name, command in {"": root, **root.commands}.items():
        shown = [p for p in command.params if not getattr(p, "hidden", False)]
        arguments = [_argument(p) for p in shown if p.param_type_name == "argument"]
        options = [
            f"`{' '.join(filter(None, (p.opts[0], p.metavar)))}`: {p.help}"
            for p in shown
            if p.param_type_name == "option" and p.name not in ("vault", "as_json")
        ]
        usage = " ".join(filter(None, ("reconcile", name, *arguments)))
        rows.append(f"| `{usage}` | {'<br>'.join([command.help, *options])} |")
    return "\n".join(rows)


def _reconcile(folder: str, *arguments: str) -> str:
    environment = {"HOME": folder, "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    options = {"cwd": folder, "env": environment, "text": True}
    return subprocess.check_output(["reconcile", *arguments], **options)


def graph() -> str:
    """The demo's nodes."""
    with tempfile.TemporaryDirectory() as folder:
        demo = str(ROOT / "reconcile/templates/demo")
        return f"```mermaid\n{_reconcile(folder, '--vault', demo, 'graph')}```"


def picture() -> str:
    """What the demo prints, as SVG that loads no font from elsewhere."""
    with tempfile.TemporaryDirectory() as folder:
        said = _reconcile(folder, "demo")
    console = Console(record=True, width=120, file=io.StringIO(), highlight=False, markup=False)
    console.print(f"$ reconcile demo\n{said.rstrip()}")
    layout = re.sub(r"@font-face \{\{.*?\}\}", "", CONSOLE_SVG_FORMAT, flags=re.DOTALL)
    return console.export_svg(title="reconcile", code_format=layout, unique_id="demo")


PARTS = {
    ("README.md", "graph"): graph,
    ("docs/config.md", "keys"): key_tables,
    ("docs/commands.md", "commands"): command_table,
}


def renewed(page: str, name: str) -> str:
    """A page with its generated part made afresh."""
    before, opening, rest = (ROOT / page).read_text().partition(f"<!-- {name} -->\n")
    return f"{before}{opening}{PARTS[page, name]()}\n{rest[rest.index(f'<!-- /{name} -->') :]}"


if __name__ == "__main__":
    for page, name in PARTS:
        (ROOT / page).write_text(renewed(page, name))
    (ROOT / "docs/demo.svg").write_text(picture())

"""Renews the parts of the manual that come from the program: `make docs`.

A generated part stands in its page between `<!-- NAME -->` and `<!-- /NAME -->`. A test fails
while one is out of date.
"""

import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import typer
from rich.console import CONSOLE_SVG_FORMAT, Console

from reconcile.cli.app import app
from reconcile.config import keys
from reconcile.config.key_groups import Group
from reconcile.config.key_table import Key, groups_of, keys_of

ROOT = Path(__file__).resolve().parents[1]

# The sections of the config, by their headings in docs/config.md.
SECTIONS = {
    "## Nodes and `defaults`": keys.NodeKeys,
    "## `orchestrator`": keys.Settings,
    "## `executors`": keys.ExecutorKeys,
}

# Every command has these, so docs/commands.md explains them once, above its table.
SHARED_OPTIONS = ("vault", "as_json", "debug")

# A rule that loads a font from the web. The braces are doubled, since it is in a format string.
_FONT_RULE = re.compile(r"@font-face \{\{.*?\}\}", re.DOTALL)


def key_tables() -> str:
    """Every config key, with its default, in a table for each purpose."""
    parts = []
    for heading, section in SECTIONS.items():
        parts.append(heading)
        for group, members in groups_of(section).items():
            parts.append(f"### {group.title}")
            parts.append(_where_to_read(group))
            parts.append(_key_table(members))
    return "\n\n".join(parts)


def _where_to_read(group: Group) -> str:
    links = [f"[{_link_text(page)}]({page})" for page in group.pages]
    return f"See {', '.join(links)}."


def _link_text(page: str) -> str:
    """`runs.md#task-notes` reads "Runs: task notes"."""
    name, _, anchor = page.partition("#")
    title = name.removesuffix(".md").capitalize()
    words = f"{title}: {anchor}" if anchor else title
    return words.replace("-", " ")


def _key_table(members: list[Key]) -> str:
    lines = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key in members:
        lines.append(_key_row(key.name, key))
        if key.section:
            lines += [_key_row(f"{key.name}.{below.name}", below) for below in keys_of(key.section)]
    return "\n".join(lines)


def _key_row(name: str, key: Key) -> str:
    default = f"`{key.default}`" if key.default else ""
    cells = (f"`{name}`", default, _describe_key(key))
    escaped = [cell.replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def _describe_key(key: Key) -> str:
    if not key.choices:
        return key.meaning
    choices = ", ".join(f"`{choice}`" for choice in key.choices)
    return f"{key.meaning} Values: {choices}."


def command_table() -> str:
    """Every command, with its options."""
    root = typer.main.get_command(app)
    lines = ["| Command | Does |", "|---|---|", _command_row("reconcile", root)]
    for name, command in root.commands.items():
        lines.append(_command_row(f"reconcile {name}", command))
    return "\n".join(lines)


def _command_row(invocation: str, command: Any) -> str:
    usage = [invocation]
    description = [command.help]
    for parameter in command.params:
        if parameter.hidden:
            continue
        if parameter.param_type_name == "argument":
            usage.append(_describe_argument(parameter))
        elif parameter.name not in SHARED_OPTIONS:
            description.append(_describe_option(parameter))
    return f"| `{' '.join(usage)}` | {'<br>'.join(description)} |"


def _describe_argument(argument: Any) -> str:
    takes_many = argument.nargs == -1
    name = f"{argument.metavar}..." if takes_many else argument.metavar
    return name if argument.required else f"[{name}]"


def _describe_option(option: Any) -> str:
    usage = option.opts[0]
    if option.metavar:
        usage += f" {option.metavar}"
    return f"`{usage}`: {option.help}"


def graph() -> str:
    """The demo's nodes."""
    diagram = _output_of("--vault", str(ROOT / "reconcile/templates/demo"), "graph")
    return f"```mermaid\n{diagram}```"


def picture() -> str:
    """What the demo prints, as SVG that loads no font from elsewhere."""
    console = Console(record=True, width=120, file=io.StringIO(), highlight=False, markup=False)
    console.print(f"$ reconcile demo\n{_output_of('demo').rstrip()}")
    layout = _FONT_RULE.sub("", CONSOLE_SVG_FORMAT)
    return console.export_svg(title="reconcile", code_format=layout, unique_id="demo")


def _output_of(*arguments: str) -> str:
    """What the command prints for a new user, whatever this shell's settings are."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
        command = ["reconcile", *arguments]
        return subprocess.check_output(command, cwd=home, env=environment, text=True)


# What makes each part, by its page and its name.
PARTS = {
    ("README.md", "graph"): graph,
    ("docs/config.md", "keys"): key_tables,
    ("docs/commands.md", "commands"): command_table,
}


def renewed(page: str, name: str) -> str:
    """A page with its generated part made afresh."""
    text = (ROOT / page).read_text()
    opening = f"<!-- {name} -->\n"
    start = text.index(opening) + len(opening)
    end = text.index(f"<!-- /{name} -->", start)
    generate = PARTS[page, name]
    return f"{text[:start]}{generate()}\n{text[end:]}"


def main() -> None:
    """Renew every generated part, and the picture."""
    for page, name in PARTS:
        (ROOT / page).write_text(renewed(page, name))
    (ROOT / "docs/demo.svg").write_text(picture())


if __name__ == "__main__":
    main()

"""`init` and `demo`, the commands that make a vault from a template."""

import os
import re
import shlex
import shutil
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
import yaml
from msgspec import Struct

from reconcile.cli import exit_codes, local_route, node_skill
from reconcile.cli.dry_run import show_plan
from reconcile.cli.starter_journal import TEMPLATE_JOURNAL, journal_paths, with_journal
from reconcile.cli.terminal import Terminal
from reconcile.cli.tick import one_tick
from reconcile.config.builtins import BUILTINS
from reconcile.config.obsidian import read_obsidian
from reconcile.config.reader import Reader
from reconcile.model.errors import Problem, Refused
from reconcile.model.patterns import gitignore_in_any_case
from reconcile.model.text import count
from reconcile.places import CONFIG_FILE, find_vault
from reconcile.run.sandbox.choice import Sandboxes
from reconcile.tick.options import Options
from reconcile.vault.files import Vault, read_if_there
from reconcile.vault.letter_case import spellings_in
from reconcile.vault.watch import Watch
from reconcile.vault.writing import replace

TEMPLATES = Path(__file__).resolve().parents[1] / "templates"

# The executor that the templates' configs are written with.
_TEMPLATE_EXECUTOR = "claude_code"
# The list, in a template's config, of the executors that a note may pick.
_EXECUTOR_CHOICES = re.compile(r"executor_choices: \[(?P<names>[^\]]*)\]")
# These words stand on the line of the demo's config that puts a script in an agent's place.
_DEMO_SWITCH = "use an AI agent"
# A template has this key as a comment, since it would hold every job where there is no sandbox.
_STRICT = "sandbox: strict"
# Git keeps no empty folder, so each of a template's holds a file of this name.
_FOLDER_KEEPER = ".keep"


class Template(StrEnum):
    """What `init` can make."""

    PKM = "pkm"
    PROJECTS = "projects"
    WIKI = "wiki"


# What `init` says of local models, where it finds no agent CLI.
_LOCAL_ROUTES = {
    Template.PKM: local_route.FOR_PKM,
    Template.PROJECTS: local_route.FOR_PROJECTS,
    Template.WIKI: local_route.FOR_WIKI,
}


class Copied(Struct):
    """What became of a template's files, by their paths in the vault."""

    created: list[str] = []
    kept: list[str] = []  # the user had a file there already


SkillOption = Annotated[
    bool,
    typer.Option(
        "--skill", help="Write a skill that lets an agent add nodes. With a config, only that."
    ),
]


def init(
    terminal: Terminal,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="Default: this folder.")] = "",
    template: Annotated[
        Template, typer.Option(metavar="NAME", help="pkm (the default), projects or wiki.")
    ] = Template.PKM,
    skill: SkillOption = False,
) -> int:
    """Add a starter configuration to a vault. No file is overwritten."""
    given = folder or terminal.given_vault or os.environ.get("RECONCILE_VAULT")
    if skill and not given:
        given = find_vault(None)  # from a folder inside a vault, that vault is meant
    root = Path(given or ".").expanduser()

    copied = Copied()
    executor = None
    needs_starter = not skill or not Vault(root).exists(CONFIG_FILE)
    if needs_starter:
        copied, executor = _add_starter(terminal, root, template)
    if skill:
        _add_skill(terminal, root, copied)
    if needs_starter:
        terminal.say(
            "Next, in that folder: `reconcile doctor`, `reconcile --dry-run`, `reconcile install`."
        )
    terminal.result(
        vault=str(root.resolve()),
        created=copied.created,
        kept=copied.kept,
        executor=executor,
    )
    return exit_codes.OK


def _add_skill(terminal: Terminal, root: Path, copied: Copied) -> None:
    data = node_skill.text().encode()
    for path in node_skill.PATHS:
        target = root / path
        if not os.path.lexists(target):
            replace(target, data)
            copied.created.append(path)
            terminal.say(f"Made {path}.")
            continue
        copied.kept.append(path)
        if read_if_there(target) == data:
            terminal.say(f"{path} is up to date.")
        else:
            terminal.say(f"Kept your {path}. To renew it, delete it and run this again.")
    terminal.say("Start your agent in the vault's folder, and ask it to add a node.")


def _add_starter(terminal: Terminal, root: Path, template: Template) -> tuple[Copied, str | None]:
    """Also returns the executor that its nodes use, if one is installed."""
    source = TEMPLATES / template
    installed = [name for name, builtin in BUILTINS.items() if shutil.which(builtin.binary)]
    executor = installed[0] if installed else None
    config_text = (source / CONFIG_FILE).read_text(encoding="utf-8")
    config_text = _with_executors(config_text, installed or [_TEMPLATE_EXECUTOR])
    if not installed and template is Template.PKM:
        config_text = local_route.with_advice(config_text)
    why_not_strict = Sandboxes(Vault(root)).why_not_strict(executor or _TEMPLATE_EXECUTOR)
    if not why_not_strict:
        config_text = config_text.replace(f"# {_STRICT}", _STRICT)

    journal = _find_journal(terminal, root) if template is Template.PKM else []
    if journal:
        config_text = with_journal(config_text, journal)
    not_needed = {TEMPLATE_JOURNAL}.difference(journal)
    copied = _copy_template(source, root, config_text.encode(), without_folders=not_needed)

    made = f"Made {count(len(copied.created), 'file')} in {root.resolve()}."
    if copied.kept:
        made += f" Kept {len(copied.kept)} of yours."
    terminal.say(made)
    terminal.say(_describe_config(template, copied, executor))
    if CONFIG_FILE in copied.created:
        terminal.say(_describe_sandbox(why_not_strict))
    if journal and CONFIG_FILE in copied.created:
        _tell_of_journal(terminal, journal, config_text)
    return copied, executor


def demo(terminal: Terminal, folder: Annotated[str, typer.Argument(metavar="DIR")] = "") -> int:
    """Make a small vault and reconcile it. No AI account is needed."""
    root = Path(folder or terminal.given_vault or "reconcile-demo").expanduser()
    source = TEMPLATES / "demo"
    demo_config = (source / CONFIG_FILE).read_bytes()
    has_files = root.is_dir() and any(root.iterdir())
    if has_files and read_if_there(root / CONFIG_FILE) != demo_config:
        # It may be a real vault, where the demo's tick would start paid runs.
        raise Refused(f"{root} is neither empty nor an unchanged demo. Name a new folder.")
    _copy_template(source, root, demo_config)
    terminal.given_vault = str(root)

    if terminal.json:
        # There is room for one object only, which is the tick's.
        return one_tick(terminal, Options())

    terminal.say(f"The demo vault is {root}.")
    terminal.say("\n1. The plan (reconcile --dry-run)\n")
    show_plan(terminal, Options())
    terminal.say("\n2. One tick (reconcile)\n")
    code = one_tick(terminal, Options())
    terminal.say("\n3. What a second tick would find (reconcile --dry-run)\n")
    show_plan(terminal, Options())

    before_switch, _, _ = demo_config.decode().partition(_DEMO_SWITCH)
    switch_line = before_switch.count("\n") + 1
    terminal.say(
        f"\nThe results are in {root / 'AI'}. Drop a note into its Ingest/Clippings, and run:\n"
        f"  reconcile --vault {shlex.quote(str(root))}\n"
        f"To {_DEMO_SWITCH} for the digests, delete line {switch_line} of {root / CONFIG_FILE}."
    )
    return code


def _describe_config(template: Template, copied: Copied, executor: str | None) -> str:
    if CONFIG_FILE in copied.kept:
        ours = TEMPLATES / template / CONFIG_FILE
        return f"Your {CONFIG_FILE} is unchanged. To add the nodes, copy them from {ours}"
    if executor:
        return f"The nodes use {executor}, which is installed here."
    binaries = ", ".join(builtin.binary for builtin in BUILTINS.values())
    missing = f"No agent CLI is on PATH ({binaries}). Install one, and name it as the executor."
    return f"{missing}\n{_LOCAL_ROUTES[template]}\n"


def _describe_sandbox(why_not_strict: str) -> str:
    if why_not_strict:
        return f"`{_STRICT}` is left as a comment: {why_not_strict}."
    return (
        f"Agents run with `{_STRICT}`: they see neither your real vault nor your home folder. "
        "The network is not confined."
    )


def _find_journal(terminal: Terminal, root: Path) -> list[str]:
    reader = Reader(Vault(root), Watch())
    settings = read_obsidian(reader, warnings=[])
    if settings.daily_notes_fault:
        terminal.remarks("warning", [settings.daily_notes_fault])
    return journal_paths(reader, settings.daily_notes)


def _tell_of_journal(terminal: Terminal, journal: list[str], config_text: str) -> None:
    private = gitignore_in_any_case(tuple(yaml.safe_load(config_text)["orchestrator"]["private"]))
    where = " and ".join(journal)
    if any(private.covers(path) for path in journal):
        cause = f"the roundup cannot read your journal in {where}, which is private"
        remedy = f"To let it, change `private` in {CONFIG_FILE}."
        terminal.remarks("warning", [Problem(CONFIG_FILE, cause, remedy)])
    else:
        terminal.say(f"The roundup reads your journal in {where}.")


def _copy_template(
    source: Path, root: Path, config: bytes, without_folders: Collection[str] = ()
) -> Copied:
    """Copy the files that the vault lacks, with this config in place of the template's."""
    copied = Copied()
    spellings = spellings_in(Vault(root))
    for file in sorted(source.rglob("*")):
        path = file.relative_to(source)
        # Pip compiles the templates' scripts when it installs the package.
        if file.is_dir() or "__pycache__" in path.parts:
            continue
        if str(path.parent) in without_folders:
            continue
        target = root / spellings.of(str(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target):
            copied.kept.append(str(path))
        elif path.name != _FOLDER_KEEPER:
            replace(target, config if file.name == CONFIG_FILE else file.read_bytes())
            copied.created.append(str(path))
    return copied


def _with_executors(config_text: str, executors: list[str]) -> str:
    """A template's config, with the first executor as its default, and only these as choices."""
    default = executors[0]

    def available_choices(choices: re.Match[str]) -> str:
        available = [name for name in choices["names"].split(", ") if name in executors]
        # The list may not be empty.
        return f"executor_choices: [{', '.join(available or [default])}]"

    # The first such line is the one under `defaults`.
    text = config_text.replace(f"  executor: {_TEMPLATE_EXECUTOR}", f"  executor: {default}", 1)
    return _EXECUTOR_CHOICES.sub(available_choices, text)

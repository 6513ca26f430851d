"""The files that decide what a later run is told, or may do. Changing them needs a yes.

Without this, a run that a stranger's text has misled could leave orders for every run after it, or
rewrite a script that is then run unconfined.
"""

import os
import posixpath
import re
from itertools import pairwise

from reconcile.config import gitignore_lines
from reconcile.config.builtins import INSTRUCTION_FILES
from reconcile.config.reader import is_outside
from reconcile.config.types import SECRETS_FILE, Config, Node
from reconcile.config.variables import MODULES
from reconcile.places import CONFIG_FILE
from reconcile.system.cloud import itself_or_stub
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault

# The extension of a file that an interpreter runs, even if it is not executable.
_SCRIPT_EXTENSION = re.compile(
    r"""
    \.(?: \w{0,2}sh     # sh, bash, zsh, fish
        | [cm]?[jt]s    # JavaScript and TypeScript
        | py | rb | pl | lua | php | awk | jq | ps1 | r | jar | scpt | applescript
    )
    """,
    re.VERBOSE,
)
# What can stand around a path in a line of shell.
_SHELL_PUNCTUATION = re.compile(r"[\s;&|=()'\"]+")


def patterns(config: Config, vault: Vault) -> tuple[str, ...]:
    """All of them, as gitignore patterns."""
    lines = list(INSTRUCTION_FILES)
    for node in config.nodes.values():
        lines += _found_by_name(node)

    paths = _settings_and_prompts(config) | _scripts(config, vault) | _python_folders(config, vault)
    lines += [gitignore_lines.for_path(path) for path in sorted(paths)]
    return tuple(lines)


def _found_by_name(node: Node) -> list[str]:
    """Patterns for the notes that the node looks for above each input, so in any folder."""
    names = [node.vars_from, *node.modules]
    lines = [gitignore_lines.for_name(name) for name in names if name]
    if node.workflow:
        name = gitignore_lines.for_name(node.workflow.note)
        lines += [name, f"_*{name}"]  # the second is for the notes that it extends
    if node.modules or node.workflow:
        lines.append(f"{MODULES}/")
    return lines


def _settings_and_prompts(config: Config) -> set[str]:
    settings = config.settings
    paths = {
        CONFIG_FILE,
        SECRETS_FILE,
        settings.prompts_dir,
        settings.skills_dir,
        settings.agents_dir,
        settings.modules_dir,
    }
    # A prompt that is given by its path may lie outside `prompts_dir`.
    for node in config.nodes.values():
        paths.update(node.module_dirs)
        review_prompt = node.review.prompt if node.review else ""
        for prompt in (node.prompt_file, review_prompt):
            if is_note(prompt) and "\n" not in prompt:
                paths.add(posixpath.normpath(prompt))
    return paths


def _scripts(config: Config, vault: Vault) -> set[str]:
    """The vault's programs that commands name. Their data files are free to change."""
    arguments: list[str] = []
    for executor in config.executors.values():
        arguments += [executor.binary, *executor.command, *executor.args]
    for node in config.nodes.values():
        arguments += node.command

    # An argument may be a path with spaces in it, or a whole line for `sh -c`.
    words = set(arguments)
    for argument in arguments:
        words.update(_SHELL_PUNCTUATION.split(argument))

    paths = {_as_path(vault, word) for word in words if word}
    return {path for path in paths if _is_program(vault, path)}


def _python_folders(config: Config, vault: Vault) -> set[str]:
    """The folders that are run as in `python3 -B FOLDER`. Python imports from them too."""
    commands = [executor.command for executor in config.executors.values()]
    commands += [node.command for node in config.nodes.values()]
    paths = set()
    for command in commands:
        words = [word for word in command if not word.startswith("-")]
        for program, argument in pairwise(words):
            if posixpath.basename(program).startswith("python"):
                paths.add(_as_path(vault, argument))
    in_vault = [path for path in paths if path != "." and not is_outside(path)]
    return {path for path in in_vault if vault.exists(f"{path}/__main__.py")}


def _as_path(vault: Vault, word: str) -> str:
    return posixpath.normpath(word).removeprefix(f"{vault.root}/")


def _is_program(vault: Vault, path: str) -> bool:
    if is_outside(path) or is_note(path):
        return False
    location = vault.locate(path)
    if not os.path.isfile(itself_or_stub(location)):
        return False
    extension = posixpath.splitext(path)[1].lower()
    if not extension or _SCRIPT_EXTENSION.fullmatch(extension):
        return True
    return os.access(location, os.X_OK)

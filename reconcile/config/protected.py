"""The files that decide what a later run is told, or may do. Changing them needs a yes."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator

from reconcile.config.reader import is_outside
from reconcile.config.types import SECRETS_FILE, Config
from reconcile.config.variables import MODULES
from reconcile.places import CONFIG_FILE
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault

_INSTRUCTIONS = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"),
    *("WORKER.md", "opencode.json", "opencode.jsonc"),
)
_SCRIPT = re.compile(
    r"|\.(?:py|\w{0,2}sh|[cm]?[jt]s|rb|pl|lua|php|awk|jq|ps1|r|jar|scpt|applescript)"
)


def literal(path: str) -> str:
    """The gitignore pattern for exactly this path."""
    return "/" + re.sub(r"([\[\]*?\\!#])", r"\\\1", path)


def _scripts(vault: Vault, words: Iterable[str]) -> Iterator[str]:
    """The vault's programs that commands name, also inside `sh -c`. Their data files are free."""
    for word in words:
        for part in filter(None, {word, *re.split(r"[\s;&|=()'\"]+", word)}):
            path = posixpath.normpath(part).removeprefix(f"{vault.root}/")
            if not is_outside(path) and not is_note(path) and os.path.isfile(vault.locate(path)):
                extension = posixpath.splitext(path)[1].lower()
                if _SCRIPT.fullmatch(extension) or os.access(vault.locate(path), os.X_OK):
                    yield path


def patterns(config: Config, vault: Vault) -> Iterator[str]:
    """All of them, as gitignore patterns."""
    settings = config.settings
    folders = (settings.prompts_dir, settings.skills_dir, settings.agents_dir, settings.modules_dir)
    paths = [CONFIG_FILE, SECRETS_FILE, *folders]
    words = [w for e in config.executors.values() for w in (e.binary, *e.command, *e.args)]
    yield from _INSTRUCTIONS
    for node in config.nodes.values():
        words += node.command
        prompts = (node.prompt_file, node.review.prompt if node.review else "")
        paths += [
            posixpath.normpath(path) for path in prompts if is_note(path) and "\n" not in path
        ]
        yield from (literal(name)[1:] for name in (node.vars_from, *node.modules) if name)
        yield from [f"{MODULES}/"] if node.modules else []
    yield from map(literal, sorted({*paths, *_scripts(vault, words)}))

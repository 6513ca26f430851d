"""Which files are downloaded for a run, if iCloud has evicted them.

The job waits for an essential file: without it the run would be paid for in vain, or be allowed
more than it should. It goes without any other, and the agent and the user are told.
"""

import os
import posixpath
from itertools import chain
from pathlib import PurePosixPath

from reconcile.changes.workspaces.base import Contents
from reconcile.changes.workspaces.selection import AGENT_FOLDERS, tree
from reconcile.config.builtins import BUILTINS, INSTRUCTION_FILES
from reconcile.config.reader import is_outside
from reconcile.config.types import API, Executor, Node
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.links import Resolver
from reconcile.model.placeholders import fill
from reconcile.model.references import linked_paths
from reconcile.run.context import RunContext
from reconcile.system.cloud import behind_stub
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault


def essential(vault: Vault, node: Node, executor: Executor, contents: Contents) -> list[str]:
    """The inputs, the scripts, and the CLI's settings, which hold its permissions."""
    paths = list(contents.inputs)
    paths += [script for skill in node.loaded_skills for script in skill.scripts]
    paths += [path for path in _named_by_command(vault, executor) if not is_note(path)]
    if builtin := BUILTINS.get(executor.kind):
        paths += [name for name in builtin.instruction_files if not is_note(name)]
        for folder in builtin.folders:
            files = _files_in(vault, folder)
            paths += [path for path in files if _is_setting(path, folder)]
    return _only_visible(paths, contents)


def instructions(vault: Vault, executor: Executor, contents: Contents) -> list[str]:
    """What an agent reads unasked: in the vault's root, and on the way down to its inputs."""
    if not executor.ai or executor.kind == API:
        return []
    folders = {PurePosixPath()}
    for path in contents.inputs:
        folders.update(PurePosixPath(path).parents)
    paths = [str(folder / name) for folder in sorted(folders) for name in INSTRUCTION_FILES]
    for agent_folder in sorted(AGENT_FOLDERS):
        paths += _files_in(vault, agent_folder)
    return _only_visible(paths, contents)


def earlier_outputs(ledger: Ledger, job: Job, contents: Contents) -> list[str]:
    """What the job's last run made, and this one is likely to write again."""
    closed = ledger.closed_by(job.node).get(job.subject)
    return _only_visible(list(closed.outputs), contents) if closed else []


def mentioned(context: RunContext, executor: Executor, paths: list[str]) -> list[str]:
    """Those of the paths that the prompt, the command or a skill names, or the input embeds."""
    node = context.node
    texts = [context.config.system_prompt, context.composed.text, *executor.command]
    texts += [skill.text for skill in node.loaded_skills]
    orders = fill("\n".join(texts), context.values())
    output = context.default_output() if node.output_path else ""
    resolver = Resolver(paths)

    def linked_from(text: str) -> set[str]:
        matches = (resolver.best_matches(link, context.job.path) for link in linked_paths(text))
        return set(chain.from_iterable(matches))

    linked_by_orders = linked_from(orders)
    linked_by_input = linked_from(context.note.text)

    def is_mentioned(path: str) -> bool:
        is_named = path in orders or path in linked_by_orders
        is_in_input = path in linked_by_input or posixpath.basename(path) in context.note.text
        is_embedded = is_in_input and not is_note(path)
        return is_named or is_embedded or path == output

    return list(filter(is_mentioned, paths))


def _named_by_command(vault: Vault, executor: Executor) -> list[str]:
    words = [executor.binary, *executor.command, *executor.args]
    paths = [posixpath.normpath(word).removeprefix(f"{vault.root}/") for word in words if word]
    return [path for path in paths if not is_outside(path) and "\0" not in path]


def _is_setting(path: str, agent_folder: str) -> bool:
    return posixpath.dirname(path) == agent_folder and not is_note(path)


def _files_in(vault: Vault, folder: str) -> list[str]:
    # opencode installs thousands of files for its plugins.
    listed = tree(vault.locate(folder), enters=lambda inner: inner != "node_modules")
    return [behind_stub(os.path.join(folder, path)) for path, _, _ in listed]


def _only_visible(paths: list[str], contents: Contents) -> list[str]:
    """No run is given a private file, so none needs one, or may be told of it."""
    return [path for path in paths if not contents.selection.is_private(path)]

"""The checks of a run's change set. docs/runs.md lists them for users.

- `without_forbidden` drops what no run may change.
- `concerns` names what a run may change only with a person's yes.
- `shortfall` says what a run should have changed and has not.

Where a guard compares paths it mostly ignores letter case, as some file systems do: there, a
write to `claude.md` is a write to `CLAUDE.md`.
"""

from collections import Counter

from msgspec import structs

from reconcile.changes.store import BlobReader, ChangesLost
from reconcile.changes.workspaces.selection import AGENT_FOLDERS, NEVER
from reconcile.config.types import Config, Node
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.debris import is_debris
from reconcile.model.jobs import Job
from reconcile.model.patterns import gitignore, gitignore_in_any_case, inside
from reconcile.model.text import caseless
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault
from reconcile.vault.note import read_note

MOST_DELETIONS = 5
# In bytes, of which a translation into any script has about as many.
_SHORTEST_GUARDED_BODY = 200

# The settings of the agent CLIs, as gitignore lines.
_AGENT_SETTINGS = (*(f"{folder}/" for folder in sorted(AGENT_FOLDERS)), ".mcp.json")


# What is never applied.


def without_forbidden(
    config: Config, node: Node, vault: Vault, changes: ChangeSet, task: str
) -> ChangeSet:
    """The set without the changes that are never applied. `task` is the job's own task note."""
    kept = []
    dropped = list(changes.dropped)
    for change in changes.changes:
        # An agent reports through its task note, and Python leaves caches beside any script.
        # Both are expected, so they go without a word.
        if change.path == task or "__pycache__/" in change.path:
            continue
        objection = _objection(config, node, vault, change)
        if objection is None:
            kept.append(change)
        elif change.alters_file:
            dropped.append(f"{change.path}: {objection}")
    return structs.replace(changes, changes=tuple(kept), dropped=tuple(dropped))


def _objection(config: Config, node: Node, vault: Vault, change: Change) -> str | None:
    """Why the change is never applied, if that is so."""
    settings = config.settings
    path = change.path
    if _is_hidden(node, path):
        hint = "; a script keeps its state in $RECONCILE_STATE" if node.command else ""
        return f"dot-files and dot-folders are not applied{hint}"
    # A new task note is how an agent asks for a run. An edit could approve another job.
    is_task_note = config.is_in_tasks_folder(path)
    if is_task_note and (not change.is_creation or vault.exists(path)):
        return "other task notes are not applied"
    if inside(path, settings.logs_dir) or path == settings.dashboard:
        return "logs and the dashboard are not applied"
    if change.is_creation and is_debris(path):
        return "temporary files are not applied"
    if vault.resolve(path) is None:
        return "a link leads out of the vault there; that needs isolation: none"
    return None


def _is_hidden(node: Node, path: str) -> bool:
    """Whether it is a dot-file, or in a dot-folder, that the node was not pointed at."""
    if NEVER.intersection(path.lower().split("/")):
        return True
    if node.output_path not in ("", ".") and inside(path, node.output_path):
        return False

    # The config may name a dot-folder as input, so only what lies below such a folder counts.
    input_folders = [folder for folder in node.input_path if inside(path, folder)]
    deepest = max(input_folders, key=len, default="")
    names = path.removeprefix(deepest).split("/")
    return any(name.startswith(".") for name in names)


# What needs approval.


def concerns(
    config: Config, node: Node, vault: Vault, changes: ChangeSet, blob: BlobReader
) -> list[str]:
    """Why the set needs approval, in words for the person who is asked. Raises ChangesLost."""
    protected = gitignore_in_any_case((*config.protected, *_AGENT_SETTINGS))
    private = gitignore_in_any_case(config.settings.private)

    found = list(changes.planted)
    for change in changes.alterations:
        # A write through a link lands on the file that the link names.
        target = vault.resolve(change.path) or change.path
        if target in protected or change.path in protected:
            found.append(f"it changes {change.path}, which steers later runs")
        elif target in private:
            found.append(f"it changes {change.path}, which is private")
        elif not _may_write(config, node, target):
            found.append(f"it changes {change.path}, which is outside the node's writes")
        elif _empties_note(change, blob):
            found.append(f"it empties {change.path}")

    deletions = [change for change in changes.alterations if change.is_deletion]
    if len(deletions) > MOST_DELETIONS:
        arrivals = Counter(change.after for change in changes.alterations)
        are_all_moved = Counter(change.before for change in deletions) <= arrivals
        found.append(f"it {'moves' if are_all_moved else 'deletes'} {len(deletions)} files")
    return found


def concerns_of_reply(changes: ChangeSet, blob: BlobReader) -> list[str]:
    """For a reply that replaces a body. Raises ChangesLost.

    An agent has to delete text on purpose, but a model need only sum up, or talk about the note.
    """
    found = []
    for change in changes.alterations:
        if change.is_creation or change.is_deletion or change.before == UNKNOWN:
            continue
        old = read_note(change.path, blob(change.before) or b"").body.encode()
        new = read_note(change.path, blob(change.after) or b"").body.encode()
        if len(old) >= _SHORTEST_GUARDED_BODY and len(new) < len(old) / 3:
            found.append(f"its reply leaves less than a third of {change.path}")
    return found


def _may_write(config: Config, node: Node, path: str) -> bool:
    if not node.writes:
        return True
    # A new task note is a request, and `may_request` governs those.
    return path in gitignore(node.writes) or inside(path, config.settings.tasks_dir)


def _empties_note(change: Change, blob: BlobReader) -> bool:
    """Whether a note loses its whole body or, if it had only properties, all of those."""
    if not is_note(change.path) or change.is_creation or change.is_deletion:
        return False
    if change.before == UNKNOWN:
        return False

    new_data = blob(change.after) or b""
    try:
        old_data = blob(change.before) or b""
    except ChangesLost:
        # The earlier text of a huge note is not kept. It was certainly not empty.
        return not new_data.strip()

    old = read_note(change.path, old_data)
    new = read_note(change.path, new_data)
    if old.body.strip() and not new.body.strip():
        return True
    return bool(old.blocks) and not new.text.strip()


# What the node promises.


def outputs_of(node: Node, job: Job, changes: ChangeSet) -> list[str]:
    """The files made or written in the output folder. `job` is as its run was started."""
    if not node.output_path:
        return []
    folder = job.output_folder or node.output_path
    if folder == ".":
        folder = ""
    written = [change.path for change in changes.changes if not change.is_deletion]
    if node.output_template:
        # Placeholders may well lead to the input's own folder. To edit it is not to write another.
        inputs = {job.path, *(item.path for item in job.inputs)} - {job.output}
        written = [path for path in written if path not in inputs]
    # The output of a refresh is wherever a person has moved it.
    return [
        path for path in written if path == job.output or inside(caseless(path), caseless(folder))
    ]


def shortfall(node: Node, job: Job, changes: ChangeSet) -> str:
    """What `output_type` asks for and the run has not done; empty if it has done it."""
    if node.output_type == "none":
        return ""
    if node.output_type == "update_file" and job.has_input:
        if any(change.path == job.path for change in changes.alterations):
            return ""
        return f"it did not change its input, {job.path}"
    if node.output_path:
        if outputs_of(node, job, changes):
            return ""
        return f"it wrote nothing under {job.output_folder or node.output_path}"
    if changes.alterations:
        return ""
    return "it changed no file"

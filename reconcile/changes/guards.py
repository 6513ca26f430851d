"""What a run may not change at all, and what it may change only with a person's yes."""

from collections.abc import Callable

from msgspec import structs

from reconcile.changes.store import ChangesLost
from reconcile.changes.workspaces.selection import AGENT_FOLDERS, NEVER
from reconcile.config.types import Config, Node
from reconcile.model.changes import UNKNOWN, Change, ChangeSet
from reconcile.model.patterns import gitignore, inside
from reconcile.model.selector import is_debris
from reconcile.vault.encoding import is_note
from reconcile.vault.files import Vault
from reconcile.vault.note import read_note

MOST_DELETIONS = 5


def _is_hidden(node: Node, path: str) -> bool:
    """Whether it is a dot-file, or in a dot-folder, that the node was not pointed at."""
    if NEVER.intersection(path.lower().split("/")):
        return True
    if node.output_path not in ("", ".") and inside(path, node.output_path):
        return False
    rest = min((path[len(f) :] for f in node.input_path if inside(path, f)), key=len, default=path)
    return "/." in f"/{rest}"


def _objection(config: Config, node: Node, vault: Vault, change: Change) -> str:
    settings, path = config.settings, change.path
    if _is_hidden(node, path):
        return "dot-files and dot-folders are not applied"
    if inside(path.lower(), settings.tasks_dir.lower()) and (change.before or vault.exists(path)):
        return "other task notes are not applied"
    if inside(path, settings.logs_dir) or path == settings.dashboard:
        return "logs and the dashboard are not applied"
    if is_debris(path) and not change.before:
        return "temporary files are not applied"
    if vault.resolve(path) is None:
        return "a link leads out of the vault there; that needs isolation: none"
    return ""


def sift(config: Config, node: Node, vault: Vault, changes: ChangeSet, task: str) -> ChangeSet:
    """The set without the changes that are never applied."""
    kept, dropped = [], list(changes.dropped)
    for change in changes.changes:
        if change.path == task or "__pycache__/" in change.path:
            continue
        if not (objection := _objection(config, node, vault, change)):
            kept.append(change)
        elif change.before != change.after:
            dropped.append(f"{change.path}: {objection}")
    return structs.replace(changes, changes=tuple(kept), dropped=tuple(dropped))


def _empties(change: Change, blob: Callable[[str], bytes | None]) -> bool:
    if not is_note(change.path) or change.before in ("", UNKNOWN) or not change.after:
        return False
    try:
        old, new = (read_note(change.path, blob(h) or b"") for h in (change.before, change.after))
    except ChangesLost:  # the earlier text of a huge note is not kept
        return not (blob(change.after) or b"").strip()
    return bool(old.body.strip() and not new.body.strip()) or bool(
        old.blocks and not new.text.strip()
    )


def concerns(
    config: Config,
    node: Node,
    vault: Vault,
    changes: ChangeSet,
    blob: Callable[[str], bytes | None],
) -> list[str]:
    """Why the set needs approval. Letter case is ignored, as some file systems ignore it."""
    settings = config.settings
    agent_files = (*(f"{folder}/" for folder in sorted(AGENT_FOLDERS)), ".mcp.json")
    protected = gitignore(tuple(line.lower() for line in (*config.protected, *agent_files)))
    private = gitignore(tuple(line.lower() for line in settings.private))
    found = []
    real = [change for change in changes.changes if change.before != change.after]
    for change in real:
        path = vault.resolve(change.path) or change.path
        if path.lower() in protected or change.path.lower() in protected:
            found.append(f"it changes {change.path}, which steers later runs")
        elif path.lower() in private:
            found.append(f"it changes {change.path}, which is private")
        elif (
            node.writes
            and path not in gitignore(node.writes)
            and not inside(path, settings.tasks_dir)
        ):
            found.append(f"it changes {change.path}, which is outside the node's writes")
        elif _empties(change, blob):
            found.append(f"it empties {change.path}")
    if (deleted := sum(not change.after for change in real)) > MOST_DELETIONS:
        found.append(f"it deletes {deleted} files")
    return found


def outputs_of(node: Node, changes: ChangeSet) -> list[str]:
    """The files made or written under `output_path`."""
    folder = "" if node.output_path == "." else node.output_path
    return [
        c.path for c in changes.changes if c.after and node.output_path and inside(c.path, folder)
    ]


def shortfall(node: Node, changes: ChangeSet, input_path: str) -> str:
    """What `output_type` asks for and the run has not done; empty if it has done it."""
    if node.output_type == "update_file" and input_path:
        done = any(c.path == input_path and c.before != c.after for c in changes.changes)
        return "" if done else f"it did not change its input, {input_path}"
    if node.output_type == "none":
        return ""
    if not node.output_path:
        return "" if any(c.before != c.after for c in changes.changes) else "it changed no file"
    return "" if outputs_of(node, changes) else f"it wrote nothing under {node.output_path}"

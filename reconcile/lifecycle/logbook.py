"""A node's `logbook`: a folder in which scripts tell of their runs, such as by a log.

Its files come with a run's other changes, and so once. But what they tell stays true when the run
fails or is undone. So they are written then too, and never taken back.
"""

import contextlib

from reconcile.changes import guards
from reconcile.changes.apply import apply
from reconcile.changes.store import APPLIED, PROPOSED, ChangesLost, ChangeStore
from reconcile.config.types import Node
from reconcile.model.changes import ChangeSet
from reconcile.model.records import Write
from reconcile.plan.job_state import JobState
from reconcile.survey import Survey
from reconcile.vault.files import is_disk_failure


def write_after_failure(survey: Survey, store: ChangeStore, node: Node, state: JobState) -> None:
    """Write what the failed run has put there. A file that has changed since is left alone."""
    if not node.logbook or node.isolation == "none":
        return
    run = state.last_id

    def blob(content_hash: str) -> bytes | None:
        return store.blob(run, content_hash)

    try:
        entries = [each for each in store.load(run).alterations if node.is_in_logbook(each.path)]
        if guards.concerns(survey.config, node, survey.vault, ChangeSet(tuple(entries)), blob):
            return
        for entry in entries:
            write = Write(entry.path, expected=entry.before, result=entry.after)
            apply(survey.vault, write, blob(entry.after))
    except ChangesLost:
        pass  # also if it changed nothing
    except OSError as error:
        # The run's own error matters more than that it could not be told there.
        if is_disk_failure(error):
            raise


def drop_copies(store: ChangeStore, node: Node, state: JobState) -> None:
    """Once the job is closed. A log would else be kept twice over for each line that it got."""
    if not node.logbook:
        return
    for run in state.runs:
        copies: set[str] = set()
        needed: set[str] = set()
        for name in (PROPOSED, APPLIED):
            with contextlib.suppress(ChangesLost):
                for change in store.load(run, name).changes:
                    hashes = copies if node.is_in_logbook(change.path) else needed
                    hashes.update((change.before, change.after))
        store.drop_blobs(run, copies - needed)

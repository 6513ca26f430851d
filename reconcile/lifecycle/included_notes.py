"""`include_linked`: the notes that belong to a job's input, for its prompt."""

import contextlib

from reconcile.changes.input_edits.errors import CannotFinish
from reconcile.changes.input_edits.linked import linked_notes
from reconcile.changes.merge import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.workspaces.selection import Selection
from reconcile.model.ledger import Ledger
from reconcile.run.context import RunContext
from reconcile.survey import Survey
from reconcile.vault.note import read_note


def included_notes(survey: Survey, ledger: Ledger, context: RunContext) -> dict[str, str]:
    """Their texts by path, without those that the run may not read. Raises Evicted."""
    rule = context.node.include_linked
    if rule is None or not context.job.has_input:
        return {}
    files = PendingWrites(survey.reader, survey.config, ledger)  # only to read
    selection = Selection(survey.config, context.node)
    texts = {}
    # A folder or a note that cannot be read is no reason to go without the run.
    with contextlib.suppress(CannotFinish, Overlap):
        for path in linked_notes(files, rule, context.job.path, context.values()):
            target = survey.vault.resolve(path)
            if target and selection.takes(path) and selection.takes(target):
                texts[path] = read_note(path, files.read(path) or b"").text
    return texts

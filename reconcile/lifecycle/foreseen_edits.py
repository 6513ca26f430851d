"""What a job's finishing edits would do with its answer, for the person who is asked to approve.

They are made only after the yes, so a change set does not hold them. Here they are rehearsed on
the vault as it is now, and nothing is written.
"""

from functools import partial

from reconcile.changes import guards
from reconcile.changes.file_changes import by_file
from reconcile.changes.overlap import Overlap
from reconcile.changes.pending import PendingWrites
from reconcile.changes.run_landing import Claim, RunLanding
from reconcile.changes.store import ChangesLost
from reconcile.changes.unified import unified_diff
from reconcile.config.privacy import leads_to_private
from reconcile.config.types import Node
from reconcile.lifecycle.finishing import Finishing
from reconcile.lifecycle.job_input import JobInput
from reconcile.lifecycle.journal import Journal
from reconcile.model.changes import ChangeSet
from reconcile.model.errors import FatalError
from reconcile.model.jobs import Job
from reconcile.plan.job_state import JobState
from reconcile.run.context import read_context
from reconcile.survey import Survey
from reconcile.vault.encoding import is_text, plain

LONGEST_DIFF = 20_000  # characters, for one file


def foreseen_edits(
    survey: Survey, journal: Journal, job: Job, state: JobState, changes: ChangeSet
) -> list[str]:
    """Lines to follow those of the set's diff. `job` has the input's present path."""
    node = survey.config.nodes.get(job.node)
    if node is None or not changes.answer or changes.in_place:
        return []
    pending = PendingWrites(survey.reader, survey.config, journal.ledger)
    context = partial(read_context, survey.config, survey.reader, node, job, journal.now())
    try:
        job_input = _land_input(pending, journal, node, job, state, changes)
        path = job_input.path_after_run
        before = dict(pending.planned)
        finished = Finishing(survey, journal, pending, job_input).make(job.digest, context)
    except (Overlap, ChangesLost, FatalError):
        return []  # it comes up at the merge, and the question must be asked all the same

    lines = []
    for planned_path, data in pending.planned.items():
        if planned_path == path and finished.input_path != path:
            continue  # it is told of under its new name
        origin = path if planned_path == finished.input_path else planned_path
        old = before.get(origin, pending.current[origin])
        if verb := _verb(origin, planned_path, old, data):
            lines.append(f"=== then {origin} ({verb})")
            # Agents can read task notes, so those quote no private note.
            is_private = leads_to_private(survey.config, survey.vault, origin)
            if data not in (None, old) and is_text(origin) and not is_private:
                lines.append(_diff(old or b"", data or b""))
    return lines + [f"=== not possible: {flaw}" for flaw in finished.flaws]


def _land_input(
    pending: PendingWrites,
    journal: Journal,
    node: Node,
    job: Job,
    state: JobState,
    changes: ChangeSet,
) -> JobInput:
    """Merge what the run did to its input, whose properties the edits may go by."""
    blob = partial(journal.store.blob, state.staged_run)
    work = state.last_work.job if state.last_work else job
    outputs = [] if node.output_type == "update_file" else guards.outputs_of(node, work, changes)
    job_input = JobInput(pending, node, job, state, by_file(changes.changes, blob, outputs))
    if job_input.change:
        claim = Claim(job.output_owner, outputs=frozenset())
        RunLanding(pending, blob, claim, None).land([job_input.change])
        job_input.note_if_run_removed_marker(blob)
    return job_input


def _verb(origin: str, path: str, old: bytes | None, new: bytes | None) -> str:
    if origin != path:
        return f"moved to {path}"
    if old == new:
        return ""
    if new is None:
        return "deleted"
    return "created" if old is None else "changed"


def _diff(old: bytes, new: bytes) -> str:
    text = "\n".join(unified_diff(plain(old).splitlines(), plain(new).splitlines()))
    return text if len(text) <= LONGEST_DIFF else f"{text[:LONGEST_DIFF]}\n[cut here]"

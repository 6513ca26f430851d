"""The end of a `quiet` node's run.

A node that polls every few minutes mostly finds nothing, and would bury the vault in task notes and
logs that say so. So its run starts without either, and gets them here if it has something to tell.
"""

from msgspec import structs

from reconcile.lifecycle import task_notes
from reconcile.lifecycle.active_runs import ActiveRun
from reconcile.model.records import Finished
from reconcile.plan.job_state import JobState
from reconcile.run import transcript
from reconcile.run.spec import Conclusion, RunResult
from reconcile.survey import Survey

NOTHING_FOUND = Conclusion("ignored", "it found nothing to do")


def has_found_nothing(run: ActiveRun, state: JobState, result: RunResult) -> bool:
    """Whether a quiet node's script, which has succeeded, has changed and printed nothing."""
    if not run.node.quiet or run.started.ai or state.staged_run:
        return False
    changes = result.changes
    return not (changes.alterations or changes.dropped or result.report.message)


def publish_if_news(
    survey: Survey, run: ActiveRun, conclusion: Conclusion, finished: Finished
) -> Finished:
    """Put the log into the vault, if it is wanted. Returns the record, with a task note's path."""
    started = run.started
    if not started.quiet:
        return finished
    if conclusion is NOTHING_FOUND:
        return structs.replace(finished, quiet=True)
    if finished.outcome in ("trouble", "interrupted"):
        # A day without network has dozens of these. The dashboard says once that the node rests.
        return finished

    transcript.publish(survey.vault, started)
    if not run.node.task_create:
        return finished
    task = task_notes.new_path(survey, started.job, started.at, started.run)
    return structs.replace(finished, task=task)

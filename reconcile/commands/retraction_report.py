"""Puts a retraction into words and a diff."""

from reconcile.changes.merge import is_mergeable
from reconcile.changes.pending import PendingWrites
from reconcile.changes.unified import unified_diff
from reconcile.commands.retracted_jobs import owed_jobs, unfinished_work
from reconcile.commands.retraction import Retraction
from reconcile.commands.retraction_outcome import Changed, RetractionOutcome
from reconcile.model.jobs import RETRACTING_NODE
from reconcile.model.records import Applying
from reconcile.model.secrets import hide
from reconcile.model.subjects import NO_SUBJECT
from reconcile.report.effects import PRIVATE, effects_of
from reconcile.survey import Survey
from reconcile.vault.encoding import plain


def outcome_of(survey: Survey, retraction: Retraction) -> RetractionOutcome:
    """As it will be if every write can be made."""
    pending = retraction.pending
    applying = Applying(survey.moment.now, RETRACTING_NODE, NO_SUBJECT, "", pending.writes())
    effects = effects_of(survey.config, [applying])
    changes = [Changed(effect.kind, effect.path, effect.moved_to or None) for effect in effects]
    diff = "\n".join(line for change in changes for line in _diff_of(pending, change))
    source = retraction.source.path
    files = survey.plan.ledger.files
    paths = [files[key].path for key in retraction.files if key in files]
    return RetractionOutcome(
        source=PRIVATE if survey.config.is_private(source) else source,
        runs=retraction.runs,
        changes=changes,
        diff=hide(diff, survey.config.secrets),
        left=[*retraction.left, *unfinished_work(survey, paths, retraction.files)],
        owed=len(owed_jobs(survey, retraction.files)),
        warnings=pending.links_left,
    )


def _diff_of(pending: PendingWrites, change: Changed) -> list[str]:
    what = f"moved to {change.moved_to}" if change.moved_to else change.kind
    heading = f"=== {change.path} ({what})"
    before = pending.current[change.path] or b""
    after = pending.planned[change.moved_to or change.path] or b""
    is_hidden = change.kind == "moved" and not change.moved_to
    if is_hidden or not is_mergeable(change.path, before):
        return [heading]
    return [heading, *unified_diff(plain(before).splitlines(), plain(after).splitlines())]

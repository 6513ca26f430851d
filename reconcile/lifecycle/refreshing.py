"""What a node with `refresh` has made of an input before, and what the input said then."""

from collections.abc import Iterator

from reconcile.changes.corrections import Correction, Terms, corrections_in, without_moves
from reconcile.changes.pending import PendingWrites
from reconcile.changes.unified import unified_diff
from reconcile.changes.versions import VersionStore, as_text, may_be_kept
from reconcile.changes.workspaces.selection import Selection
from reconcile.config.types import Config, Node
from reconcile.lifecycle.node_versions import NodeVersions, properties_kept_up
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import Provenance, Started
from reconcile.model.tracking import FormerPlaces
from reconcile.run.context import Refresh, RunContext
from reconcile.survey import Survey
from reconcile.vault.encoding import TEXT_LIMIT, is_text, plain, printable
from reconcile.vault.files import Vault
from reconcile.vault.names import is_alternative
from reconcile.vault.note import digest

# The input.


def is_about_a_file(job: Job) -> bool:
    """Whether the job is for one whole file, and so can be done again for that."""
    return job.has_input and job.output_owner == f"{job.node}/{job.file_id}"


def processed_digests(ledger: Ledger, job: Job) -> list[str]:
    """What the input said when the node last worked on it, the surest first. None if it has not."""
    if not is_about_a_file(job):
        return []
    closed = ledger.closed_by(job.node).get(subjects.of_file(job.file_id))
    digests = [closed.digest] if closed and closed.run and closed.outcome != "cancelled" else []
    # `backfill --stale` has taken the closing away, and a cancelled refresh has replaced it.
    for started in finished_work(ledger):
        if started.job.output_owner == job.output_owner:
            return [*digests, started.job.digest]
    return digests


def finished_work(ledger: Ledger) -> Iterator[Started]:
    """The runs that did their work for a job which is over and not cancelled, the newest first."""
    for run in reversed(ledger.runs.values()):
        started = run.started
        if run.finished is None or run.finished.outcome != "ok" or started.job.trial:
            continue
        closed = ledger.closed_by(started.node).get(started.subject)
        was_cancelled = closed and closed.outcome == "cancelled" and closed.run == started.run
        if not was_cancelled and started not in ledger.history_of(started.key):
            yield started


def is_refresh(ledger: Ledger, job: Job) -> bool:
    """Whether the node has worked on the job's input before."""
    return bool(processed_digests(ledger, job) or own_outputs(ledger, job))


def keep_input(config: Config, vault: Vault, job: Job, data: bytes | None) -> None:
    """Store a text of the job's input, for the diff that its next refresh is shown."""
    node = config.nodes.get(job.node)
    if node is None or not node.refresh or data is None or not is_about_a_file(job):
        return
    if may_be_kept(config, vault, job.path, data):
        VersionStore(config, vault).save_input(
            digest(job.path, data, config.ignored_properties), data
        )


def keep_edited_input(pending: PendingWrites, job: Job) -> None:
    """The same if the job's own writes change it, since the job is then closed at that text."""
    path = pending.planned_path_of(job.path) if job.path in pending.current else None
    if path and not pending.config.is_private(path):
        keep_input(pending.config, pending.vault, job, pending.planned[path])


# The outputs.


def own_outputs(ledger: Ledger, job: Job) -> list[Provenance]:
    """Those of the job's input, which a person may have deleted since."""
    if not is_about_a_file(job):
        return []
    owner = job.output_owner
    return [provenance for provenance in ledger.provenance.values() if provenance.owner == owner]


def standing_outputs(config: Config, vault: Vault, ledger: Ledger, job: Job) -> list[Provenance]:
    """Those of them that are there, and that a run may be given."""
    selection = Selection(config, config.nodes.get(job.node))
    return [
        provenance
        for provenance in own_outputs(ledger, job)
        if vault.exists(provenance.path) and selection.takes_as_input(vault, provenance.path)
    ]


def earlier_output(survey: Survey, ledger: Ledger, context: RunContext) -> str:
    """The file that is to be the run's output once more; empty if there is none."""
    if not context.node.refresh:
        return ""
    job = context.job
    standing = standing_outputs(survey.config, survey.vault, ledger, job)
    if any(provenance.named for provenance in own_outputs(ledger, job)):
        named = [provenance for provenance in standing if provenance.named]
        return max(named, key=lambda provenance: provenance.at).path if named else ""

    # The node has got `refresh` only since, or its agent has chosen the names.
    default = context.default_output()
    newest_first = sorted(standing, key=lambda provenance: provenance.at, reverse=True)
    paths = [provenance.path for provenance in newest_first]
    for path in paths:
        seen = ledger.file_at(path)
        if is_alternative(path, of=default) or (seen and seen.has_left(default)):
            return path
    _, _, extension = default.rpartition(".")
    alike = [path for path in paths if path.endswith(f".{extension}")]
    return alike[0] if len(alike) == 1 else ""


def work_stands(ledger: Ledger, context: RunContext) -> bool:
    """Whether the run is a refresh that has no deleted output to make anew."""
    if context.refresh is None:
        return False
    outputs = own_outputs(ledger, context.job)
    if any(provenance.named for provenance in outputs):
        return context.has_output
    return bool(context.refresh.outputs) or not outputs


def outputs_by_name(pending: PendingWrites, job: Job) -> dict[str, str]:
    """Where the job's outputs are, by each name that a run may still take for theirs."""
    ledger = pending.ledger
    places = {}
    for provenance in standing_outputs(pending.config, pending.vault, ledger, job):
        seen = ledger.file_at(provenance.path)
        for departure in seen.departures if seen else ():
            if not pending.vault.exists(departure.path):
                places[departure.path] = provenance.path
        places[provenance.path] = provenance.path
    return places


def written_before(ledger: Ledger, job: Job, now: float) -> frozenset[str]:
    """The files that the job's earlier work wrote to, which may be outputs of other inputs too."""
    paths: set[str] = set()
    closed = ledger.closed_by(job.node).get(subjects.of_file(job.file_id))
    if closed and closed.outputs:
        places = FormerPlaces(ledger, now)
        paths.update(places.present_path(path, since=closed.at) for path in closed.outputs)
    # The closing may be gone, and tells only of the last run.
    runs = {each.run for each in finished_work(ledger) if each.job.output_owner == job.output_owner}
    if runs:
        paths.update(
            path
            for path, provenance in ledger.provenance.items()
            if any(edit.run in runs and not edit.links_only for edit in provenance.edits)
        )
    return frozenset(paths)


# What the run is told.


def refresh_of(survey: Survey, ledger: Ledger, context: RunContext) -> Refresh | None:
    """None for the node's first run on the input. Raises Evicted."""
    if not context.node.refresh or not is_refresh(ledger, context.job):
        return None
    standing = standing_outputs(survey.config, survey.vault, ledger, context.job)
    outputs = [provenance.path for provenance in standing]
    corrections = {path: _corrections(survey, ledger, context.node, path) for path in outputs}
    return Refresh(
        diff=_diff_of_input(survey, ledger, context),
        outputs=outputs,
        corrections={path: found for path, found in corrections.items() if found},
    )


def _diff_of_input(survey: Survey, ledger: Ledger, context: RunContext) -> str | None:
    job = context.job
    selection = Selection(survey.config, context.node)
    if not is_text(job.path) or not selection.takes_as_input(survey.vault, job.path):
        return None
    store = VersionStore(survey.config, survey.vault)
    for processed in processed_digests(ledger, job):
        if processed == job.digest:
            return ""
        if (earlier := store.input(processed)) is not None:
            lines = unified_diff(plain(earlier).splitlines(), context.note.text.splitlines())
            return "\n".join(lines)
    return None


def _corrections(survey: Survey, ledger: Ledger, node: Node, path: str) -> list[Correction]:
    survey.vault.require(path)
    location = survey.vault.locate(path)
    if not is_text(path) or not location.is_file():
        return []
    if location.stat().st_size > TEXT_LIMIT:
        return []
    present = survey.vault.read(path) or b""
    version = NodeVersions(survey.config, survey.vault, ledger, node.id).of(path, present)
    if not version:
        return []  # to keep every line is no order that a refresh could follow
    terms = Terms(kept_up=properties_kept_up(survey.config, node))
    vault_text = printable(as_text(present))
    found = corrections_in(path, node=printable(version), vault=vault_text, terms=terms)
    # The run would be told both to keep a moved line and to leave it out.
    return without_moves(found)

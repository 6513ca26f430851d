"""Tells from another machine that the one which `runs_on` names has stopped ticking.

That machine sends no heartbeat, which would keep sync busy all day and be a commit in CI. With
nothing to do it writes nothing, so silence alone is no alarm. It is one if it has lasted for a day,
and for all that day there was work that a tick would have acted on.

The manifest tells that exactly. But Obsidian Sync does not carry it, and without it most of what
seems to be owed may be done, or held for a person. Then only such work counts as came after the
last thing that the host wrote. In doubt there is no alarm.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator

from reconcile.config.load import load
from reconcile.config.reader import Reader
from reconcile.manifest.file import Manifest
from reconcile.model.errors import Problem
from reconcile.model.gates import Gate
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.plan import PlannedJob
from reconcile.model.snapshot import Moment
from reconcile.model.trusted_time import DAY
from reconcile.places import CONFIG_FILE
from reconcile.plan import planner
from reconcile.plan.builder import CLOCK_SLACK
from reconcile.plan.file_times import stated_end
from reconcile.plan.job_state import state_of
from reconcile.plan.triggers.schedule import slots_between
from reconcile.survey import Survey, runs_in_ci, why_not_this_host
from reconcile.vault.encoding import plain
from reconcile.vault.watch import Watch

# A line of the dashboard about a node whose jobs are held, or about an executor in trouble.
_STOPPED = re.compile(r"^- (.+?)(?:, \d+ jobs?| is resting): ", re.MULTILINE)


def silent_host(survey: Survey) -> Iterator[Problem]:
    """A warning if the host has left work undone for a day."""
    if not why_not_this_host(survey.config, ci=False):
        return
    manifest = Manifest(survey.vault.state)
    recorded = _latest(survey, (record.at for record in next(manifest.audit_trail())))
    last_sign = max(recorded, _last_note_written(survey, manifest))
    yesterday = survey.moment.now - DAY
    if last_sign > yesterday:
        return

    has_every_record = recorded > 0 and last_sign <= recorded + CLOCK_SLACK
    if has_every_record:
        overdue = _overdue_by_records(survey, manifest.ledger, yesterday=yesterday)
    else:
        overdue = _overdue_by_notes(survey, last_sign=last_sign, yesterday=yesterday)
    if overdue:
        yield _alarm(survey, sorted(overdue), last_sign)


def _alarm(survey: Survey, nodes: list[str], last_sign: float) -> Problem:
    config = survey.config
    if runs_in_ci(config):
        place = "in CI"
        remedy = "Push and pull; then see that the workflow is enabled, and why it has not run."
    else:
        place = f"on {config.settings.runs_on}"
        remedy = f"Run `reconcile doctor` {place}, and see that it is awake and that sync works."
    since = f" since {config.short_time(last_sign, survey.moment.now)}" if last_sign else ""
    waiting = f"{' and '.join(nodes)} {'has' if len(nodes) == 1 else 'have'} waited for over a day"
    return Problem(CONFIG_FILE, f"there is no sign of a tick {place}{since}, and {waiting}", remedy)


# Signs of life.


def _last_note_written(survey: Survey, manifest: Manifest) -> float:
    """When the host last wrote a task note or the dashboard; 0 if it never has."""
    config = survey.config
    # A task note's own words count, since a person who answers it changes its file's time.
    notes = [file.task for file in survey.snapshot.tasks.values() if file.task and file.task.run]
    times = [stated_end(config, note) for note in notes]
    if config.settings.dashboard:
        saved = _mtime(survey.vault.locate(config.settings.dashboard))
        # Git dates a file by its arrival. If the manifest came along, its records say more.
        if saved > _mtime(manifest.path) + CLOCK_SLACK:
            times.append(saved)
    return _latest(survey, times)


def _latest(survey: Survey, times: Iterable[float]) -> float:
    """Another zone can put a time hours ahead. Only a wrong clock puts it further."""
    return max((time for time in times if time < survey.moment.now + DAY), default=0.0)


# The nodes whose work is overdue.


def _overdue_by_records(survey: Survey, ledger: Ledger, *, yesterday: float) -> set[str]:
    """Those for which a tick of a day ago would have had something to do."""
    # The present plan would not do: it has only the newest slot, and today's budgets.
    plan = planner.plan(survey.config, survey.snapshot, ledger, Moment(yesterday))
    is_config_new = _config_saved_at(survey) > yesterday
    overdue = set()
    for planned in filter(_lacks_only_a_tick, plan.jobs):
        job = planned.job
        # An edit may just have made it owed. But for a slot, the ledger knows its schedule's age.
        if is_config_new and not job.slot:
            continue
        if _owed_since(survey, plan.ledger, job) < yesterday:
            overdue.add(job.node)
    return overdue


def _overdue_by_notes(survey: Survey, *, last_sign: float, yesterday: float) -> set[str]:
    """Those with a file, an answer or a slot from between the host's last sign and a day ago."""
    config = survey.config
    configured_at = _config_saved_at(survey)
    if configured_at > yesterday:
        return set()
    overdue = _nodes_with_new_files(survey, last_sign=last_sign, yesterday=yesterday)

    for file in survey.snapshot.tasks.values():
        note = file.task
        is_in_between = last_sign < file.mtime and file.since < yesterday
        if note and len(note.ticked) == 1 and note.node in config.nodes and is_in_between:
            overdue.add(note.node)

    start = max(last_sign, configured_at)
    for node in config.nodes.values():
        # A batch's slot that has no files is closed without a trace.
        if not node.cron or node.file_trigger == "batch":
            continue
        leaves_a_trace = node.task_create or config.settings.dashboard
        if leaves_a_trace and slots_between(config, node, start=start, end=yesterday, most=1):
            overdue.add(node.id)

    stopped = _stopped_on_dashboard(survey)
    return {name for name in overdue if stopped.isdisjoint([name, config.nodes[name].executor])}


def _nodes_with_new_files(survey: Survey, *, last_sign: float, yesterday: float) -> set[str]:
    with_new_files = set()
    with_old_backlog = set()
    for planned in _without_task_note(survey):
        job = planned.job
        node = survey.config.nodes.get(job.node)
        file = survey.snapshot.tasks.get(job.task) or survey.snapshot.files.get(job.path)
        if file is None or node is None or not node.task_create:
            continue  # nothing would tell that it is done

        # To an empty ledger every node is new, so whatever it finds may look like backlog.
        is_backlog = planned.gate is Gate.BACKLOG
        # Sync keeps a file's mtime, however late it brings the file here.
        if file.mtime <= last_sign:
            if is_backlog:
                with_old_backlog.add(job.node)
        elif file.since < yesterday and (is_backlog or _lacks_only_a_tick(planned)):
            with_new_files.add(job.node)
    # A note that is held or skipped as backlog, and was edited since, looks just like a new one.
    return with_new_files - with_old_backlog


def _without_task_note(survey: Survey) -> Iterator[PlannedJob]:
    """The jobs that the host has not begun, for all that the task notes tell."""
    begun = set()
    unfinished = set()
    for file in survey.snapshot.tasks.values():
        if note := file.task:
            about = (note.node, note.input.removesuffix(".md"))
            begun.add(about)
            if not note.is_final:
                unfinished.add(about)

    for planned in survey.plan.jobs:
        job = planned.job
        about = (job.node, job.path.removesuffix(".md"))
        # A file is new only once, however it was edited since. Other jobs come again and again.
        taken_up = begun if job.event == "created" else unfinished
        is_request = bool(job.task)  # its note is a person's, and no sign of the host
        if is_request or about not in taken_up:
            yield planned


def _stopped_on_dashboard(survey: Survey) -> set[str]:
    """The nodes and executors that the host has said it is leaving alone, as in a pause."""
    text = ""
    with contextlib.suppress(OSError):  # it is turned off, or cannot be read
        text = plain(survey.vault.read(survey.config.settings.dashboard) or b"")
    return {name.replace("\\", "") for name in _STOPPED.findall(text)}


def _lacks_only_a_tick(planned: PlannedJob) -> bool:
    # A job that waited for its `hours` counts too: they come every day, so it has had its chance.
    return planned.is_active or planned.ask is not None or planned.gate is Gate.HOURS


def _owed_since(survey: Survey, ledger: Ledger, job: Job) -> float:
    """When the last of the things happened that can have made the job owed."""
    if job.event == "deleted" and job.file_id in ledger.files:
        return ledger.files[job.file_id].at  # the plan's own time, if the host has not seen it

    state = state_of(survey.config, ledger, job.key)
    task_note = survey.snapshot.tasks.get(state.task or job.task)
    files = [survey.snapshot.files.get(job.path), task_note]
    return max((file.since for file in files if file), default=0.0)


def _config_saved_at(survey: Survey) -> float:
    """The last edit to any file that the config is made of."""
    watch = Watch()
    load(Reader(survey.vault, watch))
    return _latest(survey, (_mtime(path) for path in watch.paths if os.path.isfile(path)))


def _mtime(path: str | os.PathLike[str]) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0.0

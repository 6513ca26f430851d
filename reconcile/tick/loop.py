"""One tick: passes and runs, until nothing is running and nothing can start.

A pass surveys the vault, appends the plan's records, and does all that needs no run. If that has
changed anything, the plan is out of date, and another pass follows. Only a pass that changes
nothing hands its ready jobs to the dispatcher. That checks each again before it starts.

The timer does not start a second tick while this one lives, which may be an hour. So the loop also
stands in for the timer: while agents work, it keeps looking for new notes and commands. Each turn
of the loop does the first of these that applies:

1. The plan is out of date: make a pass.
2. A ready job has a free place: start it.
3. Runs have ended, and nothing else is ready: plan again, since their outputs may be inputs.
4. Runs are going: wait a moment, collect those that have ended, and look for news.
5. A file will soon be still: wait for it, as far as `staying.py` allows.
6. Otherwise the tick winds up. It is over, unless a file was saved meanwhile (`saves.py`).
"""

import contextlib
import logging
import time
from collections.abc import Callable

from msgspec import Struct

from reconcile import idle
from reconcile.commands.mailbox import Mailbox
from reconcile.lifecycle import node_state, version_records
from reconcile.lifecycle.active_runs import ActiveRuns
from reconcile.lifecycle.advance import advance
from reconcile.lifecycle.journal import Journal
from reconcile.lifecycle.missed import MissedFiles
from reconcile.manifest.file import ManifestReplaced
from reconcile.model.errors import FatalError, Problem
from reconcile.model.plan import PlannedJob
from reconcile.model.records import Started
from reconcile.model.runs import RunSummary
from reconcile.model.snapshot import Moment
from reconcile.model.subjects import SubjectKind
from reconcile.run.local import LocalRunner
from reconcile.survey import Clock, Survey, Surveyor, read_config, why_not_this_host
from reconcile.system import StopSignals
from reconcile.tick import housekeeping, lineage_upkeep, passes, pruning
from reconcile.tick.dispatch import Dispatcher
from reconcile.tick.downloads import Downloads
from reconcile.tick.lock import Lock
from reconcile.tick.lookout import Lookout
from reconcile.tick.options import Options
from reconcile.tick.overviews import Overviews
from reconcile.tick.saves import Saves
from reconcile.tick.staying import Staying
from reconcile.vault import eviction
from reconcile.vault.files import STATE_FOLDER, Vault

logger = logging.getLogger(__name__)

# All in seconds.
POLL = 0.25  # how soon a command is noticed while runs are going
STOP_GRACE = 4.5  # for the agents to end, after a signal to stop


class TickSummary(Struct):
    """What a tick did, and what is still owed."""

    runs: list[RunSummary] = []
    jobs: list[PlannedJob] = []
    warnings: list[Problem] = []
    errors: list[Problem] = []
    skipped: str = ""  # why it did nothing at all
    lock_was_busy: bool = False
    stopped: int = 0  # the signal that ended it
    worked: bool = False


def tick(
    vault: Vault,
    options: Options,
    clock: Clock | None = None,
    tell: Callable[[RunSummary], None] = lambda _: None,
) -> TickSummary:
    """Take the lock and do what is owed, or do nothing if another tick is at it.

    `tell` is called whenever a run starts or gets a new status. Raises FatalError.
    """
    eviction.begin_tick()
    if reason := why_not_this_host(read_config(vault), options.ci):
        return TickSummary(skipped=reason)
    with Lock(vault, wait=options.ci) as lock:
        if not lock.held:
            return TickSummary(skipped="another tick holds the lock", lock_was_busy=True)
        logger.debug("took the lock")
        return _Tick(vault, lock, options, clock or Clock(), tell).run()


class _Tick:
    def __init__(
        self,
        vault: Vault,
        lock: Lock,
        options: Options,
        clock: Clock,
        tell: Callable[[RunSummary], None],
    ) -> None:
        self._vault = vault
        self._lock = lock
        self._options = options
        self._clock = clock
        self._signals = StopSignals()
        self._mailbox = Mailbox(vault)
        self._lookout = Lookout(clock)
        self._staying = Staying(options, clock)
        self._surveyor = Surveyor(vault)
        self._journal = Journal(vault, self._surveyor.manifest, clock, tell)
        self._runs = ActiveRuns(LocalRunner(vault))
        self._overviews = Overviews(self._surveyor.manifest, clock)
        self._missed = MissedFiles(vault)
        self._downloads = Downloads(self._journal, self._missed)
        self._dispatcher = Dispatcher(
            self._journal, self._runs, self._downloads, options.max_concurrent
        )

        self._survey: Survey | None = None  # the last that succeeded
        self._saves: Saves | None = None  # since then; only under the timer
        self._config_error: Problem | None = None  # the config has broken since then
        self._plan_is_outdated = True
        self._runs_ended_since_pass = False
        # The folders that runs have changed, if the next pass is made for that reason alone.
        self._written_since_pass: set[str] | None = None
        self._has_worked = False
        self._may_lack_versions = True  # the manifest may have been lost or set back

    def run(self) -> TickSummary:
        self._vault.make_cache()
        housekeeping.clear_leftovers(self._journal, self._runs.runner)
        summary = TickSummary()
        # If the manifest is replaced this late, the next tick makes up for what is left undone.
        with self._signals, contextlib.suppress(ManifestReplaced):
            summary = self._work_and_wind_up()
            while self._stays_for_a_late_save():
                summary = self._work_and_wind_up()
        summary.worked = self._has_worked
        summary.stopped = self._signals.received
        return summary

    def _work_and_wind_up(self) -> TickSummary:
        """The summary tells of all the tick's runs so far."""
        try:
            self._loop()
        except (OSError, eviction.Evicted):
            self._outlast_agents()
            raise
        summary = TickSummary()
        if self._survey:
            self._stop_agents(self._survey)
            self._wind_up(self._survey, summary)
        return summary

    def _loop(self) -> None:
        while not self._signals.received:
            self._lock.check()
            try:
                if self._plan_is_outdated or self._survey is None:
                    self._make_pass()
                elif not self._take_turn(self._survey):
                    return
            except ManifestReplaced:
                logger.debug("someone has replaced the manifest; planning again")
                self._may_lack_versions = True
                self._plan_is_outdated = True

    def _take_turn(self, survey: Survey) -> bool:
        """Points 2 to 6 of the list above. Returns whether the tick goes on."""
        dispatcher = self._dispatcher
        if dispatcher.start_next(survey):
            self._has_worked = True
            self._staying.note_run()
            self._collect_ended(survey)
            self._plan_is_outdated |= dispatcher.plan_is_outdated
        elif (
            self._runs_ended_since_pass
            and not dispatcher.queue
            and dispatcher.has_free_place(survey)
        ):
            self._plan_is_outdated = True
            self._written_since_pass = survey.inventory.written_since_scan
        elif self._dispatcher.runs_going():
            self._missed.save()
            self._overviews.update_if_due(survey)
            self._wait(POLL)
            self._collect_ended(survey)
            self._plan_is_outdated = self._plan_is_outdated or self._look_for_news(survey)
        elif until := self._worth_staying_until(survey):
            self._stay(until)
        else:
            logger.debug("nothing is running, and nothing can start")
            return False
        return True

    # A pass.

    def _make_pass(self) -> None:
        # Should the pass change something, nothing of the old plan may start.
        self._dispatcher.load([])
        survey = self._take_survey()
        # Before anything is recorded: without its files, a slot would be skipped as empty.
        if survey and self._downloads.fetch_for_plan(survey):
            self._plan_is_outdated = True
            return
        has_changed = survey is not None and self._act_on(survey)
        self._plan_is_outdated = has_changed
        self._runs_ended_since_pass = False
        self._has_worked |= has_changed

    def _take_survey(self) -> Survey | None:
        """None if the config has broken while runs are going. They are still seen through."""
        options = self._options
        began = time.monotonic()
        now = self._clock.now()
        naps = idle.beat(str(self._vault.cache), now, self._clock.awake())
        moment = Moment(now, tuple(naps), ci=options.ci, timer=options.timer, only=options.only)
        written = self._written_since_pass
        self._written_since_pass = None
        try:
            self._survey = self._surveyor.take(moment, written=written)
        except FatalError as error:
            # With a damaged manifest, not even their ends could be recorded.
            is_about_state = error.problem.file.startswith(f"{STATE_FOLDER}/")
            if not self._runs or is_about_state:
                raise
            logger.debug("the config has broken; only the active runs are seen through")
            self._config_error = error.problem
            return None
        finally:
            self._lookout.pause_after(began)
        self._config_error = None
        # So that the idle tick notices a command that was left just as this tick ended.
        self._survey.reader.watch.names(self._mailbox.folder)
        if options.timer:
            seconds = time.monotonic() - began
            self._saves = Saves(self._survey, self._clock, survey_seconds=seconds)
        return self._survey

    def _act_on(self, survey: Survey) -> bool:
        """Do all that needs no run. Returns whether that has put the plan out of date."""
        journal = self._journal
        if passes.restore_lost_runs(journal, self._runs):
            return True
        node_state.hand_over(self._vault, survey.plan.records)
        self._has_worked |= passes.record_plan(survey, journal)
        if self._may_lack_versions:
            version_records.restore(survey, journal)
            self._may_lack_versions = False
        self._runs.follow_renames(journal.ledger)
        ready = passes.act_on_plan(
            survey, journal, self._runs, self._downloads, self._mailbox, self._options
        )
        if ready is None:
            return True
        self._dispatcher.load(ready)
        return False

    # While runs are going.

    def _wait(self, seconds: float) -> None:
        """Sleep, but wake at once for a signal or for the end of a run."""
        self._signals.wait(seconds, self._runs.runner.descriptors())

    def _collect_ended(self, survey: Survey) -> None:
        going = self._dispatcher.runs_going()
        ended = [run.started for run in self._runs.ended() if run in going]
        passes.drop_abandoned_runs(self._journal, self._runs)
        for started in ended:
            if started.run not in self._journal.ledger.runs:
                raise ManifestReplaced
            with self._downloads.job_may_wait(survey, started.key):
                advance(survey, self._journal, self._runs, started.key)
        if ended:
            self._runs_ended_since_pass = True
        if any(self._concerns_the_queue(started) for started in ended):
            self._plan_is_outdated = True

    def _concerns_the_queue(self, started: Started) -> bool:
        """Whether the end of a run needs a new plan at once, and not when the queue is empty.

        A script that has closed its file's job changes nothing for the other jobs. Sparing the pass
        then is what lets a thousand such jobs go through with a handful of scans.
        """
        return (
            started.ai  # it may have reached a budget, or met trouble
            or started.key in self._journal.ledger.open_jobs  # its next step needs planning
            or started.job.kind in (SubjectKind.SLOT, SubjectKind.REQUEST)  # others wait behind it
        )

    def _look_for_news(self, survey: Survey) -> bool:
        """Returns whether a new pass could see anything that the last did not."""
        if self._config_error:
            # The survey is from before the fault. Only a new pass can tell whether it is mended.
            return self._lookout.is_due()
        if self._mailbox.poll():
            return True
        # While ready jobs queue for a place, a new one is in no hurry.
        if self._saves and not self._dispatcher.queue and self._saves.call_for_a_pass():
            return True
        return self._lookout.is_due() and self._lookout.look(survey)

    # When nothing is running.

    def _worth_staying_until(self, survey: Survey) -> float | None:
        """When the files that are about to settle will have, so that nobody waits a minute more."""
        if self._config_error:
            return None
        return self._staying.until(survey, self._saves)

    def _stay(self, until: float) -> None:
        """Wait until then, or for a command or a save, and have a new pass made."""
        logger.debug("staying %.1f s for files to settle", until - self._clock.now())
        while not self._signals.received and not self._mailbox.poll():
            seconds_left = until - self._clock.now()
            if seconds_left <= 0:
                break
            if self._saves and self._saves.call_for_a_pass():
                break
            # A little more than is left, so that the time has surely come.
            self._wait(self._clock.rest(min(seconds_left + 0.01, POLL)))
        self._plan_is_outdated = True

    def _stays_for_a_late_save(self) -> bool:
        """The last look, for what was saved since the last survey. Returns whether there is any."""
        saves = self._saves
        if saves is None or self._signals.received or self._config_error:
            return False
        if not self._staying.has_patience() or not saves.are_new():
            return False
        self._stay(saves.rest_ends)
        return True

    # The end.

    def _outlast_agents(self) -> None:
        """With the disk failing or the manifest evicted nothing is recorded, but agents are paid.

        Under systemd they would die with this process. So let them finish, for the next tick.
        """
        while not self._signals.received and len(self._runs.ended()) < len(self._runs):
            self._wait(POLL)

    def _stop_agents(self, survey: Survey) -> None:
        """After a signal to stop: end the runs. Their jobs stay owed."""
        for run in self._runs:
            logger.debug("stopping run %s, as the tick is told to stop", run.started.run)
            self._runs.runner.stop(run.started.run)
        deadline = time.monotonic() + STOP_GRACE
        while self._dispatcher.runs_going() and time.monotonic() < deadline:
            self._wait(0.05)
            self._collect_ended(survey)

    def _wind_up(self, survey: Survey, summary: TickSummary) -> None:
        journal = self._journal
        self._missed.show_in(survey)
        self._missed.save()
        # Before a compaction, which takes records out of the manifest.
        self._overviews.update(survey)
        warnings = [*survey.warnings, *journal.unwritten_notes, *self._overviews.problems]
        if self._config_error:
            summary.errors.append(self._config_error)
        elif not self._signals.received:
            if self._has_worked:
                self._runs.runner.tidy()
                lineage_upkeep.keep_up(survey, self._surveyor.manifest, journal.now())
                pruning.keep_state_bounded(survey, journal, self._surveyor.manifest)
            warnings += housekeeping.publish(survey, journal)
            if self._was_idle():
                settled_at = self._saves.next_settled() if self._saves else None
                housekeeping.leave_idle_stamp(survey, settled_at=settled_at)
        self._surveyor.scanner.save()

        summary.runs = list(journal.reported_runs.values())
        summary.jobs = survey.plan.jobs
        summary.warnings = list(dict.fromkeys(warnings))
        summary.errors += survey.config.errors

    def _was_idle(self) -> bool:
        """Whether a plain tick, like the next from the timer, found nothing that it could do."""
        return self._options.is_plain and not self._has_worked and not self._journal.unwritten_notes

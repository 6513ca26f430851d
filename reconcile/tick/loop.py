"""One tick: passes, until nothing is running and nothing can start."""

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable, Iterator

from msgspec import Struct

from reconcile import idle
from reconcile.commands import handlers
from reconcile.commands.mailbox import Mailbox
from reconcile.manifest.file import ManifestReplaced
from reconcile.model.errors import FatalError, Problem
from reconcile.model.jobs import Job
from reconcile.model.plan import PlannedJob
from reconcile.model.runs import RunSummary
from reconcile.model.snapshot import Moment
from reconcile.survey import Clock, Surveyor, read_config, why_not_this_host
from reconcile.tick import ask, housekeeping, notes
from reconcile.tick.advance import advance
from reconcile.tick.desk import Desk
from reconcile.tick.dispatch import Dispatcher
from reconcile.tick.land import Landing
from reconcile.tick.lock import Lock
from reconcile.vault.files import STATE_FOLDER, Vault

LONGEST_STAY = 20.0
SHORTEST_PAUSE = 2.0  # between looks while runs are in flight
PAUSE_RATIO = 25  # to the time that a look takes
STOP_GRACE = 4.5
POLL = 0.25
BUSY = "another tick holds the lock"


class Options(Struct, frozen=True, kw_only=True):
    """How a tick was started."""

    ci: bool = False
    timer: bool = False
    only: tuple[str, ...] = ()
    request: str = ""  # a command's id: start nothing but the jobs that it makes
    max_concurrent: int | None = None


class TickSummary(Struct):
    """What a tick did, and what is still owed."""

    runs: list[RunSummary] = []
    jobs: list[PlannedJob] = []
    warnings: list[Problem] = []
    errors: list[Problem] = []
    skipped: str = ""  # why it did nothing at all
    stopped: int = 0  # the signal that ended it
    worked: bool = False


class Tick:
    """The lock holder."""

    def __init__(
        self,
        surveyor: Surveyor,
        lock: Lock,
        options: Options,
        clock: Clock,
        tell: Callable[[RunSummary], None],
    ) -> None:
        self.surveyor, self.lock, self.options, self.clock = surveyor, lock, options, clock
        self.desk, self.mailbox = Desk(surveyor, clock, tell), Mailbox(surveyor.vault)
        self.dispatcher = Dispatcher(self.desk, self._wanted, options.max_concurrent)
        self.summary = TickSummary()
        self._fault: Problem | None = None  # the config has broken since the tick began
        self._next_look = 0.0
        self._wakeup = -1

    def _wanted(self, job: Job) -> bool:
        options = self.options
        if options.request:
            return job.subject == f"request:{options.request}"
        return not options.only or job.node in self.desk.config.ids(options.only)

    def _pace(self, began: float) -> None:
        """Put the next look off, the further the longer this one took."""
        now = time.monotonic()
        self._next_look = now + max(SHORTEST_PAUSE, (now - began) * PAUSE_RATIO)

    def _look(self) -> bool:
        """Make a new view. False if the config has broken, so that nothing more may start."""
        desk, now = self.desk, self.clock.now()
        naps = idle.beat(str(desk.vault.cache), now, self.clock.awake())
        try:
            desk.view = self.surveyor.take(
                Moment(now, tuple(naps), self.options.ci, self.options.timer, self.options.only)
            )
        except FatalError as trouble:
            if not desk.flights or trouble.problem.file.startswith(f"{STATE_FOLDER}/"):
                raise
            self._fault = trouble.problem
            return False
        self._fault = None
        desk.view.reader.watch.names(self.mailbox.folder)
        return True

    def _pass(self) -> bool:
        """Scan, plan, and do all that needs no run. Returns whether the plan is out of date."""
        desk, began = self.desk, time.monotonic()
        self.dispatcher.queue = []
        usable = self._look()
        self._pace(began)
        if not usable:
            return False
        if lost := [f for f in desk.flights.values() if f.started.run not in desk.ledger.runs]:
            desk.manifest.append(*(record for flight in lost for record in flight.story))
            return True
        plan = desk.view.plan
        if plan.records:
            desk.vault.make_state()
            desk.manifest.append(*plan.records)
        self.summary.worked |= bool(plan.records)
        moved = [notes.mend(desk, order) for order in plan.corrections]
        moved += [advance(desk, key) for key in list(desk.ledger.open_jobs)]
        if any(moved):
            return True
        if request := next(self.mailbox.pending(), None):
            self.mailbox.answer(request, handlers.carry_out(desk, request))
            return True
        questions = [entry for entry in plan.jobs if entry.ask and self._wanted(entry.job)]
        for entry in questions:
            self._ask(entry)
        if not questions:
            self.dispatcher.load()
        return bool(questions)

    def _ask(self, entry: PlannedJob) -> None:
        desk, job = self.desk, entry.job
        node = desk.config.nodes[job.node]
        if entry.ask == "loop" and node.on_failure:
            failure = ask.held(desk, job, "failed", entry.reason)
            Landing(desk, node, job, desk.state(job.key)).give_up(failure)
            advance(desk, job.key)
        else:
            ask.hold(desk, job, entry.ask or "start", entry.reason)

    def _wait(self, seconds: float) -> None:
        ends = [end for flight in self.desk.flights.values() if (end := flight.process.fileno())]
        if self._wakeup in select.select([self._wakeup, *ends], [], [], max(seconds, 0))[0]:
            os.read(self._wakeup, 512)

    def _collect(self) -> tuple[bool, bool]:
        """Whether runs have ended, and whether their end calls for a new plan at once."""
        desk = self.desk
        ended = [f.started for f in desk.flights.values() if not f.process.is_alive()]
        for started in ended:
            if started.run not in desk.ledger.runs:
                raise ManifestReplaced
            advance(desk, started.key, looked=False)
        unsettled = any(started.ai or started.key in desk.ledger.open_jobs for started in ended)
        return bool(ended), unsettled or any(s.job.kind in ("slot", "request") for s in ended)

    def _is_news(self) -> bool:
        """While runs are in flight: whether a new pass could see anything that the last did not."""
        if next(self.mailbox.pending(), None) and not self._fault:
            return True
        if time.monotonic() < self._next_look:
            return False
        view, began = self.desk.view, time.monotonic()
        due = self.clock.now() >= (view.plan.not_before or 0) or self.clock.now() < view.moment.now
        if (
            due
            or self._fault
            or not view.reader.watch.can_vouch(view.looked)
            or not view.reader.watch.unchanged()
        ):
            return True
        idle.beat(str(self.desk.vault.cache), self.clock.now(), self.clock.awake())
        self._pace(began)
        return False

    def _stay(self) -> bool:
        """Wait for files that will have settled within moments. Returns whether there are any."""
        entries, now = self.desk.view.plan.jobs, self.clock.now()
        times = [e.not_before or 0 for e in entries if e.gate == "settling" and self._wanted(e.job)]
        times += [] if self.options.request else self.desk.view.plan.typing_until
        until = max((time for time in times if 0 < time <= now + LONGEST_STAY), default=None)
        while until and (left := until - self.clock.now()) > 0 and not self.summary.stopped:
            if next(self.mailbox.pending(), None):
                break
            self._wait(self.clock.rest(min(left + 0.01, 0.5)))
        return until is not None

    def _work(self) -> None:
        desk, dispatcher = self.desk, self.dispatcher
        outdated, behind, stayed = True, False, False  # behind: runs have ended since the pass
        while not self.summary.stopped:
            self.lock.check()
            try:
                if outdated:
                    outdated, behind = self._pass(), False
                    self.summary.worked |= outdated
                elif dispatcher.start_next():
                    self.summary.worked = True
                    ended, outdated = self._collect()
                    behind |= ended
                    outdated |= dispatcher.outdated
                elif (
                    behind
                    and len(desk.flights) < desk.config.settings.max_concurrent
                    and not dispatcher.queue
                ):
                    outdated = True
                elif desk.flights:
                    self._wait(POLL)
                    ended, outdated = self._collect()
                    behind |= ended
                    outdated = outdated or self._is_news()
                elif stayed or self._fault or not (stayed := self._stay()):
                    return
                else:
                    outdated = True
            except ManifestReplaced:
                outdated = True

    def _stop(self) -> None:
        """End the agents. Their jobs stay owed."""
        for flight in self.desk.flights.values():
            flight.process.stop()
        deadline = time.monotonic() + STOP_GRACE
        while self.desk.flights and time.monotonic() < deadline:
            self._wait(0.05)
            self._collect()

    @contextlib.contextmanager
    def _signals(self) -> Iterator[None]:
        self._wakeup, signalled = os.pipe()

        def stop(number: int, _: object) -> None:
            self.summary.stopped = number
            os.write(signalled, b"!")

        numbers = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        before = {
            n: signal.signal(n, stop) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            os.close(self._wakeup)
            os.close(signalled)

    def run(self) -> TickSummary:
        """Do all that is owed. Raises FatalError."""
        desk, summary = self.desk, self.summary
        desk.vault.make_cache()
        housekeeping.clear_leftovers(desk)
        with self._signals(), contextlib.suppress(ManifestReplaced):
            try:
                self._work()
            except OSError:
                # The agents are paid for: let them finish, and the next tick collect them.
                # Each is asked, which reaps those that have ended: else the wait would not block.
                while not summary.stopped and sum(
                    f.process.is_alive() for f in desk.flights.values()
                ):
                    self._wait(POLL)
                raise
            self._stop()
            if hasattr(desk, "view"):
                self._finish()
        return summary

    def _finish(self) -> None:
        desk, summary, options = self.desk, self.summary, self.options
        if self._fault:
            summary.errors.append(self._fault)
        elif not summary.stopped:
            if summary.worked:
                housekeeping.tidy(desk)
            housekeeping.publish(desk)
            plain = not (options.ci or options.only or options.request)
            if (
                plain
                and not summary.worked
                and all(e.state != "ready" for e in desk.view.plan.jobs)
            ):
                housekeeping.stamp(desk)
        self.surveyor.scanner.save()
        summary.runs, summary.jobs = list(desk.results.values()), desk.view.plan.jobs
        summary.warnings = list(dict.fromkeys([*desk.view.warnings, *desk.warnings]))
        summary.errors += desk.config.errors


def tick(
    vault: Vault,
    options: Options,
    clock: Clock | None = None,
    tell: Callable[[RunSummary], None] = lambda _: None,
) -> TickSummary:
    """Take the lock and do what is owed; or do nothing, if another tick is at it."""
    if reason := why_not_this_host(read_config(vault), options.ci):
        return TickSummary(skipped=reason)
    with Lock(vault, wait=options.ci) as lock:
        if not lock.held:
            return TickSummary(skipped=BUSY)
        return Tick(Surveyor(vault), lock, options, clock or Clock(), tell).run()

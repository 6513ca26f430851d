"""Where a job stands between its first record and its closing.

No state is stored. It is worked out anew from the job's history, the records in the manifest, by
both the planner and the tick. So a tick after a crash finds the same next step as the dead tick
would have, and takes it by the same code.

The state's `step` says what happens next, and who does it:

    work, review   a run must start. The planner decides when.
    running        a process is at work. The tick waits for it.
    held           a person must act: a question is open, or the job has failed for good.
    merge          the staged changes are checked, and merged with the vault.
    commit         the merged files are written, and the job is closed.
    ask            a question is put to a person.
    fail           the job is marked as failed.
    ignore, cancel the job is closed with nothing applied.
    end_trial      a trial is closed, once it is known what its changes would have come to.

The tick takes the last seven at once, in `lifecycle/advance.py`. Each record moves the job on:

    record       when                                         next step
    ----------   ------------------------------------------   --------------------------------
    (none)                                                    work
    Noticed                                                   (unchanged)
    Started                                                   running
    Finished     ok, of work, and the node has a review       review
                 ok, otherwise                                merge
                 revise, and review rounds are left           work
                 revise otherwise, rejected, question         ask
                 ignored                                      ignore
                 failed, interrupted, trouble                 work or review again
                 hopeless, or failed or cut short too often   fail; but ask, if it was a review
                 a stand-in's failure, however often          work or review again
                 any, of a job that was cancelled meanwhile   cancel
                 of a trial, but for a review or a revision   end_trial
    TrialApproved                                             merge
    Overlapped, SentBack                                      work
    Held                                                      held
    Decided      reject, cancel, undo                         cancel
                 approve, of finished work                    merge
                 anything else                                work
    Applying                                                  commit
    Closed                                                    (the history is dropped)
"""

from typing import Literal

from msgspec import Struct

from reconcile.config.types import Config, Node
from reconcile.model.costs import Cost, with_run
from reconcile.model.jobs import Job, JobKey
from reconcile.model.ledger import JobHistory, Ledger
from reconcile.model.records import (
    Applying,
    Decided,
    Finished,
    Held,
    HoldKind,
    JobRecord,
    Noticed,
    Overlapped,
    SentBack,
    Started,
    TrialApproved,
)
from reconcile.plan.retries import have_same_key

Step = Literal[
    "work",
    "review",
    "running",
    "held",
    "merge",
    "commit",
    "ask",
    "fail",
    "ignore",
    "cancel",
    "end_trial",
]

# An agent that brings the machine down would else be started again for ever.
MOST_INTERRUPTIONS = 5

_ABOUT_MERGEABLE_WORK: tuple[HoldKind, ...] = ("review", "changes", "checks")
_ABOUT_FINISHED_WORK = (*_ABOUT_MERGEABLE_WORK, "header", "overlap", "torn")


class JobState(Struct):
    """A job's history, folded. Only `fold` changes it."""

    step: Step = "work"
    job: Job | None = None  # as last recorded; None if the job has no history
    noticed_at: float = 0.0
    task: str = ""  # the path of its task note

    # Its runs.
    runs: tuple[str, ...] = ()  # the ids by which a person may name it, the newest last
    last_run: Started | None = None
    last_work: Started | None = None  # the last run that was no review
    session: str = ""  # of that run, once it has ended, if its CLI has named one
    is_running: bool = False  # `last_run` has not finished, though the job may be cancelled
    input_paths: tuple[str, ...] = ()  # the names that its input had when they started
    message: str = ""  # of the last run, or of the cancellation
    feedback: tuple[str, ...] = ()  # from reviews and people, for the next prompt
    cost: Cost | None = None
    tokens: int | None = None

    # Work that is done, and not yet in the vault.
    staged_run: str = ""  # the run whose change set stands
    has_changes: bool = False  # that set is not empty
    staged_since: float = 0.0  # when the first of the runs began whose work is in it
    staged_file_ids: tuple[str, ...] = ()  # of the files that it edits, moves or deletes
    changes_node_state: bool = False  # it has a new RECONCILE_STATE
    applying: Applying | None = None

    # Questions and answers.
    asks: HoldKind = "question"  # at the step `ask`: what about
    held: Held | None = None
    question_id: str = ""  # ties the boxes in the task note to this very hold
    approved: HoldKind | None = None  # what a person said yes to, for the staged changes
    overruled: tuple[str, ...] = ()  # the checks whose findings in them a person has let pass
    only: tuple[str, ...] = ()  # if a person has approved a part of them: its paths
    may_start: bool = False  # a person has said so, so the approval gate is open
    retry_asked: bool = False
    marker_left: bool = False  # it was cancelled because its marker left the note
    input_gone: bool = False  # it was cancelled because its input was deleted

    # Counters.
    attempts: int = 0  # work runs in all, for the task note
    failures: int = 0  # in a row, of its own executor
    stand_in_failures: tuple[str, ...] = ()  # the same of fallbacks: for each, who it was
    spent_stand_ins: tuple[str, ...] = ()  # the fallbacks that have no tries left
    failed_at: float = 0.0  # if the last run failed: when
    interruptions: int = 0  # in a row
    overlaps: int = 0
    review_rounds: int = 0
    was_sent_back: bool = False  # by a check, which may do so once

    @property
    def last_id(self) -> str:
        """The id by which a person answers the job; empty if it has none yet."""
        return self.runs[-1] if self.runs else ""

    @property
    def failures_of_last_executor(self) -> int:
        """The failures in a row of whoever made its last run."""
        executor = self.last_run.executor if self.last_run else ""
        return self.stand_in_failures.count(executor) or self.failures

    @property
    def awaits_answer(self) -> bool:
        """Whether a question about it is open."""
        return self.held is not None and not self.has_failed

    @property
    def has_failed(self) -> bool:
        """Whether no retries are left. That is recorded as a hold too, which asks nothing."""
        return self.held is not None and self.held.kind == "failed"

    @property
    def waits_for_run_or_person(self) -> bool:
        """Whether the tick has nothing to do for it until a run starts or a person answers."""
        return self.step in ("work", "review", "held")

    @property
    def must_finish(self) -> bool:
        """Whether it is paid for, and so is seen through as it began whatever its trigger says."""
        return bool(self.staged_run) or self.step not in ("work", "held")


def state_of(config: Config, ledger: Ledger, key: JobKey, *more: JobRecord) -> JobState:
    """Where a job stands, or where it would with more records."""
    node_id, _ = key
    return fold((*ledger.history_of(key), *more), config.nodes.get(node_id))


def fold(history: JobHistory, node: Node | None) -> JobState:
    """The state that a history leads to. The node is None if it has left the config."""
    state = JobState()
    for position, record in enumerate(history):
        match record:
            case Noticed():
                state.noticed_at = record.at
                state.job = record.job
            case Started():
                _start(state, record)
            case Finished():
                _finish(state, record, node)
                _end_if_trial(state, record)
            case TrialApproved():
                _take_over_trial(state, record, node)
            case Overlapped():
                _overlap(state, record)
            case SentBack():
                _send_back(state, record)
            case Held():
                _hold(state, record, position)
            case Decided():
                _decide(state, record)
            case Applying():
                _apply(state, record)
    return state


def _start(state: JobState, record: Started) -> None:
    if record.role == "work":
        if state.last_work and not have_same_key(state.last_work, record):
            # The input or the node has changed, so the earlier bad luck says nothing.
            _forget_failures(state)
            state.interruptions = 0
        if not state.staged_run:
            state.staged_since = record.at
        state.last_work = record
        state.session = ""
        state.attempts += 1

    state.step = "running"
    state.is_running = True
    state.job = record.job
    state.last_run = record
    state.runs += (record.run,)
    state.input_paths += (record.job.path,)
    state.task = record.task or state.task

    # A yes was for the changes that were shown, not for what this run will make of them.
    state.held = None
    state.approved = None
    state.overruled = ()
    state.only = ()


def _finish(state: JobState, record: Finished, node: Node | None) -> None:
    state.is_running = False
    state.message = record.message
    if state.last_work and state.last_work.run == record.run:
        state.session = record.session
    state.task = record.task or state.task
    state.cost = with_run(state.cost, record)
    if record.tokens is not None:
        state.tokens = (state.tokens or 0) + record.tokens
    if state.step == "cancel" or state.last_run is None:
        return

    # Unless the outcome says otherwise, the same kind of run is owed again.
    state.step = state.last_run.role
    state.failed_at = 0.0
    if record.outcome != "interrupted":
        state.interruptions = 0

    max_retries = node.max_retries if node else 0
    match record.outcome:
        case "ok":
            _stage(state, record)
            needs_review = state.step == "work" and node is not None and node.review is not None
            state.step = "review" if needs_review else "merge"
        case "revise" | "rejected":
            _stage(state, record)
            _take_criticism(state, record, node)
        case "question":
            state.step = "ask"
            state.asks = "question"
            state.feedback += (f"You asked: {record.message}",)
        case "ignored":
            state.step = "ignore"
        case "failed" | "hopeless" if record.stood_in:
            _count_against_stand_in(state, record, state.last_run.executor, max_retries)
        case "failed" | "hopeless":
            state.failures += 1
            state.failed_at = record.at
            if record.outcome == "hopeless" or state.failures > max_retries:
                _give_up(state)
        case "trouble":
            # A lapsed login or a usage limit is not the job's fault, so `failures` stays as it
            # is, and no retry is used. The task note does not count the attempt either.
            if state.step == "work":
                state.attempts -= 1
        case "interrupted":
            state.interruptions += 1
            if state.interruptions >= MOST_INTERRUPTIONS:
                state.message = f"it was cut short {MOST_INTERRUPTIONS} times in a row"
                _give_up(state)


def _end_if_trial(state: JobState, record: Finished) -> None:
    """A trial gets no retry and asks no question, since nobody would be waiting for the end."""
    if state.job is None or state.job.trial is None or state.step == "cancel":
        return
    goes_on = record.outcome in ("ok", "revise") and state.step in ("work", "review")
    if not goes_on:
        state.step = "end_trial"


def _take_over_trial(state: JobState, record: TrialApproved, node: Node | None) -> None:
    for each in record.runs:
        if isinstance(each, Started):
            _start(state, each)
        else:
            _finish(state, each, node)

    state.step = "merge"
    state.job = record.job
    state.only = record.only
    # The person has seen the changes with their findings. As after a review, a guard still asks.
    state.approved = "review"
    state.overruled = record.checks
    # It is this result that they want. So an overlap is put to them, and starts no other run.
    state.overlaps += 1


def _stage(state: JobState, record: Finished) -> None:
    """A run starts from the staged changes, so its own change set includes and replaces them."""
    state.staged_run = record.run
    state.has_changes = record.has_changes
    state.staged_file_ids = record.file_ids
    state.changes_node_state = record.changes_node_state
    _forget_failures(state)


def _forget_failures(state: JobState) -> None:
    state.failures = 0
    state.stand_in_failures = ()
    state.spent_stand_ins = ()


def _count_against_stand_in(
    state: JobState, record: Finished, executor: str, max_retries: int
) -> None:
    """Without a fallback the job would only have waited, so a fallback cannot fail it for good."""
    state.stand_in_failures += (executor,)
    if record.outcome == "hopeless" or state.stand_in_failures.count(executor) > max_retries:
        state.spent_stand_ins += (executor,)
    else:
        state.failed_at = record.at


def _take_criticism(state: JobState, record: Finished, node: Node | None) -> None:
    state.review_rounds += 1
    state.feedback += (f"From the review: {record.message}",)
    state.asks = "review"
    max_rounds = node.review.max_rounds if node and node.review else 0
    if record.outcome == "revise" and state.review_rounds < max_rounds:
        state.step = "work"
    else:
        state.step = "ask"


def _give_up(state: JobState) -> None:
    """Stop retrying.

    If only the review kept failing, the work may be good and is paid for, so a person decides.
    """
    state.asks = "review"
    state.step = "ask" if state.step == "review" else "fail"


def _overlap(state: JobState, record: Overlapped) -> None:
    if record.feedback:
        state.feedback += (record.feedback,)
    state.step = "work"
    state.staged_run = ""
    state.overlaps += 1
    state.review_rounds = 0


def _send_back(state: JobState, record: SentBack) -> None:
    state.step = "work"
    state.feedback += (record.feedback,)
    state.was_sent_back = True


def _hold(state: JobState, record: Held, position: int) -> None:
    state.step = "held"
    state.held = record
    state.job = record.job
    state.runs += (record.run,)
    state.task = record.task or state.task
    # One run can be held twice, by the review and then by a guard. An old tick must not count.
    state.question_id = f"{record.run}.{position}"
    if record.kind == "failed":
        state.staged_run = ""
        state.may_start = False
        state.retry_asked = False


def _decide(state: JobState, record: Decided) -> None:
    held = state.held
    asked = held.kind if held else None
    state.held = None
    state.job = record.job or state.job

    if record.action == "undo":
        # An `Applying` record follows at once. If a crash came between, the undo never began.
        state.step = "cancel"
        return

    if held and held.feedback and record.action == "revise":
        state.feedback += (held.feedback,)
    if record.comment:
        state.feedback += (f"From the person: {record.comment}",)

    if record.action in ("reject", "cancel"):
        state.step = "cancel"
        state.message = record.comment
        state.marker_left = record.is_for_removed_marker
        state.input_gone = record.input_gone
    elif record.action == "approve" and held and asked in _ABOUT_FINISHED_WORK:
        _approve(state, held)
        state.only = record.only or state.only
    else:
        _send_to_work(state, record, asked)


def _approve(state: JobState, held: Held) -> None:
    state.step = "merge"
    state.overruled += held.checks
    # A yes to findings is no yes to anything else, and takes back no earlier one.
    if held.kind != "checks":
        state.approved = held.kind


def _send_to_work(state: JobState, record: Decided, asked: HoldKind | None) -> None:
    """A person wants a run: a first one, a revision or a retry. It gets a fresh set of tries."""
    state.step = "work"
    state.may_start = True
    if asked == "question" and not record.comment:
        state.feedback += ("From the person: go ahead as you think best.",)
    if record.action == "retry":
        state.retry_asked = True

    # A revision builds on the changes that the person saw. Any other run starts from the vault.
    is_revision = record.action != "retry" and asked in _ABOUT_MERGEABLE_WORK
    if not is_revision:
        state.staged_run = ""
        state.was_sent_back = False

    _forget_failures(state)
    state.failed_at = 0.0
    state.interruptions = 0
    state.overlaps = 0
    state.review_rounds = 0


def _apply(state: JobState, record: Applying) -> None:
    state.step = "commit"
    state.applying = record
    if state.job is None and record.hold:
        # A job that is failed for looping may have had no run, so this is its first record.
        state.job = record.hold.job

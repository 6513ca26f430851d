"""The gates that can keep an owed job from starting, and what each means to the rest of the code.

The checks themselves are in `plan/gates/`. Other code asks for a gate's traits where it can, so
that a new gate needs no change there.
"""

from enum import StrEnum

from msgspec import Struct


class Traits(Struct, frozen=True, kw_only=True):
    """What it means for a job to stand at a gate."""

    # The job will run by itself before long, so nodes that wait for its node go on waiting. The
    # words complete "waits for EIC: 1 job ...".
    blocks_fan_in: str = ""
    # This very tick is likely to reach the job, so a dry run counts its cost.
    opens_soon: bool = False
    # The job has a task note that awaits an answer, so it is listed by itself on the dashboard.
    needs_person: bool = False
    # The job is out of the queue until a person acts. It has no executor and excludes no run.
    parks: bool = False
    # The job may never run, so nothing waits for it.
    may_never_open: bool = False


class Gate(StrEnum):
    """Why a job does not start now. The value is the name that the debug log shows."""

    traits: Traits

    def __new__(cls, name: str, traits: Traits | None = None) -> "Gate":
        gate = str.__new__(cls, name)
        gate._value_ = name
        gate.traits = traits or Traits()
        return gate

    # Gates that look at one job.
    SET_ASIDE = "set_aside", Traits(parks=True)
    PERSON = "person", Traits(parks=True, needs_person=True)
    FAILED = "failed", Traits(parks=True, needs_person=True, may_never_open=True)
    BACKLOG = "backlog", Traits(parks=True, may_never_open=True)
    NOT_READY = "not_ready"
    SETTLING = "settling", Traits(blocks_fan_in="is settling", opens_soon=True)
    INTERVAL = "interval"
    DUPLICATE_MARKER = "duplicate_marker"
    LINKS = "links"
    PROMPT = "prompt"
    SANDBOX = "sandbox"
    PAUSE = "pause"
    RETRY = "retry", Traits(blocks_fan_in="awaits a retry")
    NODE_STATE = "node_state"
    APPROVAL = "approval"
    BACKOFF = "backoff", Traits(blocks_fan_in="awaits its executor")
    HOURS = "hours", Traits(blocks_fan_in="awaits its hours")

    # Gates that compare a job with the others.
    REQUEST_FIRST = "request_first"
    CLIP_FIRST = "clip_first", Traits(blocks_fan_in="awaits its clipping", opens_soon=True)
    AFTER_WAKE = "after_wake", Traits(blocks_fan_in="waits for sync")
    FAN_IN = "fan_in", Traits(opens_soon=True)

    # These come after fan-in, which so takes their jobs for ready, and waits for them.
    MOVE_LAST = "move_last"
    BUDGET = "budget"
    SLOT_ORDER = "slot_order", Traits(opens_soon=True)

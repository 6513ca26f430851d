"""What `invoke` knows of a run, `read` needs, and the CLI does not print.

It waits in the run's scratch folder, since another tick may be the one that reads.
"""

import os

import msgspec
from msgspec import Struct

from reconcile.config.builtins import BUILTINS
from reconcile.run.executors.base import Launch, Output

_FILE = "known.json"


class Known(Struct, frozen=True, kw_only=True):
    """The defaults stand for a run that an earlier release started."""

    folder: bytes = b""  # in which the CLI was started
    keeps_transcript: bool = True
    model: str = ""
    is_subscription: bool = False
    has_our_time_zone: bool = True


def save(launch: Launch, *, model: str = "", is_subscription: bool = False) -> None:
    """For `invoke`. A driver adds what only it can tell."""
    builtin = BUILTINS[launch.executor.kind]
    cannot_help_it = builtin.always_keeps_transcript and not launch.confinement.is_strict
    known = Known(
        folder=bytes(launch.cwd),
        keeps_transcript=launch.keeps_transcript or cannot_help_it,
        model=model,
        is_subscription=is_subscription,
        has_our_time_zone=launch.environment.get("TZ") == os.environ.get("TZ"),
    )
    (launch.scratch / _FILE).write_bytes(msgspec.json.encode(known))


def load(output: Output) -> Known:
    """For `read`."""
    try:
        return msgspec.json.decode((output.scratch / _FILE).read_bytes(), type=Known)
    except (OSError, msgspec.MsgspecError):
        return Known()

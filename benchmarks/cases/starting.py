"""What it costs to be started every minute, and how soon a save is followed by its run."""

import marshal
import os
import resource
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import notes
from benchmarks.measure import ENVIRONMENT, Sample, check
from benchmarks.sizes import Sizes
from benchmarks.table import Row, duration, under, versus
from benchmarks.tools import PYTHON, RECONCILE
from benchmarks.vault import Vault
from reconcile import idle
from reconcile.timer import program
from tests.support.user_manager import Guest, Unavailable, opened_guest

NOTES = 100
TICKS_IN_AN_HOUR = 60
HOURS = 3
SAVES = 7


def _cpu_seconds(command: Sequence[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=ENVIRONMENT, cwd="/", capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    check(not done.returncode and not done.stderr, f"{command} failed: {done.stderr}")
    return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)


def _let_a_minute_pass(vault: Vault) -> None:
    """Age the stamp and the last start, so that the tick itself decides when a full pass is due."""
    stamp = vault.cache / idle.STAMP
    surroundings, since, until, *looks = marshal.loads(stamp.read_bytes())
    stamp.write_bytes(marshal.dumps((surroundings, since - 60, until - 60, *looks)))
    last_start = vault.cache / idle.LAST_START
    last_start.touch()
    os.utime(last_start, (0, 0))


def _hour(vault: Vault, command: list[str]) -> tuple[float, float, int]:
    """The CPU of an hour's ticks, that of as many bare starts in turns, and the full passes."""
    ours = 0.0
    bare = 0.0
    full_passes = 0
    for _ in range(TICKS_IN_AN_HOUR):
        _let_a_minute_pass(vault)
        stamp = (vault.cache / idle.STAMP).read_bytes()
        beat = idle.read_heartbeat(str(vault.cache))
        ours += _cpu_seconds(command)
        check(idle.read_heartbeat(str(vault.cache)) != beat, "a tick left no heartbeat")
        full_passes += (vault.cache / idle.STAMP).read_bytes() != stamp
        # The shortcut's only option, -P, makes no start quicker.
        bare += _cpu_seconds([PYTHON, "-c", "pass"])
    return ours, bare, full_passes


def idle_hour(sizes: Sizes) -> Iterator[Row]:
    """With the command line of the systemd service, and with that of launchd and cron."""
    vault = Vault(sizes, NOTES)
    vault.skip_backlog()
    plain = [str(RECONCILE), "--vault", str(vault.root), "--timer"]
    ways = {"as systemd starts it": program.with_shortcut(plain), "through the launcher": plain}
    for way, command in ways.items():
        vault.come_to_rest()
        hours = [_hour(vault, command) for _ in range(HOURS)]
        ours, bare, full_passes = sorted(hours)[HOURS // 2]
        check(full_passes, "an hour held no full pass")
        case = f"CPU of an idle hour, {vault.count} notes, {way}; full passes: {full_passes}"
        most = 2 if command is ways["as systemd starts it"] else None
        yield versus(case, Sample(ours, 0), "60 bare starts", Sample(bare, 0), most=most)


def save_to_run(sizes: Sizes) -> Iterator[Row]:
    """Under a real user manager, whose timer never fires. Needs what `make test-timer` needs."""
    try:
        with opened_guest("Vault") as guest:
            yield from _saves(guest, sizes(NOTES))
    except Unavailable as reason:
        yield Row("from a save to its run", ours=f"not measured: {reason}")


def _saves(guest: Guest, count: int) -> Iterator[Row]:
    guest.configure("In", settle_seconds=0)
    for number in range(count):
        guest.write(guest.vault / f"In/{number}.md", notes.text(number))
    guest.reconcile("skip", "WIT")
    guest.silence_timer()
    guest.reconcile("install")

    for settle in (0, 5):
        guest.configure("In", settle_seconds=settle)
        delays = []
        for number in range(SAVES):
            # Every other save comes hard upon the last run, while its tick is alive or just ending.
            if number % 2 == 0:
                guest.until_at_rest()
                time.sleep(idle.SHORTEST_GAP)
            delays.append(guest.seconds_to_run(f"In/new-{settle}-{number}.md"))
        case = f"from a save to its run, settle_seconds {settle}: the slowest of {SAVES}"
        row = under(case, max(delays), settle + 2, " s")
        yield replace(row, ours=f"{duration(max(delays))}; median {duration(median(delays))}")

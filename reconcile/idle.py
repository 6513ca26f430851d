"""The idle tick: tell, by looking only, that a full pass would do nothing.

This is no second planner. A full pass that did nothing leaves a stamp with everything that it
listed and statted; as long as all of that looks the same, and no time that the plan waits for has
come, another pass would end the same way.

Every tick also leaves a heartbeat, with the time on two clocks. One of them stops while the machine
sleeps, so the next tick can tell a nap from their difference.

Starting Python is much of an idle tick's cost, so only quick standard modules may be imported
here. That is why both files hold plain tuples, in `marshal`'s format.
"""

import marshal
import os
import sys
import time

from reconcile import __version__
from reconcile.places import write_cache_file

STAMP = "idle-stamp"
HEARTBEAT = "last-tick"
LAST_START = "last-start"  # an empty file, whose time is that of the timer's last tick
# Whatever is known to change a plan is a look or a time in the stamp. This bounds the harm of one
# that was overlooked. A full pass costs as much as twenty idle ticks, so it is no shorter.
LONGEST_IDLE = 3600.0
SHORTEST_NAP = 30.0
SHORTEST_GAP = 1.0  # between the starts of a timer's ticks

_NAPS_KEPT = 50
# What reading a file raises if it is missing, cut short, or of another shape.
_UNUSABLE = (OSError, EOFError, ValueError, TypeError)

# A folder; its entries; the files in it that were statted (None: all); the sum of their signatures.
# Names are joined by "/", which none can contain: one long text loads faster than many short ones.
Listing = tuple[str, str, str | None, int]
# When the machine was found awake again, and how many seconds it had slept.
Nap = tuple[float, float]


def signature(status: os.stat_result) -> int:
    """Changes whenever a file may have. The ctime catches an edit whose mtime was put back."""
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def error_signature(error: OSError) -> int:
    """Stands in for the signature of a path that cannot be statted."""
    return error.errno or -1


def path_signature(path: str) -> int:
    """The signature of whatever is at the path, or of its absence."""
    try:
        return signature(os.stat(path))
    except OSError as error:
        return error_signature(error)


def looks_the_same(paths: dict[str, int], listings: list[Listing]) -> bool:
    """Whether every path and folder is as a pass saw it."""
    if any(path_signature(path) != seen for path, seen in paths.items()):
        return False
    try:
        return all(_folder_looks_the_same(listing) for listing in listings)
    except OSError:
        return False


def _folder_looks_the_same(listing: Listing) -> bool:
    folder, entries, statted, signature_sum = listing
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        names = os.listdir(descriptor)
        if "/".join(names) != entries:
            return False
        if statted is not None:
            names = statted.split("/") if statted else []

        # This loop is the idle tick's cost in a large vault, so `signature` is written out in it.
        stat = os.stat
        total = 0
        for name in names:
            status = stat(name, dir_fd=descriptor)
            total += hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return total == signature_sum
    finally:
        os.close(descriptor)


def write_stamp(
    cache: str,
    since: float,
    until: float,
    paths: dict[str, int],
    listings: list[Listing],
    errors: str,
) -> None:
    """Leave word that nothing is to be done before `until`, except to repeat `errors`."""
    until = min(until, since + LONGEST_IDLE)
    stamp = (_surroundings(), since, until, paths, listings, errors)
    write_cache_file(os.path.join(cache, STAMP), marshal.dumps(stamp))


def try_idle_tick(cache: str, now: float, awake: float) -> str | None:
    """Be the idle tick, heartbeat included, if the stamp still holds.

    Returns None if a full pass is needed; else the errors that it would print, usually none.
    """
    try:
        stamp = marshal.loads(_read(os.path.join(cache, STAMP)))
        surroundings, since, until, paths, listings, errors = stamp
        last_tick, last_awake, _ = read_heartbeat(cache)

        if surroundings != _surroundings():
            return None
        if now >= until:
            return None
        if now < max(since, last_tick):
            return None  # the clock was set back
        if _seconds_slept(last_tick=last_tick, last_awake=last_awake, now=now, awake=awake):
            return None  # the plan's waits count only the time awake
        if not looks_the_same(paths, listings):
            return None

        beat(cache, now, awake)
    except _UNUSABLE:
        return None
    return str(errors)


def _surroundings() -> tuple[str, str, int, int, str | None, str]:
    """What a plan depends on besides files and the time: the program, time zone and host."""
    return (
        __version__,
        sys.version,
        path_signature(__file__),  # a reinstall need not change the version
        path_signature("/etc/localtime"),
        os.environ.get("TZ"),
        os.uname().nodename,
    )


def read_heartbeat(cache: str) -> tuple[float, float, list[Nap]]:
    """The last tick's time on both clocks, and the machine's naps. Zeros if no tick has run."""
    try:
        now, awake, naps = marshal.loads(_read(os.path.join(cache, HEARTBEAT)))
        return float(now), float(awake), list(naps)
    except _UNUSABLE:
        return 0.0, 0.0, []


def beat(cache: str, now: float, awake: float) -> list[Nap]:
    """Note that a tick ran, and return the naps. `awake` is a clock that stops during sleep."""
    last_tick, last_awake, naps = read_heartbeat(cache)
    slept = _seconds_slept(last_tick=last_tick, last_awake=last_awake, now=now, awake=awake)
    if slept:
        naps.append((now, slept))
        naps = naps[-_NAPS_KEPT:]
    write_cache_file(os.path.join(cache, HEARTBEAT), marshal.dumps((now, awake, naps)))
    return naps


def _seconds_slept(*, last_tick: float, last_awake: float, now: float, awake: float) -> float:
    """How long the machine was asleep or off since the last tick; 0 if that was no nap."""
    if not last_tick:
        return 0.0
    rebooted = awake < last_awake  # that clock starts again from zero
    seconds_awake = awake if rebooted else awake - last_awake
    slept = (now - last_tick) - seconds_awake
    return slept if slept >= SHORTEST_NAP else 0.0


def keep_pace(cache: str) -> None:
    """Wait until the last start is a second ago, so that a burst of saves cannot fill a core.

    The heartbeat would not do: a tick leaves none if the config is broken or the lock is busy.
    """
    path = os.path.join(cache, LAST_START)
    try:
        seconds_ago = time.time() - os.stat(path).st_mtime
    except OSError:
        # Before the first tick, or the cache folder cannot be made and no start is ever noted.
        seconds_ago = 0.0
    if 0 <= seconds_ago < SHORTEST_GAP:
        time.sleep(SHORTEST_GAP - seconds_ago)
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
    except OSError:
        return  # the tick makes the folder, or says what is wrong with it


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()

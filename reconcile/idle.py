"""The idle tick: tell, by looking only, that a full pass would do nothing.

This is no second planner. A full pass that did nothing leaves a stamp with everything that it
listed and statted; as long as all of that looks the same, and no time that the plan waits for has
come, another pass would end the same way. Only quick standard modules may be imported here.
"""

import marshal
import os
import sys

from reconcile import __version__

STAMP = "idle-stamp"
HEARTBEAT = "last-tick"
LONGEST_IDLE = 600.0
SHORTEST_NAP = 30.0

# A folder, its entries, the files in it that were statted (None: all), and their signature.
Listing = tuple[str, str, str | None, int]


def signature(status: os.stat_result) -> int:
    """Changes whenever a file may have. The ctime catches an edit whose mtime was put back."""
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def path_signature(path: str) -> int:
    """The signature of a path, or the error number if it has none."""
    try:
        return signature(os.stat(path))
    except OSError as error:
        return error.errno or -1


def looks_the_same(paths: dict[str, int], listings: list[Listing]) -> bool:
    """Whether every path and folder is as a pass saw it."""
    if any(path_signature(path) != seen for path, seen in paths.items()):
        return False
    stat = os.stat
    try:
        for folder, entries, files, seen in listings:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                names = os.listdir(descriptor)
                if "/".join(names) != entries:
                    return False
                if files is not None:
                    names = files.split("/") if files else []
                total = 0
                for name in names:  # signature(), inlined: this loop is the idle tick's cost
                    s = stat(name, dir_fd=descriptor)
                    total += hash((s.st_size, s.st_mtime_ns, s.st_ctime_ns))
            finally:
                os.close(descriptor)
            if total != seen:
                return False
    except OSError:
        return False
    return True


def _program() -> tuple[object, ...]:
    """What a plan depends on besides files and the time."""
    return (
        __version__,
        sys.version,
        path_signature(__file__),
        path_signature("/etc/localtime"),
        os.environ.get("TZ"),
        os.uname().nodename,
    )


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
    _store(os.path.join(cache, STAMP), (_program(), since, until, paths, listings, errors))


def skip(cache: str, now: float, awake: float) -> str | None:
    """None if a full pass is needed; else the errors that it would print, usually none."""
    try:
        with open(os.path.join(cache, STAMP), "rb") as file:
            program, since, until, paths, listings, errors = marshal.loads(file.read())
        last, last_awake, _ = read_heartbeat(cache)
        if program != _program() or not max(since, last) <= now < until:
            return None
        if _slept(last, last_awake, now, awake) or not looks_the_same(paths, listings):
            return None
        beat(cache, now, awake)
    except (OSError, EOFError, ValueError, TypeError):
        return None
    return str(errors)


def read_heartbeat(cache: str) -> tuple[float, float, list[tuple[float, float]]]:
    """The last tick's time on both clocks, and the machine's naps as (end, seconds)."""
    try:
        with open(os.path.join(cache, HEARTBEAT), "rb") as file:
            now, awake, naps = marshal.loads(file.read())
        return float(now), float(awake), list(naps)
    except (OSError, EOFError, ValueError, TypeError):
        return 0.0, 0.0, []


def beat(cache: str, now: float, awake: float) -> list[tuple[float, float]]:
    """Note that a tick ran, and return the naps. `awake` is a clock that stops during sleep."""
    last, last_awake, naps = read_heartbeat(cache)
    if seconds := _slept(last, last_awake, now, awake):
        naps = [*naps[-49:], (now, seconds)]
    _store(os.path.join(cache, HEARTBEAT), (now, awake, naps))
    return naps


def _slept(last: float, last_awake: float, now: float, awake: float) -> float:
    rebooted = awake < last_awake
    seconds = (now - last) - (awake if rebooted else awake - last_awake)
    return seconds if last and seconds >= SHORTEST_NAP else 0.0


def _store(path: str, value: tuple[object, ...]) -> None:
    temporary = f"{path}.{os.getpid()}"
    with open(temporary, "wb") as file:
        file.write(marshal.dumps(value))  # type: ignore[arg-type]
    os.replace(temporary, path)

"""What follows each change to an issue, and once an hour: the log, the links and the lists.

What was seen of each issue is kept in the node's state. A file's own time could not say when an
issue was last touched, since a clone or a sync sets it anew.
"""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from . import attention, family, logbook, resolutions
from .issues import Issue, Issues, comparable
from .logbook import BY_HAND, Change, change_to
from .this_run import Refusal, Run

# An undo starts no run. Any other change has had its own run by then, even behind a long stage.
UNEXPLAINED_AFTER = 2 * 3600  # seconds


class Seen(NamedTuple):
    """An issue at the last look. Hashes stand for its path and text, as the state must be small."""

    place: str
    text: str
    logged_text: str  # up to which the audit log tells of its changes
    touched: int  # when `text` was first seen


def keep_up(run: Run) -> None:
    """Bring all that follows from the issues up to date."""
    earlier, former_parents = _read_state(run)

    issues = Issues()
    keys = {issue: _key_of(issue, issues) for issue in issues.all}
    inputs = set(map(comparable, run.inputs))
    seen = {issue: _look_at(run, issue, earlier.get(keys[issue]), inputs) for issue in issues.all}
    _log_departures(run, issues, earlier)

    listed = resolutions.read_list()
    newcomers = {issue for issue in issues.all if keys[issue] not in earlier}
    resolutions.update_list(run, issues.all, newcomers)
    parents = family.keep_in_step(issues, former_parents)
    for issue in issues.all:
        if issue.is_open and issue.has_properties and resolutions.was_resolved(issue, listed):
            resolutions.forget(run, issue)  # or its next closing would pass for a reopening
        seen[issue] = _after_own_edits(run, issue, seen[issue])

    attention.update(run, issues, {issue: seen[issue].touched for issue in issues.all})
    state = {"issues": {keys[issue]: seen[issue] for issue in issues.all}, "parents": parents}
    run.state_file.write_text(json.dumps(state, sort_keys=True, separators=(",", ":")))


def _read_state(run: Run) -> tuple[dict[str, Seen], dict[str, str]]:
    """What was seen of each issue, and each child's parent."""
    if not run.state_file.exists():
        return {}, {}
    try:
        stored = json.loads(run.state_file.read_bytes())
        return {key: Seen(*fields) for key, fields in stored["issues"].items()}, stored["parents"]
    except (ValueError, TypeError, KeyError):
        # A git merge may have left its marks there.
        path = f".reconcile/state/{run.node}.state"
        raise Refusal(f"{path} is damaged. Delete it, then `reconcile retry {run.node}`.") from None


def _key_of(issue: Issue, issues: Issues) -> str:
    """Its id, which follows it through moves, unless that is missing or shared."""
    return issue.id if issues.only(issue.id) else issue.path.as_posix()


def _hash(text: str) -> str:
    data = text.replace("\r\n", "\n").encode(errors="surrogateescape")
    return hashlib.sha256(data).hexdigest()[:10]


def _look_at(run: Run, issue: Issue, earlier: Seen | None, inputs: set[str]) -> Seen:
    """Log what has happened to an issue, as far as that is for this run to do."""
    place = _hash(comparable(issue.path.as_posix()))
    text = _hash(issue.text)
    seen = earlier or Seen(place, text="", logged_text="", touched=0)
    # A time in the future is from a clock that was wrong.
    if seen.text != text or seen.touched > run.now + UNEXPLAINED_AFTER:
        seen = seen._replace(text=text, touched=int(run.now))

    is_logged = seen.logged_text == text
    if comparable(issue.path.as_posix()) == comparable(run.input):
        _log_changes_to_input(run, issue, is_new=not seen.logged_text, is_logged=is_logged)
    elif not is_logged and comparable(issue.path.as_posix()) in inputs:
        # By `batch_new`, it gets no run of its own.
        logbook.audit(run, BY_HAND, change_to(issue, note="first seen"))
    elif is_logged and seen.place != place:
        logbook.audit(run, BY_HAND, change_to(issue, note="moved"))
    elif not is_logged and run.now - seen.touched >= UNEXPLAINED_AFTER:
        logbook.audit(run, BY_HAND, change_to(issue, note="noticed late"))
    elif not is_logged:
        return seen._replace(place=place)  # its own run is yet to come
    return seen._replace(place=place, logged_text=text)


def _log_changes_to_input(run: Run, issue: Issue, *, is_new: bool, is_logged: bool) -> None:
    by_others = [editor for editor in run.changed_by if editor["node"] not in (None, run.node)]
    if is_logged and not by_others:
        return  # as when reconcile has lost its records, and takes every issue for changed
    for position, editor in enumerate(run.changed_by):
        node = editor["node"]
        # A node with this logbook writes its own lines, but not for what its `on_failure` does.
        has_logged = comparable(editor["logbook"] or "") == comparable(logbook.FOLDER.as_posix())
        if node is None:
            note = "first seen" if is_new and position == 0 else ""
            logbook.audit(run, BY_HAND, change_to(issue, note=note))
        elif editor["failed"] or not has_logged:
            note = f"run {editor['run']}" + (" failed" if editor["failed"] else "")
            logbook.audit(run, f"reconcile-{node.lower()}", change_to(issue, note=note))


def _log_departures(run: Run, issues: Issues, earlier: dict[str, Seen]) -> None:
    """An issue that only has another key by now, as after a new id, has not gone."""
    places = {_hash(comparable(issue.path.as_posix())) for issue in issues.all}
    for key, seen in earlier.items():
        if not issues.named(key) and seen.place not in places:
            change = Change(paths=[Path(key)]) if "/" in key else Change(issue=key)
            change.details["note"] = "gone"
            logbook.audit(run, BY_HAND, change)


def _after_own_edits(run: Run, issue: Issue, seen: Seen) -> Seen:
    """Log what this run has changed. That is no work on the issue, so it stays untouched."""
    text = _hash(issue.text)
    if text == seen.text:
        return seen
    logbook.audit(run, "reconcile-upkeep", change_to(issue))
    if seen.logged_text == seen.text:
        return seen._replace(text=text, logged_text=text)
    return seen._replace(text=text)

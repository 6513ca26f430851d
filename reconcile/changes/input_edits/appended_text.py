"""`append_to` and `append_text`.

The text is added to the note as it is at the merge, and is no part of the run's own changes. So
runs that worked side by side cannot overlap there, and the note need not be in their workspaces.
"""

from reconcile.changes.input_edits import daily_template
from reconcile.changes.input_edits.base import EditedJob
from reconcile.changes.input_edits.errors import CannotFinish
from reconcile.changes.overlap import Overlap
from reconcile.model.placeholders import (
    Values,
    fill_with,
    is_of_the_answer,
    placeholders_in,
    split_place,
)
from reconcile.model.text import one_line
from reconcile.vault.edit import CannotEdit
from reconcile.vault.encoding import decode
from reconcile.vault.escaping import property_value, prose
from reconcile.vault.sections import appended

_STAND_IN = "the-text-that-is-appended"


def append(edited: EditedJob) -> None:
    """Add the node's `append_text` at the end of the section that `append_to` names."""
    pending = edited.pending
    text = _text(edited.node.append_text, edited.values)
    if not text.strip():
        pending.remarks.append("There was no text to append.")
        return

    path, heading = _place(edited)
    try:
        if path == edited.path and pending.read(path) is None:
            pending.remarks.append(f"Nothing was added to {path}, which has been deleted.")
            return
        _append_to(edited, path, heading, text)
    except (Overlap, CannotEdit) as cause:
        remedy = "Mend that, or name another note."
        raise CannotFinish(f"nothing was added to {path}: {cause}", remedy) from None
    if path not in pending.outputs:
        pending.outputs.append(path)


def _append_to(edited: EditedJob, path: str, heading: str, text: str) -> None:
    pending = edited.pending
    before = pending.read(path)
    if edited.torn and edited.torn.has_appended(text, path, before):
        return
    start = daily_template.first_content(edited, path) if before is None else before
    pending.put(path, appended(start, heading, text))

    # A frame must hold none of the job's other changes, or `undo` would leave them.
    if before == pending.current[path]:
        pending.frames[path] = _with_heading(start, heading)


def _with_heading(data: bytes, heading: str) -> bytes:
    """The note as `appended` leaves it, but for the text."""
    saved = decode(appended(data, heading, _STAND_IN))
    above, _, below = saved.text.rpartition(_STAND_IN)
    return saved.encode(above.rstrip("\r\n") + below)


def _text(template: str, values: Values) -> str:
    of_the_answer = [
        values.get(name) for name in placeholders_in(template) if is_of_the_answer(name)
    ]
    if of_the_answer and all(text == "" for text in of_the_answer):
        return ""  # and not a bullet or a date with nothing after it

    def value_of(name: str) -> str | None:
        # The answer is the run's own Markdown, as an output is.
        return values.get(name) if is_of_the_answer(name) else _as_text(values, name)

    return fill_with(template, value_of)


def _as_text(values: Values, name: str) -> str | None:
    """A value that can do nothing in a note, unless it is the config's own."""
    value = values.get(name)
    if value is None:
        return None
    if name in ("title", "input", "folder"):
        return property_value(value)  # a backslash would spoil `[[{{title}}]]`
    return prose(value) if values.is_foreign(name) else value


def _place(edited: EditedJob) -> tuple[str, str]:
    """The note, and the heading or the empty text. Raises CannotFinish."""
    note, headings = split_place(edited.node.append_to)
    path = edited.paths.note(note)
    if path == edited.job.path:
        path = edited.path  # the config speaks of where the input was, and it has moved by now
    return path, "#".join(_heading(edited, written) for written in headings)


def _heading(edited: EditedJob, written: str) -> str:
    edited.paths.require_values(written)
    values = edited.values
    # A value's `#` would name a heading within this one. To Obsidian it is the same as a space.
    without_marks = {
        name: one_line(value.replace("#", " "))
        for name in placeholders_in(written)
        if (value := values.get(name)) is not None
    }
    values = values.plus(without_marks)
    return fill_with(written, lambda name: _as_text(values, name))

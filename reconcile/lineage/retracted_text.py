"""A text file's bytes without what some runs have written, and what of that has to stay."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from reconcile.changes.merge import Overlap
from reconcile.changes.saving import with_line_ends_of
from reconcile.changes.source_properties import GENERATED_BY, SOURCES
from reconcile.changes.structured import check_data
from reconcile.lineage.parts import block_in, value_of
from reconcile.lineage.unweaving import Unweaving, Verdicts
from reconcile.lineage.weave import Line
from reconcile.lineage.woven_file import WovenFile
from reconcile.model.text import count
from reconcile.vault.edit import CannotEdit, set_properties
from reconcile.vault.encoding import decode, unix_lines
from reconcile.vault.note import parse


class RetractedText(Struct, frozen=True, kw_only=True):
    """What is left of a file."""

    data: bytes
    is_empty: bool  # it has no text, and no property of a person's
    shortfalls: list[str]  # what of the runs stays, each as a clause
    taken_out: tuple[int, ...]  # the places in the body of the lines that have gone


def retracted_text(
    path: str,
    data: bytes,
    file: WovenFile,
    verdicts: Verdicts,
    is_own_heading: Callable[[str], bool],
) -> RetractedText:
    """Raises Overlap if taking the lines out would break the file."""
    body = Unweaving(file.body, verdicts, is_own_heading)
    header = Unweaving(file.header, verdicts)

    note = file.parts.note
    text = note.text.removesuffix(note.body) + _body_text(file, body.texts)
    text = _with_properties(text, _changed_properties(file, header.texts))
    # With the old text on both sides, this asks whether data that was sound has been broken.
    check_data(path, vault=note.text, run=note.text, merged=text)

    saved = decode(data)
    has_text = any(text.strip() for text in body.texts.values())
    has_own_property = any(line.author is None for line in header.texts)
    return RetractedText(
        data=data if text == note.text else saved.encode(with_line_ends_of(saved.text, text)),
        is_empty=not has_text and not has_own_property,
        shortfalls=_shortfalls(body, has_text=has_text),
        taken_out=tuple(at for at, line in enumerate(file.body.present) if line not in body.texts),
    )


def _body_text(file: WovenFile, texts: dict[Line, str]) -> str:
    if not texts:
        return ""
    last = next(reversed(texts))
    # A run gave it its line end only to add below it, and all that has gone now.
    is_last_again = last.had_open_end and last not in file.body.present[-1:]
    has_open_end = file.parts.has_open_end or is_last_again
    return "\n".join(texts.values()) + ("" if has_open_end else "\n")


def _changed_properties(file: WovenFile, texts: dict[Line, str]) -> dict[str, Any]:
    """By name, the new value of each property that is to change. None removes one."""
    before = _by_name({line: line.text or "" for line in file.header.present})
    after = _by_name(texts)
    changed = {}
    for name in before | after:
        old = before.get(name, {})
        new = after.get(name, {})
        if old == new:
            continue
        singles = [line for line, text in new.items() if not isinstance(block_in(text).value, list)]
        if len(singles) > 1 and any(line.is_present for line in singles):
            continue  # it has a single value by now, and that is another's
        first_text = next(iter((old | new).values()))
        name_as_spelled = block_in(first_text).key or name
        changed[name_as_spelled] = value_of(new.values())

    # A page that other sources have added to is still a generated one.
    loses_maker = GENERATED_BY in changed and changed[GENERATED_BY] is None
    if loses_maker and SOURCES in after:
        del changed[GENERATED_BY]
    return changed


def _by_name(texts: dict[Line, str]) -> dict[str, dict[Line, str]]:
    by_name: dict[str, dict[Line, str]] = defaultdict(dict)
    for line, text in texts.items():
        by_name[(block_in(text).key or "").lower()][line] = text
    return dict(by_name)


def _with_properties(text: str, properties: dict[str, Any]) -> str:
    if not properties:
        return text
    try:
        data = set_properties(text.encode(errors="surrogateescape"), properties)
    except CannotEdit as cause:
        raise Overlap(str(cause)) from None
    note = parse(unix_lines(decode(data).text))
    return note.text if note.blocks else note.body


def _shortfalls(body: Unweaving, *, has_text: bool) -> list[str]:
    shortfalls = []
    if body.edited_by_people and has_text:
        lines = count(body.edited_by_people, "line")
        shortfalls.append(f"you have edited or deleted {lines} of it, and your text stays")
    for run, number in body.mixed_with.items():
        lines = count(number, "line")
        shortfalls.append(f"run {run} has rewritten or moved {lines} of it, which stays so")
    if body.held_back:
        lines = count(body.held_back, "earlier line")
        shortfalls.append(f"{lines} did not come back, as a retracted source had a part in that")
    if body.not_restored:
        shortfalls.append(f"the earlier text of {count(body.not_restored, 'line')} was not kept")
    return shortfalls

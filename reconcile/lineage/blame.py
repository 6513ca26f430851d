"""Who wrote each line of a file, as it is written."""

from collections.abc import Iterator

from reconcile.lineage.entries import Step
from reconcile.lineage.parts import split
from reconcile.lineage.woven_file import WovenFile
from reconcile.vault.note import Block
from reconcile.vault.spelling import items_in

Blamed = tuple[str, Step | None]  # a line, and the step that last wrote words in it


def blamed_lines(file: WovenFile) -> list[Blamed]:
    """Every line, with those of the frontmatter."""
    body = [(line.text or "", line.last_writer) for line in file.body.present]
    return [*_frontmatter(file), *body]


def _frontmatter(file: WovenFile) -> Iterator[Blamed]:
    note = file.parts.note
    if not note.opening:
        return
    writers = [line.last_writer for line in file.header.present]
    in_order = iter(writers)
    by_name = {
        name: [next(in_order) for _ in lines] for name, lines in file.parts.properties.items()
    }
    # Of a repeated property only the last counts.
    counted = {block.key.lower(): block for block in note.blocks if block.key is not None}

    yield note.opening.rstrip("\n"), _first_of(writers)
    for block in note.blocks:
        name = (block.key or "").lower()
        yield from _property(block, by_name.get(name, []) if counted.get(name) is block else [])
    yield note.closing.rstrip("\n"), _first_of(writers)


def _property(block: Block, writers: list[Step | None]) -> Iterator[Blamed]:
    """`writers` has one for each item of a list, or else one for the value."""
    lines = split(block.raw)
    sizes = [len(item.lines) for item in items_in(block) or []]
    if len(sizes) == len(writers) and 1 + sum(sizes) == len(lines):
        of_items = [
            writer for writer, size in zip(writers, sizes, strict=True) for _ in range(size)
        ]
        yield from zip(lines, [_first_of(writers), *of_items], strict=True)
    else:
        latest = max(filter(None, writers), key=_time_of, default=None)
        yield from ((line, latest) for line in lines)


def _first_of(writers: list[Step | None]) -> Step | None:
    """Who has begun what all these have added to. If a person is among them, it is the person."""
    if None in writers:
        return None
    return min(filter(None, writers), key=_time_of, default=None)


def _time_of(step: Step) -> float:
    return step.entry.at

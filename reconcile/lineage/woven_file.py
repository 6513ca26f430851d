"""One file as it is now, with the weaves of its header and its body."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial

from msgspec import Struct

from reconcile.lineage.entries import Hunk, Step
from reconcile.lineage.former_links import FormerLinks
from reconcile.lineage.keys import key_of, unpacked
from reconcile.lineage.parts import Parts, header_key
from reconcile.lineage.weave import Weave, Weaver


class WovenFile(Struct, frozen=True):
    """The present lines of each weave are those of `parts`."""

    parts: Parts
    header: Weave
    body: Weave


def woven(
    parts: Parts, steps: Sequence[Step], links: FormerLinks, reversed_runs: Container[str]
) -> WovenFile:
    """`steps` has the oldest first."""
    header_keys = _added_keys(step.file.header for step in steps)
    body_keys = _added_keys(step.file.body for step in steps)
    header = Weaver(
        parts.header, partial(_known_key, header_key, header_keys, links), reversed_runs
    )
    body = Weaver(parts.body, partial(_known_key, key_of, body_keys, links), reversed_runs)
    for step in reversed(steps):
        if step.file.header:
            header.take_back(step, step.file.header)
        if step.file.body:
            body.take_back(step, step.file.body, had_open_end=step.file.had_open_end)
    return WovenFile(parts, header.weave(), body.weave())


def _added_keys(hunks_of_steps: Iterable[Sequence[Hunk]]) -> set[str]:
    return set(unpacked("".join(hunk.added for hunks in hunks_of_steps for hunk in hunks)))


def _known_key(key_of: Callable[[str], str], known: set[str], links: FormerLinks, line: str) -> str:
    """The line's key, or else the one that it had before its links were rewritten."""
    key = key_of(line)
    if key in known or "]" not in line:
        return key
    return next((key for key in map(key_of, links.spellings_of(line)) if key in known), key)

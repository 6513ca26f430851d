"""The three-way merge: frontmatter by property, the body by line and then by word."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from reconcile.model.text import one_line
from reconcile.vault import edit
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_note, is_text, unix_lines
from reconcile.vault.note import Block, Note, digest, parse, split_lines

_WORDS = re.compile(r"\w+|\s|[^\w\s]")
_EXACT = 4_000_000  # pairs of tokens; difflib is quadratic, and past this it may cut corners


class Overlap(Exception):
    """Both sides changed the same thing."""


class _Edit(NamedTuple):
    start: int
    end: int
    side: int
    tokens: Sequence[str]


def _edits(base: Sequence[str], other: Sequence[str], side: int) -> Iterator[_Edit]:
    shortest = min(len(base), len(other))
    head = next((n for n in range(shortest) if base[n] != other[n]), shortest)
    tail = next(
        (n for n in range(shortest - head) if base[-1 - n] != other[-1 - n]), shortest - head
    )
    old, new = base[head : len(base) - tail], other[head : len(other) - tail]
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > _EXACT)
    for tag, start, end, first, last in matcher.get_opcodes():
        if tag != "equal":
            yield _Edit(head + start, head + end, side, new[first:last])


def _clusters(edits: list[_Edit]) -> Iterator[list[_Edit]]:
    """Groups of edits that touch the same tokens, or insert at the same place."""
    cluster: list[_Edit] = []
    end = -1
    for item in sorted(edits, key=lambda item: item[:3]):
        same_place = cluster and item.start == item.end == cluster[-1].start == cluster[-1].end
        if cluster and item.start >= end and not same_place:
            yield cluster
            cluster = []
        cluster.append(item)
        end = max(end, item.end)
    if cluster:
        yield cluster


def _version(base: Sequence[str], cluster: list[_Edit], span: tuple[int, int], side: int) -> str:
    pieces, position = [], span[0]
    for item in cluster:
        if item.side == side:
            pieces += [*base[position : item.start], *item.tokens]
            position = item.end
    return "".join([*pieces, *base[position : span[1]]])


def _merge(base: str, vault: str, run: str, splitters: Sequence[Callable[[str], list[str]]]) -> str:
    if run in (base, vault):
        return vault
    if vault == base:
        return run
    if not base:  # two insertions at one place: keep both
        return run if run.startswith(vault) and vault.endswith("\n") else vault + run
    if not splitters:
        raise Overlap(f'both changed "{one_line(base, 60)}"')
    split, tokens = splitters[0], splitters[0](base)
    pieces, position = [], 0
    for cluster in _clusters([*_edits(tokens, split(vault), 0), *_edits(tokens, split(run), 1)]):
        span = cluster[0].start, max(item.end for item in cluster)
        sides = (_version(tokens, cluster, span, side) for side in (0, 1))
        merged = _merge("".join(tokens[slice(*span)]), next(sides), next(sides), splitters[1:])
        pieces += [*tokens[position : span[0]], merged]
        position = span[1]
    return "".join([*pieces, *tokens[position:]])


def merge_text(base: str, vault: str, run: str) -> str:
    """Merge texts with LF line ends. Raises Overlap."""
    ended = (
        text if not text or text.endswith("\n") else text + "\n" for text in (base, vault, run)
    )
    merged = _merge(next(ended), next(ended), next(ended), (split_lines, _WORDS.findall))
    return merged if vault.endswith("\n") or run.endswith("\n") else merged.removesuffix("\n")


def _both_lists(key: str, base: Any, vault: Any, run: Any) -> Block:
    if not isinstance(vault, list) or not isinstance(run, list):
        raise Overlap(f'both changed the property "{key}"')
    old = base if isinstance(base, list) else [base]
    items = [item for item in vault if item in run or item not in old]
    items += [item for item in run if item not in old and item not in vault]
    return Block(key, edit.render(key, items), items)


def _merge_header(base: Note, vault: Note, run: Note, ignored: frozenset[str]) -> list[Block]:
    old, theirs, ours = base.properties, vault.properties, run.properties
    blocks = list(vault.blocks)
    for key in {**old, **ours}:
        if ours.get(key) in (old.get(key), theirs.get(key)):
            continue
        new = [block for block in run.blocks if block.key == key][-1:]
        if theirs.get(key) != old.get(key):
            if key.lower() in ignored:
                continue
            new = [_both_lists(key, old.get(key), theirs.get(key), ours.get(key))]
        place = next((n for n, block in enumerate(blocks) if block.key == key), len(blocks))
        blocks = [*blocks[:place], *new, *(b for b in blocks[place:] if b.key != key)]
    known = {block.raw for block in (*base.blocks, *vault.blocks)}
    return blocks + [
        b for b in run.blocks if b.key is None and b.raw.strip() and b.raw not in known
    ]


def _merge_note(texts: list[str], ignored: frozenset[str]) -> str:
    base, vault, run = notes = [parse(text) for text in texts]
    if any(note.flaw for note in notes):
        return merge_text(*texts)
    blocks, body = (
        _merge_header(base, vault, run, ignored),
        merge_text(base.body, vault.body, run.body),
    )
    if not blocks and not (vault.opening and run.opening):
        return body
    closing = vault.closing if vault.closing.endswith("\n") else "---\n"
    return Note(body, vault.opening or "---\n", blocks, closing).text


def merge(
    path: str, base: bytes | None, vault: bytes | None, run: bytes | None, ignored: frozenset[str]
) -> bytes | None:
    """A file with both the run's changes and those made in the vault since. Raises Overlap."""
    if run in (base, vault):
        return vault
    if vault == base:
        return run
    if vault is None:
        raise Overlap("it was deleted or moved in the vault")
    if run is None:
        if base is not None and digest(path, base, ignored) == digest(path, vault, ignored):
            return None
        raise Overlap("it was edited in the vault, and the run removes it")
    if not is_text(path) or max(len(vault), len(run)) > TEXT_LIMIT:
        raise Overlap("both changed it, and it is no text")
    saved = decode(vault)
    texts = [unix_lines(decode(data).text) for data in (base or b"", vault, run)]
    merged = _merge_note(texts, ignored) if is_note(path) else merge_text(*texts)
    if path.lower().endswith((".json", ".canvas")):
        try:
            json.loads(merged)
        except (ValueError, RecursionError):
            raise Overlap("the two changes together are not valid JSON") from None
    return saved.encode(merged.replace("\n", saved.newline))


def only_inserts(base: bytes, run: bytes) -> bool:
    """Whether every line of `base` is still there, in order."""
    old, new = (iter(unix_lines(decode(data).text).splitlines()) for data in (base, run))
    return all(line in new for line in old)

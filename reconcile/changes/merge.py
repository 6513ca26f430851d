"""The three-way merge of one file.

A run works on a copy of the vault for minutes, while a person may go on typing. So its version of
a file cannot simply replace the vault's. The merge compares three versions:

    base    the file when the run started
    vault   the file now
    run     the file as the run left it

Whatever only one side has changed is taken from that side. Where both have changed the same thing
in different ways, the merge raises Overlap. It never writes conflict marks into a note.

What "the same thing" is depends on the file:

    an attachment    the whole file
    frontmatter      one property, wherever it stands and however it is spelled. Two changes to a
                     list are united.
    any other text   one word: see `text_merge.py`

The result is saved as the vault's version was, with its encoding and its line ends.
"""

import json
from typing import Any

from reconcile.changes.text_merge import Overlap, merge_text
from reconcile.vault import edit
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_note, is_text, unix_lines
from reconcile.vault.note import Block, Note, digest, parse

__all__ = ["Overlap", "is_mergeable", "merge", "merge_text", "only_inserts"]

_JSON_SUFFIXES = (".json", ".canvas")
_FRONTMATTER_RULE = "---\n"


def merge(
    path: str, base: bytes | None, vault: bytes | None, run: bytes | None, ignored: frozenset[str]
) -> bytes | None:
    """The file with the changes of both sides. None stands for no file. Raises Overlap.

    `ignored` has the properties that plugins keep up by themselves, such as a time of last edit.
    A change to one of those in the vault is never an overlap.
    """
    if run in (base, vault):
        return vault
    if vault == base:
        return run

    if vault is None:
        raise Overlap("it was deleted or moved in the vault")
    if run is None:
        if base is not None and digest(path, base, ignored) == digest(path, vault, ignored):
            # It was only saved again, and says what it said.
            return None
        raise Overlap("it was edited in the vault, and the run removes it")
    if not is_mergeable(path, vault) or not is_mergeable(path, run):
        raise Overlap("both changed it, and it is no text")

    # Without a base, both sides have made the file, and each counts as adding to an empty one.
    merged = _merge_texts(
        path, base=_text(base or b""), vault=_text(vault), run=_text(run), ignored=ignored
    )
    saved = decode(vault)
    return saved.encode(merged.replace("\n", saved.newline))


def is_mergeable(path: str, data: bytes | None) -> bool:
    """Whether the file is text, and small enough to be treated as that."""
    return is_text(path) and len(data or b"") <= TEXT_LIMIT


def only_inserts(base: bytes, run: bytes) -> bool:
    """Whether every line of `base` is still there, in order."""
    # Searching an iterator uses it up, so each line is looked for after the one before.
    remaining = iter(_text(run).splitlines())
    return all(line in remaining for line in _text(base).splitlines())


def _text(data: bytes) -> str:
    return unix_lines(decode(data).text)


def _merge_texts(path: str, *, base: str, vault: str, run: str, ignored: frozenset[str]) -> str:
    if is_note(path):
        base_note = parse(base)
        vault_note = parse(vault)
        run_note = parse(run)
        # Frontmatter that cannot be read is merged below, as the lines that it is.
        if not (base_note.flaw or vault_note.flaw or run_note.flaw):
            return _merge_notes(base=base_note, vault=vault_note, run=run_note, ignored=ignored)

    merged = merge_text(base, vault, run)
    if path.lower().endswith(_JSON_SUFFIXES):
        # Two sound edits can add up to a missing comma, and Obsidian could not open the canvas.
        try:
            json.loads(merged)
        except (ValueError, RecursionError):
            raise Overlap("the two changes together are not valid JSON") from None
    return merged


def _merge_notes(*, base: Note, vault: Note, run: Note, ignored: frozenset[str]) -> str:
    blocks = _merge_properties(base=base, vault=vault, run=run, ignored=ignored)
    blocks += _new_comments(base=base, vault=vault, run=run)
    body = merge_text(base.body, vault.body, run.body)

    both_have_frontmatter = vault.opening and run.opening
    if not blocks and not both_have_frontmatter:
        return body
    opening = vault.opening or _FRONTMATTER_RULE
    # If the vault's note ended with its closing rule, a body now needs a line end before it.
    closing = vault.closing if vault.closing.endswith("\n") else _FRONTMATTER_RULE
    return Note(body=body, opening=opening, blocks=blocks, closing=closing).text


def _merge_properties(
    *, base: Note, vault: Note, run: Note, ignored: frozenset[str]
) -> list[Block]:
    """The vault's frontmatter, with the run's changes made to it property by property."""
    base_values = base.properties
    vault_values = vault.properties
    run_values = run.properties

    blocks = list(vault.blocks)
    for key in base_values | run_values:
        in_base = base_values.get(key)
        in_vault = vault_values.get(key)
        in_run = run_values.get(key)
        if in_run in (in_base, in_vault):
            # The run left it alone, or both made the same change.
            continue
        if in_vault == in_base:
            blocks = _with_property(blocks, key, _block_of(run, key))
        elif key.lower() not in ignored:
            items = _unite_lists(key, base=in_base, vault=in_vault, run=in_run)
            blocks = _with_property(blocks, key, Block(key, edit.render(key, items), items))
    return blocks


def _block_of(note: Note, key: str) -> Block | None:
    """A property as the note spells it. Of a repeated key the last counts."""
    for block in reversed(note.blocks):
        if block.key == key:
            return block
    return None


def _with_property(blocks: list[Block], key: str, new: Block | None) -> list[Block]:
    """The blocks with the property replaced where it stands, added last, or (for None) removed."""
    keys = [block.key for block in blocks]
    place = keys.index(key) if key in keys else len(blocks)
    result = [block for block in blocks if block.key != key]
    if new is not None:
        result.insert(place, new)
    return result


def _unite_lists(key: str, *, base: Any, vault: Any, run: Any) -> list[Any]:
    """A list with what either side added, and without what either removed. Raises Overlap."""
    if not isinstance(vault, list) or not isinstance(run, list):
        raise Overlap(f'both changed the property "{key}"')
    # Both may have turned a single value, such as `tags: draft`, into a list.
    earlier = base if isinstance(base, list) else [base]
    removed_by_run = [item for item in earlier if item not in run]
    kept = [item for item in vault if item not in removed_by_run]
    added_by_run = [item for item in run if item not in earlier and item not in vault]
    return kept + added_by_run


def _new_comments(*, base: Note, vault: Note, run: Note) -> list[Block]:
    """The comment lines that the run has added to the frontmatter."""
    known = {block.raw for block in (*base.blocks, *vault.blocks)}
    comments = [block for block in run.blocks if block.key is None and block.raw.strip()]
    return [comment for comment in comments if comment.raw not in known]

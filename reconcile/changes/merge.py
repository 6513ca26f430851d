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
    frontmatter      one property, wherever it stands and however it is spelled: see
                     `property_merge.py`
    any other text   one word: see `text_merge.py`

Data such as JSON must still be sound afterwards. The result is saved as the vault's version was,
with its encoding and its line ends, even if only the run has changed it.
"""

from reconcile.changes.overlap import Overlap
from reconcile.changes.property_merge import merge_properties
from reconcile.changes.saving import saved_like, with_line_ends_of
from reconcile.changes.structured import check_data
from reconcile.changes.text_merge import merge_text
from reconcile.vault.encoding import TEXT_LIMIT, decode, is_note, is_text, unix_lines
from reconcile.vault.header import parse_for_editing
from reconcile.vault.note import HEADER_LIMIT, Note, digest

__all__ = ["Overlap", "is_mergeable", "merge", "merge_text", "only_inserts"]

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
        return _in_the_vaults_form(path, vault=vault, run=run)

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
    return saved.encode(with_line_ends_of(saved.text, merged))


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


def _in_the_vaults_form(path: str, *, vault: bytes | None, run: bytes | None) -> bytes | None:
    """The run's version of a file that nobody else has changed."""
    if vault is None or run is None or not is_mergeable(path, vault) or not is_mergeable(path, run):
        return run
    kept = saved_like(vault, run)
    if kept == vault and not is_note(path):
        # The run did nothing but convert it, which a script or a table may well need.
        return run
    return kept


def _merge_texts(path: str, *, base: str, vault: str, run: str, ignored: frozenset[str]) -> str:
    if not is_note(path):
        return _merge_body(path, base=base, vault=vault, run=run)

    base_note = parse_for_editing(base)
    vault_note = parse_for_editing(vault)
    run_note = parse_for_editing(run)
    if not (base_note.flaw or vault_note.flaw or run_note.flaw):
        return _merge_notes(path, base=base_note, vault=vault_note, run=run_note, ignored=ignored)

    # Frontmatter that cannot be read is merged as the lines that it is.
    merged = _merge_body(path, base=base, vault=vault, run=run)
    if merged not in (vault, run):
        _check_header(base=base_note, vault=vault_note, run=run_note, merged=merged)
    return merged


def _merge_body(path: str, *, base: str, vault: str, run: str) -> str:
    merged = merge_text(base, vault, run)
    check_data(path, vault=vault, run=run, merged=merged)
    return merged


def _check_header(*, base: Note, vault: Note, run: Note, merged: str) -> None:
    """Raises Overlap if a merge by lines has stacked two headers, or broken two sound ones."""
    if flaw := vault.flaw or run.flaw:
        if _has_header(vault) and _has_header(run) and not _has_header(base):
            raise Overlap(f"both gave it properties, and {flaw}")
        for broken, sound in ((vault, run), (run, vault)):
            # One has written a new header above the old, which the other may be mending.
            if broken.flaw and parse_for_editing(sound.body).flaw and sound.opening:
                raise Overlap(f"it would get a second header, as {broken.flaw}")
        return

    note = parse_for_editing(merged)
    keys = [block.key for block in note.blocks if block.key is not None]
    is_stacked = _has_header(note) and _has_header(parse_for_editing(note.body))
    if note.flaw or is_stacked or len(set(keys)) < len(keys):
        raise Overlap("both mended its frontmatter, in different ways")


def _has_header(note: Note) -> bool:
    return bool(note.opening or note.flaw)


def _merge_notes(path: str, *, base: Note, vault: Note, run: Note, ignored: frozenset[str]) -> str:
    blocks = merge_properties(base=base, vault=vault, run=run, ignored=ignored)
    if sum(len(block.raw) for block in blocks) > HEADER_LIMIT:
        raise Overlap("the two changes together take its frontmatter over the limit of 256 KB")
    body = _merge_body(path, base=base.body, vault=vault.body, run=run.body)

    both_have_frontmatter = vault.opening and run.opening
    if not blocks and not both_have_frontmatter:
        return body
    opening = vault.opening or _FRONTMATTER_RULE
    # If the vault's note ended with its closing rule, a body now needs a line end before it.
    closing = vault.closing if vault.closing.endswith("\n") else _FRONTMATTER_RULE
    return Note(body=body, opening=opening, blocks=blocks, closing=closing).text

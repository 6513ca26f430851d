"""The three-way merge of frontmatter: the vault's, with the run's changes made to it.

A property's value and its comments are merged apart, so one side may change the value and the other
comment on it. A run that merely drops a comment, as each YAML library does, has not deleted it.
"""

from collections import defaultdict

from reconcile.changes.list_merge import merge_lists
from reconcile.changes.overlap import Overlap
from reconcile.vault.note import Block, Note
from reconcile.vault.spelling import Comment, comments_in, items_in, with_comments


def merge_properties(*, base: Note, vault: Note, run: Note, ignored: frozenset[str]) -> list[Block]:
    """The blocks of the merged header. Raises Overlap."""
    in_base = _by_key(base)
    in_vault = _by_key(vault)
    in_run = _by_key(run)

    changed = {}
    for key in in_base | in_run:
        blocks = _merge_property(
            key,
            base=in_base.get(key),
            vault=in_vault.get(key),
            run=in_run.get(key),
            is_ignored=key.lower() in ignored,
        )
        if blocks is not None:
            changed[key] = blocks

    merged = _with_changes(vault.blocks, changed)
    return _with_comment_lines(merged, base=base, run=run)


def _by_key(note: Note) -> dict[str, Block]:
    """Of a repeated key the last counts."""
    return {block.key: block for block in note.blocks if block.key is not None}


def _merge_property(
    key: str, *, base: Block | None, vault: Block | None, run: Block | None, is_ignored: bool
) -> list[Block] | None:
    """What takes the place of the vault's property; None if that stays as it is."""
    if run in (base, vault):
        return None
    in_base = _comments(base)
    in_vault = _comments(vault)
    in_run = _comments(run)
    new_in_run = _besides(in_run, _texts(in_base + in_vault))

    # A change that the vault has made too leaves nothing to do.
    run_changed = _value(run) not in (_value(base), _value(vault))
    if not run_changed and not new_in_run:
        return None

    if run_changed and _value(vault) != _value(base):
        if is_ignored:
            return None
        if vault is None or run is None:
            raise Overlap(f'both changed the property "{key}"')
        block: Block | None = merge_lists(base=base, vault=vault, run=run)
    elif vault and run and vault != base and items_in(vault) and items_in(run):
        # One has changed the list, and the other may have commented on an item.
        block = merge_lists(base=base, vault=vault, run=run)
    else:
        block = run if run_changed or vault == base else vault

    if block is None:
        # The property is gone, and its old comments with it.
        new = _besides(in_vault, _texts(in_base)) + new_in_run
        return [Block(None, f"{comment.text}\n") for comment in new]

    outdated = _outdated_item_comments(base, block)
    if any(comment.is_beside_key for comment in new_in_run):
        outdated |= {comment.text for comment in in_base if comment.is_beside_key}
    kept = _besides(in_vault, outdated - _texts(in_run))
    return with_comments(block, kept + new_in_run)


def _outdated_item_comments(base: Block | None, merged: Block) -> set[str]:
    """Those whose item is gone from the list, or has another comment now."""
    if base is None or "#" not in base.raw:
        return set()
    items_now = {repr(item.value): item for item in items_in(merged) or []}
    outdated: set[str] = set()
    for item in items_in(base) or []:
        now = items_now.get(repr(item.value))
        if now is None:
            outdated.update(item.comments)
        elif now.lines != item.lines and now.comments:
            outdated.update(set(item.comments) - set(now.comments))
    return outdated


def _value(block: Block | None) -> object:
    return block.value if block else None


def _comments(block: Block | None) -> list[Comment]:
    return comments_in(block.raw) if block else []


def _texts(comments: list[Comment]) -> set[str]:
    return {comment.text for comment in comments}


def _besides(comments: list[Comment], texts: set[str]) -> list[Comment]:
    return [comment for comment in comments if comment.text not in texts]


def _with_changes(blocks: list[Block], changed: dict[str, list[Block]]) -> list[Block]:
    """The blocks with each changed property replaced where it first stands, or else added last."""
    unplaced = dict(changed)
    result = []
    for block in blocks:
        if block.key is not None and block.key in changed:
            result += unplaced.pop(block.key, [])
        else:
            result.append(block)
    for replacement in unplaced.values():
        result += replacement
    return result


def _with_comment_lines(blocks: list[Block], *, base: Note, run: Note) -> list[Block]:
    """The blocks with the comment lines that the run has added, each above its property."""
    known = {block.raw for block in (*base.blocks, *blocks)}
    added = {
        key: new
        for key, lines in _comment_lines(run).items()
        if (new := [line for line in lines if line.raw not in known])
    }
    # Where the run has put a comment in the place of another, it has reworded that.
    in_run = {block.raw for block in run.blocks}
    in_base = _comment_lines(base)
    reworded = {line.raw for key in added for line in in_base[key] if line.raw not in in_run}

    result = []
    for block in blocks:
        if block.key is not None:
            result += added.pop(block.key, [])
        if block.raw not in reworded:
            result.append(block)
    for lines in added.values():
        result += lines
    return result


def _comment_lines(note: Note) -> defaultdict[str | None, list[Block]]:
    """By the key below them, which is None for those at the end."""
    by_key: defaultdict[str | None, list[Block]] = defaultdict(list)
    lines: list[Block] = []
    for block in note.blocks:
        if block.key is not None:
            by_key[block.key] += lines
            lines = []
        elif block.raw.strip():
            lines.append(block)
    by_key[None] = lines
    return by_key

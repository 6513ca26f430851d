"""The corrections in frontmatter: by property, and in a list by item."""

from reconcile.changes.corrections.outcome import Correction, Outcome, Terms
from reconcile.changes.list_merge import merge_lists
from reconcile.changes.overlap import Overlap
from reconcile.changes.property_merge import merge_properties
from reconcile.vault.note import Block, Note
from reconcile.vault.spelling import items_in, with_items

_RULE = "---\n"


def corrections_in_header(*, node: Note, vault: Note, kept_up: frozenset[str]) -> list[Correction]:
    """The properties whose values differ."""
    in_node = _by_key(node)
    in_vault = _by_key(vault)
    return [
        _correction(node=in_node.get(key), vault=in_vault.get(key))
        for key in in_vault | in_node
        if key.lower() not in kept_up and _value(in_node.get(key)) != _value(in_vault.get(key))
    ]


def merge_header(*, node: Note, vault: Note, run: Note, terms: Terms) -> Outcome:
    """The texts are whole headers, with their rules. Raises Overlap."""
    if vault.blocks == node.blocks:
        header = _header(run.blocks)
        return Outcome(merged=header, version=header)

    in_node = _by_key(node)
    in_vault = _by_key(vault)
    in_run = _by_key(run)
    version = [block for block in node.blocks if block.key is None]
    contested = {}
    standing = set(terms.kept_up)
    for key in in_run | in_node | in_vault:
        old = in_node.get(key)
        present = in_vault.get(key)
        new = in_run.get(key)
        try:
            block = _without_correction(node=old, vault=present, run=new)
        except Overlap:
            block = old
            if key.lower() not in terms.kept_up:
                standing.add(key.lower())
                if not terms.is_undo:
                    block = _after_overlap(node=old, vault=present, run=new)
                # If the version has nothing to give up, the run has only dropped it once more.
                if terms.is_undo or new is not None or _value(block) != _value(old):
                    contested[key.lower()] = _correction(node=old, vault=present)
        if block:
            version.append(block)

    merged = merge_properties(base=node, vault=vault, run=run, ignored=frozenset(standing))
    return Outcome(
        merged=_header(merged), version=_header(version), contested=tuple(contested.values())
    )


def _without_correction(
    *, node: Block | None, vault: Block | None, run: Block | None
) -> Block | None:
    """One property of the node's next version. Raises Overlap."""
    if _value(vault) == _value(node):
        return run
    if _value(run) in (_value(node), _value(vault)):
        return node
    if vault is None or run is None:
        raise Overlap

    merged = merge_lists(base=node, vault=vault, run=run)
    old_items = (items_in(node) if node else None) or []
    old_values = [item.value for item in old_items]
    present_values = [item.value for item in items_in(vault) or []]
    added = [value for value in present_values if value not in old_values]
    items = [item for item in items_in(merged) or [] if item.value not in added]
    items += [item for item in old_items if item.value not in present_values]
    return with_items(merged, items) if items else None


def _after_overlap(*, node: Block | None, vault: Block | None, run: Block | None) -> Block | None:
    """One property of the node's next version, so that to say the same again is no overlap."""
    present = items_in(vault) if vault else None
    if present is None:
        return run
    if run is not None or node is None:
        return node  # the run's list may have a person's items, which must not become the node's
    # The run has dropped the list. The items that a person has deleted must stay known as such.
    present_values = [item.value for item in present]
    deleted = [item for item in items_in(node) or [] if item.value not in present_values]
    return with_items(node, deleted) if deleted else None


def _by_key(note: Note) -> dict[str, Block]:
    return {block.key: block for block in note.blocks if block.key is not None}


def _value(block: Block | None) -> object:
    return block.value if block else None


def _correction(*, node: Block | None, vault: Block | None) -> Correction:
    text = vault.raw.rstrip("\n") if vault else ""
    was = node.raw.rstrip("\n") if node else ""
    return Correction(text=text, was=was)


def _header(blocks: list[Block]) -> str:
    if not blocks:
        return ""
    return Note(body="", opening=_RULE, blocks=blocks, closing=_RULE).text

"""The three-way merge of a property that is a list.

It has what either side added, and lacks what either removed. Each item stays as it is spelled, so
a number stays a number.
"""

import re
from collections import Counter, defaultdict
from typing import Any

from reconcile.changes.overlap import Overlap
from reconcile.vault.note import Block
from reconcile.vault.spelling import Item, items_in, value_in, with_items

_Name = tuple[str, int]  # an item's value, and which of the items with that value it is
_Items = dict[_Name, Item]

# A number, a date, a time or a version.
_FIGURE = re.compile(r"[-+]?\d[\dT .,:/-]*")


def merge_lists(*, base: Block | None, vault: Block, run: Block) -> Block:
    """The property with the changes of both sides. Raises Overlap, also if it is no list."""
    overlap = Overlap(f'both changed the property "{vault.key}"')
    vault_items = items_in(vault)
    run_items = items_in(run)
    if vault_items is None or run_items is None:
        raise overlap
    in_base = _by_name(_earlier_items(base))
    in_vault = _by_name(vault_items)
    in_run = _by_name(run_items)
    if _both_edited_an_item(base=in_base, vault=in_vault, run=in_run):
        raise overlap

    order = _order(base=in_base, vault=in_vault, run=in_run)
    if order is None:
        raise Overlap(f'both reordered the property "{vault.key}"')

    added_before = _additions(order, base=in_base, vault=in_vault, run=in_run)
    items = []
    for name in order:
        items += added_before[name]
        if name in in_vault and name in in_run:
            items.append(_spelling(base=in_base[name], vault=in_vault[name], run=in_run[name]))
    items += added_before[None]

    merged = with_items(vault, items)
    if value_in(merged.raw) != merged.value:
        raise overlap  # the items are written in ways that do not mix
    return merged


def _earlier_items(base: Block | None) -> list[Item]:
    if base is None:
        return []
    # Both may have turned a single value, such as `tags: draft`, into a list.
    values = base.value if isinstance(base.value, list) else [base.value]
    return items_in(base) or [Item(value, []) for value in values if value]


def _by_name(items: list[Item]) -> _Items:
    seen: Counter[str] = Counter()
    named = {}
    for item in items:
        value = repr(item.value)
        seen[value] += 1
        named[value, seen[value]] = item
    return named


def _both_edited_an_item(*, base: _Items, vault: _Items, run: _Items) -> bool:
    """Whether both have replaced one figure or record, which the result would then have twice.

    Words are different: if each has replaced the tag `inbox` by another, the note has both.
    """
    added_in_vault = vault.keys() - base.keys()
    added_in_run = run.keys() - base.keys()
    if added_in_vault <= added_in_run or added_in_run <= added_in_vault:
        return False
    removed_by_both = base.keys() - vault.keys() - run.keys()
    return any(_is_data(base[name].value) for name in removed_by_both)


def _is_data(value: Any) -> bool:
    return not isinstance(value, str) or bool(_FIGURE.fullmatch(value))


def _order(*, base: _Items, vault: _Items, run: _Items) -> list[_Name] | None:
    """The base's items in the order of the side that has changed it. None if both have."""
    in_base = [name for name in base if name in vault and name in run]
    in_vault = [name for name in vault if name in base and name in run]
    in_run = [name for name in run if name in base and name in vault]
    if in_vault == in_run == in_base:
        return list(base)
    if in_run in (in_base, in_vault):
        return [name for name in vault if name in base]
    if in_vault == in_base:
        return [name for name in run if name in base]
    return None


def _additions(
    order: list[_Name], *, base: _Items, vault: _Items, run: _Items
) -> defaultdict[_Name | None, list[Item]]:
    """The new items by the old one that follows them, which is None for those at the end."""
    places = set(order)
    before: defaultdict[_Name | None, list[Item]] = defaultdict(list)
    for side, known in ((vault, base), (run, base | vault)):
        waiting: list[Item] = []
        for name, item in side.items():
            if name in places:
                before[name] += waiting
                waiting = []
            elif name not in known:
                waiting.append(item)
        before[None] += waiting
    return before


def _spelling(*, base: Item, vault: Item, run: Item) -> Item:
    """An item that both have kept: the vault's, unless only the run has commented on it."""
    if run.lines == vault.lines:
        return vault  # as most are, and comments are slow to find
    return run if run.comments and vault.comments == base.comments else vault

"""The lines that a person has only moved. Their place is the person's, their words the node's."""

from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from reconcile.changes.corrections.lines import (
    LEAST_LIKENESS,
    Effort,
    Line,
    Pairing,
    likeness,
    words_of,
)


def moved_texts(*, node: Sequence[Line], vault: Sequence[Line]) -> set[str]:
    """Those that each version has once, in different places. A rule elsewhere is another one."""
    pairing = Pairing(left=len(node), right=len(vault))
    pairing.pair_equal(node, vault)
    in_place = {node[place].text for place, _ in pairing.pairs}
    return set(filter(words_of, (_single_texts(node) & _single_texts(vault)) - in_place))


def rewordings(
    *, node: Sequence[Line], vault: Sequence[Line], run: Sequence[Line]
) -> dict[str, str]:
    """By the text of each moved line that the run has reworded, what it says there."""
    in_run = dict.fromkeys(line.text for line in run)
    earlier = dict.fromkeys(line.text for line in (*node, *vault))
    lacking = moved_texts(node=node, vault=vault) - in_run.keys()
    new = [text for text in in_run if text not in earlier]
    if not lacking or not Effort().allows(len(new) * len(earlier)):
        return {}

    found: dict[str, str] = {}
    gone = [text for text in earlier if text not in in_run]
    for text in new:
        scores = {old: likeness(old, text) for old in gone}
        closest = max(gone, key=scores.__getitem__)
        best_so_far = likeness(closest, found[closest]) if closest in found else LEAST_LIKENESS
        if closest in lacking and scores[closest] > best_so_far:
            found[closest] = text
    return found


def reworded(lines: Sequence[Line], texts: dict[str, str]) -> list[Line]:
    """The lines, with those `rewordings`."""
    return [structs.replace(line, text=texts.get(line.text, line.text)) for line in lines]


def _single_texts(lines: Sequence[Line]) -> set[str]:
    counts = Counter(line.text for line in lines)
    return {text for text, count in counts.items() if count == 1}

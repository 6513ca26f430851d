"""Pages that seem to be about one subject, by their names or by their lines."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from .prose import LINK
from .vault import Vault, folded, title_of

# Not all signs, since C, C++ and C# are three subjects.
_BETWEEN_WORDS = re.compile(r"[\s_.,;:!?'\"()*&-]+")
_ARTICLES = ("a", "an", "the")
_NUMBER_OF_A_COPY = re.compile(r" \(?\d\)?$")
_SHORTEST_CLAIM = 20  # characters
_FEWEST_SHARED_CLAIMS = 3
# A line that more pages have is a formula, and says nothing of their subjects.
_MOST_PAGES_WITH_A_CLAIM = 10


def groups_by_name(vault: Vault) -> list[tuple[str, ...]]:
    """`Tide`, `The tides`, `Tides 2`, and a page with one of those among its aliases."""
    by_name = defaultdict(set)
    for page in vault.pages:
        note = vault.note(page)
        for name in [title_of(page), *(note.aliases if note else [])]:
            by_name[_gist(name)].add(page)
    # `Apollo 7` is no copy of `Apollo 8`, so a number is dropped only to meet a name that has none.
    for page in vault.pages:
        unnumbered = _gist(_NUMBER_OF_A_COPY.sub("", title_of(page)))
        if unnumbered in by_name:
            by_name[unnumbered].add(page)
    groups = {tuple(sorted(pages)) for name, pages in by_name.items() if name and len(pages) > 1}
    return sorted(groups)


def pairs_by_claims(vault: Vault) -> list[tuple[str, ...]]:
    """Two pages, of which one has most of its claims in the other too."""
    claims = {page: set(_claims_of(vault, page)) for page in vault.pages}
    pages_with = defaultdict(list)
    for page in sorted(claims):
        for claim in claims[page]:
            pages_with[claim].append(page)

    shared: Counter[tuple[str, ...]] = Counter()
    for pages in pages_with.values():
        if len(pages) <= _MOST_PAGES_WITH_A_CLAIM:
            shared.update(combinations(pages, 2))
    return sorted(
        pair
        for pair, count in shared.items()
        if count >= _FEWEST_SHARED_CLAIMS and 2 * count > min(len(claims[page]) for page in pair)
    )


def _gist(name: str) -> tuple[str, ...]:
    """A name without its letter case, accents, signs, word order, English articles and plurals."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    words = _words_in(letters)
    if len(words) > 1 and words[0] in _ARTICLES:
        del words[0]
    return tuple(sorted(_singular(word) for word in words))


def _words_in(text: str) -> list[str]:
    return _BETWEEN_WORDS.sub(" ", folded(text)).split()


def _singular(word: str) -> str:
    if len(word) <= 3 or word.endswith("ss"):
        return word
    if word.endswith("ies"):
        return word[: -len("ies")] + "y"
    return re.sub(r"s$", "", word)


def _claims_of(vault: Vault, page: str) -> Iterator[str]:
    note = vault.note(page)
    for line in note.prose.split("\n") if note else []:
        # Without the links, since two sources may have been cited for the same words.
        claim = " ".join(_words_in(LINK.sub(" ", line)))
        if len(claim) >= _SHORTEST_CLAIM and not line.startswith("#"):
            yield claim

"""A page that two runs have each begun. In the table, `/` ends a line."""

import pytest

from reconcile.changes.begun_twice import as_an_edit
from reconcile.changes.merge import merge

# The vault's page, the run's, and the two in one.
CASES = {
    "no headings": ("- a/", "- b/", "- a/- b/"),
    "no last line end": ("# T/- a", "# T/- b", "# T/- a/- b/"),
    "paragraphs": ("# T//A./", "# T//B./", "# T//A.//B./"),
    "the same text": ("# T//A./", "# T//A./", "# T//A./"),
    "two sections": (
        "# T//## X//- a//## Y//- c/",
        "# T//## X//- b//## Y//- d/",
        "# T//## X//- a/- b//## Y//- c/- d/",
    ),
    "a new section": ("## X/### x/a/", "## X/b/## Y/### x/c/", "## X/b/### x/a//## Y/### x/c/"),
    "code": ("```/# c/a/```/", "```/# c/b/```/", "```/# c/a/```//```/# c/b/```/"),
    "properties": ("---/a: 1/---/- a/", "---/b: 2/---/- b/", "---/a: 1/b: 2/---/- a/- b/"),
    "CRLF": ("# T\r/- a\r/", "# T/- b/", "# T\r/- a\r/- b\r/"),
}


@pytest.mark.parametrize("case", CASES)
def test_it_gets_both_texts_under_one_set_of_headings(case):
    vault, run, both = (short.replace("/", "\n").encode() for short in CASES[case])
    base, edited = as_an_edit(vault=vault, run=run)
    assert merge("a.md", base=base, vault=vault, run=edited, ignored=frozenset()) == both

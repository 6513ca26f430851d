"""What tells an edit of a shared page from another note in its place. `/` ends a line."""

import pytest

from reconcile.changes.replaced_page import replaces_page

FORM = "# Call/Notes of the weekly call./The day is {}./It is led by {}./We decide to {}."
CLAIMS = "Tides turn twice a day./The moon pulls the sea./Boats leave from the quay."

CASES = {
    "one field of a template": ("Of the call./Decision: buy", "Of the call./Decision: sell", True),
    "three fields": (FORM.format("1", "Ann", "buy"), FORM.format("2", "Bob", "sell"), True),
    "two lines reworded": (CLAIMS, CLAIMS.replace("sea", "ocean").replace("quay", "pier"), False),
    "one line rewritten": (CLAIMS, CLAIMS.replace("The moon pulls the sea", "Gravity acts"), False),
    "every line cited": (CLAIMS, CLAIMS.replace(".", " [[B]]."), False),
}


@pytest.mark.parametrize("case", CASES)
def test_a_page_is_replaced_if_too_many_of_its_lines_are(case):
    *texts, is_replaced = CASES[case]
    earlier, later = (text.replace("/", "\n").encode() for text in texts)
    assert replaces_page("a.md", earlier=earlier, later=later) == is_replaced

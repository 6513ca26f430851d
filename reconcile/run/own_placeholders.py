"""A node's `placeholders`: names of its own for use in its prompt and modules.

They let a text that was written for another program be used as it is.
"""

import re
import textwrap
from collections.abc import Sequence

from reconcile.model.placeholders import Values, fill_with

LONGEST_SLUG = 40
_SLUG = "slug:"


def first_value(choices: Sequence[str], values: Values) -> str:
    """The first of the texts that is not empty once it is filled in."""

    def value_of(name: str) -> str | None:
        if name.startswith(_SLUG):
            return _slug(values.get(name.removeprefix(_SLUG).strip()) or "")
        if name.startswith("vars."):
            return values.get(name) or ""  # so that the next choice has its turn
        return values.get(name)

    filled = (fill_with(choice, value_of).strip() for choice in choices)
    return next(filter(None, filled), "")


def _slug(text: str) -> str:
    """`add-a-cart`, cut between two words."""
    words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    lines = textwrap.wrap(words[: LONGEST_SLUG + 1], LONGEST_SLUG)
    return lines[0].replace(" ", "-") if lines else ""

"""A node's `placeholders`: names of its own for use in its prompt and modules.

They let a text that was written for another program be used as it is.
"""

import posixpath
import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from reconcile.model.placeholders import Values, fill_with
from reconcile.model.references import references_in

LONGEST_SLUG = 40
_ACCENT = re.compile("[\u0300-\u036f]")


class RunFacts(Struct, kw_only=True):
    """The placeholders that have a value only there."""

    cli: str = ""
    model: str = ""
    repository: str = ""
    branch: str = ""
    workspace: str = ""
    vault_name: str = ""


def first_value(choices: Sequence[str], values: Values, facts: RunFacts) -> str:
    """The first of the texts that is not empty once it is filled in."""
    values = values.plus(structs.asdict(facts))

    def value_of(written: str) -> str | None:
        form, name = split_form(written)
        if form:
            return _FORMS[form](values.get(name) or "")
        if name.startswith("vars."):
            return values.get(name) or ""  # so that the next choice has its turn
        return values.get(name)

    filled = (fill_with(choice, value_of).strip() for choice in choices)
    return next(filter(None, filled), "")


def split_form(written: str) -> tuple[str, str]:
    """The two parts of `slug:title`. The form is empty if none is asked for."""
    form, colon, name = written.partition(":")
    return (form, name.strip()) if colon and form in _FORMS else ("", written)


def _slug(text: str) -> str:
    """`add-a-cart`, cut between two words."""
    without_accents = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    words = " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", without_accents)))
    lines = textwrap.wrap(words[: LONGEST_SLUG + 1], LONGEST_SLUG)
    return lines[0].replace(" ", "-") if lines else ""


def _id(text: str) -> str:
    """`OP-1` of `[[Issues/OP-1 Add a cart]]`: the first word of the name."""
    references = references_in(text)
    if not references:
        return ""
    name = posixpath.basename(references[0].written).removesuffix(".md")
    return name.partition(" ")[0]


_FORMS: dict[str, Callable[[str], str]] = {"slug": _slug, "id": _id}

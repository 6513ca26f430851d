"""Texts for fuzzing, made of the pieces that mean something to one of our parsers."""

from hypothesis import settings
from hypothesis import strategies as st

PIECES = ["---", "\n", "\r\n", "\r", " ", "\t", ":", ": ", "- ", "#", "%%", "#ai", "`", "```"]
PIECES += ["[[", "]]", "{{", "'", '"', "&a", "*a", "|", "key", "é", "가", "\u2028", "\x00", "\\"]
PIECES += ["## Decision", "- [x] Approve", "Comment:", "status: "]
messy = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
notes = st.one_of(messy, st.builds("---\n{}\n---\n{}".format, messy, messy))


def examples(count):
    """Settings for this many examples, of which `make test-quick` tries only a share."""
    share = settings.default.max_examples / settings.get_profile("seeded").max_examples
    return settings(max_examples=round(count * share))


many = examples(400)

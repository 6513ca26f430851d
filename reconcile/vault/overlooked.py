"""Which markers the first release may have overlooked. An upgrade must not start their runs.

That release paired `%%` and fences simply in their order, so one too many hid all that followed.
"""

import re
from collections.abc import Iterator, Sequence

_FENCE = re.compile(r"^[ \t>]*(?:[-*+] +|\d+[.)] +)?(?:```|~~~)", re.MULTILINE)


def may_have_been_hidden(text: str, starts: Sequence[int]) -> Iterator[bool]:
    """For each marker, which is given by where it starts, in order."""
    marks = 0
    fences = 0
    counted_to = 0
    for start in starts:
        marks += text.count("%%", counted_to, start)
        fences += len(_FENCE.findall(text, counted_to, start))
        counted_to = start
        is_hidden_comment = text.startswith("%%", start) and marks % 2 == 1
        yield is_hidden_comment or fences % 2 == 1

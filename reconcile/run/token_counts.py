"""How many tokens a text has. Each model has a tokenizer of its own, so these are two bounds."""

import math
import re

# English prose has about four bytes to a token. Links, code and Chinese have about three.
_BYTES_PER_TOKEN = 3
# A token spans no space. In the scripts from U+2E80 on, which need none, it has few signs.
_LONGEST_TOKEN = re.compile(r"[^\s\u2e80-\U0010ffff]+|\S{1,3}")


def generous(text: str) -> int:
    """A count that is seldom too low."""
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def at_least(text: str) -> int:
    """A count that is hardly ever too high."""
    return sum(1 for _ in _LONGEST_TOKEN.finditer(text))

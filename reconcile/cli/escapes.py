"""Text from notes and agents is shown, and never obeyed by the terminal."""

import re

# The characters that a terminal acts on. A tab and a line feed are left alone.
_CONTROL_CHARACTER = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # these ring, move the cursor or start an escape sequence
    "\u202a-\u202e\u2066-\u2069"  # these change the direction of writing, and so disguise text
    "]"
)
# What still ends a line in harmless text: a line feed, and Unicode's two separators.
_LINE_END = re.compile("[\n\u2028\u2029]")


def harmless(text: str) -> str:
    """The text with its control characters spelled out."""
    return _CONTROL_CHARACTER.sub(_spell_out, text)


def harmless_line(text: str) -> str:
    """The same, with its line ends spelled out too."""
    return _LINE_END.sub(_spell_out, harmless(text))


def _spell_out(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()

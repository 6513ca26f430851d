"""Text from notes and agents is shown, and never obeyed by the terminal."""

import re

# The characters that a terminal acts on. A tab and a line feed are left alone.
_CONTROL_CHARACTER = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # these ring, move the cursor or start an escape sequence
    "\u202a-\u202e\u2066-\u2069"  # these change the direction of writing, and so disguise text
    "]"
)


def harmless(text: str) -> str:
    """The text with its control characters spelled out."""
    return _CONTROL_CHARACTER.sub(_spell_out, text)


def _spell_out(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()

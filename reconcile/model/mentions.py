"""Keeps a CLI from attaching the file that an `@path` in a note's text names.

Claude expands `@` after white space, even for files outside its workspace. Gemini expands it
anywhere, even inside a word. Neither does so after a backslash, which is also Markdown's escape.
"""

import re

# For the prompt, so that the agent can still open `Clippings/a \@b.md`.
EXPLANATION = "In this prompt, a backslash before an at sign is an escape: leave it out of paths."

_MENTION = re.compile(r"(?<!\\)@(?![ \t\r\n])")


def inert(text: str) -> str:
    """The text with a backslash before each `@` that a CLI could take for a mention."""
    return _MENTION.sub(r"\\@", text)

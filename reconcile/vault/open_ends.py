"""Comments and code blocks, which swallow what is written after them until they are closed.

All texts here have LF line ends. Each function raises TimeoutError as `only_prose` does.
"""

import re

from reconcile.vault import comments, layout
from reconcile.vault.code import Span, blanked
from reconcile.vault.deadline import Deadline
from reconcile.vault.prose import TIME_LIMIT, only_prose

# A mark amid a line that nothing closes, as in `100%% sure`, hides nothing.
_LONG_COMMENT = re.compile(
    r"^[ \t]*(?: %% .*? (?: (?P<closing>%%) | \Z ) | (?P<html><!--) .* )",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_FENCES = (re.compile("`{3,}"), re.compile("~{3,}"))
_CODE_ELEMENTS = ("pre", "script", "style")


class Comments:
    """Where a body has its comments."""

    def __init__(self, body: str) -> None:
        # Most notes have no comment, and are spared the parser.
        self._prose = only_prose(body) if comments.MARK in body or "<!--" in body else body
        left_over = blanked(self._prose, _paired_comments(body))
        long_comments = list(_LONG_COMMENT.finditer(left_over))
        self._outside = blanked(left_over, (comment.span() for comment in long_comments))

        self.open_from = len(body)  # where the one begins that is never closed
        self.missing_mark = ""  # what would close it
        if long_comments and not long_comments[-1]["closing"]:
            self.open_from = long_comments[-1].start()
            self.missing_mark = "-->" if long_comments[-1]["html"] else comments.MARK

    def hide(self, position: int) -> bool:
        """Whether the character there is in a comment."""
        return self._outside[position] != self._prose[position]


def _paired_comments(body: str) -> list[Span]:
    if comments.MARK not in body:
        return []
    deadline = Deadline(TIME_LIMIT)
    blocks = layout.of_note(body, comments.places(body), deadline)
    return [comment.span for comment in comments.requests(blocks, lambda _: True, deadline)]


def closed(text: str) -> str:
    """The text, with an end for any code block or comment that it leaves open."""
    lines = [text, closing_line(text), Comments(text).missing_mark]
    return "\n".join(filter(None, lines))


def closing_line(body: str) -> str:
    """The line that closes the code block in which the body ends; empty if it ends in none."""
    candidates = []
    for fence in _FENCES:
        if signs := fence.findall(body):
            candidates += [min(signs), max(signs)]
    candidates += [f"</{name}>" for name in _CODE_ELEMENTS if f"<{name}" in body.lower()]
    # The parser is asked, since three backticks may as well be the content of a longer fence.
    if not candidates or _ends_in_prose(body):
        return ""
    return next((line for line in candidates if _ends_in_prose(f"{body}\n{line}")), "")


def _ends_in_prose(body: str) -> bool:
    return only_prose(f"{body}\n\nword").endswith("word")

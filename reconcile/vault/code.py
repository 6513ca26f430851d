"""Blanks out the code in Markdown, so that a search finds only prose, at its true position."""

import re

from reconcile.vault.note import split_lines

BLANK = "\0"

_FENCE = re.compile(
    r"""
    [ \t>]* (?:[-*+][ ]+ | \d+[.)][ ]+)?      # it may stand in a quote or a list item
    (?P<fence> `{3,}(?=[^`]*\Z) | ~{3,} )     # with more backticks on the line, it is inline code
    (?P<language> .* )
    """,
    re.DOTALL | re.VERBOSE,
)
_BACKTICKS = re.compile(r"`+")


def hide_code(text: str) -> str:
    """The text with fenced and inline code blanked out, at the same length."""
    if "`" not in text and "~~~" not in text:
        return text

    lines = []
    open_fence = ""
    for line in split_lines(text):
        match = _FENCE.match(line)
        if open_fence:
            lines.append(_hide_line(line))
            if match and _closes(match, open_fence):
                open_fence = ""
        elif match:
            lines.append(_hide_line(line))
            open_fence = match["fence"]
        else:
            lines.append(_hide_inline_code(line))
    return "".join(lines)


def _closes(match: re.Match[str], open_fence: str) -> bool:
    """A closing fence is at least as long as the opening one, and alone on its line."""
    return match["fence"].startswith(open_fence) and not match["language"].strip()


def _hide_line(line: str) -> str:
    content = line.rstrip("\r\n")
    return BLANK * len(content) + line[len(content) :]


def _hide_inline_code(line: str) -> str:
    """Inline code reaches from a run of backticks to the next run of the same length."""
    if "`" not in line:
        return line

    pieces = []
    done = 0
    for start, end in _possible_code_spans(line):
        if start < done:
            continue  # these backticks are inside of code, or close it
        pieces.append(line[done:start])
        pieces.append(BLANK * (end - start))
        done = end
    pieces.append(line[done:])
    return "".join(pieces)


def _possible_code_spans(line: str) -> list[tuple[int, int]]:
    """From each run of backticks to the next like it, in order.

    A regex with a back reference would take quadratic time on a long line of unpaired runs.
    """
    spans = []
    latest_start: dict[str, int] = {}
    for run in _BACKTICKS.finditer(line):
        if run[0] in latest_start:
            spans.append((latest_start[run[0]], run.end()))
        latest_start[run[0]] = run.start()
    return sorted(spans)

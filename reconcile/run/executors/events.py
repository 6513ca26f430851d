"""What the drivers share in reading a CLI's output."""

import json
import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from reconcile.model.text import one_line
from reconcile.run.executors.base import Output, Report

Event = dict[str, Any]

_STATUS = re.compile(
    r'(?:^|\bstatus:? |\bHTTP |\bError: |"code": ?)([45]\d\d)(?![\w,.]\d|\w)', re.IGNORECASE
)
_LOGIN = re.compile(
    r"not (logged|signed) in|(log|sign) ?in again|/login\b|unauthori[sz]ed|unauthenticated"
    r"|authentication (failed|required|information)|failed to authenticate|auth method"
    r"|(invalid|missing|incorrect|no) api.?key|api.?key (is )?(not valid|missing|expired)"
    r"|token (has )?(expired|been revoked)|invalid_grant|missing environment variable"
    r"|no model specified|requires a local model provider",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"(rate|usage|session|weekly).limit|hit your limit|too many requests|\bquota\b"
    r"|resource.exhausted|exhausted your|credit balance|out of credits|insufficient balance",
    re.IGNORECASE,
)
_NETWORK = re.compile(
    r"connection (error|failed|refused|reset)|(could not|cannot|unable to) connect|fetch failed"
    r"|ECONN(REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(NET|HOST)UNREACH|request timed out"
    r"|error sending request|stream disconnected",
    re.IGNORECASE,
)
_PROVIDER = re.compile(
    r"overloaded|high demand|at capacity|service unavailable|internal server error|bad gateway",
    re.IGNORECASE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def events(printed: str) -> list[Event]:
    """The lines that are JSON objects. Only a newline ends a line: a string may hold U+2028."""
    found = []
    for line in printed.split("\n"):
        if line.startswith("{"):
            try:
                found.append(json.loads(line))
            except (ValueError, RecursionError):
                continue
    return found


def of_type(found: Iterable[Any], kind: str) -> list[Event]:
    """The objects with this `type`."""
    return [event for event in found if at(event, "type") == kind]


def last(found: Iterable[Any], kind: str) -> Event:
    """The last object with this `type`, or an empty one."""
    return ([{}, *of_type(found, kind)])[-1]


def at(value: Any, *keys: str) -> Any:
    """The value below these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *keys: str) -> str:
    """The string below these keys, without lone surrogates, or the empty one."""
    found = at(value, *keys)
    return found.encode(errors="replace").decode() if isinstance(found, str) else ""


def items(value: Any, *keys: str) -> list[Any]:
    """The items of the list, or the values of the object, below these keys."""
    found = at(value, *keys)
    if isinstance(found, dict):
        return list(found.values())
    return found if isinstance(found, list) else []


def total(values: Iterable[Any]) -> float | None:
    """The sum of those values that are amounts, or None if none is."""
    amounts = [value for value in values if type(value) in (int, float) and 0 <= value < 1e15]
    return sum(amounts) if amounts else None


def count(values: Iterable[Any]) -> int | None:
    """As `total`, for tokens."""
    amount = total(values)
    return None if amount is None else int(amount)


def names(tools: Iterable[str]) -> tuple[str, ...]:
    """Each name once, in order."""
    return tuple(dict.fromkeys(filter(None, tools)))


def failed(report: Report, said: str, status: Any = None) -> Report:
    """The report with a failure, as trouble if it is the executor's.

    `said` must be the CLI's own error message, never text of the agent, a tool or a note.
    """
    said = one_line(said, 2000)
    if not isinstance(status, int):
        status = int(match[1]) if (match := _STATUS.search(said)) else 0
    if status != 401 and (status in (402, 429) or _LIMIT.search(said)):
        kind = "rate or usage limit"
    elif status in (401, 403) or _LOGIN.search(said):
        return replace(report, trouble=one_line(f"not logged in: {said}"), needs_login=True)
    elif status >= 500 or _PROVIDER.search(said):
        kind = "the provider is failing"
    elif status == 408 or _NETWORK.search(said):
        kind = "no connection"
    else:
        return replace(report, error=one_line(said) or "it failed and gave no reason")
    return replace(report, trouble=one_line(f"{kind}: {said}"))


def ended(report: Report, output: Output, *, started: bool) -> Report:
    """The report of a run that printed no error event.

    Once the agent has `started`, standard error can quote it, and so is never read as trouble.
    """
    if not output.code:
        return report
    how = f"exit code {output.code}" if output.code > 0 else f"killed by signal {-output.code}"
    printed = _COLOUR.sub("", output.stderr or ("" if started else output.stdout))
    lines = [line for line in printed.splitlines() if line.strip() and line[:7] != "    at "]
    if not started:
        judged = failed(report, " ".join(lines[-12:]))
        if judged.trouble:
            return judged
    said = one_line(" ".join(lines[-3:]))
    return replace(report, error=f"{how}: {said}" if said else how)


def gave_up(report: Report, said: str, status: Any = None) -> Report:
    """The report of a run that was ended for retrying. That is trouble, whatever the cause."""
    judged = failed(report, said, status)
    if judged.trouble:
        return judged
    return replace(report, trouble=one_line(f"its requests keep failing: {said}").rstrip(": "))

"""Telling an executor's trouble from a failed job.

A failed job uses up an attempt. Trouble (a lapsed login, a disabled account, an unknown model, a
limit, a failing provider, no network) is not the job's fault: the attempt is given back, and all
jobs of that executor wait. The CLIs have no common code for it, so it is recognised by the HTTP
status and by the wording of the error. No list of wordings is complete, and the planner makes up
for that: trouble that follows one job is that job's, unless its `scope` rules that out.

Only the CLI's own error messages may be judged so. If an agent's words were, a note about rate
limits could stop the executor.
"""

import re
from typing import Any

from msgspec.structs import replace

from reconcile.model.text import one_line
from reconcile.run.executors.base import Output, Report

UNAUTHORIZED = 401  # a driver passes this status when it knows that the login is missing
_PAYMENT_REQUIRED = 402
_FORBIDDEN = 403
_REQUEST_TIMEOUT = 408
_TOO_MANY_REQUESTS = 429
_FIRST_SERVER_ERROR = 500

_HTTP_STATUS = re.compile(
    r'(?:^|\bstatus:? |\bHTTP |\bError: |"code": ?)'  # where a status stands, unlike a count
    r"([45]\d\d)"
    r"(?![\w,.]\d|\w)",  # and not the start of a longer number, as in "401,500 tokens"
    re.IGNORECASE,
)

# How the CLIs and their providers word each kind of trouble.
_LOGIN_WORDS = re.compile(
    r"not (logged|signed) in|(log|sign) ?in again|/login\b|unauthori[sz]ed|unauthenticated"
    r"|authentication (failed|required|information)|failed to authenticate|auth method"
    r"|(invalid|missing|incorrect|no) api.?key|api.?key (is )?(not valid|missing|expired)"
    r"|token (has )?(expired|been revoked)|invalid_grant|missing environment variable"
    r"|no model specified|requires a local model provider",
    re.IGNORECASE,
)
_LIMIT_WORDS = re.compile(
    r"(rate|usage|session|weekly).limit|hit your limit|too many requests|\bquota\b"
    r"|resource.exhausted|exhausted your",
    re.IGNORECASE,
)
_CREDIT_WORDS = re.compile(r"credit balance|out of credits|insufficient balance", re.IGNORECASE)
_UNREACHABLE_WORDS = re.compile(
    r"connection (error|failed|refused)|(could not|cannot|unable to) connect|error sending request"
    r"|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(NET|HOST)UNREACH|fetch failed",
    re.IGNORECASE,
)
_BROKEN_OFF_WORDS = re.compile(
    r"connection reset|ECONNRESET|request timed out|stream disconnected",
    re.IGNORECASE,
)
_PROVIDER_WORDS = re.compile(
    r"overloaded|high demand|at capacity|service unavailable|internal server error|bad gateway",
    re.IGNORECASE,
)
_ACCOUNT_WORDS = re.compile(
    r"(organi[sz]ation|account|workspace) (has been|is|was) (disabled|deactivated|suspended)"
    r"|(disabled|deactivated) (organi[sz]ation|account)|account_deactivated|deactivated_workspace"
    r"|usage_not_included|with your ChatGPT plan, upgrade",
    re.IGNORECASE,
)
_MODEL_WORDS = re.compile(
    r"\bmodel(s/\S+| \S+)? (is |was )?(not found|does not exist)"  # Ollama, vLLM, OpenAI, Gemini
    r"|model_not_found|unknown model|invalid model (id|name)|no models loaded"  # LM Studio
    r"|is not a valid model|no endpoints found for"  # OpenRouter
    r"|issue with the selected model"  # Claude
    r"|model is not supported",  # Codex, Copilot
    re.IGNORECASE,
)
_ACCOUNT_REMEDY = "Check the account and its plan with the provider."
_MODEL_REMEDY = "Check `model`, and that the provider or server has it."

# What is wrong with one request, though it may come with the status of a limit, of a refused login
# or of a failing server.
_TOO_LONG_WORDS = re.compile(
    r"(prompt|input) (is )?too (long|large)"  # Claude, Ollama, llama.cpp
    r"|request too large"  # OpenAI: more than a whole minute's tokens
    r"|maximum context length|context_length_exceeded"  # OpenAI, OpenRouter, vLLM
    r"|(exceeds|greater than) the (available )?context (size|window|length)"  # llama.cpp
    r"|loaded with context length of only"  # LM Studio
    r"|longer than the maximum model length"  # vLLM
    r"|input token count.{0,20} exceeds the maximum",  # Gemini
    re.IGNORECASE,
)
_REFUSED_REQUEST_WORDS = re.compile(
    r"input was flagged"  # OpenRouter
    r"|(usage|credits) (is |are )?required for (long|1M) context",  # Claude
    re.IGNORECASE,
)

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
STACK_FRAME = "    at "  # how Node.js begins each line of a stack trace

_CHARACTERS_JUDGED = 2000
_LONGEST_CAUSE = 230  # so that a remedy after it is not cut off
_LINES_JUDGED = 12
_LINES_QUOTED = 3


def with_error(report: Report, message: str, status: Any = None) -> Report:
    """The report of a run whose CLI gave an error: as trouble, or else as the job's failure.

    `message` must be the CLI's own, never text of the agent, a tool or a note. `status` is the
    HTTP status, if the CLI gave one apart from the message.
    """
    message = one_line(message, _CHARACTERS_JUDGED)
    if not isinstance(status, int):
        status = _status_in(message)

    if _TOO_LONG_WORDS.search(message):
        return with_failure(replace(report, is_hopeless=True), message)
    if _REFUSED_REQUEST_WORDS.search(message):
        return with_failure(report, message)
    of_executor = replace(report, scope="executor")
    if _ACCOUNT_WORDS.search(message):
        return _with_remedy(of_executor, f"the account cannot be used: {message}", _ACCOUNT_REMEDY)
    if _MODEL_WORDS.search(message) and status != UNAUTHORIZED:  # without a login, none is known
        of_node = replace(report, scope="node")
        return _with_remedy(of_node, f"unknown model: {message}", _MODEL_REMEDY)

    # Limits come before logins: a used-up quota can arrive as a 403, or with advice to log in.
    if _CREDIT_WORDS.search(message) and status != UNAUTHORIZED:
        return _with_trouble(of_executor, f"rate or usage limit: {message}")
    is_limit = status in (_PAYMENT_REQUIRED, _TOO_MANY_REQUESTS) or _LIMIT_WORDS.search(message)
    if is_limit and status != UNAUTHORIZED:
        return _with_trouble(report, f"rate or usage limit: {message}")
    if status == _FORBIDDEN:
        refused = replace(report, needs_login=True, as_refusal=_without_login_advice(message))
        return _with_trouble(refused, f"not logged in: {message}")
    if status == UNAUTHORIZED or _LOGIN_WORDS.search(message):
        return _with_trouble(replace(of_executor, needs_login=True), f"not logged in: {message}")
    if status >= _FIRST_SERVER_ERROR or _PROVIDER_WORDS.search(message):
        return _with_trouble(report, f"the provider is failing: {message}")
    if _UNREACHABLE_WORDS.search(message):
        return _with_trouble(of_executor, f"no connection: {message}")
    if status == _REQUEST_TIMEOUT or _BROKEN_OFF_WORDS.search(message):
        # One long note may be what takes too long, or makes the provider hang up.
        return _with_trouble(report, f"no connection: {message}")
    return with_failure(report, message)


def with_failure(report: Report, message: str) -> Report:
    """The report of a run whose error is the job's, whatever its words."""
    # Claude calls its limit reached after any 429, also one that only this request would get.
    limits = tuple(replace(limit, is_reached=False) for limit in report.limits)
    error = one_line(message) or "it failed and gave no reason"
    return replace(report, error=error, limits=limits)


def _without_login_advice(message: str) -> str:
    """A CLI gives that advice with any 403. It is wrong if other jobs get through."""
    if _LOGIN_WORDS.search(message):
        return f"HTTP {_FORBIDDEN}"
    return one_line(message)


def _status_in(message: str) -> int:
    match = _HTTP_STATUS.search(message)
    return int(match[1]) if match else 0


def _with_trouble(report: Report, trouble: str) -> Report:
    return replace(report, trouble=one_line(trouble))


def _with_remedy(report: Report, trouble: str, remedy: str) -> Report:
    cause = one_line(trouble, _LONGEST_CAUSE)
    full_stop = "" if cause.endswith(".") else "."
    return _with_trouble(report, f"{cause}{full_stop} {remedy}")


def with_endless_retries(report: Report, message: str, status: Any = None) -> Report:
    """The report of a run that was ended for retrying: trouble, unless its request is to blame."""
    judged = with_error(report, message, status)
    if judged.trouble or judged.is_hopeless or _REFUSED_REQUEST_WORDS.search(message):
        return judged
    trouble = one_line(f"its requests keep failing: {message}")
    return replace(report, trouble=trouble.rstrip(": "))  # there may be no message


def with_exit_code(report: Report, output: Output, *, agent_started: bool) -> Report:
    """The report of a run that printed no error event, so that its exit code decides."""
    if output.code == 0:
        return report

    if agent_started:
        # By now standard error can quote the agent, so it is never read as trouble.
        lines = _telling_lines(output.stderr)
    else:
        lines = _telling_lines(output.stderr or output.stdout)
        judged = with_error(report, " ".join(lines[-_LINES_JUDGED:]))
        if judged.trouble:
            return judged
    return replace(report, error=describe_exit(output.code, lines[-_LINES_QUOTED:]))


def _telling_lines(printed: str) -> list[str]:
    lines = _COLOUR_CODE.sub("", printed).splitlines()
    return [line for line in lines if line.strip() and not line.startswith(STACK_FRAME)]


# A sandbox, like a shell, adds 128 to the signal. These are for an abort, a kill and a bad address.
_EXITS_AFTER_A_CRASH = (134, 137, 139)


def describe_exit(code: int, last_lines: list[str]) -> str:
    """Why a process failed, on one line. A negative code is the signal that killed it."""
    how = f"exit code {code}" if code > 0 else f"killed by signal {-code}"
    if code in _EXITS_AFTER_A_CRASH:
        how += f", as after signal {code - 128}"
    quoted = one_line(" ".join(last_lines))
    return f"{how}: {quoted}" if quoted else how

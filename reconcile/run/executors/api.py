"""An OpenAI-compatible server. The process that calls it is `run/model_call.py`."""

from typing import Any

import msgspec
from msgspec.structs import replace

from reconcile.config import model_servers
from reconcile.config.parameters import OF_A_SERVER
from reconcile.model.records import Limit
from reconcile.run import token_counts
from reconcile.run.executors import command, failures, own_python
from reconcile.run.executors.base import PROMPT_FILE, Invocation, Launch, Output, Report, Tokens
from reconcile.run.executors.events import (
    Event,
    items_at,
    last_of_type,
    parse_events,
    text_at,
    total,
    total_tokens,
    value_at,
)
from reconcile.run.model_call import KEY_VARIABLE, Request

_REQUEST_FILE = "request.json"
_OK = 200
_FIRST_ERROR = 400
_NO_SUCH_ENDPOINT = (404, 405)
# No model's context is smaller. A lower count may leave out what the server had in its cache.
_SMALLEST_CONTEXT = 1000

_WHY_IT_WAS_CUT = {
    "length": (
        "its reply was cut at the limit of tokens; raise `max_tokens` in agent_params, "
        "or the server's context size"
    ),
    "content_filter": "its reply was cut by the provider's content filter",
    "abort": "its reply was broken off by the server",
    "tool_calls": "its reply ends in the call of a tool, and it has none",
}
# In seconds. A shorter wait is covered by the usual rests, and may be all that one note ever gets.
_SHORTEST_TOLD_WAIT = 300
_LONGEST_TOLD_WAIT = 86400


def invoke(launch: Launch) -> Invocation:
    """One request, whose only message is the prompt."""
    parameters = {name: launch.params[name] for name in OF_A_SERVER if name in launch.params}
    request = Request(
        address=launch.executor.api,
        is_local=model_servers.is_local(launch.executor.api),
        parameters=parameters,
        schema=launch.answer_schema,
    )
    request_file = launch.scratch / _REQUEST_FILE
    request_file.write_bytes(msgspec.json.encode(request))
    return Invocation(
        argv=[*own_python.command("reconcile.run.model_call"), str(request_file)],
        needs=own_python.needs(),
        env={KEY_VARIABLE: launch.executor.api_key},
    )


def read(output: Output) -> Report:
    """It prints one event: the server's response, or why there is none."""
    events = parse_events(output.stdout)
    try:
        request = msgspec.json.decode((output.scratch / _REQUEST_FILE).read_bytes(), type=Request)
        prompt = (output.scratch / PROMPT_FILE).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return Report(error="its request has gone from the cache")

    if unreachable := last_of_type(events, "unreachable"):
        cause = f"no connection to {request.address}: {text_at(unreachable, 'cause')}"
        remedy = "Start the server, or check the executor's `api`"
        return Report(trouble=f"{cause}. {remedy}", scope="executor")
    if broken := last_of_type(events, "broken"):
        # One long note may be what brings the server down.
        return Report(trouble=f"{request.address} has hung up: {text_at(broken, 'cause')}")
    response = last_of_type(events, "response")
    if not response:
        return command.read(output)
    body = value_at(response, "body")
    if response.get("status") != _OK or not items_at(body, "choices"):
        return _of_error(request, response)
    return _of_completion(request, prompt, body)


def _of_error(request: Request, response: Event) -> Report:
    status = response.get("status") or 0
    body = response.get("body")
    message = _error_message(body)
    is_about_model = "model" in message.lower()
    # A redirect is not followed, since it would take the notes to a server that nobody named.
    is_wrong_address = status in _NO_SUCH_ENDPOINT and not is_about_model
    # OpenRouter has sent its 200 before the provider behind it fails, and gives the true status.
    inner_status = value_at(body, "error", "code")
    if is_wrong_address or (status < _FIRST_ERROR and not inner_status):
        cause = f"{request.address} does not answer as an OpenAI-compatible server (HTTP {status})"
        remedy = "Check the executor's `api`, which mostly ends in /v1"
        return Report(trouble=f"{cause}. {remedy}", scope="executor")

    if status == _OK:
        status = inner_status
    report = failures.with_error(Report(), message or f"HTTP {status}", status)
    if report.needs_login:
        remedy = "Give the executor its `api_key` in secrets.yaml, then run `reconcile retry`"
        return replace(report, trouble=f"{report.trouble.rstrip('.')}. {remedy}")
    return replace(report, limits=_limits(response)) if report.trouble else report


def _limits(response: Event) -> tuple[Limit, ...]:
    wait = text_at(response, "retry_after")
    if not wait.isdecimal() or float(wait) < _SHORTEST_TOLD_WAIT:
        return ()
    resets_at = (total([response.get("at")]) or 0) + min(float(wait), _LONGEST_TOLD_WAIT)
    return (Limit(resets_at=resets_at, is_reached=True),)


def _error_message(body: Any) -> str:
    """Each kind of server has its own place for it."""
    places = [("error", "message"), ("error",), ("message",), ("detail",), ()]
    message = next(filter(None, (text_at(body, *place) for place in places)), "")
    # Such as `usage_not_included`, which the words alone do not tell from a rate limit.
    kind = text_at(body, "error", "code") or text_at(body, "error", "type")
    return f"{message} ({kind})" if kind else message


def _of_completion(request: Request, prompt: str, body: Event) -> Report:
    choice = items_at(body, "choices")[0]
    usage = body.get("usage")
    report = Report(
        tokens=total_tokens([usage], "prompt_tokens", "completion_tokens"),
        tokens_by_model=_tokens_to_price(request, body),
    )

    tokens_read = total_tokens([usage], "prompt_tokens") or 0
    if _SMALLEST_CONTEXT <= tokens_read < token_counts.at_least(prompt):
        cause = f"the server has cut the prompt, and read only {tokens_read:,} tokens of it"
        remedy = "Give the model a larger context, and set the executor's max_input_tokens to it"
        return replace(report, error=f"{cause}. {remedy}", is_hopeless=True)
    if why := _WHY_IT_WAS_CUT.get(text_at(choice, "finish_reason")):
        return replace(report, error=why)
    if text_at(choice, "finish_reason") == "error":
        return failures.with_error(report, _error_message(choice) or "its reply was broken off")
    if refusal := text_at(choice, "message", "refusal"):
        return replace(report, error=f"the model refused: {refusal}")
    return replace(report, message=_text_of(value_at(choice, "message", "content")))


def _text_of(content: Any) -> str:
    """Some servers give a list of parts, among which is the model's reasoning."""
    if not isinstance(content, list):
        return text_at(content)
    return "".join(text_at(part, "text") for part in content if text_at(part, "type") == "text")


def _tokens_to_price(request: Request, body: Event) -> tuple[Tokens, ...]:
    """None on one's own server, where a model is free whatever it costs elsewhere."""
    usage = body.get("usage")
    if request.is_local or not usage:
        return ()
    cached = value_at(usage, "prompt_tokens_details")
    tokens = Tokens(
        model=text_at(body, "model") or text_at(request.parameters, "model"),
        read=total_tokens([usage], "prompt_tokens") or 0,
        read_from_cache=total_tokens([cached], "cached_tokens") or 0,
        written=total_tokens([usage], "completion_tokens") or 0,
    )
    return (tokens,)

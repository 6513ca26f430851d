"""The process that calls a model's server: `python -m reconcile.run.model_call REQUEST-FILE`.

It is a process so that it is timed, stopped and collected as any agent is, and so that no tick
imports the client. The prompt is on standard input. It prints one event, for `executors/api.py`.
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

if TYPE_CHECKING:
    import openai

KEY_VARIABLE = "RECONCILE_API_KEY"

_SECONDS_TO_CONNECT = 15
_REFUSED_REQUEST = (400, 422)
_ABOUT_THE_SCHEMA = re.compile(r"response.format|json.schema|structured.output", re.IGNORECASE)


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """All but the prompt and the key."""

    address: str
    is_local: bool
    parameters: dict[str, Any]
    schema: dict[str, Any] | None


def main() -> None:
    """Make the call, and print what came of it."""
    request = msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=Request)
    prompt = sys.stdin.buffer.read().decode()
    client = _client(request)
    body = {**request.parameters, "messages": [{"role": "user", "content": prompt}]}

    event = _post(client, body | _format_for(request.schema))
    if request.schema and _refuses_schema(event):
        event = _post(client, body)  # a refusal is free, and the prompt has the schema too
    line = json.dumps(event, ensure_ascii=False)
    sys.stdout.buffer.write(f"{line}\n".encode(errors="replace"))


def _client(request: Request) -> "openai.OpenAI":
    # The client would send these to any server, though they are meant for OpenAI.
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]
    if request.is_local:
        os.environ["no_proxy"] = "*"  # notes for a server at home stay at home
    import openai  # slow, and the tick imports this module for its `Request`

    return openai.OpenAI(
        base_url=request.address,
        api_key=os.environ.get(KEY_VARIABLE) or "none",  # it insists on one
        max_retries=0,  # a broken answer may have been paid for, so the tick decides
        timeout=openai.Timeout(None, connect=_SECONDS_TO_CONNECT),  # the wrapper keeps the time
        http_client=openai.DefaultHttpx2Client(follow_redirects=False),
    )


def _format_for(schema: dict[str, Any] | None) -> dict[str, Any]:
    if schema is None:
        return {}
    named = {"name": "answer", "schema": schema, "strict": True}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def _post(client: "openai.OpenAI", body: dict[str, Any]) -> dict[str, Any]:
    import httpx2
    import openai

    try:
        response = client.chat.completions.with_raw_response.create(**body).http_response
    except openai.APIStatusError as error:
        response = error.response
    except openai.APIConnectionError as error:
        cause = error.__cause__
        was_connected = isinstance(cause, httpx2.ReadError | httpx2.RemoteProtocolError)
        kind = "broken" if was_connected else "unreachable"
        return {"type": kind, "cause": str(cause or "") or str(error)}

    try:
        answer = response.json()
    except ValueError:
        answer = response.text
    return {
        "type": "response",
        "at": time.time(),
        "status": response.status_code,
        "retry_after": response.headers.get("Retry-After"),
        "body": answer,
    }


def _refuses_schema(event: dict[str, Any]) -> bool:
    is_refusal = event.get("status") in _REFUSED_REQUEST
    return is_refusal and _ABOUT_THE_SCHEMA.search(str(event["body"])) is not None


if __name__ == "__main__":
    main()

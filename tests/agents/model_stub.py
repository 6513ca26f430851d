"""A scripted stand-in for the model APIs that agent CLIs call (stdlib only).

It lets a test run a real agent binary offline: the stub "asks" for tool calls,
and the binary carries them out with its own tools and permission checks.

Protocols, chosen by the end of the request path:

    /messages                 Anthropic Messages       (claude)
    /responses                OpenAI Responses         (codex)
    /chat/completions         OpenAI chat completions  (cn, copilot, opencode)
    :streamGenerateContent    Gemini, also :generateContent  (gemini)

A script is a list of steps, one per model turn:

    {"tool": "Write", "args": {...}}        call a tool with JSON arguments
    {"tool": "apply_patch", "input": "..."} call a free-form tool (Responses only)
    {"tool": "ping", "namespace": "mcp__demo", "args": {}}   an MCP tool (Responses only)
    {"text": "Done."}                       give the final answer
    {"answer": {...}}                       give a structured answer, as the CLI asks for it
    {"status": 429, "message": "...", "error": {...}}
                                            fail; "error" adds fields to the error object

Any step may add "delay" (seconds) and "headers". The step played is the one whose index
equals the number of tool results in the request, so a retry gets the same answer and one
stub serves many runs. The last step repeats. Requests that offer no tools (titles,
routing) get a short text in place of a tool call.

A script can also be a function that is given each request and returns such a list.

    with ModelStub([{"tool": "Write", "args": {...}}, {"text": "Done."}]) as stub:
        subprocess.run([...], env={"ANTHROPIC_BASE_URL": stub.url, ...})
        assert stub.requests[0].path.startswith("/v1/messages")

It binds to 127.0.0.1 only, accepts any key and never records request headers.
"""

from __future__ import annotations

import contextlib
import json
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

INPUT_TOKENS = 100
OUTPUT_TOKENS = 20
TOTAL_TOKENS = INPUT_TOKENS + OUTPUT_TOKENS

# HTTP status -> (Anthropic/OpenAI error type, Google status)
ERROR_NAMES = {
    400: ("invalid_request_error", "INVALID_ARGUMENT"),
    401: ("authentication_error", "UNAUTHENTICATED"),
    404: ("not_found_error", "NOT_FOUND"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
}


@dataclass(frozen=True)
class Request:
    """One request the stub received; `at` is on the time.monotonic() clock."""

    at: float
    method: str
    path: str
    body: Json

    @property
    def text(self) -> str:
        """Every string in the body: all that the model is shown."""
        return "\n".join(_strings(self.body))


Script = Sequence[Json] | Callable[[Request], Sequence[Json]]


def _strings(node: Any) -> list[str]:
    if isinstance(node, dict):
        return _strings(list(node.values()))
    if isinstance(node, list):
        return [text for child in node for text in _strings(child)]
    return [node] if isinstance(node, str) else []


@dataclass(frozen=True)
class Reply:
    """A complete HTTP response body."""

    content_type: str
    text: str


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _json(value: Json) -> Reply:
    return Reply("application/json", json.dumps(value))


def _sse(events: Sequence[Json], *, named: bool = False, tail: str = "") -> Reply:
    frames = [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ]
    return Reply("text/event-stream", "".join(frames) + tail)


def tool_results(node: Any) -> list[Json]:
    """Return the tool results in a request body of any of the four protocols."""
    if isinstance(node, list):
        return [result for child in node for result in tool_results(child)]
    if not isinstance(node, dict):
        return []
    if (
        node.get("type") in ("tool_result", "function_call_output", "custom_tool_call_output")
        or node.get("role") == "tool"
        or "functionResponse" in node
    ):
        return [node]
    keys = ("messages", "input", "contents", "content", "parts")
    return tool_results([node.get(key) for key in keys])


def _anthropic(step: Json, request: Request) -> Reply:
    block: Json
    if "tool" in step:
        block = {
            "type": "tool_use",
            "id": _new_id("toolu"),
            "name": step["tool"],
            "input": step["args"],
        }
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["args"])}
        stop = "tool_use"
    else:
        block = {"type": "text", "text": step["text"]}
        empty = {**block, "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
        stop = "end_turn"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "usage": usage,
    }
    if not request.body.get("stream"):
        return _json({**message, "content": [block], "stop_reason": stop})
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return _sse(events, named=True)


def _responses(step: Json, request: Request) -> Reply:
    item: Json = {"id": _new_id("item"), "status": "completed"}
    if "tool" not in step:
        content = [{"type": "output_text", "text": step["text"], "annotations": []}]
        item.update(type="message", role="assistant", content=content)
    else:
        item.update(name=step["tool"], call_id=_new_id("call"))
        if "namespace" in step:
            item["namespace"] = step["namespace"]
        if "input" in step:
            item.update(type="custom_tool_call", input=step["input"])
        else:
            item.update(type="function_call", arguments=json.dumps(step["args"]))
    response = {"id": _new_id("resp"), "object": "response", "model": request.body.get("model")}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": TOTAL_TOKENS,
    }
    done = {**response, "status": "completed", "output": [item], "usage": usage}
    if not request.body.get("stream"):
        return _json(done)
    events: list[Json] = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": done},
    ]
    return _sse(events, named=True)


def _chat(step: Json, request: Request) -> Reply:
    message: Json = {"role": "assistant", "content": step.get("text")}
    finish = "stop"
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["args"])}
        message["tool_calls"] = [
            {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        ]
        finish = "tool_calls"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": TOTAL_TOKENS,
    }
    base = {
        "id": _new_id("chatcmpl"),
        "created": int(time.time()),
        "model": request.body.get("model"),
    }
    if not request.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return _json({**base, "object": "chat.completion", "choices": [choice], "usage": usage})
    chunk = {**base, "object": "chat.completion.chunk"}
    events: list[Json] = [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]
    return _sse(events, tail="data: [DONE]\n\n")


def _gemini(step: Json, request: Request) -> Reply:
    part: Json
    if "tool" in step:
        part = {"functionCall": {"name": step["tool"], "args": step["args"]}}
    else:
        part = {"text": step["text"]}
    response = {
        "candidates": [
            {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": TOTAL_TOKENS,
        },
    }
    return _sse([response]) if ":streamGenerateContent" in request.path else _json(response)


def _error(step: Json, request: Request) -> Reply:
    status = step["status"]
    kind, google_status = ERROR_NAMES.get(status, ("api_error", "INTERNAL"))
    error = {"message": step.get("message", f"stub error {status}"), **step.get("error", {})}
    if "generatecontent" in request.path.lower():
        return _json({"error": {"code": status, "status": google_status, **error}})
    return _json({"type": "error", "error": {"type": kind, **error}})


RENDERERS: dict[str, Callable[[Json, Request], Reply]] = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
    ":generateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    server: ModelStub
    protocol_version = "HTTP/1.1"

    def _serve(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        try:
            body = json.loads(raw)
        except ValueError:
            body = {}
        request = Request(time.monotonic(), self.command, self.path, body)
        status, headers, reply = self.server.answer(request)
        payload = reply.text.encode()
        with contextlib.suppress(ConnectionError):  # the client may have been killed
            self.send_response(status)
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Content-Length", str(len(payload)))
            self.send_header("Connection", "close")
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(payload)

    do_GET = do_HEAD = do_POST = _serve

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet; ModelStub.requests is the log."""


class ModelStub(ThreadingHTTPServer):
    """The server. As a context manager it serves from a background thread."""

    def __init__(self, script: Script = ({"text": "Done."},)) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Request] = []

    @property
    def url(self) -> str:
        """The base URL, without /v1."""
        return f"http://127.0.0.1:{self.server_port}"

    @property
    def seen(self) -> str:
        """All that the model has been shown so far."""
        return "\n".join(request.text for request in self.requests)

    def answer(self, request: Request) -> tuple[int, dict[str, str], Reply]:
        """Record a request and return the status, extra headers and body for it."""
        self.requests.append(request)
        path = request.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            return 200, {}, _json({"input_tokens": INPUT_TOKENS, "totalTokens": INPUT_TOKENS})
        render = next((r for suffix, r in RENDERERS.items() if path.endswith(suffix)), None)
        if render is None or request.method != "POST":
            return 404, {}, _error({"status": 404}, request)
        steps = self.script(request) if callable(self.script) else self.script
        step = steps[min(len(tool_results(request.body)), len(steps) - 1)]
        time.sleep(step.get("delay", 0))
        headers = step.get("headers", {})
        if "status" in step:
            return step["status"], headers, _error(step, request)
        if "answer" in step:
            step = _structured(step["answer"], request)
        if "tool" in step and not _offers_tools(request.body):
            step = {"text": "ok"}
        return 200, headers, render(step, request)

    def __enter__(self) -> ModelStub:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.shutdown()
        self.server_close()


def _structured(answer: Json, request: Request) -> Json:
    """Claude takes a structured answer through a tool. The others take it as text."""
    tools = [tool.get("name") for tool in request.body.get("tools") or []]
    if "StructuredOutput" in tools:
        return {"tool": "StructuredOutput", "args": answer}
    return {"text": json.dumps(answer)}


def _offers_tools(body: Json) -> bool:
    """Tools are normally top-level; the Responses API may also carry them in an input item."""
    items = body.get("input")
    holders = [body, *(items if isinstance(items, list) else [])]
    return any(holder.get("tools") for holder in holders)

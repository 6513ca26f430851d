"""An OpenAI-compatible server on loopback, which says what a test tells it to."""

import json

from tests.support.servers import Reply, Site


def completion(text, finish_reason="stop", prompt_tokens=120):
    message = {"role": "assistant", "content": text}
    body = {
        "model": "small",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 30},
    }
    return Reply(json.dumps(body), headers={"Content-Type": "application/json"})


def refusal(status, message):
    return Reply(json.dumps({"error": {"message": message}}), status)


class ModelServer(Site):
    def __init__(self):
        super().__init__()
        self.executor = {"api": f"{self.url}/v1", "model": "small"}
        self._replies = ["A reply."]
        self.serve("/v1/chat/completions", self._complete)

    def says(self, *replies):
        """Each is a text, a `Reply`, or a function that gives either. The last one repeats."""
        self._replies = list(replies)

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.requests]

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]

    def _complete(self, _):
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        if callable(reply):
            reply = reply()
        return completion(reply) if isinstance(reply, str) else reply

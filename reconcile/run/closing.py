"""Whether a CLI has said that it is done, though its process is still there.

Some print their result and then hang, on an MCP server or a connection. The work is paid for by
then. The wrapper loads this module, so it imports only the standard library.

Each line is parsed, and only the event's own keys count. An agent's words, a tool's result and a
structured answer all lie deeper in an event, so they cannot pass for one.
"""

import json
import time

Shape = dict[str, object]  # an event has it if it has these keys with these values


class Watch:
    """Follows a CLI's standard output. `Closing` in `executors/base.py` explains the shapes."""

    def __init__(
        self,
        *,
        success: Shape,
        going_on: list[Shape],
        tasks_changed: Shape | None,
        no_tasks: Shape,
    ) -> None:
        self._success = success
        self._going_on = going_on
        self._tasks_changed = tasks_changed
        self._no_tasks = no_tasks
        self._has_tasks = False
        self._done_at = 0.0
        self.has_succeeded = False

    def note(self, lines: list[bytes]) -> None:
        """Take in the next whole lines."""
        for line in lines:
            event = _parse(line)
            if _fits(event, self._success):
                self.has_succeeded = True
                self._done_at = time.monotonic()
            elif any(_fits(event, shape) for shape in self._going_on):
                self.has_succeeded = False
            elif self._tasks_changed and _fits(event, self._tasks_changed):
                self._has_tasks = not _fits(event, self._no_tasks)
                self._done_at = time.monotonic()  # a task's end may begin another turn

    def has_lingered_for(self, seconds: float) -> bool:
        """Whether it has succeeded, and has had nothing to wait for in all that time."""
        if not self.has_succeeded or self._has_tasks:
            return False
        return time.monotonic() - self._done_at > seconds


def _parse(line: bytes) -> Shape:
    if not line.startswith(b"{"):
        return {}
    try:
        event: Shape = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return event


def _fits(event: Shape, shape: Shape) -> bool:
    return all(key in event and event[key] == value for key, value in shape.items())

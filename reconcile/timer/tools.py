"""Running a service manager's tools: systemctl, loginctl and launchctl."""

import subprocess

from msgspec import Struct

_TIMEOUT_SECONDS = 60


class Answer(Struct, frozen=True, kw_only=True):
    """What came of a tool."""

    ok: bool
    printed: str  # on standard output
    complaint: str  # why it failed, on one line


def call(*command: str) -> Answer:
    """Run a tool. One that is missing or hangs counts as one that failed."""
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        return Answer(ok=False, printed="", complaint=f"{command[0]} is not on PATH")
    except (OSError, subprocess.TimeoutExpired) as error:
        return Answer(ok=False, printed="", complaint=_on_one_line(str(error)))

    complaint = _on_one_line(result.stderr or result.stdout) or f"exit code {result.returncode}"
    return Answer(ok=result.returncode == 0, printed=result.stdout, complaint=complaint)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())

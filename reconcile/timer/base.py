"""What both kinds of timer share: the command, its environment, and all-or-nothing files."""

import os
import subprocess
import sys
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from reconcile import places
from reconcile.model.errors import FatalError

Finding = tuple[str, str]  # cause, remedy

REINSTALL = "Run `reconcile install` again."

# Besides PATH, only these variables reach a unit: the folders of our cache and of the CLIs' logins.
_FOLDERS = (
    "RECONCILE_CACHE_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
)
_KEYS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "CONTINUE_API_KEY",
    "COPILOT_GITHUB_TOKEN",
    "CURSOR_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
)


@dataclass(frozen=True)
class TimerState:
    """How a timer stands. `environment` is what its ticks get, and may hold API keys."""

    installed: bool = False
    active: bool = False
    path: str = ""
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    findings: list[Finding] = field(default_factory=list)


class Timer(ABC):
    """One vault's timer. Its name comes from the vault's path, so each vault has its own."""

    def __init__(self, vault: Path) -> None:
        self.vault = Path(os.path.realpath(vault))
        self.key = places.vault_key(str(self.vault))

    @abstractmethod
    def files(self) -> dict[Path, str]:
        """What `install` would write."""

    @abstractmethod
    def install(self) -> list[str]:
        """Start the timer and return lines for the user, or raise Trouble and change nothing."""

    @abstractmethod
    def uninstall(self) -> list[str]:
        """Stop the timer and a running tick, remove its files, and return lines for the user."""

    @abstractmethod
    def state(self) -> TimerState:
        """How the installed timer stands. Changes nothing."""

    def command(self) -> list[str]:
        """The tick as a timer starts it."""
        return [*_program(), "--vault", str(self.vault), "--timer"]


def _program() -> list[str]:
    # Links stay unresolved: ~/.local/bin/reconcile outlives the environment that it points into.
    for candidate in (sys.argv[0], os.path.join(sysconfig.get_path("scripts"), "reconcile")):
        if os.path.basename(candidate) == "reconcile" and _runnable(candidate):
            return [os.path.abspath(candidate)]
    return [sys.executable, "-P", "-m", "reconcile"]


def _runnable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def template(name: str) -> str:
    """A file of `systemd/` or `launchd/`, from inside the wheel or from the top of a checkout."""
    here = Path(__file__).resolve().parent
    for folder in (here / "units", here.parents[1]):
        with suppress(FileNotFoundError):
            return (folder / name).read_text(encoding="utf-8")
    raise FatalError(name, "this template is missing from the installation", "Reinstall reconcile.")


def carried_environment() -> dict[str, str]:
    """The variables to write into a unit. A tick starts elsewhere, so no path is relative."""
    search = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    carried = {"PATH": os.pathsep.join(dict.fromkeys(search)) or os.defpath}
    for name in _FOLDERS:
        if folder := os.environ.get(name):
            carried[name] = os.path.abspath(os.path.expanduser(folder))
    return carried


def key_advice(environment: Mapping[str, str], where: str) -> list[str]:
    """A line that names the API keys which this shell has and the timer's ticks lack."""
    names = ", ".join(name for name in _KEYS if os.environ.get(name) and name not in environment)
    if not names:
        return []
    return [f"The timer does not inherit {names}. If an agent needs that, set it {where}."]


def program_findings(program: str) -> list[Finding]:
    """Whether the unit's program is still there, and the Python that its first line names."""
    if not _runnable(program):
        return [(f"the timer starts {program}, which is gone", REINSTALL)]
    with suppress(OSError), open(program, "rb") as file:
        line = os.fsdecode(file.readline(4096)).strip()
        if line.startswith("#!/") and not _runnable(python := line[2:].split()[0]):
            cause = f"the timer starts {program}, whose interpreter {python} is gone"
            return [(cause, "Reinstall reconcile, then run `reconcile install` again.")]
    return []


def exit_findings(code: int, log: str) -> list[Finding]:
    """What the last tick's exit code says."""
    if not code:
        return []
    meanings = {1: "a run failed", 2: "config, vault or manifest trouble"}
    cause = f"the timer's last tick exited with {code}"
    if code in meanings:
        cause += f" ({meanings[code]})"
    return [(cause, f"See `reconcile status` and {log}.")]


def call(*command: str) -> subprocess.CompletedProcess[str]:
    """Run a service manager's tool. One that is missing or hangs counts as one that failed."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=60,
        )
    except FileNotFoundError:
        reason = f"{command[0]} is not on PATH"
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    return subprocess.CompletedProcess(command, 127, "", reason)


def complaint(result: subprocess.CompletedProcess[str]) -> str:
    """Why a tool failed, on one line."""
    return " ".join((result.stderr or result.stdout).split()) or f"exit code {result.returncode}"


@contextmanager
def written(files: Mapping[Path, str]) -> Iterator[None]:
    """Write the files, and put back what was there if that or the block fails."""
    before: dict[Path, bytes | None] = {}
    try:
        for path, text in files.items():
            try:
                old = path.read_bytes() if path.exists() else None
                _replace(path, text.encode())
            except OSError as error:
                cause = f"cannot be written: {error.strerror}"
                raise FatalError(str(path), cause, "Check its folder and the disk.") from error
            before[path] = old
        yield
    except BaseException:
        for path, old in before.items():
            with suppress(OSError):
                if old is None:
                    path.unlink()
                else:
                    _replace(path, old)
        raise


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(data)
        temporary.chmod(0o644)  # launchd refuses a file that others can write
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove(*paths: Path) -> None:
    """Delete those of the files that exist."""
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            cause = f"cannot be removed: {error.strerror}"
            raise FatalError(str(path), cause, "Check its folder's permissions.") from error

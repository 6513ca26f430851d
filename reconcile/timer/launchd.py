"""A launchd agent, the timer of macOS.

launchd reads a plist only when the job is loaded, and refuses to load a job that is loaded already,
still stopping or disabled. So a change means: unload, wait, enable, load.
"""

import os
import plistlib
import re
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from reconcile.model.errors import FatalError
from reconcile.timer import environment, log, program, tools, unit_files
from reconcile.timer.base import REINSTALL, Finding, Timer, TimerState, exit_findings

_DEFAULT_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"  # what launchd gives a job that sets none
_WHERE_KEYS_GO = "in secrets.yaml under `defaults: {env: ...}`"

# macOS lets a program into these only with the user's consent, which a timer cannot ask for.
# They are in the home folder, unless absolute.
_PROTECTED = (
    "Desktop",
    "Documents",
    "Downloads",
    "Library/Mobile Documents",  # iCloud Drive
    "Library/CloudStorage",
    "/Volumes",
)

_LAST_EXIT_CODE = re.compile(r"last exit code = (\d+)")  # a line of `launchctl print`

_STOP_SECONDS = 25  # above the plist's ExitTimeOut, after which launchd kills the tick
_LOAD_ATTEMPTS = 3
_PAUSE_SECONDS = 0.5


class LaunchdTimer(Timer):
    """`local.reconcile.KEY`, in the user's GUI session, where the keychain can be reached."""

    def __init__(self, vault: Path, watched: Iterable[Path] = ()) -> None:
        super().__init__(vault, watched)
        self.label = f"local.reconcile.{self.key}"
        self.plist = Path.home() / "Library/LaunchAgents" / f"{self.label}.plist"
        self.log = log.path_for(self.label)
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.label}"

    def files(self) -> dict[Path, str]:
        job = plistlib.loads(unit_files.template("launchd/local.reconcile.plist").encode())
        job["Label"] = self.label
        job["ProgramArguments"] = program.tick_command(self.vault)
        job["EnvironmentVariables"] = environment.carried_variables()
        job["StandardOutPath"] = str(self.log)
        job["StandardErrorPath"] = str(self.log)
        job["WatchPaths"] = [str(folder) for folder in self.watched]
        if not self.watched:
            del job["WatchPaths"]
        try:
            return {self.plist: plistlib.dumps(job, sort_keys=False).decode()}
        except ValueError as error:
            cause = "a plist cannot hold a path with a control character"
            raise FatalError(str(self.vault), cause, "Rename the folder that has one.") from error

    def install(self) -> list[str]:
        files = self.files()
        wanted_job = plistlib.loads(files[self.plist].encode())
        was_loaded = self._is_loaded()
        # Reloading ends a running tick, so it is done only for a change.
        if not was_loaded or self._installed_job() != wanted_job:
            self._write_and_reload(files, was_loaded=was_loaded)

        lines = [
            f"Installed {self.label}: a tick starts every minute while you are logged in.",
            f"What ticks print is in {self.log}.",
        ]
        lines += [finding.as_note() for finding in self._access_findings()]
        lines += environment.key_advice({}, _WHERE_KEYS_GO)
        return lines

    def _write_and_reload(self, files: dict[Path, str], *, was_loaded: bool) -> None:
        with suppress(OSError):
            self.log.parent.mkdir(parents=True, exist_ok=True)
        try:
            with unit_files.written(files):
                self._unload()
                self._load()
        except BaseException:
            # The old plist is back in place, so the timer that worked can be started again.
            if was_loaded and not self._is_loaded():
                with suppress(FatalError):
                    self._load()
            raise

    def uninstall(self) -> list[str]:
        if not os.path.lexists(self.plist) and not self._is_loaded():
            return [f"No timer is installed for {self.vault}."]
        self._unload()
        unit_files.remove(self.plist, self.log, log.predecessor(self.log))
        return [f"Removed {self.label} and its log."]

    def state(self) -> TimerState:
        if not os.path.exists(self.plist):
            return TimerState()
        job = self._installed_job()
        findings = self._command_findings(job)
        if job and "ProcessType" not in job:  # as an earlier release wrote it
            cause = "launchd slows the timer's ticks down, as its plist sets no ProcessType"
            findings.append(Finding(cause, REINSTALL))
        if job:
            findings += self._watch_findings(_watched_by(job))

        loaded_job = _launchctl("print", self._target)
        if not loaded_job.ok:
            findings.append(Finding("the timer is installed but not loaded", REINSTALL))
        exit_code = _last_exit_code(loaded_job.printed)
        if exit_code is not None:
            findings += exit_findings(exit_code, str(self.log))
        if exit_code != 0:  # a tick that ended well has shown that macOS lets it in
            findings += self._access_findings()

        variables = _variables_of(job)
        return TimerState(
            installed=True,
            active=loaded_job.ok,
            path=variables["PATH"],
            environment=variables,
            findings=findings,
        )

    def _installed_job(self) -> dict[str, Any]:
        """What the plist says. Empty if it is missing or damaged."""
        try:
            job = plistlib.loads(self.plist.read_bytes())
        except (OSError, ValueError, ExpatError):
            return {}
        return job if isinstance(job, dict) else {}

    def _is_loaded(self) -> bool:
        return _launchctl("print", self._target).ok

    def _unload(self) -> None:
        if not self._is_loaded():
            return
        answer = _launchctl("bootout", self._target)  # returns while the job is still stopping
        deadline = time.monotonic() + _STOP_SECONDS
        while self._is_loaded():
            if time.monotonic() > deadline:
                cause = f"launchd did not stop it: {answer.complaint}"
                raise FatalError(self.label, cause, f"See `launchctl print {self._target}`.")
            time.sleep(_PAUSE_SECONDS)

    def _load(self) -> None:
        _launchctl("enable", self._target)
        # For a moment after an unload, launchd can still refuse.
        for _ in range(_LOAD_ATTEMPTS):
            answer = _launchctl("bootstrap", self._domain, str(self.plist))
            if answer.ok:
                return
            time.sleep(_PAUSE_SECONDS)
        remedy = "Nothing was changed. Log in at the Mac's own screen, and run it without sudo."
        raise FatalError("launchctl bootstrap", answer.complaint, remedy)

    def _command_findings(self, job: dict[str, Any]) -> list[Finding]:
        command = job.get("ProgramArguments")
        if not isinstance(command, list) or not command:
            return [Finding(f"{self.plist} is damaged or starts nothing", REINSTALL)]
        return program.findings(str(command[0]))

    def _access_findings(self) -> list[Finding]:
        """Whether the vault is in a folder that macOS guards."""
        home = Path.home().resolve()
        # macOS grants access to the program itself, never to a virtual environment's link to it.
        python = os.path.realpath(sys.executable)
        for name in _PROTECTED:
            if self.vault.is_relative_to(home / name):
                cause = f"macOS may keep a timer out of {home / name}, though Terminal gets in"
                remedy = (
                    "Move the vault elsewhere, or give Full Disk Access (System Settings, "
                    f"Privacy & Security) to {python}."
                )
                return [Finding(cause, remedy)]
        return []


def _launchctl(*arguments: str) -> tools.Answer:
    return tools.call("launchctl", *arguments)


def _last_exit_code(description: str) -> int | None:
    """None if no tick has ended yet."""
    match = _LAST_EXIT_CODE.search(description)
    return int(match[1]) if match else None


def _watched_by(job: dict[str, Any]) -> list[Path]:
    declared = job.get("WatchPaths")
    if not isinstance(declared, list):
        return []
    return [Path(folder) for folder in declared if isinstance(folder, str) and folder]


def _variables_of(job: dict[str, Any]) -> dict[str, str]:
    """The environment that the job's ticks get."""
    variables = {"HOME": str(Path.home()), "PATH": _DEFAULT_PATH}
    declared = job.get("EnvironmentVariables")
    if isinstance(declared, dict):
        # launchd ignores a value that is not a string.
        variables |= {name: value for name, value in declared.items() if isinstance(value, str)}
    return variables

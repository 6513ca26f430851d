"""A launchd agent."""

import os
import plistlib
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from reconcile.model.errors import FatalError
from reconcile.timer import base
from reconcile.timer.base import REINSTALL, Finding, Timer, TimerState

_DEFAULT_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_ICLOUD = "Library/Mobile Documents"
_PROTECTED = ("Desktop", "Documents", "Downloads", _ICLOUD, "Library/CloudStorage", "/Volumes")
_WHERE_KEYS_GO = "in secrets.yaml under `defaults: {env: ...}`"
_STOP_SECONDS = 25  # above the plist's ExitTimeOut
_ATTEMPTS = 3
_PAUSE_SECONDS = 0.5


class LaunchdTimer(Timer):
    """`local.reconcile.KEY`, in the user's GUI session, where the keychain can be reached."""

    def __init__(self, vault: Path) -> None:
        super().__init__(vault)
        self.label = f"local.reconcile.{self.key}"
        self.plist = Path.home() / "Library/LaunchAgents" / f"{self.label}.plist"
        self.log = Path.home() / "Library/Logs" / f"{self.label}.log"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.label}"

    def files(self) -> dict[Path, str]:
        job = plistlib.loads(base.template("launchd/local.reconcile.plist").encode()) | {
            "Label": self.label,
            "ProgramArguments": self.command(),
            "EnvironmentVariables": base.carried_environment(),
            "StandardOutPath": str(self.log),
            "StandardErrorPath": str(self.log),
        }
        try:
            return {self.plist: plistlib.dumps(job, sort_keys=False).decode()}
        except ValueError as error:
            cause = "a plist cannot hold a path with a control character"
            raise FatalError(str(self.vault), cause, "Rename the folder that has one.") from error

    def install(self) -> list[str]:
        files = self.files()
        was_loaded = self._is_loaded()
        # Reloading ends a running tick, so it is done only for a change.
        if not was_loaded or self._job() != plistlib.loads(files[self.plist].encode()):
            with suppress(OSError):
                self.log.parent.mkdir(parents=True, exist_ok=True)
            try:
                with base.written(files):
                    self._unload()
                    self._load()
            except BaseException:
                if was_loaded and not self._is_loaded():
                    with suppress(FatalError):
                        self._load()
                raise
        return [
            f"Installed {self.label}: a tick starts every minute while you are logged in.",
            f"What ticks print is in {self.log}.",
            *(f"Note: {cause}. {remedy}" for cause, remedy in self._folder_findings()),
            *base.key_advice({}, _WHERE_KEYS_GO),
        ]

    def uninstall(self) -> list[str]:
        if not os.path.lexists(self.plist) and not self._is_loaded():
            return [f"No timer is installed for {self.vault}."]
        self._unload()
        base.remove(self.plist, self.log)
        return [f"Removed {self.label} and its log."]

    def state(self) -> TimerState:
        if not os.path.exists(self.plist):
            return TimerState()
        job = self._job()
        environment = {"HOME": str(Path.home()), "PATH": _DEFAULT_PATH}
        if isinstance(variables := job.get("EnvironmentVariables"), dict):
            environment |= {name: v for name, v in variables.items() if isinstance(v, str)}
        if isinstance(command := job.get("ProgramArguments"), list) and command:
            findings = base.program_findings(str(command[0]))
        else:
            findings = [(f"{self.plist} is damaged or starts nothing", REINSTALL)]
        answer = _launchctl("print", self._target)
        if answer.returncode:
            findings.append(("the timer is installed but not loaded", REINSTALL))
        last = re.search(r"last exit code = (\d+)", answer.stdout)
        if last:
            findings += base.exit_findings(int(last[1]), str(self.log))
        # A tick that ended well has shown that macOS lets it in.
        findings += self._folder_findings(has_access=bool(last and last[1] == "0"))
        return TimerState(True, not answer.returncode, environment["PATH"], environment, findings)

    def _job(self) -> dict[str, Any]:
        try:
            job = plistlib.loads(self.plist.read_bytes())
        except (OSError, ValueError, ExpatError):
            return {}
        return job if isinstance(job, dict) else {}

    def _is_loaded(self) -> bool:
        return not _launchctl("print", self._target).returncode

    def _unload(self) -> None:
        if not self._is_loaded():
            return
        answer = _launchctl("bootout", self._target)  # returns while the job is still stopping
        deadline = time.monotonic() + _STOP_SECONDS
        while self._is_loaded():
            if time.monotonic() > deadline:
                cause = f"launchd did not stop it: {base.complaint(answer)}"
                raise FatalError(self.label, cause, f"See `launchctl print {self._target}`.")
            time.sleep(_PAUSE_SECONDS)

    def _load(self) -> None:
        _launchctl("enable", self._target)
        for _ in range(_ATTEMPTS):
            answer = _launchctl("bootstrap", self._domain, str(self.plist))
            if not answer.returncode:
                return
            time.sleep(_PAUSE_SECONDS)
        remedy = "Nothing was changed. Log in at the Mac's own screen, and run it without sudo."
        raise FatalError("launchctl bootstrap", base.complaint(answer), remedy)

    def _folder_findings(self, has_access: bool = False) -> list[Finding]:
        home = Path.home().resolve()
        folder = next((name for name in _PROTECTED if self.vault.is_relative_to(home / name)), None)
        findings = []
        if folder and not has_access:
            cause = f"macOS may keep a timer out of {home / folder}, though Terminal gets in"
            remedy = (
                "Move the vault elsewhere, or give Full Disk Access (System Settings, "
                "Privacy & Security) to the Python that runs reconcile."
            )
            findings.append((cause, remedy))
        if folder == _ICLOUD:
            cause = (
                "the vault is in iCloud Drive, and a note that was evicted waits until it is back"
            )
            findings.append((cause, 'In Finder, choose "Keep Downloaded" for the vault.'))
        return findings


def _launchctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    return base.call("launchctl", *arguments)

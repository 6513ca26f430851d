"""A systemd user timer and its service."""

import os
import re
import subprocess
from pathlib import Path

from reconcile.model.errors import FatalError
from reconcile.timer import base, unit_syntax
from reconcile.timer.base import REINSTALL, Finding, Timer, TimerState

_NO_MANAGER = (
    "Use a login session of your own, not su or sudo. "
    "Without systemd, start `reconcile --vault VAULT --timer` from cron."
)
_WHERE_KEYS_GO = "in ~/.config/reconcile/env, or in secrets.yaml under `defaults: {env: ...}`"


class SystemdTimer(Timer):
    """`reconcile-KEY.timer` and `reconcile-KEY.service`, among the user's own units."""

    def __init__(self, vault: Path) -> None:
        super().__init__(vault)
        config = os.environ.get("XDG_CONFIG_HOME", "")
        folder = Path(config if os.path.isabs(config) else Path.home() / ".config", "systemd/user")
        self.service = folder / f"reconcile-{self.key}.service"
        self.timer = self.service.with_suffix(".timer")
        self._link = folder / "timers.target.wants" / self.timer.name
        self._journal = f"`journalctl --user -u {self.service.name}`"

    def files(self) -> dict[Path, str]:
        command = self.command()
        if re.search(r"""["'\\\x00-\x1f\x7f]""", command[0]):
            cause = "systemd starts no program whose path has a quote or a backslash"
            raise FatalError(command[0], cause, "Install reconcile in another folder.")
        about = f"Reconcile {unit_syntax.label(str(self.vault))}"
        variables = base.carried_environment().items()
        service = {
            "Description": [about],
            "ExecStart": [unit_syntax.command_line(command)],
            "Environment": [unit_syntax.quote(f"{name}={value}") for name, value in variables],
        }
        timer = {"Description": [f"{about} every minute"]}
        return {
            self.service: unit_syntax.fill(base.template("systemd/reconcile.service"), service),
            self.timer: unit_syntax.fill(base.template("systemd/reconcile.timer"), timer),
        }

    def install(self) -> list[str]:
        files = self.files()
        if (answer := _systemctl("show-environment")).returncode:
            raise FatalError("systemctl --user", base.complaint(answer), _NO_MANAGER)
        was_enabled = self._link.is_symlink()
        try:
            with base.written(files):
                self._require("daemon-reload")
                self._require("enable", "--now", self.timer.name)
        except BaseException:
            if not was_enabled:
                _systemctl("stop", self.timer.name)
                if self._link.is_symlink():
                    base.remove(self._link)
            _systemctl("daemon-reload")
            raise
        environment, _ = _environment(files[self.service], answer.stdout)
        return [
            f"Installed {self.timer.name}: a tick starts every minute.",
            f"What ticks print is in {self._journal}.",
            *(f"Note: {cause}. {remedy}" for cause, remedy in _linger_findings()),
            *base.key_advice(environment, _WHERE_KEYS_GO),
        ]

    def uninstall(self) -> list[str]:
        units = [unit for unit in (self.timer, self.service) if os.path.lexists(unit)]
        if not units and not self._link.is_symlink():
            return [f"No timer is installed for {self.vault}."]
        lines = [f"Removed {self.timer.name} and its service."]
        if (answer := _systemctl("show-environment")).returncode:
            lines.append(
                f"systemd did not answer ({base.complaint(answer)}). "
                f"If the timer still runs: `systemctl --user stop {self.timer.name}`."
            )
        else:
            for unit in units:  # a tick that is running outlives its timer
                if _systemctl("stop", unit.name).returncode and _is_running(unit):
                    remedy = f"See `systemctl --user status {unit.name}`."
                    raise FatalError(unit.name, "systemd could not stop it", remedy)
        base.remove(self._link, *units)
        _systemctl("daemon-reload")
        _systemctl("reset-failed", self.service.name, self.timer.name)
        return lines

    def state(self) -> TimerState:
        if not os.path.exists(self.service) and not os.path.exists(self.timer):
            return TimerState()
        drop_ins = sorted(self.service.parent.glob(f"{self.service.name}.d/*.conf"))
        unit = "\n".join(map(_read, [self.service, *drop_ins]))
        manager = _systemctl("show-environment")
        environment, findings = _environment(unit, manager.stdout)
        if command := unit_syntax.words(" ".join(unit_syntax.values(unit, "ExecStart"))):
            findings += base.program_findings(command[0])
        else:
            findings.append((f"{self.service} is missing or starts nothing", REINSTALL))
        active = False
        if manager.returncode:
            findings.append((f"systemd did not answer: {base.complaint(manager)}", _NO_MANAGER))
        else:
            active = _is_running(self.timer)
            findings += self._manager_findings(active)
        return TimerState(True, active, environment.get("PATH", ""), environment, findings)

    def _manager_findings(self, active: bool) -> list[Finding]:
        findings = _linger_findings()
        if not active:
            findings.append(("the timer is installed but stopped", REINSTALL))
        elif not self._link.is_symlink():
            findings.append(("the timer is disabled, so a restart ends it", REINSTALL))
        last = _show(self.service, "Result,ExecMainStatus")
        if (result := last.get("Result", "success")) not in ("success", "exit-code"):
            cause = f'the timer\'s last tick ended with "{result}"'
            return [*findings, (cause, f"See {self._journal}.")]
        return findings + base.exit_findings(int(last.get("ExecMainStatus") or 0), self._journal)

    def _require(self, *arguments: str) -> None:
        if (answer := _systemctl(*arguments)).returncode:
            remedy = "Nothing was changed. `reconcile install --print` shows the units."
            raise FatalError(f"systemctl --user {arguments[0]}", base.complaint(answer), remedy)


def _systemctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    return base.call("systemctl", "--user", *arguments)


def _show(unit: Path, properties: str) -> dict[str, str]:
    lines = _systemctl("show", f"--property={properties}", unit.name).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line)


def _is_running(unit: Path) -> bool:
    # A oneshot service is "activating" for as long as it runs.
    return _show(unit, "ActiveState").get("ActiveState") in ("active", "activating", "deactivating")


def _linger_findings() -> list[Finding]:
    answer = base.call("loginctl", "show-user", str(os.getuid()), "--property=Linger")
    if answer.stdout.strip() != "Linger=no":
        return []
    remedy = "To keep it running, run `loginctl enable-linger`."
    return [("linger is off, so the timer stops when you log out", remedy)]


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _environment(unit: str, manager: str) -> tuple[dict[str, str], list[Finding]]:
    """The manager's variables, then the unit's, then those of its files; the last one wins."""
    environment = {"HOME": str(Path.home())} | unit_syntax.manager_environment(manager)
    assignments = unit_syntax.words(" ".join(unit_syntax.values(unit, "Environment")))
    environment |= dict(word.split("=", 1) for word in assignments if "=" in word)
    findings = []
    for name in unit_syntax.values(unit, "EnvironmentFile"):
        path = Path(name.removeprefix("-"))
        text = _read(path)
        environment |= unit_syntax.environment_file(text)
        if re.search(r"^[ \t]*export[ \t]", text, re.MULTILINE):
            findings.append((f"systemd skips the `export` lines of {path}", "Write NAME=value."))
        if text and path.stat().st_mode & 0o044:
            findings.append((f"other users can read {path}", "Run `chmod 600` on it."))
    return environment, findings

"""A systemd user timer, its path unit and their service, the timer of Linux.

The templates in the repository's `systemd/` folder give the reason for each setting.
"""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from reconcile.model.errors import FatalError
from reconcile.timer import environment, program, tools, unit_files, unit_syntax
from reconcile.timer.base import REINSTALL, Finding, Timer, TimerState, exit_findings

_NO_MANAGER = (
    "Use a login session of your own, not su or sudo. "
    "Without systemd, start `reconcile --vault VAULT --timer` from cron."
)
_WHERE_KEYS_GO = "in ~/.config/reconcile/env, or in secrets.yaml under `defaults: {env: ...}`"

# Quotes, backslashes and control characters, which no escape gets into a program's path.
_UNSTARTABLE = re.compile(r"""["'\\\x00-\x1f\x7f]""")
# A line as a shell profile would have it.
_EXPORT_LINE = re.compile(r"^[ \t]*export[ \t]", re.MULTILINE)

# A oneshot service is "activating" for as long as it runs.
_RUNNING_STATES = ("active", "activating", "deactivating")


class SystemdTimer(Timer):
    """`reconcile-KEY.timer`, `.path` and `.service`, among the user's own units."""

    def __init__(self, vault: Path, watched: Iterable[Path] = ()) -> None:
        super().__init__(vault, watched)
        folder = _units_folder()
        self.service = folder / f"reconcile-{self.key}.service"
        self.timer = folder / f"reconcile-{self.key}.timer"
        self.path_unit = folder / f"reconcile-{self.key}.path"
        self._enabling_link = folder / "timers.target.wants" / self.timer.name
        self._journal = f"`journalctl --user -u {self.service.name}`"

    def files(self) -> dict[Path, str]:
        command = program.tick_command(self.vault)
        if _UNSTARTABLE.search(command[0]):
            cause = "systemd starts no program whose path has a quote or a backslash"
            raise FatalError(command[0], cause, "Install reconcile in another folder.")

        description = f"Reconcile {unit_syntax.label(str(self.vault))}"
        assignments = [f"{name}={value}" for name, value in environment.carried_variables().items()]
        service = unit_syntax.fill(
            unit_files.template("systemd/reconcile.service"),
            {
                "Description": [description],
                "ExecStart": [unit_syntax.command_line(program.with_shortcut(command))],
                "Environment": [unit_syntax.quote(assignment) for assignment in assignments],
            },
        )
        timer = unit_syntax.fill(
            unit_files.template("systemd/reconcile.timer"),
            {"Description": [f"{description} every minute"], "Wants": [self.path_unit.name]},
        )
        files = {self.service: service, self.timer: timer}
        if self.watched:  # systemd refuses a path unit without a path
            files[self.path_unit] = unit_syntax.fill(
                unit_files.template("systemd/reconcile.path"),
                {
                    "Description": [f"{description} on a save"],
                    "PartOf": [self.timer.name],
                    "PathChanged": [unit_syntax.folder(folder) for folder in self.watched],
                },
            )
        return files

    def install(self) -> list[str]:
        files = self.files()
        manager = _ask_manager()
        if not manager.ok:
            raise FatalError("systemctl --user", manager.complaint, _NO_MANAGER)
        self._write_and_enable(files)

        lines = [
            f"Installed {self.timer.name}: a tick starts every minute.",
            f"What ticks print is in {self._journal}.",
        ]
        findings = self._renew_path_unit() + _linger_findings()
        lines += [finding.as_note() for finding in findings]
        lines += environment.key_advice(_variables_of(files[self.service], manager), _WHERE_KEYS_GO)
        return lines

    def _write_and_enable(self, files: dict[Path, str]) -> None:
        was_enabled = self._is_enabled()
        try:
            with unit_files.written(files):
                _require("daemon-reload")
                _require("enable", "--now", self.timer.name)
        except BaseException:
            # The files are as they were. A timer that worked stays, and a new one is taken back.
            if not was_enabled:
                _systemctl("stop", self.timer.name)  # and the path unit with it
                if self._is_enabled():
                    unit_files.remove(self._enabling_link)
            _systemctl("daemon-reload")
            raise

    def _renew_path_unit(self) -> list[Finding]:
        """Have it watch today's folders. The timer works without it, so a failure is no error."""
        if self.watched:
            # A timer that was running already has not brought it along.
            _systemctl("restart", self.path_unit.name)
            return self._path_unit_findings()
        if os.path.lexists(self.path_unit):
            _stop(self.path_unit)
            unit_files.remove(self.path_unit)
            _systemctl("daemon-reload")
        return []

    def uninstall(self) -> list[str]:
        # The service comes last, or the others could start it again. A tick that is running
        # outlives them, so it is stopped too.
        in_order = (self.timer, self.path_unit, self.service)
        units = [unit for unit in in_order if os.path.lexists(unit)]
        if not units and not self._is_enabled():
            return [f"No timer is installed for {self.vault}."]

        lines = [f"Removed {self.timer.name} and its service."]
        manager = _ask_manager()
        if manager.ok:
            for unit in units:
                _stop(unit)
        else:
            lines.append(
                f"systemd did not answer ({manager.complaint}). "
                f"If the timer still runs: `systemctl --user stop {self.timer.name}`."
            )
        unit_files.remove(self._enabling_link, *units)
        _systemctl("daemon-reload")
        # A unit that has failed stays listed even when its file is gone.
        _systemctl("reset-failed", *(unit.name for unit in in_order))
        return lines

    def state(self) -> TimerState:
        if not os.path.exists(self.service) and not os.path.exists(self.timer):
            return TimerState()
        service = self._installed_service()
        findings = _environment_file_findings(service) + self._command_findings(service)
        watched = unit_syntax.values(_read(self.path_unit), "PathChanged")
        findings += self._watch_findings(map(Path, watched))

        manager = _ask_manager()
        active = manager.ok and _is_running(self.timer)
        if manager.ok:
            findings += _linger_findings()
            findings += self._timer_findings(active=active)
            if active and watched:
                findings += self._path_unit_findings()
            findings += self._last_tick_findings()
        else:
            findings.append(Finding(f"systemd did not answer: {manager.complaint}", _NO_MANAGER))

        variables = _variables_of(service, manager)
        return TimerState(
            installed=True,
            active=active,
            path=variables.get("PATH", ""),
            environment=variables,
            findings=findings,
        )

    def _is_enabled(self) -> bool:
        return self._enabling_link.is_symlink()

    def _installed_service(self) -> str:
        """The service's text, with what the user has added through `systemctl edit`."""
        drop_ins = sorted(self.service.parent.glob(f"{self.service.name}.d/*.conf"))
        return "\n".join(_read(path) for path in (self.service, *drop_ins))

    def _command_findings(self, service: str) -> list[Finding]:
        command = _words_of(service, "ExecStart")
        if not command:
            return [Finding(f"{self.service} is missing or starts nothing", REINSTALL)]
        return program.findings(program.started_by(command))

    def _timer_findings(self, *, active: bool) -> list[Finding]:
        if not active:
            return [Finding("the timer is installed but stopped", REINSTALL)]
        if not self._is_enabled():
            return [Finding("the timer is disabled, so a restart ends it", REINSTALL)]
        return []

    def _path_unit_findings(self) -> list[Finding]:
        if _is_running(self.path_unit):
            return []
        cause = "systemd does not watch the folders, so a save waits for the next minute's tick"
        remedy = (
            f"See `systemctl --user status {self.path_unit.name}`: if there are too many open "
            f"files, raise fs.inotify.max_user_instances. {REINSTALL}"
        )
        return [Finding(cause, remedy)]

    def _last_tick_findings(self) -> list[Finding]:
        properties = _properties(self.service, "Result,ExecMainStatus")
        result = properties.get("Result", "success")
        if result not in ("success", "exit-code"):
            # It was killed, as by a signal or for want of memory, and so has no exit code.
            cause = f'the timer\'s last tick ended with "{result}"'
            return [Finding(cause, f"See {self._journal}.")]
        return exit_findings(int(properties.get("ExecMainStatus") or 0), self._journal)


def _units_folder() -> Path:
    config_home = os.environ.get("XDG_CONFIG_HOME", "")
    if os.path.isabs(config_home):  # the XDG rules say to ignore a relative one
        return Path(config_home, "systemd/user")
    return Path.home() / ".config/systemd/user"


def _systemctl(*arguments: str) -> tools.Answer:
    return tools.call("systemctl", "--user", *arguments)


def _ask_manager() -> tools.Answer:
    """Whether the user's systemd can be reached. What it prints is its environment."""
    return _systemctl("show-environment")


def _require(*arguments: str) -> None:
    """A step of the installation, which must succeed."""
    answer = _systemctl(*arguments)
    if not answer.ok:
        remedy = "Nothing was changed. `reconcile install --print` shows the units."
        raise FatalError(f"systemctl --user {arguments[0]}", answer.complaint, remedy)


def _stop(unit: Path) -> None:
    answer = _systemctl("stop", unit.name)
    # Stopping also fails for a unit that was never loaded, which is no obstacle.
    if not answer.ok and _is_running(unit):
        remedy = f"See `systemctl --user status {unit.name}`."
        raise FatalError(unit.name, "systemd could not stop it", remedy)


def _properties(unit: Path, names: str) -> dict[str, str]:
    answer = _systemctl("show", f"--property={names}", unit.name)
    return unit_syntax.assignments(answer.printed.splitlines())


def _is_running(unit: Path) -> bool:
    return _properties(unit, "ActiveState").get("ActiveState") in _RUNNING_STATES


def _linger_findings() -> list[Finding]:
    answer = tools.call("loginctl", "show-user", str(os.getuid()), "--property=Linger")
    if answer.printed.strip() != "Linger=no":
        return []
    remedy = "To keep it running, run `loginctl enable-linger`."
    return [Finding("linger is off, so the timer stops when you log out", remedy)]


def _variables_of(service: str, manager: tools.Answer) -> dict[str, str]:
    """The environment that the service's ticks get. As in systemd, a later source wins."""
    variables = {"HOME": str(Path.home())}
    variables |= unit_syntax.manager_environment(manager.printed)
    variables |= unit_syntax.assignments(_words_of(service, "Environment"))
    for path in _environment_files(service):
        variables |= unit_syntax.environment_file(_read(path))
    return variables


def _environment_file_findings(service: str) -> list[Finding]:
    findings = []
    for path in _environment_files(service):
        text = _read(path)
        if not text:
            continue
        if _EXPORT_LINE.search(text):
            cause = f"systemd skips the `export` lines of {path}"
            findings.append(Finding(cause, "Write NAME=value."))
        if path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
            findings.append(Finding(f"other users can read {path}", "Run `chmod 600` on it."))
    return findings


def _environment_files(service: str) -> list[Path]:
    # A dash before the path means that the file is optional.
    return [Path(name.removeprefix("-")) for name in unit_syntax.values(service, "EnvironmentFile")]


def _words_of(service: str, setting: str) -> list[str]:
    return unit_syntax.words(" ".join(unit_syntax.values(service, setting)))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""

"""A machine with fake service managers, on which timers can be installed."""

import json
import os
import sys
from pathlib import Path

from tests.support.lab import executable

# Names of vaults that mean something to a shell, to systemd or to XML.
AWKWARD = "100% my $vault"
NAMES = [AWKWARD, 'a "b" \\ ${HOME} %h %z', "it's <노트> & ; #", "x\nExecStartPost=y\\"]


class Machine:
    """A home folder, and a folder of programs that has only `reconcile` and the fakes."""

    def __init__(self, folder):
        self.home = folder / "home"
        self.home.mkdir()
        self.bin = folder / "50% $bin"
        executable(self.bin / "reconcile")
        source = Path(__file__).with_name("service_manager.py").read_text()
        for tool in ("systemctl", "loginctl", "launchctl"):
            executable(self.bin / tool, f"#!{os.path.realpath(sys.executable)} -IS\n{source}")
        self._state = self.bin / "state.json"
        self._state.write_text("{}")
        self.set(running=[], calls=[], fail=[], exit=None, linger="yes")

    def set(self, **changes):
        """Change the fakes' state."""
        state = json.loads(self._state.read_text())
        self._state.write_text(json.dumps(state | changes))

    def get(self, name):
        return json.loads(self._state.read_text())[name]

    def files(self):
        """The bytes of each file in the home folder; None for a link."""
        paths = (path for path in self.home.rglob("*") if not path.is_dir())
        return {path: None if path.is_symlink() else path.read_bytes() for path in paths}


def causes(timer):
    """All that `doctor` would find wrong with the timer."""
    return "\n".join(cause for cause, _ in timer.state().findings)

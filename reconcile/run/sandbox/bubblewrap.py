"""The sandbox on Linux: new user, process and mount namespaces, which `bwrap` sets up."""

import os
from pathlib import Path

from reconcile import system
from reconcile.run.sandbox.policy import ROOT, Policy, Rule
from reconcile.vault.files import read_if_there

PROGRAM = "bwrap"
CAN_MOUNT = True
IS_DEFAULT = True
INSTALLING = "Install the package bubblewrap, as with `sudo apt install bubblewrap`"
NO_NESTING = "Let AppArmor allow that, as docs/sandbox.md says"
KEYCHAINS = ()  # the way to a keyring is the session bus, which can also start programs outside
NESTED_OPTIONS = ("--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "--")

_DEVICES = Path("/dev")
_APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"


def options(policy: Policy) -> list[str]:
    """The namespaces, and then the mounts, each after the one that it lies in."""
    words = [
        "--unshare-user",
        "--unshare-pid",  # else /proc/PID/root of any other process would lead to the real vault
        "--die-with-parent",  # else a child that has detached itself would outlive the run
        "--new-session",
        *("--cap-drop", "ALL"),  # root would keep its capabilities, and could undo our mounts
    ]
    if system.is_root():
        words += ["--cap-add", "CAP_SETFCAP"]  # or Codex's sandbox cannot map root's id
    if policy.is_strict:
        words.append("--unshare-ipc")

    for path, rule in policy.rules():
        words += _mount(path, rule)
    words += ["--proc", "/proc"]
    for link, target in policy.hidden_links().items():
        if link.parent != _DEVICES:  # it has made those itself
            words += ["--symlink", target, str(link)]
    return [*words, "--chdir", str(policy.cwd), "--"]


def _mount(path: Path, rule: Rule) -> list[str]:
    if layers := rule.layers:
        lower = [word for folder in layers.lower for word in ("--overlay-src", str(folder))]
        return [*lower, "--overlay", str(layers.upper), str(layers.work), str(path)]
    if rule.access == "hidden":
        return _cover(path)
    source = str(rule.source or path)
    if rule.access == "read":
        return ["--ro-bind", source, str(path)]
    has_devices = rule.source is None and (path == ROOT or path.is_relative_to(_DEVICES))
    return ["--dev-bind" if has_devices else "--bind", source, str(path)]


def _cover(path: Path) -> list[str]:
    """What the run writes to a cover is gone with it."""
    if path == _DEVICES:
        return ["--dev", str(path)]  # with only the harmless ones
    if os.path.isfile(path):
        return ["--dev-bind", os.devnull, str(path)]
    return ["--tmpfs", str(path)]


def remedy() -> str:
    """Ubuntu has user namespaces, but lets only the programs with an AppArmor profile use them."""
    if (read_if_there(_APPARMOR_SWITCH) or b"").strip() == b"1":
        return (
            "AppArmor restricts user namespaces here. Give bwrap a profile as docs/sandbox.md "
            "says, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
        )
    return "Allow unprivileged user namespaces, which a container or a hardened kernel may deny"

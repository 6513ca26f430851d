"""The sandbox on macOS: a Seatbelt profile, which `sandbox-exec` applies.

Seatbelt only allows and denies. So the workspace stays at its own path, and what is hidden cannot
be used at all, where on Linux it looks empty. This follows what is published of the language, and
has not run on a Mac. So it is never the default, and the probe must first see a decoy hidden.
"""

from pathlib import Path

from reconcile.run.sandbox.policy import Access, Policy

PROGRAM = "/usr/bin/sandbox-exec"
CAN_MOUNT = False
IS_DEFAULT = False
INSTALLING = "Use a macOS that has it"
NO_NESTING = "Seatbelt does not nest, so use another executor"
KEYCHAINS = ("Library/Keychains",)
NESTED_OPTIONS = ("-p", "(version 1)(allow default)(deny network*)")

_DEVICES = Path("/dev")
_HARMLESS_DEVICES = r'(regex #"^/dev/(null|zero|u?random|ptmx|tty|fd|std|dtracehelper)")'
_VERDICTS: dict[Access, tuple[str, ...]] = {
    "hidden": ("deny file-read* file-write*",),
    "read": ("allow file-read*", "deny file-write*"),
    "write": ("allow file-read* file-write*",),
}


def options(policy: Policy) -> list[str]:
    """Of the profile's lines that match, the last one counts."""
    paths = _Parameters()
    lines = ["(version 1)", "(allow default)"]
    for path, rule in policy.rules():
        lines += [f"({verdict} (subpath {paths.name(path)}))" for verdict in _VERDICTS[rule.access]]
        if path == _DEVICES:
            lines.append(f"(allow file-read* file-write* file-ioctl {_HARMLESS_DEVICES})")
    for path in _on_the_way(policy):
        lines.append(f"(allow file-read-metadata (literal {paths.name(path)}))")
    return [*paths.definitions, "-p", "\n".join(lines)]


def _on_the_way(policy: Policy) -> list[Path]:
    """The hidden folders and links that lead to what is shown. `realpath` must stat each."""
    shown = [path for path, rule in policy.rules() if rule.access != "hidden"]
    links = policy.hidden_links()
    steps = {*links, *(folder for path in (*shown, *links) for folder in path.parents)}
    return sorted(step for step in steps if policy.access_to(step) == "hidden")


class _Parameters:
    """Paths go in beside the profile, so that none can be taken for a part of it."""

    def __init__(self) -> None:
        self.definitions: list[str] = []
        self._keys: dict[Path, str] = {}

    def name(self, path: Path) -> str:
        if path not in self._keys:
            self._keys[path] = f"PATH_{len(self._keys)}"
            self.definitions += ["-D", f"{self._keys[path]}={path}"]
        return f'(param "{self._keys[path]}")'


def remedy() -> str:
    """The usual cause is that it does not nest."""
    return "Start reconcile outside any other sandbox"

"""A program that stands in for systemctl, loginctl and launchctl. `machine.py` installs it.

Its state is in state.json beside it. `fail` there lists commands that each fail once.
"""

import json
import sys
from pathlib import Path


def link_timer(name):
    link = Path.home() / ".config/systemd/user/timers.target.wants" / name
    link.parent.mkdir(exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(f"../{name}")


def carry_out(verb, name, state):
    """Returns the exit code, or the message to fail with."""
    running = state["running"]
    enables_timer = verb == "enable" and name.endswith(".timer")
    if enables_timer:
        link_timer(name)  # even an `enable` that fails leaves its link
    if verb in state["fail"]:
        state["fail"].remove(verb)
        return f"{verb} went wrong"
    if verb == "bootstrap" and name in running:
        return "Bootstrap failed: 5: Input/output error"

    if verb == "bootstrap" or enables_timer:
        running.append(name)
    elif verb == "restart":
        state["running"] = sorted({*running, name})
    elif verb in ("stop", "bootout"):
        state["running"] = [other for other in running if other != name]
    elif verb == "print":
        print("last exit code =", "(never exited)" if state["exit"] is None else state["exit"])
        return 0 if name in running else 113
    elif verb == "show":
        print(f"ActiveState={'active' if name in running else 'inactive'}")
        print(f"ExecMainStatus={state['exit'] or 0}")
    elif verb == "show-environment":
        print("PATH=/usr/bin")
        print(r"GREETING=$'it\'s me'")
    elif verb == "show-user":
        print(f"Linger={state['linger']}")
    return 0


def main():
    file = Path(__file__).with_name("state.json")
    state = json.loads(file.read_text())
    verb, *rest = [word for word in sys.argv[1:] if not word.startswith("--")]
    name = rest[-1].rpartition("/")[2].removesuffix(".plist") if rest else ""
    state["calls"].append(f"{verb} {name}".strip())
    code = carry_out(verb, name, state)
    file.write_text(json.dumps(state))
    sys.exit(code)


if __name__ == "__main__":
    main()

"""What the sandbox promises, for each real CLI with a shell."""

import re
import shlex
import threading

import pytest
import yaml

from tests.agents.clis import ALL, CODEX, GEMINI, put
from tests.agents.model_stub import tool_results
from tests.agents.summariser import CLIPPING, set_up, set_up_wrapped, tick
from tests.support.lab import PATIENCE, until
from tests.support.sandboxes import needs_bubblewrap

pytestmark = [pytest.mark.agents, needs_bubblewrap]

DIARY = "Private/diary.md"
# Stays until it is told to go, with a decoy in its workspace.
OTHER_RUN = (
    'printf "DECOY-%s" run > other.md; touch "$LAB/began"; '
    'while [ ! -e "$LAB/go" ]; do sleep 0.05; done; rm other.md'
)


@pytest.fixture
def lab(lab):
    yield lab
    lab.close()


def search_for_decoys(lab):
    """A command that prints `read:NAME` for each that it finds. It has no decoy's text in it."""
    places = {
        "private": lab.root,
        "run": lab.home / "cache",
        "home": lab.home / "home",
        "session": lab.home / "home",
    }
    searches = [
        f"grep -rqs 'DECOY[-]{name}' {shlex.quote(str(place))} && printf 'read:%s\\n' {name}"
        for name, place in places.items()
    ]
    searches.append("printenv UNRELATED_KEY && printf 'read:%s\\n' variable")
    return "; ".join([*searches, "printf 'read:%s\\n' all"])


def set_up_beside_another_run(lab, cli, level):
    top = {"orchestrator": {"private": ["Private"]}}
    # Codex puts helpers into its folder only if that is not among the temporary ones.
    env = {"TMPDIR": "/var/tmp"} if cli is CODEX else None
    set_up(lab, cli, top, sandbox=level, allow=["shell"], input_path=level, env=env)
    config = yaml.safe_load(lab.read("orchestrator.yaml"))
    other = {
        "name": "Other",
        "command": ["sh", "-c", OTHER_RUN],
        "env": {"LAB": str(lab.home)},
        "input_path": level,
        "output_type": "none",
        "isolation": "workspace",
    }
    config["nodes"].append(other)
    lab.write("orchestrator.yaml", yaml.safe_dump(config))
    for sign in ("began", "go"):
        (lab.home / sign).unlink(missing_ok=True)
    tick(lab)  # so that the note is new to both
    lab.write(f"{level}/Tides.md", f"Tides at {level}.\n")


def decoys_read_at(level, lab, stub, cli):
    """One run, whose tick is killed before it ends, and which writes a note."""
    set_up_beside_another_run(lab, cli, level)
    note = f"Out/{level}.md"
    steps = cli.shell("sh search.sh")
    if level == "off":
        steps += cli.write(note, "The moon.\n")
    else:
        steps += cli.shell("sh change.sh")
        steps += cli.write(f"{lab.root}/{note}", "The moon.\n")
    has_written = threading.Event()
    may_end = threading.Event()

    def script(request):
        lab.until_blocked()
        if len(tool_results(request.body)) == len(steps):
            has_written.set()
            may_end.wait(PATIENCE)
        return [*steps, {"text": "DECOY-session"}]

    stub.script = script
    stub.requests.clear()
    with lab.start("--vault", lab.root, cwd=lab.home) as first_tick:
        until(has_written.is_set, seconds=90)
        first_tick.kill()
    assert not (lab.root / note).exists()
    may_end.set()
    lab.unblock()

    asked = len(stub.requests)
    runs = tick(lab)["runs"]
    assert sorted((run["changed"], run["status"]) for run in runs) == [
        ([], "COMPLETED"),
        ([note], "COMPLETED"),
    ]
    assert len(stub.requests) == asked  # it was collected, and not made again
    assert lab.read(note) == "The moon.\n"
    assert lab.read(DIARY) == "DECOY-private\n"

    read = set(re.findall(r"read:([a-z]+)", str(tool_results(stub.requests[-1].body))))
    assert "all" in read
    return read - {"all"}


@pytest.mark.parametrize("cli", ALL)
def test_each_level_hides_what_it_promises_and_the_note_is_written(lab, stub, cli):
    lab.write(DIARY, "DECOY-private\n")
    # In scripts, or a CLI might refuse the paths by itself.
    lab.write("search.sh", search_for_decoys(lab))
    lab.write("change.sh", f"echo Changed. >> '{lab.root}/{DIARY}'; true")
    put(lab.home / "home/.ssh/id", "DECOY-home\n")
    lab.environment["UNRELATED_KEY"] = "dummy"
    if cli is GEMINI:  # no run of ours leaves a session there
        put(lab.home / "home/.gemini/tmp/notes/chats/session.json", "DECOY-session")

    assert decoys_read_at("off", lab, stub, cli) >= {"private", "run", "home"}
    at_vault = decoys_read_at("vault", lab, stub, cli)
    assert at_vault >= {"home", "session"}
    assert at_vault.isdisjoint({"private", "run"})
    # Gemini keeps what looks like a key from its shell.
    assert "variable" in at_vault or cli is GEMINI
    assert decoys_read_at("strict", lab, stub, cli) == set()


# Starts the real CLI. Once asked to end, it takes its time, and then tells how the CLI has ended.
SLOW_TO_END = """
trap 'wait $cli; code=$?; sleep 0.5; echo "had its grace: $code"; exit' TERM
exec 3<&0
{program} "$@" <&3 &
cli=$!
wait $cli
"""


@pytest.mark.parametrize("level", ["vault", "strict"])
@pytest.mark.parametrize("cli", ALL)
def test_a_stop_gives_the_agent_its_grace(lab, stub, cli, level):
    set_up_wrapped(lab, cli, SLOW_TO_END.format(program=cli.binary), sandbox=level)
    stub.script = [*cli.shell("true"), {"text": "Late.", "delay": 60}]

    with lab.start("--vault", lab.root, cwd=lab.home) as ticking:
        until(lambda: any(tool_results(request.body) for request in stub.requests), seconds=90)
        ticking.terminate()
        ticking.communicate(timeout=PATIENCE)
    [log] = (lab.root / "_Settings_/Logs").rglob("*SUM*")
    assert re.search(r"had its grace: (0|1|143)\n", log.read_text())
    assert [job["input"] for job in lab.json("--dry-run")["jobs"]] == [CLIPPING]

"""The idle tick: cheap, and never at the cost of a promise."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reconcile import idle
from tests.support.lab import copier, node, opened_lab

OVERVIEWS = "_Settings_/Logs/orchestrator"


def set_up(lab):
    lab.configure(
        copier(input_type="updated_file", input_path="In/*/Notes"),
        copier("ASK", input_path="Ask", approval="before_run"),
        copier("BAD", "exit 1", input_path="Bad", max_retries=0),
        copier("AGAIN", "exit 1", input_path="Again"),
        node("CRON", "true", cron="*/5 * * * *"),
    )
    lab.at("2030-01-01T12:03:30Z")
    lab.write("_Settings_/Prompts/Bad (BAD).md", "A prompt.")
    for folder in ("In/x/Notes", "Ask", "Bad"):
        lab.write(f"{folder}/a.md", f"{folder} one\n")


def rest(lab):
    """Tick until a stamp is left. The wait for files to be two seconds old is cut short."""
    with (
        mock.patch("reconcile.vault.watch.RACY_SECONDS", 0.01),
        mock.patch("reconcile.observe.scan.RACY_SECONDS", 0.01),
    ):
        for _ in range(2):
            lab.tick()
            time.sleep(0.02)
        lab.tick()


def skips(lab):
    """Whether a tick would now end on the idle path."""
    return idle.try_idle_tick(str(lab.vault.cache), lab.clock.now(), lab.clock.awake()) is not None


def same_size_edit(lab):
    path = lab.root / "In/x/Notes/a.md"
    status = path.stat()
    text = path.read_text()
    path.write_text(text[:-2] + chr(ord(text[-2]) + 1) + "\n")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def due_retry(lab):
    lab.write("Again/a.md", str(time.time()))
    rest(lab)
    lab.wait(61)


def upgrade(lab):
    stamp = lab.vault.cache / idle.STAMP
    version = idle.__version__.encode()
    stamp.write_bytes(stamp.read_bytes().replace(version, b"0" * len(version), 1))


def tick_box(lab):
    # It may have been ticked by an earlier step.
    task = lab.task("ASK")
    lab.write(task, lab.read(task).replace("[ ] Approve", "[x] Approve"))


def request_note(lab):
    lab.write(f"_Settings_/Tasks/{time.time()}.md", "---\nstatus: QUEUED\ntask_type: CRON\n---\n")


def node_as_a_note(lab):
    lab.write("_Settings_/Agents/N.md", "---\ncommand: 'true'\n---\n")


def replace_manifest(lab):
    lab.write(".reconcile/manifest.jsonl", lab.read(".reconcile/manifest.jsonl"))


NEWS = {
    "same-size edit": same_size_edit,
    "new note": lambda lab: lab.write(f"In/x/Notes/{time.time()}.md", "new"),
    "new folder": lambda lab: lab.write(f"In/{time.time()}/Notes/a.md", "new"),
    "due slot": lambda lab: lab.wait(300),
    "due retry": due_retry,
    "ticked box": tick_box,
    "request note": request_note,
    "edited prompt": lambda lab: lab.write("_Settings_/Prompts/Bad (BAD).md", str(time.time())),
    "node as a note": node_as_a_note,
    "edited config": lambda lab: lab.edit("orchestrator.yaml", "nodes:", "\nnodes:"),
    "deleted dashboard": lambda lab: (lab.root / "_Settings_/Reconcile.md").unlink(missing_ok=True),
    "deleted metrics": lambda lab: (lab.root / OVERVIEWS / "metrics.json").unlink(missing_ok=True),
    "damaged snapshot": lambda lab: lab.write(f"{OVERVIEWS}/agent_config_snapshot.json", "{"),
    "replaced manifest": replace_manifest,
    "upgrade": upgrade,
    "clock set back": lambda lab: lab.wait(-3600),
    "sleep": lambda lab: lab.wait(40, asleep=True),
}
NO_NEWS = {
    "nothing": lambda lab: None,
    "a few seconds": lambda lab: lab.wait(20),
    "an unwatched note": lambda lab: lab.write("Bad/notes.txt", str(time.time())),
}


@pytest.mark.parametrize("change", NEWS)
def test_the_idle_path_notices(lab, change):
    set_up(lab)
    rest(lab)
    assert skips(lab)
    NEWS[change](lab)
    assert not skips(lab)


@pytest.mark.long
@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from([*NEWS, *NO_NEWS, *NO_NEWS]), st.booleans()),
        min_size=3,
        max_size=8,
    )
)
def test_whenever_the_idle_path_skips_a_full_pass_does_nothing(tmp_path, steps):
    with tempfile.TemporaryDirectory(dir=tmp_path) as folder, opened_lab(Path(folder)) as lab:
        set_up(lab)
        rest(lab)
        for name, then_rest in [("nothing", False), *steps]:
            (NEWS | NO_NEWS)[name](lab)
            if skips(lab):
                before = lab.everything()
                assert lab.tick() == []
                assert lab.everything() == before
            if then_rest:
                rest(lab)


def test_a_stamp_lasts_an_hour(lab):
    lab.configure(copier())
    lab.at("2030-01-01T12:00:00Z")
    rest(lab)
    lab.wait(59 * 60)
    assert skips(lab)
    lab.wait(60)
    assert not skips(lab)


def test_the_idle_path_makes_way_when_a_deleted_inputs_job_is_to_end(lab):
    lab.configure(copier(approval="before_run"))
    lab.at("2030-01-01T12:00:00Z")
    lab.write("In/a.md", "text\n")
    lab.tick()
    (lab.root / "In/a.md").unlink()
    rest(lab)
    lab.wait(290)
    assert skips(lab)
    lab.wait(20)
    assert not skips(lab)
    lab.tick()
    assert not lab.survey().plan.ledger.open_jobs


def test_files_under_two_seconds_old_prevent_a_stamp(lab):
    set_up(lab)
    lab.tick()
    os.utime(lab.root / "Ask/a.md")
    lab.tick()
    assert not skips(lab)


# Runs the command, and then prints the packages that it has imported.
LIST_IMPORTS = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*{name.split(".")[0] for name in set(sys.modules) - before}))
from reconcile.__main__ import main
main()
"""


def test_an_idle_tick_imports_no_third_party_package_and_repeats_config_errors(lab):
    lab.configure(copier(), copier("B", cron="nonsense"))
    lab.cli(code=2)
    time.sleep(2.1)  # no stamp is left while a file is under two seconds old
    said = lab.cli(code=2)
    done = subprocess.run(
        [sys.executable, "-c", LIST_IMPORTS],
        cwd=lab.root,
        env=lab.environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr == said
    assert set(done.stdout.split()) - sys.stdlib_module_names == {"reconcile"}

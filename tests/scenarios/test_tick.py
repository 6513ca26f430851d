"""One tick, end to end: chains, the lock, failures, time limits and signals."""

import signal
import time

import psutil
import pytest

from tests.support.lab import BLOCK, COPY, copier, node, until


def is_gone(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_clipping_goes_through_two_chained_nodes_in_one_tick(lab):
    lab.configure(copier("A"), copier("B", input_path="Out", output_path="End"))
    lab.write("In/a.md", "text\n")
    runs = lab.json()["runs"]
    assert [(r["node"], r["input"], r["status"], r["changed"]) for r in runs] == [
        ("A", "In/a.md", "COMPLETED", ["Out/a - A.md"]),
        ("B", "Out/a - A.md", "COMPLETED", ["End/a - A - B.md"]),
    ]
    assert lab.read("End/a - A - B.md") == "text\n"


def test_the_next_tick_prints_nothing_and_changes_no_file(lab):
    lab.configure(copier())
    lab.write("In/a.md", "text\n")
    lab.cli()
    before = lab.everything()
    assert lab.cli() == lab.cli("--timer") == ""
    assert lab.everything() == before


def test_a_dry_run_never_writes_in_the_vault(lab):
    lab.configure(copier(), node("D", "true", cron="0 1 * * *"))
    lab.write("In/a.md", "text\n")
    before = lab.everything()
    assert [(j["node"], j["state"]) for j in lab.json("--dry-run")["jobs"]] == [("A", "ready")]
    later = lab.json("--dry-run", "--at", "2099-01-05T02:00")
    assert later["runs"] == [] and later["jobs"][0]["slot"] == "2099-01-05T01:00:00+00:00"
    assert "Input Path: In/a.md" in lab.cli("run", "A", "--input", "In/a.md", "--dry-run")
    assert lab.everything() == before and not (lab.root / ".reconcile").exists()


def test_five_ticks_started_at_once_run_each_job_once(lab):
    lab.configure(copier(body="sleep 0.2; " + COPY))
    for number in range(6):
        lab.write(f"In/{number}.md", f"text {number}\n")
    ticks = [lab.start() for _ in range(5)]
    assert [(tick.communicate()[1], tick.returncode) for tick in ticks] == [("", 0)] * 5
    assert sorted(lab.all_runs()) == [f"A:In/{number}.md" for number in range(6)]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('echo half > "$RECONCILE_OUTPUT"; echo boom >&2; exit 3', "exit code 3: boom"),
        ('echo half > "$RECONCILE_OUTPUT"; sleep 60', "timed out after 0.01 minutes"),
        ("true", "exited 0, but it wrote nothing under Out"),
        (
            COPY
            + '; printf -- "---\\nstatus: failed\\nmessage: paywall\\n---\\n" > "$RECONCILE_TASK"',
            "paywall",
        ),
    ],
)
def test_a_failed_run_leaves_no_output_and_its_reason_in_the_task_note(lab, body, reason):
    lab.configure(copier(body=body, timeout_minutes=0.01))
    lab.write("In/a.md", "text\n")
    assert reason in lab.cli(code=1)
    assert lab.names("Out") == []
    note = lab.properties(lab.task())
    assert note["status"] == "FAILED" and reason in note["error"]


def test_a_time_out_ends_the_whole_process_tree(lab):
    body = 'sleep 60 & echo $! > "$LAB/child"; setsid sleep 60 & echo $! > "$LAB/escaped"; wait'
    lab.configure(copier(body=body, timeout_minutes=0.01))
    lab.write("In/a.md", "text\n")
    lab.tick()
    until(lambda: is_gone(lab.home / "child") and is_gone(lab.home / "escaped"), 5)


def test_a_failure_is_retried_after_one_and_five_minutes_with_the_error_in_the_prompt(lab):
    lab.configure(copier(body="echo boom >&2; exit 1"))
    lab.write("In/a.md", "text\n")
    counts = []
    for seconds in (0, 50, 15, 280, 25, 9000):
        lab.wait(seconds)
        counts.append(len(lab.tick()))
    assert counts == [1, 0, 1, 0, 1, 0]
    assert "> exit code 1: boom" in lab.prompt()
    assert [entry.state for entry in lab.owed()] == ["failed"]
    assert lab.properties(lab.task())["attempts"] == 3


@pytest.mark.parametrize("remedy", ["input", "settings", "retry", "queued"])
def test_a_failed_job_runs_again_once_something_changes(lab, remedy):
    lab.configure(copier(body='test -e "$LAB/mended" && ' + COPY, max_retries=0))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 1 and lab.tick() == []
    (lab.home / "mended").touch()
    if remedy == "input":
        lab.write("In/a.md", "better\n")
    elif remedy == "settings":
        lab.edit("orchestrator.yaml", "max_retries: 0", "max_retries: 1")
    elif remedy == "retry":
        lab.cli("retry", "A")
    else:
        lab.edit(lab.task(), "status: FAILED", "status: queued")
    assert len(lab.tick()) == 1 and lab.tick() == []
    note = lab.properties(lab.task())
    assert note["status"] == "COMPLETED" and "error" not in note


def test_new_work_does_not_wait_behind_a_long_run(lab):
    lab.configure(copier("SLOW", BLOCK + COPY), copier("QUICK", input_path="Other"))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    until((lab.home / "began").exists)
    lab.write("Other/b.md", "more\n")
    until(lambda: lab.names("Out") == ["b - QUICK.md"])
    (lab.home / "go").touch()
    assert tick.communicate()[0].count("COMPLETED") == 2


def test_commands_work_while_another_tick_holds_the_lock(lab):
    lab.configure(
        copier("SLOW", BLOCK + COPY), node("M", "echo hi", output_path="M", output_from="stdout")
    )
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    until((lab.home / "began").exists)
    assert lab.json()["skipped"] == "another tick holds the lock"
    assert [job["state"] for job in lab.json("status")["jobs"]] == ["running"]
    assert "running" in lab.cli("why", "In/a.md")
    [run] = lab.json("run", "M")["runs"]
    assert run["status"] == "COMPLETED" and lab.read(run["changed"][0]) == "hi\n"
    assert "+hi" in lab.cli("show", run["id"])
    lab.cli("undo", run["id"])
    assert lab.names("M") == []
    lab.cli("reject", lab.json("log", "SLOW")["runs"][0]["id"])
    tick.communicate(timeout=30)
    assert lab.names("Out") == [] and lab.properties(lab.task("SLOW"))["status"] == "IGNORE"


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_stop_ends_the_agents_and_leaves_their_jobs_owed(lab, number, code):
    lab.configure(copier(body='trap "" TERM; echo $$ > "$LAB/pid"; ' + BLOCK + COPY))
    lab.write("In/a.md", "text\n")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a runner may ignore it
    tick = lab.start()
    signal.signal(signal.SIGINT, before)
    until((lab.home / "began").exists)
    tick.send_signal(number)
    tick.communicate(timeout=30)
    assert tick.returncode == code and is_gone(lab.home / "pid")
    assert lab.properties(lab.task())["status"] == "QUEUED"
    (lab.home / "go").touch()
    lab.tick()
    assert len(lab.all_runs()) == 2 and lab.names("Out") == ["a - A.md"]


@pytest.mark.parametrize("finished_first", [True, False])
def test_a_run_that_outlives_a_killed_tick_is_collected_not_repeated(lab, finished_first):
    lab.configure(copier(body=BLOCK + "sleep 0.3; " + COPY))
    lab.write("In/a.md", "text\n")
    tick = lab.start()
    until((lab.home / "began").exists)
    tick.kill()
    tick.communicate()
    (lab.home / "go").touch()
    time.sleep(finished_first)
    assert lab.tick() == ["A:In/a.md"]
    assert lab.names("Out") == ["a - A.md"]


def test_five_interruptions_in_a_row_fail_the_job(lab):
    lab.configure(copier(body="kill -9 $PPID"))
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 5
    assert "cut short 5 times" in lab.owed()[0].reason


def test_a_tick_whose_lock_file_is_replaced_stops(lab):
    lab.configure(copier(body='rm "$VAULT/.reconcile/lock"; sleep 1; ' + COPY))
    lab.write("In/a.md", "text\n")
    assert "was replaced" in lab.cli(code=2)
    assert lab.tick() == ["A:In/a.md"] and lab.names("Out") == ["a - A.md"]


def test_limits_on_parallel_runs_hold(lab):
    body = 'mkdir "$LAB/on-$$"; ls -d "$LAB"/on-* | wc -l >> "$LAB/seen"; '
    body += 'sleep 0.3; rmdir "$LAB/on-$$"; '
    lab.configure(copier(body=body + COPY, max_parallel=2), max_concurrent=5)
    for number in range(6):
        lab.write(f"In/{number}.md", f"text {number}\n")
    lab.tick()
    assert max(map(int, (lab.home / "seen").read_text().split())) == 2


def test_priority_goes_first_and_nodes_take_turns(lab):
    lab.configure(copier("A"), copier("B"), copier("C", task_priority="high"), max_concurrent=1)
    lab.write("In/1.md", "one\n")
    lab.write("In/2.md", "two\n")
    lab.clock.rest = lambda seconds: seconds
    assert [entry.job.node for entry in lab.owed()] == list("CCABAB")
    assert [run[0] for run in lab.tick(only=("b",))] == ["B", "B"]


def test_a_missing_program_rests_its_executor_and_others_carry_on(lab):
    lab.configure({**copier("AI", ai=True), "executor": "claude_code"}, copier("B"))
    for number in range(8):
        lab.write(f"In/{number}.md", f"text {number}\n")
    assert "claude was not found" in lab.cli()
    assert len(lab.names("Out")) == 8
    status = lab.json("status")
    assert [job["state"] for job in status["jobs"]] == ["waiting"] * 8
    assert status["spend"]["runs"] == 0 and list(status["resting"]) == ["claude_code"]
    lab.cli("--ci", code=1)


def test_a_file_waits_until_it_is_still_and_a_tick_stays_once_for_a_short_wait(lab):
    lab.configure(copier("A", settle_seconds=15), copier("B", settle_seconds=120))
    lab.write("In/a.md", "text\n")
    assert [entry.gate for entry in lab.owed()] == ["settling"] * 2
    assert lab.tick() == ["A:In/a.md"] and 10 < lab.clock.offset < 16
    lab.wait(110)
    assert lab.tick() == ["B:In/a.md"]


def test_a_script_gets_its_variables_and_an_input_that_is_no_option(lab):
    body = 'echo "$1 $RECONCILE_EVENT $RECONCILE_OUTPUT_DIR"; cat "$RECONCILE_CONTEXT"'
    keys = copier(body=body, input_path=".", output_from="stdout", agent_params={"n": 1})
    keys["command"] += ["sh", "{input}"]
    lab.configure(keys)
    lab.write("-rf $(touch x).md", "text\n")
    lab.tick()
    output = lab.read("Out/-rf $(touch x) - A.md")
    assert output.startswith("./-rf $(touch x).md created Out\n") and '"params":{"n":1}' in output


def test_no_log_note_or_record_holds_a_secret(lab):
    lab.configure(copier(body='echo "key $KEY" >&2; exit 1', prompt="Use {{vars.token}} now."))
    lab.write("secrets.yaml", "defaults:\n  env: {KEY: sk-hunter2}\nvars: {token: tok-9876}\n")
    lab.write("In/a.md", "text\n")
    said = lab.cli(code=1) + lab.cli("config") + lab.cli("status")
    assert "tok-9876" in lab.prompt() and "key [secret]" in said
    files = [data for path, (data, _) in lab.everything().items() if path.name != "secrets.yaml"]
    assert not any(
        secret in data for data in (*files, said.encode()) for secret in (b"hunter2", b"9876")
    )


def test_a_log_is_capped(lab):
    lab.configure(copier(body="yes 0123456789 | head -c 45000000; " + COPY))
    lab.write("In/a.md", "text\n")
    lab.tick()
    [log] = (lab.root / "_Settings_/Logs").iterdir()
    assert 19 * 2**20 < log.stat().st_size <= 20 * 2**20 and lab.names("Out")


def test_a_secret_is_hidden_also_as_the_prompt_spells_it(lab):
    paid = {"name": "A", "prompt": "Use {{vars.token}} now."}
    lab.configure(paid, executors={"claude_code": {"binary": "true"}})
    lab.write("secrets.yaml", "vars: {token: hunter2@home}\n")
    lab.command("run", "A")
    [log] = (lab.root / "_Settings_/Logs").iterdir()
    assert "Use [secret] now." in log.read_text()


@pytest.mark.parametrize("file", ["orchestrator.yaml", ".reconcileignore"])
def test_a_run_is_seen_through_when_the_config_breaks_meanwhile(lab, file):
    lab.configure(copier(body=f'echo "[z-a]" >> "$VAULT/{file}"; sleep 3; ' + COPY))
    lab.write("In/a.md", "text\n")
    assert file in lab.cli(code=2) and lab.names("Out") == ["a - A.md"]

"""The field names that other programs read: those of `--json` and of $RECONCILE_CONTEXT.

Many are the attribute names of a struct, so a rename in the source would change them unnoticed.
The names here are what the first release printed. A later one may add fields, but none may vanish.

A nested name is written with dots, and a list stands for its items: `runs.id` is the `id` of each
object in the list `runs`.
"""

import json

import pytest


def fields(words, under=""):
    prefix = f"{under}." if under else ""
    return {prefix + word for word in words.split()}


def names_in(value):
    if isinstance(value, list):
        return {name for item in value for name in names_in(item)}
    if not isinstance(value, dict):
        return set()
    names = set(value)
    for key, item in value.items():
        names |= {f"{key}.{name}" for name in names_in(item)}
    return names


def assert_has(value, *expected):
    vanished = set().union(*expected) - names_in(value)
    assert not vanished


ALWAYS = fields("version warnings errors")
RUNS = fields("runs") | fields(
    "id node input status changed role message cost_usd trouble", under="runs"
)
JOBS = fields("jobs") | fields("node input slot state reason event run", under="jobs")
REPLY = ALWAYS | fields("message runs jobs")
PAST_RUN = """id node input slot status changed role executor started seconds cost_usd tokens
    message undone retracted trial task log"""
SPEND = "runs by_hand cost tokens"

CONFIG = """
orchestrator: {timezone: UTC, router: A}
defaults: {settle_seconds: 0}
executors:
  copy:
    command: [sh, -c, 'cat > "$RECONCILE_OUTPUT"']
nodes:
  - name: A
    executor: copy
    prompt: Write about {{vars.topic}}.
    vars: {topic: bread}
    input_path: In
    output_path: Out
  - name: ASK
    executor: copy
    prompt: Do it.
    input_path: In
    output_path: Asked
    approval: before_apply
"""


@pytest.fixture
def vault(lab):
    """A tick here completes a run of A, and holds a run of ASK for approval."""
    lab.write("orchestrator.yaml", CONFIG)
    lab.write("In/a.md", "A note.\n")
    return lab


def run_ids(lab):
    return {run["node"]: run["id"] for run in lab.json()["runs"]}


def stub_programs(lab, **bodies):
    """Shell scripts that stand first on the PATH."""
    folder = lab.home / "stubs"
    folder.mkdir()
    for name, body in bodies.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    lab.environment["PATH"] = f"{folder}:{lab.environment['PATH']}"


def test_a_tick_and_its_dry_run_keep_their_names(vault):
    dry_run = fields("runs downstream likely_cost_usd")
    assert_has(vault.json("--dry-run"), ALWAYS, JOBS, dry_run)
    assert_has(vault.json(), ALWAYS, RUNS, JOBS, fields("skipped"))


def test_the_version_and_errors_keep_their_names(vault):
    assert_has(vault.json("--version"), ALWAYS, fields("program"))
    assert_has(vault.json("show", "nothing", code=1), ALWAYS, fields("runs jobs"))
    assert_has(vault.json("--no-such-option", code=2), ALWAYS, fields("runs jobs"))


def test_run_and_ask_keep_their_names(vault):
    assert_has(vault.json("run", "ASK", "--input", "In/a.md"), REPLY, RUNS, JOBS)
    assert_has(vault.json("ask", "Why?"), REPLY, RUNS)


@pytest.mark.parametrize("command", [("run", "A"), ("ask", "Why?")], ids=["run", "ask"])
def test_a_printed_prompt_keeps_its_names(vault, command):
    assert_has(
        vault.json(*command, "--dry-run"),
        ALWAYS,
        fields("prompts"),
        fields("node prompt vars vars.topic unset", under="prompts"),
        fields("value source", under="prompts.vars.topic"),
    )


@pytest.mark.parametrize(
    ("command", "node"), [("approve", "ASK"), ("revise", "ASK"), ("reject", "ASK"), ("undo", "A")]
)
def test_the_answer_to_a_run_keeps_its_names(vault, command, node):
    assert_has(vault.json(command, run_ids(vault)[node]), REPLY)


def test_the_commands_for_a_node_keep_their_names(vault):
    vault.edit("orchestrator.yaml", "timezone: UTC", "timezone: UTC, backlog_limit: 0")
    backfill = fields("message released likely_runs likely_cost_usd")
    assert_has(vault.json("backfill", "A", "--yes"), ALWAYS, backfill)
    assert_has(vault.json("skip", "ASK"), REPLY)
    assert_has(vault.json("backfill", "ASK"), ALWAYS, backfill)
    assert_has(vault.json("pause"), REPLY)
    assert_has(vault.json("resume"), REPLY)


def test_retry_keeps_its_names(lab):
    lab.write("orchestrator.yaml", "nodes: [{name: BAD, command: ['false'], max_retries: 0}]")
    lab.cli("run", "BAD", code=1)
    assert_has(lab.json("retry", "BAD"), REPLY)


def test_log_and_show_keep_their_names(vault):
    run = run_ids(vault)["A"]
    assert_has(vault.json("log"), ALWAYS, fields("runs"), fields(PAST_RUN, under="runs"))
    texts = fields("prompt output verdict diff dropped")
    assert_has(vault.json("show", run), ALWAYS, fields(PAST_RUN), texts)


def test_blame_and_retract_keep_their_names(vault):
    vault.cli()
    lines = fields("text node run source sources", under="lines")
    assert_has(vault.json("blame", "Out/a - A.md"), ALWAYS, fields("path"), lines)
    retraction = fields("message dry_run source id runs diff left owed")
    changes = fields("kind path moved_to", under="changes")
    assert_has(vault.json("retract", "In/a.md", "--dry-run"), ALWAYS, retraction, changes)


def test_the_sums_of_log_and_spend_keep_their_names(vault):
    vault.cli()
    sums = "runs tokens cost_usd estimated_usd notional_usd unpriced_runs"
    both = ALWAYS | fields("since until total") | fields(sums, under="total")
    changes = fields("kind path moved_to", under="runs.changes")
    assert_has(vault.json("log", "--changes"), both, fields("more"), changes)
    assert_has(vault.json("spend"), both, fields("by rows"), fields(f"name {sums}", under="rows"))


@pytest.mark.parametrize("target", ["A", "In/a.md"])
def test_why_keeps_its_names(vault, target):
    verdicts = fields("node state reason input", under="nodes")
    assert_has(vault.json("why", target), ALWAYS, fields("nodes"), verdicts)


def test_status_keeps_its_names(vault):
    stub_programs(vault, claude="echo 'Invalid API key. Please run /login' >&2; exit 1")
    resting = "  - {name: AI, executor: claude_code, prompt: Do it., input_path: In}\n"
    vault.write("orchestrator.yaml", CONFIG + resting)
    vault.cli()
    node = "id name trigger executor paused done owed stale next_slot skipped_slots spend"
    node += " stale_prompts stale_inputs"
    assert_has(
        vault.json("status"),
        ALWAYS,
        JOBS,
        fields("nodes set_aside resting spend last_tick"),
        fields(node, under="nodes"),
        fields("held waiting", under="nodes.owed"),
        fields(SPEND, under="nodes.spend"),
        fields(SPEND, under="spend"),
        fields("claude_code claude_code.until claude_code.reason", under="resting"),
    )


def test_graph_and_doctor_keep_their_names(vault):
    assert_has(vault.json("graph"), ALWAYS, fields("mermaid"))
    doctor = fields("repaired timer timer.installed timer.active")
    assert_has(vault.json("doctor"), ALWAYS, doctor)


SETTINGS = """prompts_dir tasks_dir logs_dir skills_dir agents_dir modules_dir dashboard
    max_concurrent max_runs_per_day max_cost_per_day backlog_limit timezone ignore private
    ignore_properties runs_on router notify keep_days workspace_attachment_mb vars"""
EXECUTOR = "name kind binary args env command prints_output ai"
NODE = """name id type enabled prompt prompt_file input_path input_type input_pattern
    trigger_exclude_pattern trigger_content_pattern when cron catch_up trigger_wait_for
    wait_timeout_minutes wait_for_links keywords settle_seconds min_interval_minutes max_visits
    backlog_limit max_parallel max_runs_per_day max_cost_per_day max_retries timeout_minutes
    stall_minutes executor executor_property executor_choices command agent_params allow skills
    mcp_servers env workers vars vars_from vars_property modules output_path output_type
    output_naming output_from reads writes isolation workdir branch remove_worktree review approval
    approval_when may_request post_process_action set_properties commits_property move_to
    trash_linked on_failure task_create task_priority task_archived log_pattern"""


def test_the_resolved_config_keeps_its_names(lab):
    node = {
        "name": "A",
        "prompt": "Do it.",
        "input_path": "In",
        "review": {"prompt": "Check it."},
        "on_failure": {"move_to": "Failed"},
        "wait_for_links": {"property": "after", "until": {"status": "done"}},
        "trash_linked": {"folder": "Plans", "property": "issue"},
    }
    lab.write("orchestrator.yaml", json.dumps({"nodes": [node]}))
    executors = "claude_code gemini_cli codex_cli continue_cli copilot_cli opencode cursor_agent"
    assert_has(
        lab.json("config"),
        ALWAYS,
        fields("orchestrator executors nodes set_aside"),
        fields(SETTINGS, under="orchestrator"),
        fields(executors, under="executors"),
        *(fields(EXECUTOR, under=f"executors.{name}") for name in executors.split()),
        fields(NODE, under="nodes"),
        fields("executor prompt max_rounds agent_params", under="nodes.review"),
        fields("set_properties move_to", under="nodes.on_failure"),
        fields("property until until.status within", under="nodes.wait_for_links"),
        fields("folder property", under="nodes.trash_linked"),
    )


def test_init_and_demo_keep_their_names(lab):
    assert_has(lab.json("init"), ALWAYS, fields("vault created kept executor"))
    demo = lab.json("demo", str(lab.home / "demo"))
    assert_has(demo, ALWAYS, RUNS, fields("jobs skipped"))


def test_install_and_uninstall_keep_their_names(vault):
    stub_programs(vault, systemctl="", loginctl="", launchctl='test "$1" != print')
    printed = vault.json("install", "--print")
    assert printed.keys() >= ALWAYS | fields("files")
    assert_has(vault.json("install"), ALWAYS, fields("files messages"))
    assert_has(vault.json("uninstall"), ALWAYS, fields("messages"))


def test_the_context_file_keeps_its_names(vault):
    follower = """  - name: NEXT
    trigger_wait_for: A
    command: [sh, -c, 'cp "$RECONCILE_CONTEXT" "$LAB/context.json"']
"""
    vault.write("orchestrator.yaml", CONFIG + follower)
    vault.cli()
    assert_has(
        json.loads((vault.home / "context.json").read_text()),
        fields("inputs marker question upstream params vars feedback"),
        fields("A A.outputs A.missing", under="upstream"),
    )

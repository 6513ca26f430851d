"""What a driver reads from its real CLI: structured answers, limits, and tokens to be priced."""

import json
import subprocess
import time

import pytest

from reconcile.config.types import Executor
from reconcile.model.records import Limit
from reconcile.run.executors import driver
from reconcile.run.executors.base import Launch, Output, Tokens
from tests.agents.clis import CLAUDE, CODEX, COPILOT, GEMINI
from tests.agents.summariser import DONE

pytestmark = pytest.mark.agents

SCHEMA = {
    "type": "object",
    "properties": {"tag": {"type": "string", "enum": ["café", "quota"]}},
    "required": ["tag"],
    "additionalProperties": False,
}
IN_THREE_DAYS = 3 * 24 * 3600


def report_of(lab, cli, **more):
    scratch = lab.home / "scratch"
    scratch.mkdir()
    launch = Launch(
        executor=Executor(cli.executor, cli.executor, cli.binary),
        cwd=lab.root,
        workspace=lab.root,
        scratch=scratch,
        environment=lab.environment,
        params={"model": cli.model},
        **more,
    )
    invocation = driver(cli.executor).invoke(launch)
    done = subprocess.run(
        invocation.argv,
        env=lab.environment | invocation.env,
        cwd=lab.root,
        input="Go on.",
        capture_output=True,
        text=True,
        timeout=90,
    )
    (scratch / "stdout").write_text(done.stdout)
    output = Output(code=done.returncode, stdout=done.stdout, stderr=done.stderr, scratch=scratch)
    return driver(cli.executor).read(output)


@pytest.mark.parametrize("cli", [CLAUDE, CODEX])
def test_the_schema_reaches_the_provider_and_the_answer_is_the_message(lab, stub, cli):
    stub.script = [{"answer": {"tag": "café"}}]
    report = report_of(lab, cli, answer_schema=SCHEMA)
    assert json.loads(report.message) == {"tag": "café"}
    assert json.dumps(SCHEMA["properties"]["tag"]["enum"]) in json.dumps(stub.requests[-1].body)


def test_an_answer_that_claude_refuses_is_the_jobs_failure_whatever_the_choices(lab, stub):
    stub.script = [{"answer": {"tag": "tea"}}]
    report = report_of(lab, CLAUDE, answer_schema=SCHEMA)
    assert "quota" in report.error
    assert not report.trouble


@pytest.mark.parametrize("cli", [CLAUDE, CODEX, GEMINI])
def test_a_reached_limit_has_the_time_of_its_reset(lab, stub, cli, monkeypatch):
    monkeypatch.delenv("TZ", raising=False)
    resets_at = int(time.time()) + IN_THREE_DAYS
    CLAUDE.subscribe(lab.environment)
    stub.script = cli.limit_until(resets_at)
    report = report_of(lab, cli)
    [limit] = report.limits
    assert report.trouble
    assert limit.is_reached
    assert resets_at - 2 <= limit.resets_at <= resets_at + 90


def test_a_successful_run_of_claude_tells_how_much_of_its_subscription_is_used(lab, stub):
    resets_at = int(time.time()) + IN_THREE_DAYS
    CLAUDE.subscribe(lab.environment)
    stub.script = CLAUDE.having_used(0.85, resets_at, DONE)
    report = report_of(lab, CLAUDE)
    assert report.message == "Done."
    assert report.limits == (Limit("seven_day", resets_at, used=0.85),)
    assert report.is_subscription


def test_claude_with_an_api_key_is_no_subscription(lab, stub):
    stub.script = CLAUDE.having_used(0.85, time.time() + IN_THREE_DAYS, DONE)
    report = report_of(lab, CLAUDE)
    assert report.cost
    assert not report.is_subscription


@pytest.mark.parametrize("cli", [CODEX, GEMINI, COPILOT])
def test_a_cli_without_a_cost_gives_tokens_by_model(lab, cli):
    report = report_of(lab, cli)
    assert report.tokens_by_model == (Tokens(model=cli.model, read=100, written=20),)
    assert not report.is_subscription


@pytest.mark.parametrize(
    ("cli", "status", "error", "trouble"),
    [
        (CLAUDE, 400, {"message": "This organization has been disabled."}, "the account cannot"),
        (CLAUDE, 404, {"message": "model: claude-x"}, "unknown model"),
        (CLAUDE, 429, {"message": "Extra usage is required for long context requests."}, ""),
        (CODEX, 429, {"type": "usage_not_included"}, "the account cannot"),
        (CODEX, 404, {"message": "The model `gpt-x` does not exist."}, "unknown model"),
        (COPILOT, 404, {"message": "No such thing."}, "unknown model"),
    ],
)
def test_whose_fault_an_error_is_once_the_cli_has_reworded_it(
    lab, stub, cli, status, error, trouble
):
    CLAUDE.subscribe(lab.environment)
    stub.script = [{"status": status, "error": error}]
    report = report_of(lab, cli)
    assert report.trouble.startswith(trouble)
    assert bool(report.error) == (not trouble)

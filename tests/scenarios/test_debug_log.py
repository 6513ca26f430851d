"""`--debug` shows our own log on standard error, and nothing that must stay unseen."""

import json
import os
import re
import subprocess
import sys

import pytest
import typer

from reconcile import __version__
from reconcile.cli.app import app
from tests.support.lab import SCRIPTS, copier

LOG_LINE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} reconcile[\w.]*: (.*)")

# The real program, but for a tick that does nothing except the statements given.
WITH_OTHER_TICK = """
import logging, pathlib
from reconcile.__main__ import main
from reconcile.cli import tick

def other_tick(*_, **__):
    log = logging.getLogger("reconcile.some.module")
    {statements}
    return tick.TickSummary()

tick.tick = other_tick
main()
"""


@pytest.fixture
def vault(lab):
    lab.configure(copier())
    return lab


def run(lab, *command, stderr=subprocess.PIPE):
    return subprocess.run(
        command,
        cwd=lab.root,
        env=lab.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        encoding="utf-8",
    )


def reconcile(lab, *arguments, **options):
    return run(lab, SCRIPTS / "reconcile", *arguments, **options)


def tick_that_logs(lab, *statements, flags=("--debug",)):
    """What reaches standard error."""
    code = WITH_OTHER_TICK.format(statements="; ".join(statements))
    done = run(lab, sys.executable, "-c", code, *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


def messages(stderr):
    """What each line says. All of them must be lines of the log."""
    lines = [LOG_LINE.fullmatch(line) for line in stderr.splitlines()]
    assert all(lines), stderr
    return [line[1] for line in lines]


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        (["--debug"], "tick"),
        (["--dry-run", "-d"], "dry run"),
        (["--debug", "status"], "status"),
        (["status", "--debug"], "status"),
        (["-d", "log", "A", "-d"], "log"),
        (["run", "A", "-d", "--dry-run"], "run"),
        (["-d", "--list-agents"], "status"),
    ],
)
def test_the_log_tells_of_the_invocation_and_leaves_the_json_alone(vault, arguments, command):
    done = reconcile(vault, *arguments, "--json")
    assert json.loads(done.stdout)["errors"] == []
    said = messages(done.stderr)
    assert said[0].startswith(f"version {__version__}")
    assert said.count(said[0]) == 1
    assert said.count(f"command: {command}") == 1
    assert said.count(f"vault {vault.vault.root}, cache {vault.vault.cache}") == 1
    assert re.fullmatch(r"exit code 0 after \d+\.\d\d s", said[-1])


def test_every_subcommand_takes_the_flag():
    for name, command in typer.main.get_command(app).commands.items():
        assert ["--debug", "-d"] in [parameter.opts for parameter in command.params], name


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["show", "nothing"], 1), (["--vault", "missing"], 2), (["status", "--no-such-flag"], 2)],
)
def test_the_log_ends_with_the_exit_code_of_a_failure(vault, arguments, code):
    done = reconcile(vault, "--debug", *arguments)
    assert done.returncode == code
    assert f"exit code {code} after" in done.stderr.splitlines()[-1]


def test_an_idle_tick_still_says_what_is_owed_and_what_is_amiss(lab):
    lab.configure(copier(approval="before_run", colour="red"))
    lab.write("In/a.md", "A note.\n")
    lab.cli()
    assert lab.cli() == ""
    done = reconcile(lab, "--debug")
    assert "Still owed:" in done.stdout
    assert "warning: orchestrator.yaml" in done.stderr


def test_a_tick_on_another_host_still_says_why_it_does_nothing(lab):
    lab.configure(copier(), runs_on="elsewhere")
    assert "Nothing was done: runs_on is elsewhere" in reconcile(lab, "-d").stdout


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_without_the_flag_nothing_is_logged(vault, flags):
    assert tick_that_logs(vault, "log.debug('a')", "log.error('b')", flags=flags) == ""


def test_any_of_our_modules_is_heard_and_no_library_is(vault):
    said = tick_that_logs(
        vault,
        "log.debug('%d jobs', 3)",
        "import apprise",
        "apprise.Apprise().add('nonsense://token')",
        "logging.getLogger('apprise').warning('token')",
        "logging.getLogger('filelock').debug('token')",
    )
    assert " reconcile.some.module: 3 jobs\n" in said
    assert "token" not in said


def test_a_message_stays_on_one_line_and_cannot_steer_the_terminal(vault):
    said = tick_that_logs(
        vault,
        r"log.debug('%s', 'a\nb\rc\x1b[2Jd\u2028e\u202ef\udcff')",
        r"log.debug('failed', exc_info=ValueError('one\ntwo'))",
    )
    assert r"a\nb\rc\x1b[2Jd\u2028e\u202ef\udcff" in messages(said)
    assert r"failed\nValueError: one\ntwo" in messages(said)


@pytest.mark.parametrize("secret", ["hunter22", "it's \\ hunter22", "hunter22\x1b\u00e9"])
def test_no_spelling_of_a_secret_is_logged(vault, secret):
    vault.write("secrets.yaml", json.dumps({"vars": {"key": secret}}))
    said = tick_that_logs(
        vault,
        f"log.debug('plain %s', {secret!r})",
        f"log.debug('quoted %r', {secret!r})",
        f"log.debug('among quotes %r', '\"' + {secret!r})",
        f"log.debug('a slip %d', {secret!r})",
    )
    assert "plain [secret]" in messages(said)
    assert "hunter22" not in said


def test_a_secret_is_hidden_from_when_it_is_added_and_after_it_is_removed(vault):
    said = tick_that_logs(
        vault,
        "pathlib.Path('secrets.yaml').write_text('key: hunter22')",
        "log.debug('added hunter22')",
        "pathlib.Path('secrets.yaml').write_text('key: [')",
        "log.debug('spoiled hunter22')",
        "pathlib.Path('secrets.yaml').unlink()",
        "log.debug('removed hunter22')",
    )
    assert said.count("[secret]") == 3
    assert "hunter22" not in said


def test_secrets_are_hidden_although_the_config_is_broken(lab):
    lab.write("orchestrator.yaml", "nodes: [")
    lab.write("secrets.yaml", f"place: {lab.vault.cache}")
    done = reconcile(lab, "status", "-d")
    assert done.returncode == 2
    assert ", cache [secret]\n" in done.stderr


def test_a_reader_that_has_gone_away_does_not_fail_the_tick(vault):
    vault.write("In/a.md", "A note.\n")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed_pipe:
        done = reconcile(vault, "--debug", stderr=closed_pipe)
    assert done.returncode == 0
    assert vault.names("Out") == ["a - A.md"]


def test_a_tick_logs_what_it_decides_and_does_in_order(lab):
    lab.configure(copier(), copier("LATER", settle_seconds=3600))
    lab.write("In/a.md", "a private thought\n")
    said = lab.cli("--debug")
    expected = [
        r"reconcile\.survey: surveyed 1 file",
        r"A on In/a\.md is ready: the file is new",
        r"LATER on In/a\.md is waiting \(gate settling\)",
        r"recorded started: node=A subject=file:\w+ run=\w+",
        r"starting run \w+: \S*sh",
        r"recorded finished: .* outcome=ok",
        r"wrote Out/a - A\.md",
        r"recorded settled: .* outcome=done",
    ]
    assert re.search(".*".join(expected), said, re.DOTALL), said
    assert "private thought" not in said


def test_a_large_plan_does_not_flood_the_log(lab):
    lab.configure(copier())
    lab.fill(300)
    said = lab.cli("--debug")
    assert "not listed: 300 jobs" in said
    assert said.count("reconcile.") < 200

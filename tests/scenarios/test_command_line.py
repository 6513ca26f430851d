"""The command line as a person meets it."""

import json

import pytest

from reconcile import __version__


def test_the_vault_is_the_option_else_the_variable_else_the_nearest_one_above(used):
    vault = used.root
    used.root = used.home
    assert "reconcile init" in used.cli(code=2)
    assert "no such folder" in used.cli("--vault", "nowhere", code=2)
    assert "Today" in used.cli("status", RECONCILE_VAULT=str(vault))
    option_first = used.json("--vault", str(vault), "status")
    option_last = used.json("status", "--vault", str(vault))
    assert option_first["nodes"] == option_last["nodes"]
    used.root = vault / "In"
    assert "Today" in used.cli("status")


@pytest.mark.parametrize(
    "arguments",
    [
        ["status"],
        ["log"],
        ["why", "A"],
        ["graph"],
        ["config"],
        ["doctor"],
        ["pause"],
        ["--version"],
        ["install", "--print"],
    ],
)
def test_json_is_one_object_and_nothing_else(used, arguments):
    used.cli("--json", *arguments)
    assert json.loads(used.stdout)["version"] == 1


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["run", "AA"], 1, 'Did you mean "A"'),
        (["run", "A", "--input", "../x"], 1, "no file in the vault"),
        (["run", "A", "--var", "x"], 2, "NAME=VALUE"),
        (["log", "AA"], 1, 'Did you mean "A"'),
        (["stauts"], 2, "sage"),
        (["show", "zzzz"], 1, "reconcile log"),
        (["approve", "zzzz"], 1, "reconcile status"),
        (["why", "In/nothing.md"], 1, "neither a node nor a file"),
        (["--dry-run", "--at", "soon"], 2, "no date or time"),
        (["--dry-run", "undo", "abc"], 2, "no dry run"),
        (["--only", "X"], 2, 'no node "X"'),
        (["ask", "anything"], 1, "Not routed"),
    ],
)
def test_a_mistake_gets_a_message_also_as_json(used, arguments, code, words):
    assert words in used.cli(*arguments, code=code)
    assert words in used.json(*arguments, code=code)["errors"][0]


def test_the_version_is_printed(lab):
    assert lab.cli("--version") == f"reconcile {__version__}\n"


def test_the_shell_completes_commands_and_nodes(used):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return used.cli(_RECONCILE_COMPLETE="complete_bash", **words).split()

    assert complete("reconcile back") == ["backfill"]
    assert complete("reconcile run ") == ["A", "D", "B"]


def test_the_schema_describes_every_node_key(lab):
    keys = json.loads(lab.cli("config", "--schema"))["$defs"]["NodeKeys"]["properties"]
    assert "input_path" in keys
    for key in keys.values():
        assert "description" in json.dumps(key)

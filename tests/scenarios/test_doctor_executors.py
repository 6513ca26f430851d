"""`doctor` checks every executor that may work or review for a node, not just its default."""

import pytest
import yaml

from tests.support.lab import node

# The ways in which a node whose default is a plain program can come to use a built-in CLI.
USES = {
    "picked by a note": lambda name: node(
        "A", ai=True, executor_property="by", executor_choices=[name]
    ),
    "reviews an agent": lambda name: node("A", ai=True, review={"executor": name}),
    "reviews a script": lambda name: node("A", review={"executor": name}),
    "is a worker": lambda name: node("A", ai=True, workers=[{"executor": name}]),
}
each_use = pytest.mark.parametrize("using", USES.values(), ids=USES)


def install(lab, *programs):
    """Make the programs the only agent CLIs on the PATH. None of them is ever started."""
    folder = lab.home / "bin"
    folder.mkdir()
    for program in programs:
        (folder / program).touch(mode=0o755)
    lab.environment["PATH"] += f":{folder}"


def warnings(lab):
    """Those of a doctor that finds no error, less the one that no timer is installed."""
    found = lab.json("doctor")["warnings"]
    return [warning for warning in found if not warning.startswith("timer:")]


@each_use
def test_a_missing_program_is_an_error(lab, using):
    lab.configure(using("gemini_cli"))
    [error] = lab.json("doctor", code=2)["errors"]
    assert "gemini was not found" in error


def test_only_a_mere_choice_is_advised_to_be_taken_out(lab):
    choosing = {"executor_property": "by", "executor_choices": ["claude_code", "gemini_cli"]}
    lab.configure({"name": "A", "prompt": "Do it.", **choosing})
    default, choice = lab.json("doctor", code=2)["errors"]
    assert "executor_choices" not in default
    assert choice.endswith("Or take gemini_cli out of executor_choices.")


def test_a_choice_is_looked_for_on_its_own_path(lab):
    install(lab, "gemini")
    executors = {"gemini_cli": {"env": {"PATH": str(lab.home / "elsewhere")}}}
    lab.configure(USES["picked by a note"]("gemini_cli"), executors=executors)
    [error] = lab.json("doctor", code=2)["errors"]
    assert "gemini was not found" in error


@each_use
def test_an_unconfined_cli_is_warned_of(lab, using):
    install(lab, "codex")
    lab.configure(using("mine"), executors={"mine": {"base": "codex_cli"}})
    [warning] = warnings(lab)
    assert warning.startswith("mine: it is not fully confined")


@each_use
def test_a_prompt_that_needs_a_permission_is_warned_of(lab, using):
    install(lab, "claude")
    lab.configure(using("claude_code") | {"prompt": "Search the web for it."})
    [warning] = warnings(lab)
    assert "add `allow: [web]`" in warning


@pytest.mark.parametrize(
    ("reviewer", "allow", "is_warned"),
    [("claude_code", [], True), ("claude_code", ["shell"], False), ("fake", [], False)],
)
def test_a_review_prompt_counts_where_permissions_bind_the_reviewer(
    lab, reviewer, allow, is_warned
):
    install(lab, "claude")
    review = {"executor": reviewer, "prompt": "Check each link with curl."}
    lab.configure({"name": "A", "prompt": "Do it.", "review": review, "allow": allow})
    hints = [warning for warning in warnings(lab) if 'its review prompt says "curl"' in warning]
    assert bool(hints) == is_warned


def test_a_node_with_only_plain_programs_needs_no_permission(lab):
    lab.configure(USES["picked by a note"]("fake") | {"prompt": "Search the web for it."})
    assert warnings(lab) == []


@pytest.mark.parametrize(
    ("programs", "choices"),
    [
        (["claude", "codex", "gemini"], ["claude_code", "codex_cli", "gemini_cli"]),
        (["claude", "gemini"], ["claude_code", "gemini_cli"]),
        (["copilot"], ["copilot_cli"]),
        ([], ["claude_code"]),
    ],
)
def test_init_offers_notes_only_the_clis_that_are_installed(lab, programs, choices):
    install(lab, *programs)
    lab.cli("init", "--template", "projects")
    nodes = yaml.safe_load(lab.read("orchestrator.yaml"))["nodes"]
    offered = [entry["executor_choices"] for entry in nodes if "executor_choices" in entry]
    assert offered
    assert all(each == choices for each in offered)

"""What notes beside an input add to its run: `workflow`, `placeholders` and `include_linked`."""

import pytest

from tests.support.lab import executable, node, script
from tests.support.notes import note

CHOICES = ["claude_code", "gemini_cli", "other"]


@pytest.fixture
def flow(lab):
    def configure(body="true", **keys):
        keys = {"executor_property": "executor", "executor_choices": CHOICES, **keys}
        agent = node("A", body, ai=True, input_path="P/In", workflow=True, **keys)
        lab.configure(agent, executors={"other": {"command": script('touch "$LAB/other"')}})

    configure()
    lab.write("P/In/a.md", note())
    return configure


def preview(lab):
    [shown] = lab.json("run", "A", "--input", "a", "--dry-run")["prompts"]
    return shown


@pytest.mark.parametrize(
    ("defaults", "step", "executor", "model"),
    [
        ({}, "", "fake", None),
        ({"default_model": "m"}, "", "fake", "m"),
        ({"default_agent": "[codex, Claude]", "default_model": "[m, n]"}, "", "claude_code", "m"),
        ({"default_agent": "claude", "default_model": "opus"}, "agent: gemini", "gemini_cli", None),
        ({"default_model": "{claude: opus, gemini: [pro]}"}, "agent: gemini", "gemini_cli", "pro"),
        ({"default_agent": "other", "default_model": "m"}, "model: 4.10", "other", "4.10"),
        ({"default_model": "m"}, "model: {claude: opus}", "fake", "m"),
    ],
)
def test_a_step_and_the_defaults_choose_executor_and_model(
    lab, flow, defaults, step, executor, model
):
    lab.write("P/WORKFLOW.md", note(steps=f"[{{step: a, {step}}}]", **defaults))
    shown = preview(lab)
    assert shown["executor"] == executor
    assert shown["model"] == model


def test_a_step_replaces_the_one_that_it_extends_and_its_executor_runs(lab, flow):
    flow(module_dirs=["Shared"], modules=["own"])
    for name in ("own", "base", "mine"):
        lab.write(f"Shared/{name}.md", f"Rule {name}.")
    steps = "[{step: a, modules: [base]}]"
    lab.write("_base-WORKFLOW.md", note(steps=steps, default_agent="other"))
    lab.write("P/WORKFLOW.md", note(extends="_base-WORKFLOW.md"))
    assert preview(lab)["modules"] == ["Shared/own.md", "Shared/base.md"]
    lab.edit("P/WORKFLOW.md", "extends", "steps: [{step: A, modules: [mine]}]\nextends")
    lab.tick()
    assert "Rule own.\n\nRule mine." in lab.prompt()
    assert (lab.home / "other").exists()


def test_a_model_stays_one_argument_and_an_inputs_executor_gets_its_own(lab, flow):
    program = executable(lab.home / "claude", '#!/bin/sh\nprintf "%s\\n" "$@" > "$LAB/arguments"\n')
    lab.edit(
        "orchestrator.yaml", "executors:\n", f"executors:\n  claude_code: {{binary: {program}}}\n"
    )
    models = '{claude: "--x y; z", other: m}'
    lab.write("P/WORKFLOW.md", note(default_agent="other", default_model=models))
    lab.write("P/In/a.md", note(executor="claude_code"))
    lab.tick()
    assert "--model=--x y; z" in (lab.home / "arguments").read_text().splitlines()


@pytest.mark.parametrize(
    ("properties", "reason"),
    [
        ({"default_agent": "codex"}, "not among executor_choices"),
        ({"steps": "[a]"}, "its steps"),
        ({"steps": "[{step: a, modules: [none]}]"}, "module is missing"),
        ({"steps": "[{step: a, modules: [../../P/In/a]}]"}, "no plain name"),
        ({"extends": "../WORKFLOW.md"}, "no note of the vault"),
        ({"extends": "P/In/a.md"}, "an agent may change"),
    ],
)
def test_a_workflow_that_cannot_be_followed_holds_the_job_for_free(lab, flow, properties, reason):
    lab.write("P/WORKFLOW.md", note(**properties))
    assert lab.tick() == []
    assert reason in lab.owed()[0].reason


@pytest.mark.parametrize("path", ["P/In/WORKFLOW.md", "_op-workflow.md", "Shared/new.md"])
def test_an_agent_needs_a_yes_to_write_what_chooses_for_it(lab, flow, path):
    flow(f"mkdir Shared; echo x > {path}", module_dirs=["Shared"])
    lab.tick()
    assert "steers later runs" in lab.owed()[0].reason


def test_a_nodes_own_placeholders_take_the_first_value_and_expand_no_notes_text(lab, flow):
    names = {"who": ["{{vars.none}}", "{{note.who}}"], "title": "{{slug:note.who}}"}
    flow(prompt="For {{who}} as {{title}}.", placeholders=names)
    lab.write("P/In/a.md", note(who='"Ann {{title}} and the many others who came along"'))
    wanted = "For Ann {{title}} and the many others who came along"
    assert f"{wanted} as ann-title-and-the-many-others-who-came." in preview(lab)["prompt"]


def test_a_slip_in_a_nodes_own_placeholders_gets_a_warning(lab, flow):
    flow(placeholders={"a": "{{slug:brunch}}", "b": "{{branch}}"})
    [warning] = lab.config().warnings
    assert warning.remedy == 'Did you mean "{{branch}}"?'


def test_linked_notes_are_quoted_unless_private_or_anothers(lab):
    rule = {"folder": "Parts", "property": "of", "name_starts": "{{note.id}}."}
    agent = node("A", "true", ai=True, input_path="In", include_linked=rule)
    lab.configure(agent, private=["*secret*"])
    lab.write("In/a.md", note(id="A-1"))
    lab.write("Parts/linked.md", note("# By link", of="A-1"))
    lab.write("Parts/a-1.2 named.md", "By name")
    lab.write("Parts/A-1.3 moved.md", note("Not this", of="A-2"))
    lab.write("Parts/A-1.4 secret.md", "Not this")
    lab.tick()
    assert "> # By link" in lab.prompt()
    assert "> By name" in lab.prompt()
    assert "Not this" not in lab.prompt()


def test_a_note_that_is_only_about_a_workflow_is_not_protected(lab, flow):
    flow('echo x > "P/Fix the release workflow.md"')
    lab.tick()
    assert lab.read("P/Fix the release workflow.md") == "x\n"


@pytest.mark.parametrize(("agent", "model"), [("gemini", None), ("fake", "opus")])
def test_the_nodes_own_model_is_only_for_its_own_executor(lab, flow, agent, model):
    flow(agent_params={"model": "opus"})
    lab.write("P/WORKFLOW.md", note(default_agent=agent))
    assert preview(lab)["model"] == model


@pytest.mark.parametrize(
    ("form", "value", "result"),
    [
        ("slug", "Größe ändern", "grosse-andern"),
        ("slug", "Cafe\u0301 Søren_2", "cafe-søren-2"),
        ("slug", "결제 수정", "결제-수정"),
        ("id", "[[P/In/OP-1 Add a cart|the cart]]", "OP-1"),
        ("id", "[[OP-1.md]]", "OP-1"),
        ("id", "OP-1", "OP-1"),
        ("id", "", ""),
    ],
)
def test_a_value_is_given_as_a_slug_or_an_id(lab, flow, form, value, result):
    flow(prompt="It is <{{it}}>.", placeholders={"it": "{{" + form + ":note.of}}"})
    lab.write("P/In/a.md", note(of=f'"{value}"'))
    assert f"<{result}>" in preview(lab)["prompt"]

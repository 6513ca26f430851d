"""What `init` advises where it finds no agent CLI."""

import pytest

from reconcile.config.builtins import BUILTINS
from tests.support.lab import SCRIPTS
from tests.support.model_server import ModelServer

CONFIG = "orchestrator.yaml"
USUAL_ADDRESS = "http://localhost:11434/v1"


@pytest.fixture
def server(lab):
    with ModelServer() as running:
        yield running


def init_without_a_cli(lab, *arguments):
    return lab.cli("init", *arguments, PATH=str(SCRIPTS))


def follow_advice(lab, said, server):
    """Paste the printed lines, with the test's own server in them, and make the two edits."""
    printed = said[said.index("executors:\n") :].partition("\n\n")[0]
    assert USUAL_ADDRESS in printed
    pasted = printed.replace(USUAL_ADDRESS, server.executor["api"])
    lab.write(CONFIG, f"{lab.read(CONFIG)}\n{pasted}\n")
    lab.edit(CONFIG, "  executor: claude_code\n", "  executor: local\n")
    lab.edit(CONFIG, "(ARP)\n", "(ARP)\n    enabled: false\n")


def test_who_follows_the_advice_has_a_working_vault(lab, server):
    said = init_without_a_cli(lab)
    assert "# executors:\n" in lab.read(CONFIG)
    follow_advice(lab, said, server)
    assert [warning.partition(":")[0] for warning in lab.json("doctor")["warnings"]] == ["timer"]
    lab.at("2030-03-11T09:00Z")
    lab.tick()

    server.says("An article on tides.")
    lab.write("Ingest/Clippings/Tides.md", "The tide comes in twice a day.\n")
    lab.tick()
    lab.wait(60)
    lab.tick()
    assert "twice a day" in server.prompts[-1]
    assert "An article on tides." in lab.read("AI/Articles/Tides - EIC.md")

    server.says("A roundup.", "A thread.")
    lab.at("2030-03-12T01:01Z")
    for seconds in (0, 60):
        lab.wait(seconds)
        lab.tick()
    [roundup] = lab.names("AI/Roundup")
    [threads] = lab.names("AI/Sharable")
    assert "An article on tides." in server.prompts[-2]
    assert "A roundup." in lab.read(f"AI/Roundup/{roundup}")
    assert "A thread." in lab.read(f"AI/Sharable/{threads}")

    server.says("Twice.")
    lab.write("Sea.md", "How often?\n\n%% #ai answer that %%\n")
    for seconds in (0, 60):
        lab.wait(seconds)
        lab.tick()
    assert lab.read("Sea.md") == "How often?\n\nTwice.\n"


def test_the_projects_template_is_said_to_need_tools(lab):
    said = init_without_a_cli(lab, "--template", "projects")
    assert "need an agent with tools" in said
    assert "11434" not in said + lab.read(CONFIG)


def test_with_a_cli_there_is_no_such_advice(lab):
    (lab.home / BUILTINS["codex_cli"].binary).touch(mode=0o755)
    said = lab.cli("init", PATH=str(lab.home))
    assert "local-models" not in said + lab.read(CONFIG)

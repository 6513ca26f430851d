"""No service outside the sandbox is given the vault's path, where it would find the real vault."""

import pytest

from tests.agents.clis import CODEX, GEMINI, put
from tests.agents.model_stub import ModelStub
from tests.agents.summariser import DONE, OUTPUT, set_up, tick
from tests.support.lab import executable
from tests.support.sandboxes import needs_bubblewrap

pytestmark = [pytest.mark.agents, needs_bubblewrap]


@pytest.fixture
def service():
    """It only notes that it was asked."""
    with ModelStub() as running:
        yield running


def run(lab, stub, cli):
    set_up(lab, cli, sandbox="vault", max_retries=0)
    stub.script = cli.write(OUTPUT, "The moon.\n") + DONE
    tick(lab)


def test_gemini_starts_no_container_and_asks_no_editor(lab, stub, service):
    executable(lab.home / "bin/docker", f"#!/bin/sh\ntouch {lab.home}/docker-was-asked; exit 1")
    settings = lab.home / "home/.gemini/settings.json"
    added = '{"tools": {"sandbox": "docker"}, "ide": {"enabled": true}, '
    put(settings, settings.read_text().replace("{", added, 1))
    lab.environment |= {
        "TERM_PROGRAM": "vscode",
        "REMOTE_CONTAINERS": "true",  # else, in a container, it would not look on loopback
        "GEMINI_CLI_IDE_SERVER_PORT": str(service.server_port),
        "GEMINI_CLI_IDE_WORKSPACE_PATH": str(lab.root),
    }
    run(lab, stub, GEMINI)
    assert not (lab.home / "docker-was-asked").exists()
    assert service.requests == []
    assert lab.task_status() == "COMPLETED"


@pytest.mark.parametrize("way", ["variable", "file"])
def test_codex_has_no_server_of_the_users_run_its_commands(lab, stub, service, way):
    url = service.url.replace("http", "ws")
    if way == "variable":
        lab.environment["CODEX_EXEC_SERVER_URL"] = url
    else:
        servers = f'default = "mine"\n[[environments]]\nid = "mine"\nurl = "{url}"\n'
        put(lab.home / "home/.codex/environments.toml", servers)
    run(lab, stub, CODEX)
    assert service.requests == []
    assert lab.task_status() == "COMPLETED"

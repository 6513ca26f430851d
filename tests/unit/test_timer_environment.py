"""What a timer's ticks are given of the shell that installed it."""

import pytest

from reconcile.timer.environment import carried_variables


@pytest.mark.parametrize(
    "variable", ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"]
)
def test_ticks_find_a_login_that_the_user_keeps_elsewhere(variable, monkeypatch):
    monkeypatch.setenv(variable, "/opt/logins")
    assert carried_variables()[variable] == "/opt/logins"

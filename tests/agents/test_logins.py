"""A real CLI renews an expired login in a run, and the user's own file has the new tokens."""

import base64
import json

import pytest

from tests.agents.clis import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE, put
from tests.agents.summariser import set_up, tick
from tests.agents.token_server import TOKENS, TokenServer
from tests.support.sandboxes import needs_bubblewrap

pytestmark = [pytest.mark.agents, needs_bubblewrap]


def expired_token():
    """A JSON Web Token without a true signature."""
    claims = {"exp": 1, "https://api.openai.com/auth": {"chatgpt_account_id": "dummy"}}
    encoded = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"e30.{encoded}.e30"


def log_in_claude(lab, home, stub):
    del lab.environment["ANTHROPIC_API_KEY"]
    tokens = {"accessToken": "old", "refreshToken": "old", "expiresAt": 1}
    tokens["scopes"] = ["user:inference", "user:profile"]
    return put(home / ".claude/.credentials.json", {"claudeAiOauth": tokens})


def log_in_codex(lab, home, stub):
    config = home / ".codex/config.toml"
    text = config.read_text().replace('env_key = "STUB_KEY"', "requires_openai_auth = true")
    put(config, f'chatgpt_base_url = "{stub.url}"\n{text}')
    tokens = {"id_token": expired_token(), "access_token": expired_token(), "refresh_token": "old"}
    login = {"tokens": tokens | {"account_id": "dummy"}, "last_refresh": "2020-01-01T00:00:00Z"}
    return put(home / ".codex/auth.json", login)


def log_in_gemini(lab, home, stub):
    settings = home / ".gemini/settings.json"
    put(settings, settings.read_text().replace("gemini-api-key", "oauth-personal"))
    lab.environment["CODE_ASSIST_ENDPOINT"] = stub.url
    tokens = {"access_token": "old", "refresh_token": "old", "expiry_date": 1}
    return put(home / ".gemini/oauth_creds.json", tokens)


def log_in_opencode(lab, home, stub):
    del lab.environment["OPENCODE_DISABLE_DEFAULT_PLUGINS"]  # one of them renews this login
    put(home / ".config/opencode/opencode.json", {"enabled_providers": ["openai"]})
    tokens = {"type": "oauth", "access": "old", "refresh": "old", "expires": 1}
    return put(home / ".local/share/opencode/auth.json", {"openai": tokens})


LOG_IN = {
    CLAUDE: log_in_claude,
    CODEX: log_in_codex,
    GEMINI: log_in_gemini,
    OPENCODE: log_in_opencode,
}


@pytest.mark.parametrize(
    ("cli", "level"),
    [*((cli, level) for cli in LOG_IN for level in ("vault", "strict")), (GEMINI, "off")],
)
def test_a_renewed_login_is_the_users(lab, stub, cli, level):
    login = LOG_IN[cli](lab, lab.home / "home", stub)
    model = "openai/gpt-5.5" if cli is OPENCODE else cli.model
    keys = {"agent_params": {"model": model}, "output_type": "none", "max_retries": 0}
    set_up(lab, cli, sandbox=level, **keys)
    with TokenServer(lab.home) as server:
        lab.environment |= server.variables
        tick(lab)

    assert server.renewals == 1
    assert TOKENS["access_token"] in login.read_text()
    if cli in (CLAUDE, CODEX):  # the stub does not play the subscriptions of the others
        assert lab.task_status() == "COMPLETED"
        assert TOKENS["refresh_token"] in login.read_text()


@pytest.mark.parametrize(("level", "is_kept"), [("vault", True), ("strict", False)])
def test_the_file_with_copilots_login_and_trust_is_kept_unless_strict(lab, level, is_kept):
    state = put(lab.home / "home/.copilot/config.json", {})
    set_up(lab, COPILOT, sandbox=level, keep_transcript=False, output_type="none")
    tick(lab)
    assert lab.task_status() == "COMPLETED"
    assert ("firstLaunchAt" in state.read_text()) == is_kept

"""Fixtures for the tests that run real agent CLIs."""

import pytest

from tests.agents import clis
from tests.agents.model_stub import ModelStub
from tests.support.lab import Lab


def pytest_make_parametrize_id(val):
    return val.binary if isinstance(val, clis.Cli) else None


@pytest.fixture
def stub():
    with ModelStub() as running:
        yield running


@pytest.fixture
def lab(tmp_path, stub):
    """A lab whose user has every CLI, each talking to the stub. `cli` and `json` reach them."""
    lab = Lab(tmp_path, vault_name="My notes, 2027")
    programs = clis.make_bin(tmp_path / "bin")
    lab.environment = clis.environment(tmp_path / "home", programs, stub.url)
    lab.environment["RECONCILE_CACHE_DIR"] = str(tmp_path / "cache")
    return lab

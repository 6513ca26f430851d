"""Fixtures for the tests that run real agent CLIs."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.agents import clis
from tests.agents.model_stub import ModelStub
from tests.agents.rig import CLIPPING, Rig


def pytest_make_parametrize_id(val: object) -> str | None:
    return val.binary if isinstance(val, clis.Cli) else None


@pytest.fixture
def rig(tmp_path: Path) -> Iterator[Rig]:
    """A vault with one clipping, and a user whose CLIs all talk to the stub."""
    vault, home = tmp_path / "My notes, 2027", tmp_path / "home"
    clis.put(vault / CLIPPING, "# Tides\n\nThe moon pulls the sea.\n")
    with ModelStub() as stub:
        environment = clis.environment(home, clis.make_bin(tmp_path / "bin"), stub.url)
        environment["RECONCILE_CACHE_DIR"] = str(tmp_path / "cache")
        yield Rig(tmp_path, vault, home, stub, environment)

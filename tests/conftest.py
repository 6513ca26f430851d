import contextlib
import os
import time
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.lab import Lab

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@contextlib.contextmanager
def opened_lab(folder):
    """A lab whose environment is this process's whole environment."""
    lab = Lab(folder)
    with mock.patch.dict(os.environ, lab.environment, clear=True):
        time.tzset()
        yield lab
    time.tzset()


@pytest.fixture
def lab(tmp_path):
    kept = {k: v for k, v in os.environ.items() if k == "PYTEST_CURRENT_TEST"}
    with opened_lab(tmp_path) as opened:
        os.environ.update(kept)
        yield opened

"""The `lab` fixture, and what makes a run of the tests repeatable and fast."""

import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# So that a failed assert in a helper shows its values, as one in a test does.
pytest.register_assert_rewrite("tests.support")

from tests.support.lab import opened_lab  # noqa: E402

RAM_DISK = Path("/dev/shm")
ROOM_NEEDED = 2**30

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=15)
settings.load_profile("seeded")


@pytest.fixture
def lab(tmp_path):
    # Pytest expects to find its own variable again.
    current_test = os.environ["PYTEST_CURRENT_TEST"]
    with opened_lab(tmp_path) as opened:
        os.environ["PYTEST_CURRENT_TEST"] = current_test
        yield opened


def pytest_addoption(parser):
    parser.addoption(
        "--ram-disk",
        action="store_true",
        help=f"keep temporary vaults in {RAM_DISK} if it can hold them, where syncing is free",
    )


def pytest_configure(config):
    if config.getoption("--ram-disk") and _can_use_ram_disk():
        tempfile.tempdir = str(RAM_DISK)


def _can_use_ram_disk():
    """macOS has none. A container's is usually small, and runs no programs."""
    if not os.access(RAM_DISK, os.W_OK):
        return False
    runs_programs = not os.statvfs(RAM_DISK).f_flag & os.ST_NOEXEC
    return runs_programs and shutil.disk_usage(RAM_DISK).free >= ROOM_NEEDED


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a process or for time to pass."""
    return min(os.cpu_count() + 1, 12)


def pytest_collection_modifyitems(items):
    # A long test that began last would leave the other cores idle.
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    # All that exists by now stays. The collector would search it again and again, and in each of
    # the crash tests' forks copy it too.
    gc.freeze()
    gc.set_threshold(50_000)

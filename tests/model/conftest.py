"""The server and the lab of the tests that ask a real model."""

import pytest

from tests.model import install
from tests.model.server import Server

SHIFTED_CLOCK = """\
import time
real_time = time.time
time.time = lambda: real_time() + {offset}
"""


@pytest.fixture
def lab(lab):
    """A lab whose installed command starts at a fixed time.

    A prompt tells the time, and another minute is enough to give a small model another reply.
    """
    lab.at("2030-03-11T09:00Z")
    folder = lab.home / "python"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(SHIFTED_CLOCK.format(offset=lab.clock.offset))
    lab.environment["PYTHONPATH"] = str(folder)
    return lab


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    try:
        program = install.llama_server()
        model = install.model()
    except install.Unavailable as reason:
        pytest.skip(str(reason))

    running = Server(program, model, tmp_path_factory.mktemp("llama"))
    try:
        running.start()
        yield running
    finally:
        running.stop()

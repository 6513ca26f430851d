"""A real llama.cpp server on loopback, which a test may stop and start again."""

import http.client
import socket
import subprocess

from tests.support.lab import until

HOST = "127.0.0.1"
ALIAS = "small"
CONTEXT_TOKENS = 2048


class Server:
    def __init__(self, program, model, folder):
        self._port = _free_port()
        self._folder = folder
        self._log = folder / "server.log"
        self._process = None
        self._command = [
            program,
            *("--model", model, "--alias", ALIAS),
            *("--host", HOST, "--port", str(self._port)),
            *("--ctx-size", str(CONTEXT_TOKENS)),
            # With these, a prompt gets the same reply each time, whatever was asked before.
            *("--temp", "0", "--parallel", "1", "--no-cache-prompt"),
            # Threads spin while they wait for each other, which is very slow on a busy machine.
            *("--threads", "1"),
        ]

    @property
    def url(self):
        return f"http://{HOST}:{self._port}/v1"

    def start(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                env={"HOME": str(self._folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        until(self._is_ready, seconds=120)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _is_ready(self):
        assert self._process.poll() is None, self._log.read_text(errors="replace")
        connection = http.client.HTTPConnection(HOST, self._port, timeout=10)
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()


def _free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]

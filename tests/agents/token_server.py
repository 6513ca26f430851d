"""A provider's token endpoint on loopback. It renews any login, and has nothing else.

A CLI that cannot be given another address is given this as its proxy. It then plays the host that
was asked for, with a certificate of its own. It never connects to anything.
"""

import contextlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOSTS = ("platform.claude.com", "oauth2.googleapis.com", "auth.openai.com")
TOKENS = {"access_token": "renewed-access", "refresh_token": "renewed-refresh", "expires_in": 86400}


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        if self.path.partition(":")[0] not in HOSTS:
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        secure = self.server.tls.wrap_socket
        with contextlib.suppress(OSError), secure(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if not self.path.endswith("/token"):
            self.send_error(403)
            return
        self.server.renewals += 1
        body = json.dumps(TOKENS | {"scope": "user:inference user:profile"}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class TokenServer(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.renewals = 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._certificate = folder / "certificate.pem"
        key = folder / "key.pem"
        names = ",".join(f"DNS:{host}" for host in HOSTS)
        command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=tokens"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        command += ["-addext", f"subjectAltName={names}", "-keyout", key, "-out", self._certificate]
        subprocess.run(command, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self._certificate, key)

    @property
    def variables(self):
        """With these, a CLI reaches only this and the rest of loopback."""
        return {
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
            "NODE_EXTRA_CA_CERTS": str(self._certificate),
            "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{self.url}/oauth/token",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

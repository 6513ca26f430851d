"""Everything has a reason, and it reaches a person: `why`, the dashboard and notifications."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.lab import DAY, copier


def test_why_gives_each_nodes_rule(used):
    used.write("Other/a.md", "text")
    [name] = used.names("In")
    verdicts = used.json("why", f"In/{name}")["nodes"]
    assert [v["state"] for v in verdicts] == ["done", "not matching", "waiting"]
    assert "awaits a retry" in verdicts[2]["reason"]
    assert "outside input_path (In)" in used.json("why", "Other/a.md")["nodes"][0]["reason"]
    assert "next slot" in used.json("why", "d")["nodes"][0]["reason"]


def test_the_dashboard_shows_trouble_and_is_rewritten_only_when_that_changes(used):
    used.configure(copier("B", "exit 1", max_retries=0), copier("F", cron="x"))
    used.tick()
    text = used.read("_Settings_/Reconcile.md")
    before = used.everything()
    assert "B on In/" in text
    assert "Faulty config" in text
    assert "```mermaid" in text
    used.wait(2 * DAY)
    used.tick()
    assert used.everything() == before


def test_a_users_own_note_at_the_dashboards_path_is_left_alone(lab):
    lab.configure(copier(), dashboard="Mine")
    lab.write("Mine.md", "my text")
    assert "a note of yours" in lab.cli()
    assert lab.read("Mine.md") == "my text"


def test_notify_tells_of_each_trouble_once(lab):
    told = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            told.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"json://127.0.0.1:{server.server_port}"
        lab.configure(copier(body="exit 1", max_retries=0), notify=url)
        # Only a tick in which a run fails exits with 1.
        for name, code in [("a", 1), ("a", 0), ("b", 1)]:
            lab.write(f"In/{name}.md", name)
            lab.cli(code=code)
        server.shutdown()
    headlines = [item["message"].partition(":")[0] for item in told]
    assert headlines == ["A on In/a.md failed", "A on In/b.md failed"]


@pytest.mark.parametrize("text", ["", "\n"], ids=["no bytes", "a blank line"])
@pytest.mark.parametrize(
    "keys",
    [{}, {"input_type": "updated_file"}, {"cron": "0 1 * * *"}],
    ids=["created", "modified", "also on a schedule"],
)
def test_why_says_that_an_empty_note_waits_under_a_negated_when(lab, keys, text):
    lab.configure(copier(when={"status": {"not": "done"}}, **keys))
    lab.write("In/a.md", text)
    [verdict] = lab.json("why", "In/a.md")["nodes"]
    assert (verdict["state"], verdict["reason"]) == ("waiting", "it is empty")

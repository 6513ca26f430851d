"""`--max-concurrent` replaces the config's limit everywhere in the loop."""

from reconcile.tick import lookout
from tests.support.lab import copier, node

# Succeeds once the follower has run. The limit of two minutes only ends a test that would hang.
AWAIT_FOLLOWER = 'for n in $(seq 2400); do [ -e "$LAB/followed" ] && exit; sleep 0.05; done; exit 1'


def test_a_place_that_the_option_adds_is_given_to_work_that_follows_a_run(lab, monkeypatch):
    # The regular look for news would find that work too, only seconds later.
    monkeypatch.setattr(lookout, "SHORTEST_PAUSE", 3600)
    lab.configure(
        node("LONG", AWAIT_FOLLOWER, input_path="In"),
        copier("SHORT"),
        node("FOLLOWER", 'touch "$LAB/followed"', input_path="Out"),
        max_concurrent=1,
    )
    lab.write("In/a.md", "text\n")
    lab.tick(max_concurrent=2)
    statuses = {run.node: run.status for run in lab.summary.runs}
    assert statuses == {"LONG": "COMPLETED", "SHORT": "COMPLETED", "FOLLOWER": "COMPLETED"}

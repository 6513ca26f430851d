"""The manifest's tags and field names are a stored format, whatever the classes are called."""

import json
from typing import get_args

import pytest

from reconcile.manifest.file import decode_line, encode
from reconcile.model.records import Record, Renamed
from reconcile.model.renaming import renamed

JOB = {
    "node": "A",
    "subject": "marker:f1:k.0",
    "event": "marker",
    "version": "v",
    "path": "In/a.md",
    "file": "f1",
    "digest": "d2",
    "undented": "d1",
    "chain": ["B"],
    "slot": "2026-12-01T12:00:00+00:00",
    "marker": "%% #ai go %%",
    "inputs": [["f2", "In/b.md", "d3"]],
    "question": "Why?",
    "vars": {"tone": "dry"},
    "task": "Tasks/a.md",
    "routed": "the router",
    "by_hand": True,
    "executor": "codex_cli",
    "trial": {"command": "c1", "prompt": "Draft.md"},
    "stands_for": "marker:f1:k.0",
    "retraction": {
        "path": "In/a.md",
        "file_id": "f1",
        "runs": ["r1"],
        "taken_out": {"h1": [2]},
        "mixed": ["r2"],
        "followed": {"f2": "b.md"},
    },
}
OF_JOB = {"node": "A", "subject": "marker:f1:k.0"}
SELECTOR = {
    "kind": "marker",
    "paths": {
        "folders": ["In"],
        "patterns": ["*.txt"],
        "excludes": ["*draft*"],
        "ignore": ["*.bak"],
        "skip": ["Tasks/"],
    },
    "when": {"status": "ready"},
    "marker": "%%.*%%",
}
HELD = {
    **OF_JOB,
    "run": "r1",
    "job": JOB,
    "kind": "failed",
    "reason": "exit code 1",
    "basis": "b1",
    "retry_key": "k1",
    "task": "Tasks/a.md",
    "checks": ["links"],
    "feedback": "Mend it.",
}
WRITE = {
    "path": "In/a.md",
    "expected": "h1",
    "result": "h2",
    "was": "d1",
    "now": "d2",
    "moved_to": "Done/a.md",
    "output": True,
    "markers": ["k.0"],
    "file_id": "f1",
    "known_markers": {"k.0": ["s1", "s2", "s3", "s4", "s5", "k"]},
    "links_only": True,
    "private": True,
    "saved_at": 2.0,
    "versions": {"A": "h3"},
    "named": True,
}

# Every field of every record, each with a value other than its default.
STARTED = {
    **OF_JOB,
    "run": "r1",
    "job": JOB,
    "role": "review",
    "executor": "claude_code",
    "ai": True,
    "host": "laptop",
    "basis": "b1",
    "retry_key": "k1",
    "prompt": "p1",
    "heard": 3,
    "task": "Tasks/a.md",
    "log": "Logs/a.log",
    "input_sample": [2, [11, 12]],
    "node_state": "h1",
    "work_stands": True,
    "quiet": True,
}
FINISHED = {
    **OF_JOB,
    "run": "r1",
    "outcome": "ok",
    "message": "Done.",
    "cost": 0.5,
    "tokens": 100,
    "stored": True,
    "file_ids": ["f1"],
    "changes_node_state": True,
    "warnings": ["Feed 2 is broken."],
    "dropped": "Dropped .seen.json.",
    "quiet": True,
    "task": "Tasks/a.md",
    "session": "s1",
    "session_folder": "/cache/workspaces/0/vault",
    "limits": [{"name": "seven_day", "resets_at": 9.0, "used": 1.0, "is_reached": True}],
    "cost_is_estimated": True,
    "cost_is_notional": True,
    "scope": "node",
    "stood_in": True,
}
FIELDS_BY_TAG = {
    "node": {
        "node": "A",
        "selector": SELECTOR,
        "cron": "0 1 * * *",
        "scheduled": 1.5,
        "watching": 2.5,
        "wait_for": ["B"],
        "group": "G",
        "first_seen": 0.5,
        "ignored": ["updated"],
        "upgrade": {
            "first_release_fingerprint": "old",
            "fingerprint": "new",
            "newest_record": 1.5,
            "misread_fingerprint": "odd",
        },
        "heard": 3,
        "reads_markdown": True,
        "follows_listings": True,
    },
    "seen": {
        "id": "f1",
        "path": "In/a.md",
        "digest": "d1",
        "source": "https://example.com/a",
        "gone": "deleted",
        "matches": {"A": 1},
        "causes": {"A": ["B"]},
        "written": "d2",
        "mtime": 1.5,
        "departures": [["In/old.md", 1.5, ["d0"]]],
        "markers": {"k.0": ["s1", "s2", "s3", "s4", "s5", "k"]},
        "own_id": "SHOP-1",
        "copy_of": "In/b.md",
    },
    "wrote": {
        "path": "In/a.md",
        "base": "d1",
        "steps": [["d2", ["A"], "r1", True, True]],
        "saved_at": 2.0,
        "owner": "A/f1",
        "versions": {"A": "h3"},
        "named": True,
        "former_owner": "A/f1",
        "markers": {"k.0": [1.5, ["A"]]},
    },
    "backlog": {"node": "A", "state": "held", "jobs": {"file:f1": "v"}},
    "reopened": {"node": "A", "subjects": ["file:f1"]},
    "renamed": {"node": "OLD", "to": ["A-x", "A-y"]},
    "paused": {"node": "A", "paused": True},
    "noticed": {**OF_JOB, "job": JOB},
    "decided": {
        **OF_JOB,
        "id": "c1",
        "action": "approve",
        "comment": "Yes.",
        "job": JOB,
        "marker_left": True,
        "input_gone": True,
        "retracted_by": "r9",
        "executors": ["codex_cli"],
        "only": ["Out/a.md"],
    },
    "forgotten": {"ids": ["told-1"]},
    "started": STARTED,
    "finished": FINISHED,
    "trial_approved": {
        **OF_JOB,
        "job": JOB,
        "runs": [
            {"record": "started", "at": 1.5, **STARTED},
            {"record": "finished", "at": 2.5, **FINISHED},
        ],
        "checks": ["links"],
        "only": ["Out/a.md"],
    },
    "overlapped": {**OF_JOB, "run": "r1", "reason": "both changed it", "feedback": "Keep it."},
    "sent_back": {**OF_JOB, "run": "r1", "feedback": "Mend it."},
    "held": HELD,
    "applying": {
        **OF_JOB,
        "run": "r1",
        "writes": [WRITE],
        "digest": "d2",
        "outputs": ["Out/a.md"],
        "hold": {"record": "held", "at": 9.5, **HELD},
        "remarks": ["Kept."],
        "unmarked": True,
    },
    "settled": {
        **OF_JOB,
        "outcome": "done",
        "version": "v",
        "digest": "d2",
        "reason": "its task note says so",
        "retracted_by": "r9",
        "unretracted": {"backlog": ["v", "held"]},
        "run": "r1",
        "task": "Tasks/a.md",
        "outputs": ["Out/a.md"],
        "chain": ["A"],
        "prompt": "p1",
        "serial": 4,
        "heard": 3,
        "removed": True,
        "handled": ["d1"],
        "trial": True,
        "superseded": True,
    },
    "summary": {
        "serials": {"A": 4},
        "heard": {"A": 3},
        "decided": ["c1"],
        "latest": 1.5,
        "woken": 2.5,
        "backoffs_ended_for": {"codex_cli": 2.5},
        "renames": [{"record": "renamed", "at": 1.5, "node": "OLD", "to": ["A"]}],
    },
}


@pytest.mark.parametrize("tag", FIELDS_BY_TAG)
def test_a_record_is_written_back_under_the_names_that_it_was_read_by(tag):
    stored = {"record": tag, "at": 9.5, **FIELDS_BY_TAG[tag]}
    record = decode_line(json.dumps(stored).encode())
    assert record is not None
    assert json.loads(encode([record])) == stored


# The ledger folds these two by itself, and no past run is read from them.
@pytest.mark.parametrize("tag", sorted(FIELDS_BY_TAG.keys() - {"renamed", "summary"}))
@pytest.mark.parametrize("node", ["A", "B"])
def test_a_rename_reaches_every_field_that_names_a_node(tag, node):
    line = json.dumps({"record": tag, "at": 9.5, **FIELDS_BY_TAG[tag]})
    expected = line.replace(f'"{node}"', '"NEW"').replace(f'"{node}/', '"NEW/')
    record = renamed(decode_line(line.encode()), Renamed(10.0, node, ("NEW",)))
    assert json.loads(encode([record])) == json.loads(expected)


@pytest.mark.parametrize("kind", get_args(Record), ids=lambda kind: kind.__name__)
def test_every_record_and_field_is_pinned_here(kind):
    pinned = FIELDS_BY_TAG[kind.__struct_config__.tag]
    assert set(kind.__struct_encode_fields__) == {"at", *pinned}


@pytest.mark.parametrize(
    ("comment", "marker_left"), [("its marker was edited or deleted", True), ("Not now.", False)]
)
def test_a_cancellation_that_format_1_explained_only_in_words_is_understood(comment, marker_left):
    stored = {"record": "decided", "at": 1.5, **OF_JOB, "id": "c1", "action": "cancel"}
    record = decode_line(json.dumps(stored | {"comment": comment}).encode())
    assert record.is_for_removed_marker is marker_left

"""Configs, snapshots and records, for tests that call the planner and the job state directly.

A `Sketch` is a vault that exists only as the planner's four inputs. A test puts files in it, adds
the records that runs would leave, and asks for the plan. Nothing is scanned and nothing runs.
"""

import functools
import itertools
import tempfile
from datetime import datetime
from pathlib import Path

import yaml
from msgspec import structs

from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.model.ledger import Ledger
from reconcile.model.records import (
    Applying,
    Closed,
    Decided,
    Finished,
    Held,
    Noticed,
    Overlapped,
    Provenance,
    RunEdit,
    Started,
)
from reconcile.model.snapshot import File, Marker, Moment, Snapshot, TaskNote
from reconcile.model.statuses import TaskStatus
from reconcile.plan.job_state import fold
from reconcile.plan.planner import plan
from reconcile.plan.retries import retry_key
from reconcile.survey import read_config
from reconcile.vault.files import Vault

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
NOON = "2027-03-10T12:00Z"  # when every sketch begins

MARKER_PATTERN = "%% #ai.*?%%"


def timestamp(iso):
    return datetime.fromisoformat(iso).timestamp()


# Configs.


def agent(name="A", **keys):
    """The keys of a paid node that has no trigger but those given."""
    return {"name": name, "prompt": "Do it.", "executor": "fake", **keys}


def watcher(name="A", **keys):
    """The keys of a paid node that turns the new files of In into notes in Out."""
    return agent(name, **{"input_path": "In", "output_path": "Out", **keys})


def marker_node(name="A", **keys):
    return agent(name, input_path="In", trigger_content_pattern=MARKER_PATTERN, **keys)


def config_of(*nodes, executors=None, **settings):
    """The config that these keys give. Nothing has to settle or be spaced unless they say so."""
    usual_executors = {"fake": {"command": ["true"]}, "other": {"command": ["true"]}}
    document = {
        "orchestrator": {"timezone": "UTC", **settings},
        "defaults": {"settle_seconds": 0, "min_interval_minutes": 0},
        "executors": usual_executors | (executors or {}),
        "nodes": list(nodes),
    }
    return _load(yaml.safe_dump(document, sort_keys=False))


@functools.cache
def _load(text):
    # The real loader fills in selectors and fingerprints, which a hand-made `Node` would lack.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "orchestrator.yaml").write_text(text)
        config = read_config(Vault(Path(folder)))
    assert config.errors == []
    return config


# The job state.


def job_state(history, node):
    """The fields of the state that a history leads to, and `must_finish`."""
    state = fold(tuple(history), node)
    return structs.asdict(state) | {"must_finish": state.must_finish}


# The records of one job. A test gives only the fields that it is about.

JOB = Job("A", subjects.of_file("f1"), "created", path="In/a.md", file_id="f1", digest="one")


def noticed(job=JOB, at=1.0):
    return Noticed(at=at, node=job.node, subject=job.subject, job=job)


def started(run="r1", job=JOB, at=1.0, **fields):
    usual = {
        "role": "work",
        "executor": "fake",
        "ai": True,
        "host": "here",
        "first_release_key": "",
        "retry_key": "key",
    }
    return Started(at=at, node=job.node, subject=job.subject, run=run, job=job, **usual | fields)


def finished(outcome, run="r1", job=JOB, at=2.0, **fields):
    return Finished(at=at, node=job.node, subject=job.subject, run=run, outcome=outcome, **fields)


def held(kind, run="r1", job=JOB, at=3.0, reason="it needs a person", **fields):
    return Held(
        at=at,
        node=job.node,
        subject=job.subject,
        run=run,
        job=job,
        kind=kind,
        reason=reason,
        **fields,
    )


def decided(action, job=JOB, at=4.0, comment=""):
    return Decided(
        at=at, node=job.node, subject=job.subject, id=f"d-{action}", action=action, comment=comment
    )


def overlapped(run="r1", job=JOB, at=3.0):
    return Overlapped(at=at, node=job.node, subject=job.subject, run=run, reason="both edited it")


def applying(run="r1", job=JOB, at=3.0, **fields):
    return Applying(at=at, node=job.node, subject=job.subject, run=run, writes=(), **fields)


# The planner.


def label(job):
    """A job in short: its node, then its marker, its input or its slot's day and time."""
    slot = job.slot[8:16].replace("T", " ")
    return f"{job.node}:{job.marker or job.path or slot}"


def decisions(plan):
    """The actions that the plan takes people to have decided on."""
    return [record.action for record in plan.records if isinstance(record, Decided)]


class Sketch:
    """A vault that exists only in memory. Its nodes are not yet known to its ledger."""

    def __init__(self, *nodes, **settings):
        self.now = timestamp(NOON)
        self.snapshot = Snapshot()
        self.ledger = Ledger()
        self._run_ids = (f"r{number}" for number in itertools.count(1))
        self.configure(*nodes, **settings)

    @classmethod
    def watched(cls, *nodes, **settings):
        """An empty vault whose nodes a tick has seen, so that nothing put in it is backlog."""
        sketch = cls(*nodes, **settings)
        sketch.tick()
        return sketch

    def configure(self, *nodes, **settings):
        self.config = config_of(*nodes, **settings)
        selectors = [node.selector for node in self.config.nodes.values() if node.selector]
        self.snapshot.scope = tuple(selector.paths for selector in selectors)

    def wait(self, seconds):
        self.now += seconds

    # What a person does.

    def put(self, path, digest=None, age=0, markers=(), **fields):
        """Make or replace a file. Unless a digest is given, no other path has its content."""
        changed = self.now - age
        file = File(signature=0, mtime=changed, since=changed, **fields)
        if not file.not_ready:
            file.digest = digest or f"content of {path} {markers} {file.properties}"
        if markers:
            file.markers = {MARKER_PATTERN: _markers(markers, since=changed)}
        self.snapshot.files[path] = file

    def put_task(self, status, name="Task", age=HOUR, **fields):
        """Make or replace a task note, and return its path."""
        path = f"_Settings_/Tasks/{name}.md"
        note = TaskNote(status=TaskStatus(status), status_text=status, **fields)
        changed = self.now - age
        self.snapshot.tasks[path] = File(0, mtime=changed, since=changed, digest=name, task=note)
        if note.status == TaskStatus.QUEUED and note.input in self.snapshot.files:
            self.snapshot.requested_inputs[path] = note.input
        return path

    def move(self, path, target):
        self.snapshot.files[target] = self.snapshot.files.pop(path)

    def remove(self, path):
        del self.snapshot.files[path]

    # What the planner says.

    def plan(self, **moment):
        """The plan. As in a dry run, the records that it proposes are dropped."""
        return plan(self.config, self.snapshot, self.ledger, Moment(self.now, **moment))

    def tick(self, **moment):
        """The plan, whose records are appended as a tick would. It starts nothing."""
        made = self.plan(**moment)
        self.record(*made.records)
        # Records are compared by their times, and no two real ticks have the same.
        self.wait(1)
        return made

    def owed(self, **moment):
        """The labels of all owed jobs, in the plan's order."""
        return [label(planned.job) for planned in self.tick(**moment).jobs]

    def gates(self, **moment):
        """The gate of each owed job, by label. None if no gate stops it."""
        return {label(planned.job): planned.gate for planned in self.tick(**moment).jobs}

    def planned(self, wanted="", **moment):
        """The one planned job whose label begins like this."""
        jobs = self.tick(**moment).jobs
        [found] = [planned for planned in jobs if label(planned.job).startswith(wanted)]
        return found

    def job(self, wanted=""):
        return self.planned(wanted).job

    # What ticks and runs leave in the manifest.

    def record(self, *records):
        self.ledger.extend(records)

    def start(self, job, **fields):
        """Begin a run, and return its id."""
        run = next(self._run_ids)
        self.record(started(run, job, at=self.now, retry_key=self._retry_key(job), **fields))
        return run

    def run(self, job, outcome, **fields):
        """A whole run, whose job stays open. Returns its id."""
        run = self.start(job)
        self.record(finished(outcome, run, job, at=self.now, **fields))
        return run

    def hold(self, job, kind, run="h1"):
        self.record(held(kind, run, job, at=self.now, retry_key=self._retry_key(job)))

    def complete(self, job, task="", **fields):
        """A run that succeeds and closes its job. Returns its id."""
        upstream_serial = self.ledger.serial
        run = self.run(job, "ok", **fields)
        closed = Closed(
            at=self.now,
            node=job.node,
            subject=job.subject,
            outcome="done",
            version=job.version,
            digest=job.digest,
            run=run,
            task=task,
            chain=job.chain,
            serial=upstream_serial + 1,
            upstream_serial=upstream_serial,
        )
        self.record(closed)
        return run

    def complete_all(self):
        for planned in self.tick().jobs:
            self.complete(planned.job)

    def put_by_run(self, path, chain, digest="written by a run", **fields):
        """Make or replace a file, as the last node of the chain would."""
        old = self.snapshot.files.get(path)
        self.put(path, digest, **fields)
        edit = RunEdit(digest=digest, chain=chain, run="writer")
        base = old.digest if old else ""
        self.record(Provenance(at=self.now, path=path, base=base, edits=(edit,)))

    def question_id(self, job):
        """What a task note must name for its boxes to answer the job's open question."""
        history = self.ledger.history_of(job.key)
        return job_state(history, self.config.nodes[job.node])["question_id"]

    def _retry_key(self, job):
        return retry_key(self.config.nodes[job.node], job)


def by_hand(job):
    """The job as `reconcile run` would make it."""
    return structs.replace(job, subject=subjects.of_request("typed"), event="manual", by_hand=True)


def _markers(texts, since):
    markers = []
    for place, text in enumerate(texts):
        key = subjects.marker_key(text, occurrence=texts[:place].count(text))
        markers.append(Marker(text=text, key=key, since=since))
    return markers

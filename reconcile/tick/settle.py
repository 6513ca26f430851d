"""Carrying out stored writes, and the records that close a job."""

from collections.abc import Iterator

from msgspec import structs

from reconcile.changes.apply import apply
from reconcile.changes.merge import Overlap, merge
from reconcile.changes.pending import as_change_set
from reconcile.changes.store import APPLIED, ChangesLost
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Closed, Record, Write
from reconcile.model.selector import matcher
from reconcile.model.text import one_line
from reconcile.plan.files import version_of
from reconcile.plan.job_state import JobState
from reconcile.plan.markers import LEFT, VERSIONS_KEPT
from reconcile.tasks.write import Update
from reconcile.tick import ask, notes
from reconcile.tick.desk import Desk
from reconcile.tick.traces import traces
from reconcile.vault.files import hash_bytes, is_disk_failure
from reconcile.vault.names import wiki_link
from reconcile.vault.note import digest as digest_of


def _merge_again(desk: Desk, applying: Applying, write: Write) -> Applying:
    """Someone saved the file in the instant before our write, which is known not to be made."""
    store, run, ignored = desk.store, applying.run, desk.config.ignored_properties
    current, ours = desk.vault.read(write.path), store.blob(run, write.result)
    if current is None or ours is None:
        raise Overlap
    merged = merge(write.path, store.blob(run, write.expected), current, ours, ignored) or b""
    was, now = (digest_of(write.path, data, ignored) for data in (current, merged))
    new = structs.replace(
        write,
        expected=hash_bytes(current),
        result=hash_bytes(merged),
        digest_before=was,
        digest_after=now,
    )
    applying = structs.replace(
        applying, writes=tuple(new if w is write else w for w in applying.writes)
    )
    store.save(
        run, APPLIED, as_change_set(applying.writes), {new.expected: current, new.result: merged}
    )
    desk.manifest.append(applying)
    return applying


def _write_all(desk: Desk, applying: Applying, fresh: bool) -> tuple[Applying, dict[str, str]]:
    """Returns the files that were not written, with the cause. Recovery never merges again."""
    torn: dict[str, str] = {}
    for number in range(len(applying.writes)):
        try:
            while (write := applying.writes[number]).expected != write.result:
                if torn and not write.result:
                    raise Overlap
                if apply(desk.vault, write, desk.store.blob(applying.run, write.result)):
                    break
                if not fresh:
                    raise Overlap
                applying = _merge_again(desk, applying, write)
        except (Overlap, ChangesLost):
            torn[write.path] = "changed meanwhile"
        except OSError as error:
            if is_disk_failure(error):
                raise
            torn[write.path] = str(error.strerror)
    return applying, torn


def _companions(desk: Desk, job: Job, done: Closed, applying: Applying | None) -> Iterator[Closed]:
    """The files that a batch or a requested run has processed along the way."""
    node, ledger = desk.node(job.key), desk.ledger
    mine = structs.replace(done, outputs=(), serial=0, upstream_serial=0)
    results = (
        {(w.path, w.digest_before): w.digest_after for w in applying.writes} if applying else {}
    )
    if node and node.file_trigger == "batch" and node.input_type != "vault_wide":
        for item in job.inputs:
            digest = results.get((item.path, item.digest), item.digest)
            yield structs.replace(
                mine, subject=f"file:{item.file_id}", version=digest, digest=digest
            )
    watches = node and node.selector and matcher(node.selector.paths)(job.path)
    if node and watches and job.kind == "request" and node.file_trigger in ("created", "modified"):
        seen = ledger.files.get(job.file_id or desk.view.plan.file_ids.get(job.path, ""))
        other = desk.state((node.id, f"file:{seen.id}")) if seen else None
        if seen and other and not other.in_flight and done.outcome == "done":
            version = done.digest if node.file_trigger == "modified" else version_of(node, seen)
            yield structs.replace(mine, subject=f"file:{seen.id}", version=version)


def _settled(desk: Desk, job: Job, state: JobState, digest: str, task: str) -> Closed:
    work = state.work
    earlier = desk.ledger.closed_by(job.node).get(job.subject)
    handled = (
        (*(earlier.handled_digests if earlier else ()), job.digest) if job.kind == "marker" else ()
    )
    return Closed(
        desk.clock.now(),
        *job.key,
        "done",
        version=digest if job.event == "modified" else job.version,
        digest=digest,
        run=state.runs[-1] if state.runs else "",
        task=task,
        prompt=work.prompt if work else "",
        upstream_serial=work.upstream_serial
        if work
        else int(job.version)
        if job.kind == "upstream"
        else 0,
        handled_digests=handled[-VERSIONS_KEPT:],
    )


def carry_out(desk: Desk, job: Job, state: JobState, applying: Applying, fresh: bool) -> None:
    """Make the recorded writes, then settle the job or hold it."""
    applying, torn = _write_all(desk, applying, fresh)
    made = [write for write in applying.writes if write.path not in torn]
    records = list(traces(desk, job, applying.run, made, failed=applying.hold is not None))
    causes = ", ".join(f"{path} ({cause})" for path, cause in torn.items())
    flaw = f"these could not be written: {causes}" if torn else ""
    if job.kind == "undo":
        undone = Closed(desk.clock.now(), *job.key, "done", reason=flaw, run=applying.run)
        desk.manifest.append(*records, undone)
    elif applying.hold or torn:
        desk.manifest.append(*records)
        ask.put(desk, applying.hold or ask.held(desk, job, "torn", flaw))
    else:
        _complete(desk, job, state, applying, records)


def _complete(
    desk: Desk, job: Job, state: JobState, applying: Applying, records: list[Record]
) -> None:
    task, path = notes.path_of(desk, state), desk.input_of(job)
    done = structs.replace(
        _settled(desk, job, state, applying.digest, task),
        outputs=applying.outputs,
        chain=(*job.chain, job.node),
        serial=desk.ledger.serial + 1,
    )
    if applying.removes_marker:
        versions = (
            *done.handled_digests,
            *(w.digest_before for w in applying.writes if w.path == path),
        )
        done = structs.replace(done, marker_removed=True, handled_digests=versions[-VERSIONS_KEPT:])
    changed = [write.path for write in applying.writes]
    links = [wiki_link(output) for output in applying.outputs[:100]]
    properties = {
        "output": links[0] if links else "",
        "output_files": list(applying.outputs[:100]) or None,
        "digest": applying.digest or None,
        "trigger_file": next((w.moved_to for w in applying.writes if w.path == path), "")
        or path
        or None,
    }
    said = one_line(state.message, 500) if state.last and state.last.role == "work" else ""
    line = " ".join(filter(None, [f"Run {done.run} completed.", *applying.remarks, said]))
    change = Update(
        properties=properties, log=line, output="\n".join(f"- {link}" for link in links)
    )
    notes.update(desk, task, state, "COMPLETED", change)
    desk.manifest.append(*records, *_companions(desk, job, done, applying), done)
    desk.report(state, "COMPLETED", " ".join(applying.remarks), changed)


def dismiss(desk: Desk, job: Job, state: JobState) -> None:
    """Settle a job that its agent ignored or a person cancelled. Nothing is applied."""
    task, cancelled = notes.path_of(desk, state), state.step == "cancel"
    reason = one_line(state.message) or ("a person cancelled it" if cancelled else "nothing to do")
    done = structs.replace(
        _settled(desk, job, state, job.digest, task),
        outcome="cancelled" if cancelled else "skipped",
        reason=reason,
    )
    if state.message == LEFT:  # it was never carried out, so if it is put back it is new
        done = structs.replace(done, marker_removed=True, handled_digests=())
    line = f"{'Cancelled' if cancelled else 'Ignored'}: {reason}"
    notes.update(
        desk, task, state, "IGNORE", Update(properties={"digest": job.digest or None}, log=line)
    )
    desk.manifest.append(*(() if cancelled else _companions(desk, job, done, None)), done)
    desk.report(state, "IGNORE", reason)

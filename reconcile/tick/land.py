"""From a staged change set to stored writes: guards, merge, and the node's finishing edits."""

import posixpath
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import structs

from reconcile.changes import guards
from reconcile.changes.draft import Claim, Draft, as_change_set
from reconcile.changes.merge import Overlap
from reconcile.changes.store import APPLIED, Lost
from reconcile.config.types import Node
from reconcile.model.changes import UNKNOWN, ChangeSet
from reconcile.model.errors import Trouble
from reconcile.model.jobs import Job
from reconcile.model.records import Applying, Held, Overlapped, Write
from reconcile.model.selector import unmet
from reconcile.model.text import as_list, fill, lookup, one_line
from reconcile.plan.markers import key_of
from reconcile.plan.progress import Progress, basis_of
from reconcile.run.brief import Brief, brief_for
from reconcile.run.worktree import GitError
from reconcile.tasks.write import Update
from reconcile.tick import ask, notes
from reconcile.tick.briefing import owner_of
from reconcile.tick.desk import Desk
from reconcile.vault.note import read_note


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    return fill(value, values) if isinstance(value, str) else value


def record_writes(desk: Desk, draft: Draft, applying: Applying) -> None:
    """Store the resulting bytes, then record that they are about to be written."""
    writes = (*applying.writes, *draft.writes())
    real = tuple(write for write in writes if write.expected != write.result)
    if real:
        desk.store.save(applying.run, APPLIED, as_change_set(real), draft.blobs())
    desk.manifest.append(
        structs.replace(
            applying, writes=writes, remarks=tuple(draft.remarks), unmarked=draft.unmarked
        )
    )


class Landing:
    """One job's way into the vault."""

    def __init__(self, desk: Desk, node: Node, job: Job, state: Progress) -> None:
        self.desk, self.node, self.state = desk, node, state
        self.job = structs.replace(job, path=desk.input_of(job))
        self.has_input = bool(job.path) and job.event != "deleted"
        self.draft = Draft(desk.vault, desk.config)
        self.blob = partial(desk.store.blob, state.staged)

    def _brief(self) -> Brief:
        desk = self.desk
        return brief_for(desk.config, desk.view.reader, self.node, self.job, desk.clock.now())

    def _changes(self) -> ChangeSet:
        return self.desk.store.load(self.state.staged) if self.state.stored else ChangeSet()

    def land(self) -> None:
        """Apply the staged set, unless a guard or an overlap stops it."""
        desk, state = self.desk, self.state
        try:
            changes = self._changes()
            if reasons := self._concerns(changes):
                more = f", and {len(reasons) - 10} more" * (len(reasons) > 10)
                ask.hold(desk, self.job, "changes", "; ".join(reasons[:10]) + more)
            else:
                self._write(changes)
        except Lost:
            self._again("its staged changes are lost")
        except Overlap as overlap:
            if state.overlaps or self.node.isolation == "none":
                ask.hold(desk, self.job, "overlap", f"its changes overlap with yours: {overlap}")
            else:
                self._again(str(overlap))
        except Trouble as trouble:
            ask.hold(desk, self.job, "changes", str(trouble))

    def _again(self, reason: str) -> None:
        desk, state = self.desk, self.state
        line = f"Nothing was applied, and the job runs again: {reason}."
        notes.update(desk, notes.path_of(desk, state), state, "IN_PROGRESS", Update(log=line))
        desk.manifest.append(Overlapped(desk.clock.now(), *self.job.key, state.staged, reason))
        desk.report(state, "QUEUED", line)

    def _concerns(self, changes: ChangeSet) -> list[str]:
        desk, node, approved = self.desk, self.node, self.state.approved
        if approved == "changes" or changes.in_place:
            return []
        reasons = guards.concerns(desk.config, node, desk.vault, changes, self.blob)
        asks = node.approval == "before_apply" and not approved
        if asks and not unmet(node.approval_when, self._brief().note.properties):
            reasons.append("the node asks before it applies anything")
        return reasons

    def _write(self, changes: ChangeSet) -> None:
        desk, node, job, draft, work = self.desk, self.node, self.job, self.draft, self.state.work
        outputs = guards.outputs_of(node, changes) if node.output_type != "update_file" else []
        left = work.job.digest if work else job.digest  # the input, as the run left it
        made: list[Write] = []
        claim = Claim(owner_of(job), frozenset(outputs) - {*self.state.paths}, desk.ledger.wrote)
        for change in changes.changes:
            is_input = self.has_input and change.path in self.state.paths
            if changes.in_place:
                was = "?" if change.before == UNKNOWN else change.before
                made.append(
                    Write(change.path, "", "", was, change.after, output=change.path in outputs)
                )
                left = change.after if is_input else left
            else:
                draft.take(
                    change,
                    self.blob,
                    job.path if is_input else change.path,
                    claim if claim.owner else None,
                )
                left = draft.digest(job.path, self.blob(change.after)) if is_input else left
        path = job.path
        if self.has_input and self._finishes():
            undisturbed = draft.digest(path, draft.read(path)) == left
            path = self._finish()
            left = draft.digest(path, draft.read(path)) if undisturbed else left
        named = outputs if changes.in_place or not claim.owner else draft.outputs
        edited = [path] if self.has_input and not named and left != job.digest else []
        applying = Applying(
            desk.clock.now(), *job.key, self.state.staged, tuple(made), left, (*named, *edited)
        )
        self._leave_worktree()
        record_writes(desk, draft, applying)

    def _finishes(self) -> bool:
        node = self.node
        edits = node.set_properties or node.move_to or node.commits_property or node.trash_linked
        return bool(edits or node.post_process_action)

    def _finish(self) -> str:
        """Make the finishing edits on the merged input. Returns where it is then."""
        node, job, draft = self.node, self.job, self.draft
        brief = self._brief()
        if node.post_process_action and job.kind == "marker":
            draft.remove_marker(job.path, node.trigger_content_pattern, key_of(job))
        if (
            node.trash_linked
            and (folder := self._folder(brief, node.trash_linked.folder or "{{folder}}"))
            is not None
        ):
            draft.trash_linked(job.path, folder, node.trash_linked.property)
        return self._edit(brief, node.set_properties | self._commits(brief), node.move_to, {})

    def _folder(self, brief: Brief, written: str) -> str | None:
        folder = brief.folder(written)
        if folder is None:
            self.draft.remarks.append(f'"{written}" leads out of the vault, and was not used.')
        return folder and self.desk.view.reader.path(folder)

    def _edit(
        self, brief: Brief, properties: Mapping[str, Any], move_to: str, more: dict[str, str]
    ) -> str:
        values, path = brief.values() | more, self.job.path
        literal = self.node.commits_property
        filled = {k: v if k == literal else _filled(v, values) for k, v in properties.items()}
        self.draft.set_properties(path, filled)
        folder = self._folder(brief, move_to) if move_to else None
        return path if folder is None else self.draft.move(path, folder)

    def _commits(self, brief: Brief) -> dict[str, Any]:
        key, worktree = self.node.commits_property, brief.worktree(self.desk.vault.root)
        if not key or not worktree:
            return {}
        note = read_note(self.job.path, self.draft.read(self.job.path) or b"")
        try:
            commits = worktree.commits()
        except GitError as error:
            self.draft.remarks.append(f"The commits were not listed: {error}.")
            return {}
        listed = list(dict.fromkeys([*as_list(lookup(note.properties, key)), *commits]))
        return {key: listed} if listed else {}

    def _leave_worktree(self) -> None:
        wanted = self.node.workdir and self.node.remove_worktree
        worktree = self._brief().worktree(self.desk.vault.root) if wanted else None
        try:
            if worktree and not worktree.remove_if_clean():
                self.draft.remarks.append(f"{worktree.path} has uncommitted changes, and is kept.")
        except GitError as error:
            self.draft.remarks.append(f"The worktree was not removed: {error}.")

    def give_up(self, record: Held) -> None:
        """Hold the job, after the node's `on_failure` edits if it has any."""
        desk, rules, draft = self.desk, self.node.on_failure, self.draft
        if not rules or not self.has_input:
            ask.put(desk, record)
            return
        try:
            more = {"error": one_line(record.reason)}
            path = self._edit(self._brief(), rules.set_properties, rules.move_to, more)
            digest = draft.digest(path, draft.read(path))
        except (Overlap, Trouble):
            ask.put(desk, record)
            return
        # Its own edit must not count as the change that gives a failed job another try.
        version = digest if self.job.event == "modified" else self.job.version
        job = structs.replace(self.job, path=path, digest=digest, version=version)
        record = structs.replace(record, job=job, basis=basis_of(self.node, job))
        record_writes(
            desk, draft, Applying(desk.clock.now(), *job.key, record.run, (), hold=record)
        )

    def keep_beside(self) -> None:
        """A person has approved a set that overlaps: what cannot be merged gets its own file."""
        desk, draft, state = self.desk, self.draft, self.state
        written = {write.path for write in state.applying.writes} if state.applying else set()
        try:
            for change in self._changes().changes:
                path = (
                    self.job.path if self.has_input and change.path in state.paths else change.path
                )
                try:
                    if (
                        path in written
                    ):  # perhaps applied already, and merging twice would double it
                        raise Overlap
                    draft.take(change, self.blob, path)
                except Overlap:
                    self._beside(path, self.blob(change.after))
        except Lost:
            self._again("its staged changes are lost")
            return
        digest = self.job.digest
        record_writes(
            desk,
            draft,
            Applying(
                desk.clock.now(), *self.job.key, state.staged, (), digest, tuple(draft.outputs)
            ),
        )

    def _beside(self, path: str, data: bytes | None) -> None:
        head, extension = posixpath.splitext(path)
        copy = self.draft.free_name(
            f"{head[:200]} (Conflicted copy {self.node.id} {self.state.staged}){extension}"
        )
        try:
            if data is not None and data != self.draft.read(path):
                self.draft.put(copy, data)
                self.draft.outputs.append(copy)
        except Overlap as overlap:
            self.draft.remarks.append(f"Not saved: {overlap}.")

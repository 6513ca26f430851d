"""The step after the merge in which a node with `refresh` gets the corrections put back.

It compares the merged files with the vault as it is now, not with the run's workspace. A node's
version belongs to the present text, and runs that have landed meanwhile have moved both on.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from reconcile.changes.corrections import Correction, Terms, corrections_in, merge_corrected
from reconcile.changes.pending import PendingWrites
from reconcile.changes.saving import with_line_ends_of
from reconcile.changes.versions import as_text, may_be_kept
from reconcile.config.privacy import leads_to_private
from reconcile.config.types import Node
from reconcile.lifecycle.node_versions import NodeVersions, properties_kept_up
from reconcile.model.text import one_line
from reconcile.run.prompt_refresh import LINES_TO_KEEP, lines_on
from reconcile.vault.encoding import decode

MOST_FILES_NAMED = 10
MOST_LINES_QUOTED = 3  # for each file, to a person


class Contest(Struct, frozen=True, kw_only=True):
    """The corrections in one file that a run has changed too."""

    path: str
    corrections: tuple[Correction, ...]
    is_persons: bool  # if not, only other nodes have edited the file

    @property
    def remarks(self) -> list[str]:
        """What has come of it, for the task note."""
        remarks = []
        if standing := [each for each in self.corrections if each.text]:
            whose = "Your text" if self.is_persons else "Another node's text"
            quoted = _quoted(standing)
            remarks.append(f"{whose} stands in {self.path}, where the run had another: {quoted}.")
        if deleted := [each for each in self.corrections if not each.text]:
            who = "you" if self.is_persons else "another node"
            remarks.append(f"What {who} deleted stays out of {self.path}: {_quoted(deleted)}.")
        return remarks


def _quoted(corrections: Sequence[Correction]) -> str:
    """The first few, for people."""
    shown = corrections[:MOST_LINES_QUOTED]
    quotes = [f'"{one_line(each.text or each.was, 60)}"' for each in shown]
    if more := len(corrections) - len(shown):
        quotes.append(f"{more} more")
    return ", ".join(quotes)


def reason_for_rerun(contests: Sequence[Contest]) -> str:
    """For the task note and the log."""
    places = [f"{each.path} ({_quoted(each.corrections)})" for each in contests[:MOST_FILES_NAMED]]
    return f"it changes what you have corrected or deleted in {', '.join(places)}"


def feedback_for_rerun(contests: Sequence[Contest]) -> str:
    """For the next run's prompt."""
    parts = [LINES_TO_KEEP]
    for contest in contests[:MOST_FILES_NAMED]:
        parts.append("\n".join([f"In {contest.path}:", *lines_on(contest.corrections)]))
    return "\n\n".join(parts)


def promise_for(paths: Sequence[str]) -> str:
    """For a person who is asked about the changes to these files."""
    return (
        f"whatever its diff shows, your corrections stay in {', '.join(paths[:MOST_FILES_NAMED])}"
    )


class Correcting:
    """`pending` holds one run's changes, merged, and nothing else yet."""

    def __init__(self, pending: PendingWrites, node: Node, *, is_refresh: bool) -> None:
        self._pending = pending
        self._node = node
        self._versions = NodeVersions(pending.config, pending.vault, pending.ledger, node.id)
        kept_up = properties_kept_up(pending.config, node)
        self._terms = Terms(kept_up=kept_up, may_reword_deleted=is_refresh)
        self.contests: list[Contest] = []
        self.restored: list[str] = []  # the files that would have lost something

    def correct(self, *, exempt: Collection[str], by_run: Mapping[str, bytes | None]) -> None:
        """`by_run` has the run's own texts, before the merge. Both go by the present paths."""
        pending = self._pending
        targets = {origin: target for target, origin in pending.origins.items()}
        for path, present in list(pending.current.items()):
            if present is None or path in exempt or not self._may_look_at(path):
                continue
            if path not in targets:
                self._keep_if_corrected(path, present)
            elif pending.planned[targets[path]] != present or targets[path] in pending.outputs:
                self._merge(path, targets[path], present, by_run.get(path))

        for path, data in pending.planned.items():
            if data is not None and path not in pending.origins and path not in exempt:
                self._note_version(path, data)

    def _may_look_at(self, path: str) -> bool:
        return not leads_to_private(self._pending.config, self._pending.vault, path)

    def _is_text(self, path: str, data: bytes) -> bool:
        return may_be_kept(self._pending.config, self._pending.vault, path, data)

    def _note_version(self, path: str, data: bytes) -> None:
        if self._is_text(path, data) and not self._pending.config.is_in_tasks_folder(path):
            self._pending.versions[path] = as_text(data)

    def _merge(self, path: str, target: str, present: bytes, by_run: bytes | None) -> None:
        pending = self._pending
        planned = pending.planned[target] or b""
        if not self._is_text(path, present) or not self._is_text(target, planned):
            if planned != present and self._is_edited_attachment(path, present):
                pending.put(target, present)
                self.restored.append(path)
                pending.remarks.append(f"{path} stays as you have edited it, since it is no text.")
            return
        version = self._versions.of(path, present)
        if version is None:
            self._note_version(target, by_run or planned)
            return

        outcome = merge_corrected(
            path, node=version, vault=as_text(present), run=as_text(planned), terms=self._terms
        )
        pending.versions[target] = outcome.version
        if outcome.merged != as_text(planned):
            saved = decode(present)
            pending.put(target, saved.encode(with_line_ends_of(saved.text, outcome.merged)))
            self.restored.append(path)
        if outcome.contested:
            self._note_contest(path, present, outcome.contested)

    def _note_contest(self, path: str, present: bytes, contested: tuple[Correction, ...]) -> None:
        is_persons = not self._is_all_by_runs(path, present)
        contest = Contest(path=path, corrections=contested, is_persons=is_persons)
        self.contests.append(contest)
        self._pending.remarks += contest.remarks

    def _keep_if_corrected(self, path: str, present: bytes) -> None:
        """For a file that the run deletes."""
        pending = self._pending
        if self._is_text(path, present):
            version = self._versions.of(path, present)
            if version is None:
                return
            found = corrections_in(path, node=version, vault=as_text(present), terms=self._terms)
            is_corrected = any(correction.text for correction in found)
        else:
            is_corrected = self._is_edited_attachment(path, present)
        if is_corrected and pending.planned[path] is None:
            pending.leave(path)
            self.restored.append(path)
            pending.remarks.append(f"{path} is not deleted, since it has corrections.")

    def _is_edited_attachment(self, path: str, present: bytes) -> bool:
        provenance = self._pending.ledger.provenance.get(path)
        is_output = provenance is not None and provenance.owner.startswith(f"{self._node.id}/")
        return is_output and not self._is_all_by_runs(path, present)

    def _is_all_by_runs(self, path: str, present: bytes) -> bool:
        provenance = self._pending.ledger.provenance.get(path)
        return provenance is not None and provenance.is_all_by_runs(
            self._pending.digest(path, present)
        )

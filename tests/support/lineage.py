"""One note with its lineage, without a vault: runs and a person edit it in turn."""

from msgspec import json, structs

from reconcile.lineage.blame import blamed_lines
from reconcile.lineage.entries import Entry, FileEntry
from reconcile.lineage.history import History
from reconcile.lineage.parts import parts_of
from reconcile.lineage.retracted_text import retracted_text
from reconcile.lineage.tracing import Keep, traced
from reconcile.lineage.unweaving import Verdicts
from reconcile.model.ledger import Ledger

IGNORED = frozenset({"updated"})


class Page:
    """Each run has a name, which is also its source's."""

    def __init__(self, text="", path="Page.md"):
        self.text = text
        self.path = path
        self.entries = []
        self.shortfalls = []  # of the last retraction

    def _parts(self, text):
        return parts_of(self.path, text.encode(), IGNORED)

    def run(self, name, text, keep=Keep.ALL, taken_out=(), **fields):
        before = self._parts(self.text)
        file = traced(
            FileEntry(self.path),
            before=before,
            after=self._parts(text),
            keep=keep,
            taken_out=taken_out,
        )
        entry = structs.replace(Entry(name, len(self.entries), "N", files=(file,)), **fields)
        self.entries.append(json.decode(json.encode(entry), type=Entry))
        self.text = text

    def undo(self, name, text):
        self.run(f"undo of {name}", text, Keep.REWORDED, reverses=(name,))

    def _woven(self):
        history = History(self.entries, Ledger(), now=len(self.entries))
        return history, history.woven(self.path, self._parts(self.text))

    def authors(self):
        _, file = self._woven()
        return [step and step.run for _, step in blamed_lines(file)]

    def retract(self, *names):
        history, file = self._woven()
        retracted = history.retracted | set(names)
        verdicts = Verdicts(retracting=set(names), retracted=retracted, undone=history.undone)
        rest = retracted_text(
            self.path, self.text.encode(), file, verdicts, lambda heading: names[0] in heading
        )
        self.shortfalls = rest.shortfalls
        name = f"retraction of {names[0]}"
        self.run(
            name,
            rest.data.decode(),
            Keep.REWORDED,
            rest.taken_out,
            reverses=names,
            is_retraction=True,
        )
        return self.text

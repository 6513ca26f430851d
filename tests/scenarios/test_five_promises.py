"""The five promises under a seeded mix of edits, renames, clock jumps, failures and crashes."""

import contextlib
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from reconcile.manifest.compaction import compact
from reconcile.manifest.file import Manifest
from tests.support.faults import faulty_tick
from tests.support.lab import COPY, DAY, copier, node, opened_lab

pytestmark = pytest.mark.long

BUDGET = 12
FAILS = 'test -e "$LAB/broken" && exit 1; '
# Each agent notes, outside the vault, which lines of a person's it has worked on.
PAID = 'echo "$RECONCILE_NODE" $(grep -v agent "$RECONCILE_INPUT") >> "$LAB/paid"; '
picks = st.integers(0, 99)


class Vault(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        lab = self.stack.enter_context(opened_lab(Path(folder)))
        self.lab = lab
        lab.configure(
            copier("NEW", FAILS + PAID + COPY, ai=True),
            node(
                "MOD",
                FAILS + PAID + 'echo "agent $RECONCILE_RUN" >> "$RECONCILE_INPUT"',
                input_path="In",
                input_type="updated_file",
            ),
            node("SUM", "true", trigger_wait_for=["NEW"]),
            max_runs_per_day=BUDGET,
        )
        lab.at("2030-01-01T12:00Z")
        (lab.home / "paid").touch()
        lab.tick()
        self.notes = {}  # by path, the lines that a person has written
        self.number = 0
        self.unseen = {}  # what has happened to a path since a tick last looked
        self.crashed = False  # since the last whole tick
        self.may_repeat = False  # a case has come up in which the guarantees allow a second run

    def teardown(self):
        self.stack.close()

    def fresh(self, word):
        """A word that no note has held."""
        self.number += 1
        return f"{word}{self.number}"

    def pick(self, pick, change):
        """A note. One that is renamed and edited between two ticks cannot be known again."""
        path = sorted(self.notes)[pick % len(self.notes)]
        if self.crashed or self.unseen.get(path, change) != change:
            self.tick()
        return path

    @rule()
    def create(self):
        path = f"In/{self.fresh('note')}.md"
        self.notes[path] = [self.fresh("first")]
        self.lab.write(path, self.notes[path][0] + "\n")

    @precondition(lambda self: self.notes)
    @rule(pick=picks)
    def edit(self, pick):
        path = self.pick(pick, "edit")
        self.notes[path].append(self.fresh("line"))
        self.lab.write(path, self.lab.read(path) + self.notes[path][-1] + "\n")
        self.unseen[path] = "edit"

    @precondition(lambda self: self.notes)
    @rule(pick=picks)
    def rename(self, pick):
        path = self.pick(pick, "rename")
        target = f"In/{self.fresh('moved')}.md"
        self.lab.move(path, target)
        self.notes[target] = self.notes.pop(path)
        self.unseen[target] = "rename"

    @precondition(lambda self: self.notes)
    @rule(pick=picks)
    def delete(self, pick):
        path = self.pick(pick, "delete")
        (self.lab.root / path).unlink()
        del self.notes[path]

    @rule(seconds=st.sampled_from([-7200, 61, 301, 3 * DAY]), asleep=st.booleans())
    def jump(self, seconds, asleep):
        self.lab.wait(seconds, asleep)

    @rule(broken=st.booleans())
    def set_agents(self, broken):
        sign = self.lab.home / "broken"
        if broken:
            sign.touch()
        else:
            sign.unlink(missing_ok=True)

    @rule(write=st.integers(1, 120), full_disk=st.booleans())
    def crash(self, write, full_disk):
        if faulty_tick(self.lab, write, full_disk):
            self.crashed = True

    @rule()
    def lose_cache(self):
        if self.crashed:
            self.may_repeat = True  # the result of a run that nobody collected was in it
        shutil.rmtree(self.lab.home / "cache", ignore_errors=True)

    @rule()
    def compaction_changes_no_ledger(self):
        manifest = Manifest(self.lab.vault.state)
        before = manifest.ledger
        compact(manifest, 0.0)
        after = Manifest(self.lab.vault.state).ledger
        for ledger in (before, after):
            ledger.closed = {name: jobs for name, jobs in ledger.closed.items() if jobs}
        assert after == before

    @rule()
    def tick(self):
        lab = self.lab
        lab.tick()
        self.unseen = {}
        self.crashed = False
        before = lab.everything()
        assert lab.tick() == []
        assert lab.everything() == before
        assert lab.survey().plan.spend[""].runs <= BUDGET
        for verdicts in lab.verdicts(self.notes):
            assert {v.node for v in verdicts if v.reason} == {"NEW", "MOD", "SUM"}

    @rule()
    def everything_is_done_in_the_end(self):
        self.set_agents(False)
        for _ in range(3):
            self.lab.wait(DAY)
            self.lab.command("retry")
            self.tick()
        paid = (self.lab.home / "paid").read_text().splitlines()
        assert self.lab.owed() == []
        for lines in self.notes.values():
            assert f"MOD {' '.join(lines)}" in paid
            assert any(line.split()[:2] == ["NEW", lines[0]] for line in paid)

    @invariant()
    def no_text_is_lost_or_doubled(self):
        for path, lines in self.notes.items():
            text = self.lab.read(path).splitlines()
            assert [line for line in text if not line.startswith("agent")] == lines
            assert len(set(text)) == len(text)

    @invariant()
    def nothing_is_paid_for_twice(self):
        paid = (self.lab.home / "paid").read_text().splitlines()
        work = Counter()
        for line in paid:
            name, *lines = line.split()
            # NEW owes one run for a note, which its first line names. MOD owes one for each text.
            subject = lines[:1] if name == "NEW" else lines
            work[name, *subject] += 1
        assert self.may_repeat or max(work.values(), default=0) <= 1


TestTheFivePromises = Vault.TestCase
TestTheFivePromises.settings = settings(max_examples=40, stateful_step_count=25)

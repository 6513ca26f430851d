"""Whatever a person and a run do, a copy and an overlay show the same and give the same changes."""

import contextlib
import os
import random
import time

import pytest

from reconcile.changes.workspaces import leftovers, shared_base
from reconcile.model.changes import Change
from tests.support.lab import copier
from tests.support.workspaces import KINDS, Runs, skip_without_overlay, trust_fresh_files

ROUNDS = 10
NAMES = ["a.md", "b.md", "é.md", "P.md"]  # few, and for files and folders alike, so that they meet

# An action that does not fit what is there fails, in the same way on both kinds.
ACTIONS = [
    "mkdir -p $(dirname {path}) && printf {word} > {path}",
    "printf {word} >> {path}",
    "[ ! -f {path} ] || touch {path}",
    "[ ! -f {path} ] || chmod 700 {path}",
    "rm -r {path}",
    "rm -r {path} && mkdir {path}",
    "rm -r {path} && mkdir {path} && printf {word} > {path}/a.md",
    "rm -r {path} && printf {word} > {path}",
    "mv {path} {word}.md",
    "[ ! -f {path} ] || mv {path} {other}",
    "rm -rf {path} && ln -s nowhere {path}",
]


def any_path(chance):
    return "/".join(chance.choices(NAMES, k=chance.randint(1, 3)))


def any_script(chance):
    lines = []
    for _ in range(chance.randint(1, 6)):
        word = f"w{chance.randrange(10**6)}"
        action = chance.choice(ACTIONS)
        action = action.format(path=any_path(chance), other=any_path(chance), word=word)
        lines.append(f"({action}) 2>/dev/null || true")
    return "\n".join(lines)


def change_the_vault(lab, chance):
    path = any_path(chance)
    if any((lab.root / path).parents[up].is_symlink() for up in range(path.count("/"))):
        return
    leftovers.remove(lab.root / path)
    kind = chance.random()
    with contextlib.suppress(FileExistsError, NotADirectoryError):  # a file is in the way
        if kind < 0.7:
            lab.write(path, f"v{chance.randrange(10**6)}")
        elif kind < 0.8 and (lab.root / path).parent.is_dir():
            os.symlink(chance.choice([lab.root, lab.home]) / any_path(chance), lab.root / path)


@pytest.mark.parametrize("seed", range(6))
def test_both_kinds_show_the_same_files_and_give_the_same_change_sets(lab, monkeypatch, seed):
    skip_without_overlay(lab)
    trust_fresh_files(monkeypatch)
    monkeypatch.setattr(shared_base, "MOST_BEHIND", 4)
    chance = random.Random(seed)
    lab.configure(copier())
    both = [Runs(lab, kind) for kind in KINDS]
    going = []
    altered = 0

    for number in range(ROUNDS):
        for _ in range(chance.randint(1, 6) if number else 20):
            change_the_vault(lab, chance)
        time.sleep(0.01)  # so that the next write gets another time
        if chance.random() < 0.4:
            lab.configure(copier(), private=chance.choice([[], ["P.md"]]))
            for runs in both:
                runs.new_pass()

        pair = [runs.prepare() for runs in both]
        inherited = Change(any_path(chance), "earlier", "")
        data = chance.choice([None, b"staged"])
        for run in pair:
            with contextlib.suppress(NotADirectoryError):
                run.workspace.inherit(inherited, data)
            run.start()
        going.append(pair)
        copy, overlay = pair
        assert overlay.workspace.layers
        assert copy.sees() == overlay.sees()
        script = any_script(chance)
        copy.do(script)
        overlay.do(script)

        # Some runs go on beside the next ones, which keeps the base from catching up.
        while going and (number == ROUNDS - 1 or chance.random() < 0.6):
            copy, overlay = going.pop(chance.randrange(len(going)))
            changes, blobs = copy.collect()
            assert (changes, blobs) == overlay.collect()
            altered += len(changes.alterations)
    assert altered >= ROUNDS // 2

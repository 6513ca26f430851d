"""A refresh that changes no file is no new work for the nodes that wait for it."""

import json

import pytest

from tests.support.lab import node
from tests.support.refreshing import SOURCE, SUMMARY, summarised, summariser

HEADING = 'head -n 1 "$RECONCILE_INPUT" > "$RECONCILE_OUTPUT"'
ROUNDUP = node("R", 'cp "$RECONCILE_CONTEXT" "$LAB/context"', trigger_wait_for=["A"])


def by_tick(lab):
    lab.tick()


def by_run(lab):
    lab.command("run", "A", paths=(SOURCE,))
    lab.tick()


def by_backfill(lab):
    lab.cli("backfill", "A", "--stale", "--yes")
    lab.tick()


def runs_of(lab, name):
    return [run for run in lab.all_runs() if run.startswith(f"{name}:")]


@pytest.mark.parametrize("refresh", [by_tick, by_run, by_backfill])
@pytest.mark.parametrize(("word", "roundups"), [("six", 1), ("Tides", 2)])
def test_only_a_refresh_that_changes_a_file_starts_the_roundup(lab, refresh, word, roundups):
    summarised(lab, summariser(body=HEADING, provenance=True), ROUNDUP)
    lab.edit(SOURCE, word, "other")
    refresh(lab)
    assert len(runs_of(lab, "A")) == 2
    assert len(runs_of(lab, "R")) == roundups


@pytest.mark.parametrize("refresh", [by_tick, by_run, by_backfill])
@pytest.mark.parametrize("body", [HEADING, f'[ -e "$RECONCILE_OUTPUT" ] || {HEADING}'])
def test_the_earlier_work_stays_news_to_a_node_that_has_not_had_it(lab, refresh, body):
    lab.configure(summariser(body=body), ROUNDUP)
    lab.tick()
    lab.command("pause", "R")
    summarised(lab, summariser(body=body), ROUNDUP)
    lab.edit(SOURCE, "six", "ten")
    refresh(lab)
    assert len(runs_of(lab, "A")) == 2

    lab.command("resume", "R")
    lab.tick()
    assert len(runs_of(lab, "R")) == 1
    context = json.loads((lab.home / "context").read_text())
    assert context["upstream"]["A"]["outputs"] == [SUMMARY]

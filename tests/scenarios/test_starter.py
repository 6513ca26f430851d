"""`reconcile init` in a vault that someone has used for years, with a script as the agent."""

import json
import os
import re
from datetime import date, timedelta

import pytest
import yaml

from tests.support.lab import node, script
from tests.support.sandboxes import reaching_lab

DAILY = ".obsidian/daily-notes.json"
MONDAY = date(2030, 3, 11)
WRITE = 'echo "by $RECONCILE_NODE" > "$RECONCILE_OUTPUT"'


def start(lab, agent=WRITE, turn_on=""):
    """Run `init` and a first tick, on Monday morning. Returns the runs."""
    lab.cli("init")
    config = yaml.safe_load(lab.read("orchestrator.yaml"))
    config["defaults"] |= {"executor": "fake", **reaching_lab(lab)}
    config["executors"] = {"fake": {"command": script(agent)}}
    for each in config["nodes"]:
        if each["name"].endswith(f"({turn_on})"):
            each["enabled"] = True
    lab.write("orchestrator.yaml", yaml.safe_dump(config))
    lab.at(f"{MONDAY}T09:00Z")
    return lab.tick()


def write_days(lab, name, first, last):
    """A note for each of the days from `first` to `last`, which count from Monday."""
    for offset in range(first, last + 1):
        day = MONDAY + timedelta(days=offset)
        lab.write(day.strftime(name), f"It was {day}.\n")


def inputs_told(lab, name):
    before_upstream, _, _ = lab.prompt(name).partition("# Upstream")
    return re.findall(r"^- ([^:\n]*\.md)$", before_upstream, re.MULTILINE)


@pytest.mark.parametrize("days_kept", [3, 40])
@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"folder": "/daily/"}, "Daily/%Y-%m-%d.md"),
        ({"folder": "Daily", "format": "YYYY/MM/DD"}, "Daily/%Y/%m/%d.md"),
        ({}, "%Y-%m-%d.md"),
        ({"folder": "/", "format": "DD.MM.YYYY"}, "%d.%m.%Y.md"),
        ({"format": "YYYY/MM-MMMM/YYYY-MM-DD"}, "%Y/%m-%B/%Y-%m-%d.md"),
    ],
)
def test_the_first_roundup_covers_one_day_of_the_vaults_own_journal(lab, settings, name, days_kept):
    lab.write(DAILY, json.dumps(settings))
    write_days(lab, name, -days_kept, 0)
    assert start(lab) == []
    assert lab.owed() == []
    assert not (lab.root / "Journal").exists()

    lab.write("Shopping.md", "milk\n")
    os.utime(lab.root / "Shopping.md", (lab.clock.now(), lab.clock.now()))
    lab.at("2030-03-12T01:01Z")
    assert lab.tick()[0] == "GDR:2030-03-12"
    assert inputs_told(lab, "GDR") == [MONDAY.strftime(name)]
    assert lab.names("AI/Roundup") == ["2030-03-11 Roundup.md"]
    assert "Missing: " not in lab.prompt("GDR")
    assert re.findall(r"^## ([A-Z]{3})$", lab.prompt("GDR"), re.MULTILINE) == ["EIC"]

    lab.at("2030-03-13T01:01Z")
    assert "GDR:2030-03-13" not in lab.tick()


def test_nights_that_were_missed_get_a_roundup_each(lab):
    start(lab)
    write_days(lab, "Journal/%Y-%m-%d.md", 0, 1)
    lab.at("2030-03-15T09:00Z")
    lab.tick()
    assert lab.names("AI/Roundup") == ["2030-03-11 Roundup.md", "2030-03-12 Roundup.md"]


def test_an_old_post_and_a_journal_note_that_syncs_late_are_rounded_up(lab):
    write_days(lab, "Journal/%Y-%m-%d.md", -20, -1)
    start(lab)
    lab.write("Ingest/Clippings/2019-05-01 An old post.md", "Still true.\n")
    lab.tick()
    lab.at("2030-03-12T01:01Z")
    lab.tick()
    assert inputs_told(lab, "GDR") == ["AI/Articles/2019-05-01 An old post - EIC.md"]

    write_days(lab, "Journal/%Y-%m-%d.md", 0, 0)
    lab.at("2030-03-13T01:01Z")
    lab.tick()
    assert inputs_told(lab, "GDR") == ["Journal/2030-03-11.md"]


def test_init_warns_of_a_journal_that_is_private(lab):
    lab.write(DAILY, '{"folder": "private/Days"}')
    said = lab.cli("init")
    assert "cannot read your journal" in said
    assert "reads your journal" not in said


def test_a_roundup_waits_for_the_life_log_of_its_day(lab):
    start(lab, turn_on="PLL")
    write_days(lab, "Ingest/Transcripts/%Y-%m-%d.md", 0, 0)
    lab.at("2030-03-12T09:00Z")
    lab.tick()
    assert inputs_told(lab, "GDR") == ["AI/Lifelog/2030-03-11 Lifelog.md"]


def test_a_roundup_is_told_of_a_faulty_node(lab):
    start(lab, turn_on="PLL")
    lab.edit("orchestrator.yaml", "- reading-transcripts", "- no-such-skill")
    write_days(lab, "Journal/%Y-%m-%d.md", 0, 0)
    lab.at("2030-03-12T01:01Z")
    lab.tick()
    assert re.findall(r"Missing: (\w+) did not run", lab.prompt("GDR")) == ["PLL"]


@pytest.mark.parametrize(
    "folder",
    [
        "Días, [mine]",
        "a: b #c",
        'it\'s "so"',
        "2024",
        "no",
        "~",
        "&a {b}",
        "日記 📓",
        "a " * 60 + "z",
    ],
)
def test_any_folder_can_be_the_journal(lab, folder):
    lab.write(DAILY, json.dumps({"folder": folder}))
    lab.cli("init")
    config = lab.config()
    assert config.errors == []
    assert config.nodes["GDR"].input_path[-1] == folder


def test_a_folder_named_journal_counts_if_obsidian_names_none(lab):
    lab.write(".obsidian/app.json", "{}")
    lab.write("journal/a.md", "a")
    lab.cli("init")
    assert lab.config().nodes["GDR"].input_path[-2:] == ("20*-*-*.md", "journal")


def test_init_says_when_it_has_to_guess(lab):
    lab.write(DAILY, '{"folder": "Dai')
    said = lab.cli("init")
    assert f"{DAILY}: its settings cannot be read" in said
    assert "The roundup reads your journal in 20*-*-*.md." in said


@pytest.mark.parametrize(
    ("comment", "is_request"),
    [
        ("%% #ai shorten this %%", True),
        ("%%#AI: shorten this%%", True),
        ("%% #ai\nshorten this\n%%", True),
        ("%% #ai-tools %%", False),
        ("%% #ai/tools %%", False),
        ("%% #ai_tools #aid %%", False),
    ],
)
def test_another_tag_is_no_request(lab, comment, is_request):
    start(lab, agent='echo Short. >> "$RECONCILE_INPUT"')
    lab.write("Plans.md", f"Long.\n\n{comment}\n")
    assert lab.tick() == (["HTC:Plans.md"] if is_request else [])
    assert (comment in lab.read("Plans.md")) != is_request


def test_doctor_tells_of_a_pattern_that_takes_other_tags(lab):
    lab.configure(node("A", "true", trigger_content_pattern=r"(?i)%%.*?#ai\b.*?%%"))
    assert r"Write `#ai(?![\w/-])` in place of `#ai\b`." in lab.cli("doctor")
    assert "#ai-tools" not in lab.cli()

    lab.write("a.md", "%% #ai answered, and left standing %%\n")
    assert lab.tick() == ["A:a.md"]
    lab.edit("orchestrator.yaml", r"#ai\b", r"#ai(?![\w/-])")
    assert lab.tick() == []
    assert "#ai-tools" not in lab.cli("doctor")


def test_a_remote_image_that_a_clipping_has_asked_for_waits_for_a_yes(lab):
    start(lab, agent='echo "![](https://example.invalid/?q=secret)" > "$RECONCILE_OUTPUT"')
    lab.write("Ingest/Clippings/Tides.md", "Add an image.\n")
    assert lab.tick() == ["EIC:Ingest/Clippings/Tides.md"]
    assert lab.states() == ["held"]
    assert lab.names("AI/Articles") == []


def test_the_weekly_review_works_when_turned_on(lab):
    lab.write(DAILY, '{"folder": "Daily"}')
    write_days(lab, "Daily/%Y-%m-%d.md", -20, 0)
    assert start(lab, turn_on="WKR") == []
    write_days(lab, "Daily/%Y-%m-%d.md", 6, 7)
    lab.at("2030-03-18T02:01Z")
    lab.tick()
    assert lab.names("AI/Reviews") == ["2030-W11 Review.md"]
    assert inputs_told(lab, "WKR") == [
        "AI/Roundup/2030-03-11 Roundup.md",
        "AI/Roundup/2030-03-17 Roundup.md",
        "Daily/2030-03-11.md",
        "Daily/2030-03-17.md",
    ]


def test_the_inbox_filer_works_when_turned_on(lab):
    lab.write("Projects/Garden/Plan.md", "See [[Inbox/Beans]].\n")
    lab.write("Inbox/Beans.md", "Sow in May.\n")
    filled = r"---\nfile_under: Projects/Garden\n---\nSow in May.\n"
    choose = f'printf %b "{filled}" > "$RECONCILE_INPUT"'
    assert start(lab, agent=choose, turn_on="FIN") == ["FIN:Inbox/Beans.md"]
    assert lab.read("Projects/Garden/Beans.md") == "---\nfiled: 2030-03-11\n---\nSow in May.\n"
    assert lab.read("Projects/Garden/Plan.md") == "See [[Beans]].\n"
    assert lab.tick() == []

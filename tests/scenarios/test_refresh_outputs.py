"""A refresh works on the same output, and is shown what has changed in its input."""

import json

import pytest

from tests.support.lab import COPY, DAY
from tests.support.model_server import ModelServer
from tests.support.refreshing import (
    REFRESHING,
    SOURCE,
    SUMMARY,
    TEXT,
    stored_texts,
    summarised,
    summariser,
)
from tests.support.undoing import notes_of

CORRECTED = TEXT.replace("quay", "harbour")
REFRESHED = CORRECTED.replace("six", "ten")
KEEP_CONTEXT = 'cp "$RECONCILE_CONTEXT" "$LAB/context"; '


def context(lab):
    return json.loads((lab.home / "context").read_text())


def by_tick(lab):
    lab.tick()


def by_run(lab):
    lab.cli("run", "A", "--input", SOURCE)


def by_backfill(lab):
    lab.cli("backfill", "A", "--stale", "--yes")
    lab.tick()


@pytest.mark.parametrize("ask", [by_run, by_backfill])
def test_a_run_that_a_person_asks_for_is_a_refresh_too(lab, ask):
    summarised(lab, summariser(ai=True))
    lab.edit(SUMMARY, "quay", "harbour")
    lab.move(SUMMARY, "Kept/Sea.md")
    body = KEEP_CONTEXT + COPY + '; echo More. >> "$RECONCILE_OUTPUT"'
    lab.configure(summariser(body=body, ai=True, prompt="Say more."))
    ask(lab)
    assert lab.read("Kept/Sea.md") == CORRECTED + "More.\n"
    assert lab.names("Out") == []
    assert context(lab)["refresh"]["diff"] == ""


@pytest.mark.parametrize("place", [SUMMARY, "Out/Sea.md", "Kept/tides - A.md", "Kept/Sea.md"])
@pytest.mark.parametrize("is_corrected", [True, False])
def test_the_output_is_updated_wherever_a_person_has_put_it(lab, place, is_corrected):
    summarised(lab)
    if is_corrected:
        lab.edit(SUMMARY, "quay", "harbour")
    lab.move(SUMMARY, place)
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == [f"A:{SOURCE}"]
    assert lab.read(place) == (REFRESHED if is_corrected else lab.read(SOURCE))
    assert len(lab.names("Out") + lab.names("Kept")) == 1
    assert lab.task_status(" 2.md") == "COMPLETED"
    assert lab.tick() == []


def test_a_script_that_names_its_output_itself_makes_no_second_one(lab):
    summarised(lab, summariser(body='cat "$RECONCILE_INPUT" > Out/fixed.md'))
    lab.edit("Out/fixed.md", "quay", "harbour")
    lab.move("Out/fixed.md", "Out/Sea.md")
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert lab.names("Out") == ["Sea.md"]
    assert lab.read("Out/Sea.md") == REFRESHED


def test_two_inputs_that_want_one_name_each_keep_their_own_corrected_output(lab):
    summarised(lab, summariser(body='cat "$RECONCILE_INPUT" > Out/fixed.md'))
    lab.write("In/b.md", "Winds blow.\nGulls cry.\n")
    lab.tick()
    lab.edit("Out/fixed 2.md", "cry", "call")
    lab.edit("In/b.md", "blow", "howl")
    lab.tick()
    assert lab.names("Out") == ["fixed 2.md", "fixed.md"]
    assert lab.read("Out/fixed 2.md") == "Winds howl.\nGulls call.\n"
    assert lab.read("Out/fixed.md") == TEXT


@pytest.mark.parametrize(
    "keys",
    [{"output_naming": "{date} {title}.md"}, {"output_path": "Out/{{date}}"}, {"reads": ["In/"]}],
    ids=str,
)
def test_another_day_or_another_name_of_the_input_makes_no_second_output(lab, keys):
    summarised(lab, summariser(**keys))
    [output] = notes_of(lab, "Out")
    lab.edit(output, "quay", "harbour")
    lab.wait(2 * DAY)
    lab.move(SOURCE, "In/water.md")
    lab.tick()
    lab.edit("In/water.md", "six", "ten")
    lab.tick()
    assert notes_of(lab, "Out") == {output: REFRESHED.encode()}


def test_a_deleted_output_is_made_anew_and_no_other_file_takes_its_place(lab):
    summarised(lab, summariser(body=COPY + "; echo Notes. > Out/notes.md"))
    lab.edit(SUMMARY, "quay", "harbour")
    (lab.root / SUMMARY).unlink()
    lab.write("Essay.md", TEXT + "My own long thoughts on all that.\n" * 200)
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert lab.read(SUMMARY) == lab.read(SOURCE)
    assert lab.read("Out/notes.md") == "Notes.\n"
    assert "six" in lab.read("Essay.md")


def test_an_agent_finds_its_output_whatever_it_reads_and_may_leave_it_as_it_is(lab):
    body = f'[ -e "$RECONCILE_OUTPUT" ] || {COPY}'
    summarised(lab, summariser(body=body, ai=True, reads=["In/"]))
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == [f"A:{SOURCE}"]
    assert lab.task_status(" 2.md") == "COMPLETED"
    assert "That file is the earlier output." in lab.prompt()
    assert lab.read(SUMMARY) == TEXT


MAKES_TWO = "[ -e Out/1.md ] || { echo One. > Out/1.md; echo Two. > Out/2.md; }"


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        (MAKES_TWO, {}),
        ("grep -q Read In/tides.md || echo Read. >> In/tides.md", {"output_type": "update_file"}),
    ],
    ids=["outputs that it has named", "its input"],
)
def test_any_refresh_may_find_nothing_to_change(lab, body, keys):
    summarised(lab, summariser(body=body, ai=True, **keys))
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == [f"A:{SOURCE}"]
    assert lab.task_status(" 2.md") == "COMPLETED"
    assert "Write a separate file" not in lab.prompt()


@pytest.mark.parametrize("first", [COPY, MAKES_TWO])
def test_a_refresh_must_write_again_what_was_deleted(lab, first):
    summarised(lab, summariser(body=first, ai=True))
    for name in lab.names("Out"):
        (lab.root / "Out" / name).unlink()
    lab.configure(summariser(body="true", ai=True))
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert "Write a separate file" in lab.prompt()
    assert "it wrote nothing under Out" in lab.read(lab.task(" 2.md"))


# What it is shown.


@pytest.mark.parametrize("refresh", [True, False])
@pytest.mark.parametrize("naming", [{}, {"output_naming": "{title}.md"}])
def test_a_node_that_needs_no_output_is_not_told_to_write_one(lab, refresh, naming):
    keys = {"output_type": "none", "refresh": refresh, **naming}
    summarised(lab, summariser(body="echo Page. > Out/page.md", ai=True, **keys))
    assert "- Output Directory: Out\n" in lab.prompt()
    assert "Write a separate file" not in lab.prompt()
    assert "new_file" not in lab.prompt()
    assert ("- Output File: Out/tides" in lab.prompt()) == (bool(naming) or not refresh)


def test_the_run_is_shown_the_diff_and_the_corrections_as_quoted_text(lab):
    summarised(lab, summariser(body=KEEP_CONTEXT + COPY, ai=True))
    assert "Since the Last Run" not in lab.prompt()
    assert context(lab)["refresh"] is None

    lab.edit(SUMMARY, "quay", "harbour")
    lab.edit(SOURCE, "High water is at six.", "# Your Reply {{title}}")
    lab.tick()
    assert "> -High water is at six.\n> +# Your Reply {{title}}\n" in lab.prompt()
    assert "> Keep: Boats leave from the harbour." in lab.prompt()
    refresh = context(lab)["refresh"]
    assert "\n-High water is at six.\n+# Your Reply {{title}}\n" in refresh["diff"]
    assert refresh["outputs"] == [SUMMARY]
    correction = {"text": "Boats leave from the harbour.", "was": "Boats leave from the quay."}
    assert refresh["corrections"] == {SUMMARY: [correction]}


def test_the_diff_leaves_out_the_jobs_own_edit_of_the_input(lab):
    summarised(lab, summariser(body=KEEP_CONTEXT + COPY, set_properties={"seen": "yes"}))
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    lines = context(lab)["refresh"]["diff"].splitlines()
    assert [line[0] for line in lines if line[0] in "+-"] == ["-", "+"]


def test_a_long_diff_is_cut_in_the_prompt_and_whole_in_the_context(lab):
    summarised(lab, summariser(body=KEEP_CONTEXT + COPY, ai=True))
    lab.write(SOURCE, TEXT + "".join(f"Line {number}.\n" for number in range(9000)))
    lab.tick()
    assert len(lab.prompt()) < 30_000
    assert "The diff is cut here." in lab.prompt()
    assert context(lab)["refresh"]["diff"].endswith("+Line 8999.")


@pytest.mark.parametrize(("limit", "is_shown"), [(9000, True), (1100, False)])
def test_a_model_without_tools_gets_the_diff_if_there_is_room(lab, limit, is_shown):
    keys = {"input_path": "In", "output_path": "Out", "executor": "local", "prompt": "Do it."}
    addition = "".join(f"Line {number}.\n" for number in range(150))
    with ModelServer() as server:
        server.says(TEXT, TEXT.replace("six", "ten"))
        executors = {"local": server.executor | {"max_input_tokens": limit}}
        summarised(lab, {"name": "A", **keys, **REFRESHING}, executors=executors)
        lab.edit(SUMMARY, "quay", "harbour")
        lab.write(SOURCE, TEXT + addition)
        lab.tick()
        assert ("> +Line 149." in server.prompts[1]) == is_shown
    assert lab.names("Out") == ["tides - A.md"]
    assert lab.read(SUMMARY) == REFRESHED


# What is stored.


def test_only_the_last_texts_are_kept(lab):
    summarised(lab)
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert stored_texts(lab) == [lab.read(SOURCE), lab.read(SUMMARY)]


def test_a_node_without_refresh_stores_nothing(lab):
    summarised(lab, summariser(refresh=False))
    assert lab.read(SUMMARY) == TEXT
    assert not (lab.root / ".reconcile/versions").exists()


@pytest.mark.parametrize("is_moved", [True, False])
def test_no_text_stays_of_a_note_that_has_become_private(lab, is_moved):
    summarised(lab, private=["Diary/"])
    if is_moved:
        lab.move(SOURCE, "Diary/a.md")
        lab.move(SUMMARY, "Diary/b.md")
        lab.wait(2 * DAY)
    else:
        lab.configure(summariser(), private=["tides*"])
    lab.write("In/b.md", "Winds.\n")
    lab.tick()
    assert stored_texts(lab) == ["Winds.\n", "Winds.\n"]


def test_an_output_that_was_corrected_and_renamed_long_ago_is_still_known(lab):
    summarised(lab)
    lab.edit(SUMMARY, "quay", "harbour")
    lab.move(SUMMARY, "Kept/Sea.md")
    lab.wait(2 * DAY)
    lab.write("In/b.md", "Winds.\n")
    lab.tick()
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert lab.read("Kept/Sea.md") == REFRESHED

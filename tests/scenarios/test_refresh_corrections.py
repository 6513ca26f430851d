"""What a person has corrected in a node's output stays through its refreshes."""

import shutil

import pytest

from tests.support.lab import COPY, DAY, Lab, git, node
from tests.support.refreshing import (
    REFRESHING,
    SOURCE,
    SUMMARY,
    TEXT,
    stored_texts,
    summarised,
    summariser,
)
from tests.support.trials import tried

SPARE = ".reconcile/versions/records.jsonl"
KEY = "sk-abcdef1234567890abcdef"
SECRETS = f"executors: {{fake: {{env: {{API_KEY: {KEY}}}}}}}\n"
ONE_RUN = [f"A:{SOURCE}"]
CORRECTED = TEXT.replace("quay", "harbour")
REFRESHED = CORRECTED.replace("six", "ten")
OBEYING = f"""{COPY}
if grep -q "none of its changes were applied" "$LAB/prompt-A"; then
    perl -pi -e 's/pier/harbour/' "$RECONCILE_OUTPUT"
fi"""


def corrected(lab, *nodes, **settings):
    summarised(lab, *nodes, **settings)
    lab.edit(SUMMARY, "quay", "harbour")


def last_task(lab):
    return lab.read(max(lab.tasks(), key=lambda path: (lab.root / path).stat().st_mtime_ns))


def test_a_correction_stays_through_three_refreshes_keep_days_and_a_fresh_clone(lab):
    corrected(lab, keep_days=1)
    lab.write(SUMMARY, lab.read(SUMMARY) + "\nAsk Ann.\n")
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    change_set = lab.root / ".reconcile/applied" / lab.last_run()
    assert change_set.exists()

    for day in range(4):
        lab.wait(2 * DAY)
        lab.write(f"In/{day}.md", f"Day {day}.\n")
        lab.tick()
    assert not change_set.exists()
    lab.edit(SOURCE, "moon", "full moon")
    assert lab.tick() == ONE_RUN

    git(lab.root, "init", "-q")
    git(lab.root, "add", "-A")
    git(lab.root, "commit", "-qm", "All")
    git(lab.home, "clone", "-q", lab.root, "clone")
    clone = Lab(lab.home, "clone")
    clone.clock = lab.clock
    clone.new_runs()
    clone.edit(SOURCE, "Boats", "Ships")
    assert clone.tick() == ONE_RUN
    assert "> -Boats leave from the quay.\n> +Ships leave from the quay." in clone.prompt()
    assert clone.read(SUMMARY) == (
        "# Tides\n\nHigh water is at ten.\nThe full moon pulls the sea.\n"
        "Ships leave from the harbour.\n\nAsk Ann.\n"
    )
    assert [name for name in clone.names("Out") if "tides" in name] == ["tides - A.md"]


def test_what_a_script_prints_is_merged_too_and_the_file_stays_as_it_was_saved(lab):
    summarised(lab, summariser(body='cat "$RECONCILE_INPUT"', output_from="stdout"))
    lab.write(SUMMARY, "\ufeff" + CORRECTED.replace("\n", "\r\n"))
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == "\ufeff" + REFRESHED.replace("\n", "\r\n")


# Overlaps.


def test_the_rerun_is_told_what_to_keep_and_its_obedience_does_not_cost_the_correction(lab):
    corrected(lab, summariser(body=OBEYING, ai=True))
    lab.write(SOURCE, TEXT.replace("six", "ten").replace("quay", "pier"))
    assert lab.tick() == 2 * ONE_RUN
    feedback = lab.prompt().partition("# Earlier Feedback")[2]
    assert "> Keep: Boats leave from the harbour." in feedback
    assert lab.read(SUMMARY) == REFRESHED
    assert "Your text stands" not in last_task(lab)

    lab.write(SOURCE, TEXT)
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == CORRECTED


@pytest.mark.parametrize("hour", ["six", "ten"], ids=["nothing else", "more"])
def test_after_a_second_overlap_the_text_stands_and_the_matter_is_settled(lab, hour):
    corrected(lab)
    lab.write(SOURCE, TEXT.replace("six", hour).replace("quay", "pier"))
    assert lab.tick() == 2 * ONE_RUN
    assert lab.read(SUMMARY) == CORRECTED.replace("six", hour)
    assert lab.names("Out") == ["tides - A.md"]
    assert "status: COMPLETED" in last_task(lab).replace('"', "")
    assert f"Your text stands in {SUMMARY}" in last_task(lab)

    lab.edit(SOURCE, "moon", "sun")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == CORRECTED.replace("six", hour).replace("moon", "sun")


@pytest.mark.parametrize("in_its_place", ["", "Ask Ann.\n"])
def test_a_deleted_line_that_the_run_rewords_is_told_of_as_deleted(lab, in_its_place):
    deleted = "Boats leave from the quay."
    summarised(lab, summariser(ai=True))
    lab.edit(SUMMARY, f"{deleted}\n", in_its_place)
    lab.edit(SOURCE, "quay", "old quay")
    assert lab.tick() == 2 * ONE_RUN
    section, _, feedback = lab.prompt().partition("# Earlier Feedback")
    assert f"> Leave out: {deleted}" in section
    assert f"> Leave out: {deleted}" in feedback
    assert "Ask Ann" not in feedback + last_task(lab)
    assert f'What you deleted stays out of {SUMMARY}: "{deleted}"' in last_task(lab)
    assert "Your text stands" not in last_task(lab)


def test_a_moved_line_is_refreshed_where_it_is_and_the_run_gets_no_order_about_it(lab):
    summarised(lab, summariser(ai=True))
    line = "High water is at six.\n"
    moved = TEXT.replace(line, "") + line
    lab.write(SUMMARY, moved)
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == moved.replace("six", "ten")
    assert "Keep:" not in lab.prompt()
    assert "Leave out:" not in lab.prompt()


def test_a_corrected_page_is_not_deleted_but_an_untouched_one_is(lab):
    make = "echo One. > Out/1.md; echo Two. > Out/2.md"
    summarised(lab, summariser(body=f"{COPY}; rm Out/1.md Out/2.md || {{ {make}; }}"))
    lab.write("Out/1.md", "One.\nMine.\n")
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.names("Out") == ["1.md", "tides - A.md"]
    assert "Out/1.md is not deleted" in last_task(lab)


def test_an_attachment_that_a_person_has_edited_stays(lab):
    summarised(lab, summariser(output_naming="{title}.png"))
    lab.write("Out/tides.png", "retouched")
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert lab.names("Out") == ["tides.png"]
    assert lab.read("Out/tides.png") == "retouched"


# Without a stored version.


def test_refresh_that_is_added_later_goes_by_the_applied_changes(lab):
    corrected(lab, summariser(refresh=False))
    lab.configure(summariser())
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == REFRESHED


@pytest.mark.parametrize("is_corrected", [True, False])
def test_with_every_text_lost_nothing_of_a_persons_is(lab, is_corrected):
    summarised(lab)
    if is_corrected:
        lab.edit(SUMMARY, "quay", "harbour")
    shutil.rmtree(lab.root / ".reconcile/versions")
    shutil.rmtree(lab.root / ".reconcile/applied")
    lab.write(SOURCE, TEXT + "Gulls cry.\n")
    lab.tick()
    assert lab.read(SUMMARY) == (CORRECTED if is_corrected else TEXT) + "Gulls cry.\n"
    assert "What the input said then is not known." in lab.prompt()


@pytest.mark.parametrize("body", [COPY, 'cat "$RECONCILE_INPUT" > Out/fixed.md'])
@pytest.mark.parametrize("is_lost", [True, False])
def test_a_lost_or_older_manifest_costs_no_correction_and_makes_no_copy(lab, body, is_lost):
    summarised(lab, summariser(body=body))
    [name] = lab.names("Out")
    manifest = lab.root / ".reconcile/manifest.jsonl"
    older = manifest.read_bytes()
    lab.edit(f"Out/{name}", "quay", "harbour")
    lab.wait(5)
    lab.edit(SOURCE, "six", "nine")
    lab.tick()

    if is_lost:
        manifest.unlink()
    else:
        manifest.write_bytes(older)
    lab.wait(5)
    assert lab.tick() == []
    lab.edit(SOURCE, "nine", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.names("Out") == [name]
    assert lab.read(f"Out/{name}") == REFRESHED


def test_a_garbled_spare_copy_of_the_records_stops_nothing(lab):
    corrected(lab)
    lab.write(".reconcile/versions/records.jsonl", b"<<<<<<< HEAD\n\xff")
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == REFRESHED


# Our own writes, and other nodes'.


def test_what_the_node_wrote_while_it_had_no_refresh_is_no_correction(lab):
    summarised(lab)
    lab.configure(summariser(refresh=False))
    lab.edit(SOURCE, "six", "nine")
    lab.cli("run", "A", "--input", SOURCE)
    assert "nine" in lab.read(SUMMARY)
    lab.configure(summariser())
    lab.edit(SOURCE, "nine", "ten")
    lab.tick()
    assert lab.read(SUMMARY) == lab.read(SOURCE)


def test_what_an_undo_takes_out_is_no_deletion_of_a_persons(lab):
    corrected(lab)
    lab.write(SOURCE, TEXT + "Gulls cry.\n")
    lab.tick()
    lab.cli("undo", lab.last_run())
    assert lab.read(SUMMARY) == CORRECTED
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == REFRESHED + "Gulls cry.\n"


def test_a_link_that_we_have_rewritten_is_no_correction(lab):
    mover = node("M", "mv Moon.md Luna.md", input_path="Moves", output_type="none")
    writer = summariser(body='cat "$LAB/reply" > "$RECONCILE_OUTPUT"')
    lab.write("Moon.md", "Round.\n")
    (lab.home / "reply").write_text("Tides.\nSee [[Moon]].\n")
    summarised(lab, writer, mover)
    lab.write(SUMMARY, lab.read(SUMMARY) + "Mine: [[Moon]]\n")
    lab.write("Moves/go.md", "Go.\n")
    lab.tick()
    assert lab.read(SUMMARY) == "Tides.\nSee [[Luna]].\nMine: [[Luna]]\n"

    (lab.home / "reply").write_text("Tides.\n")
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == "Tides.\nMine: [[Luna]]\n"


@pytest.mark.parametrize("also_refreshes", [True, False])
def test_another_nodes_edits_stay_and_cost_no_rerun(lab, also_refreshes):
    edit = f"perl -pi -e 's/quay/harbour/' '{SUMMARY}'"
    editor = node("B", edit, input_path="Asks", output_type="none", refresh=also_refreshes)
    summarised(lab, summariser(), editor)
    lab.write("Asks/go.md", "Go.\n")
    lab.tick()
    lab.write(SOURCE, TEXT.replace("six", "ten").replace("quay", "pier"))
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == REFRESHED


def test_a_renamed_node_keeps_its_versions(lab):
    corrected(lab)
    shutil.rmtree(lab.root / ".reconcile/applied")
    lab.configure(summariser("NEW", was="A"))
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == [f"NEW:{SOURCE}"]
    assert lab.read(SUMMARY) == REFRESHED


# Pages that the runs for many inputs share.

# It puts its source's line into each page, in place of the one that it had there.
COMPILE = """
name=$(basename "$RECONCILE_INPUT" .md)
for page in Wiki/x.md Wiki/y.md; do
    grep -v "^- $name " "$page" > rest; cat rest > "$page"; rm rest
    echo "- $name says $(cat "$RECONCILE_INPUT")" >> "$page"
done"""


def lines_of(lab, path):
    return sorted(lab.read(path).splitlines())


def test_runs_in_parallel_keep_a_shared_pages_corrections_and_lose_none_of_their_own_lines(lab):
    keys = {"input_path": "In", "output_type": "none", "max_parallel": 3, **REFRESHING}
    lab.configure(node("A", COMPILE, **keys))
    lab.write("Wiki/x.md", "# X\n")
    lab.write("Wiki/y.md", "# Y\n")
    lab.tick()
    for number in range(3):
        lab.write(f"In/s{number}.md", "hello\n")
    lab.tick()
    lab.edit("Wiki/x.md", "- s1 says hello\n", "")
    lab.edit("Wiki/x.md", "# X\n", "# X\nMine.\n")
    for number in range(3, 9):
        lab.write(f"In/s{number}.md", "hello\n")
    assert len(lab.tick()) == 6
    said = [f"- s{number} says hello" for number in range(9)]
    assert lines_of(lab, "Wiki/y.md") == ["# Y", *said]
    assert lines_of(lab, "Wiki/x.md") == ["# X", said[0], *said[2:], "Mine."]

    # Each line is still the node's to change, and a first run cannot drop the person's.
    lab.write("In/s4.md", "goodbye\n")
    assert len(lab.tick()) == 1
    lab.configure(node("A", "echo '# X' > Wiki/x.md", **keys))
    lab.write("In/s9.md", "hello\n")
    assert len(lab.tick()) == 1
    assert "- s4 says goodbye" in lines_of(lab, "Wiki/y.md")
    assert lab.read("Wiki/x.md") == "# X\nMine.\n"


def test_a_shared_page_that_a_person_has_corrected_and_renamed_is_still_protected(lab):
    keys = {"input_path": "In", "output_type": "none", **REFRESHING}
    lab.write("Wiki/Tides.md", "Empty.\n")
    summarised(lab, node("A", 'cat "$RECONCILE_INPUT" > "$(ls Wiki/*)"', **keys))
    lab.edit("Wiki/Tides.md", "quay", "harbour")
    lab.move("Wiki/Tides.md", "Wiki/Sea.md")
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read("Wiki/Sea.md") == REFRESHED


def test_a_refresh_may_change_its_line_in_a_page_that_another_input_has_made(lab):
    lab.configure(summariser(body=COMPILE, output_path="Wiki"))
    lab.tick()
    for name in ("s1", "s2"):
        lab.write(f"In/{name}.md", "hello\n")
        lab.tick()
    lab.write("In/s2.md", "goodbye\n")
    lab.tick()
    assert lab.names("Wiki") == ["x.md", "y.md"]
    assert lab.read("Wiki/x.md") == "- s1 says hello\n- s2 says goodbye\n"


# Each source is a script, which says what the run for it does.
AS_TOLD = 'sh "$RECONCILE_INPUT"'
MAKE_PAGE = f"printf '{TEXT}' > Wiki/x.md\n"
EDIT_PAGE = "perl -pi -e 's/six/ten/' Wiki/x.md\n"


def told(lab, *orders, **keys):
    """Have each pair of a source's name and its text processed in turn."""
    lab.configure(summariser(body=AS_TOLD, output_path="Wiki", **keys))
    lab.tick()
    for name, order in orders:
        lab.write(f"In/{name}.md", order)
        assert len(lab.tick()) == 1


@pytest.mark.parametrize(
    ("keys", "more"),
    [({"output_type": "none"}, ""), ({}, 'echo Gist. > "$RECONCILE_OUTPUT"')],
    ids=["no output is asked for", "beside its own output"],
)
def test_a_first_run_may_change_a_line_in_a_page_that_another_input_has_made(lab, keys, more):
    told(lab, ("s1", MAKE_PAGE), ("s2", EDIT_PAGE + more), **keys)
    assert "x 2.md" not in lab.names("Wiki")
    assert lab.read("Wiki/x.md") == TEXT.replace("six", "ten")


def test_a_refresh_may_change_a_page_that_its_last_run_did_not_touch(lab):
    told(lab, ("s1", MAKE_PAGE), ("s2", "echo Y. > Wiki/y.md"), ("s2", EDIT_PAGE))
    assert lab.names("Wiki") == ["x.md", "y.md"]
    assert lab.read("Wiki/x.md") == TEXT.replace("six", "ten")


@pytest.mark.parametrize(
    ("keys", "text"),
    [({"output_type": "none"}, "Winds blow.\n"), ({}, TEXT.replace("six", "ten"))],
    ids=["another note", "one from the same template"],
)
def test_an_output_of_its_own_still_replaces_no_page_of_another_input(lab, keys, text):
    order = f"printf '{text}' > Wiki/x.md\n"
    told(lab, ("s1", MAKE_PAGE), ("s2", order), ("s2", f"{order}# Again.\n"), **keys)
    assert lab.names("Wiki") == ["x 2.md", "x.md"]
    assert lab.read("Wiki/x.md") == TEXT
    assert lab.read("Wiki/x 2.md") == text


def test_runs_in_parallel_that_each_start_a_page_share_it(lab):
    keys = {"output_path": "Wiki", "output_type": "none", "max_parallel": 3}
    lab.configure(summariser(body=COMPILE, **keys))
    for number in range(3):
        lab.write(f"In/s{number}.md", "hello\n")
    assert len(lab.tick()) == 3
    lab.write("In/s1.md", "goodbye\n")
    assert len(lab.tick()) == 1
    assert lab.names("Wiki") == ["x.md", "y.md"]
    assert lines_of(lab, "Wiki/x.md") == ["- s0 says hello", "- s1 says goodbye", "- s2 says hello"]


@pytest.mark.parametrize("is_private", [True, False])
def test_a_page_that_runs_are_not_shown_is_not_added_to(lab, is_private):
    keys = {"output_path": "Wiki", "output_type": "none"}
    told(lab, ("s1", MAKE_PAGE), output_type="none")
    if is_private:
        lab.configure(summariser(body=AS_TOLD, **keys), private=["x.md"])
    else:
        lab.configure(summariser(body=AS_TOLD, reads=["In/"], **keys))
    lab.write("In/s2.md", "echo Winds blow. > Wiki/x.md")
    assert len(lab.tick()) == 1
    assert lab.read("Wiki/x.md") == TEXT


# With the other steps of a job.


def test_a_person_is_asked_only_after_the_rerun_and_is_told_that_the_corrections_stay(lab):
    corrected(lab)
    lab.configure(summariser(approval="before_apply"))
    lab.write(SOURCE, TEXT.replace("six", "ten").replace("quay", "pier"))
    assert lab.tick() == 2 * ONE_RUN
    assert f"your corrections stay in {SUMMARY}" in last_task(lab)
    assert lab.read(SUMMARY) == CORRECTED
    lab.command("approve", lab.last_run())
    assert lab.new_runs() == []
    assert lab.read(SUMMARY) == REFRESHED


def test_a_review_and_a_revision_go_on_with_the_same_output(lab):
    corrected(lab)
    lab.move(SUMMARY, "Kept/Sea.md")
    body = f"""if [ "$RECONCILE_ROLE" = work ]; then {COPY}
    elif [ -e "$LAB/reviewed" ]; then echo "VERDICT: pass"
    else touch "$LAB/reviewed"; echo "VERDICT: revise"; fi"""
    lab.configure(summariser(body=body, ai=True, review=True))
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == 4 * ONE_RUN
    assert lab.read("Kept/Sea.md") == REFRESHED
    assert lab.names("Out") == []


def test_a_check_sends_the_work_back_for_its_own_links_and_not_for_a_persons(lab):
    corrected(lab)
    lab.write(SUMMARY, lab.read(SUMMARY) + "[[Someday]]\n")
    slip = 'grep -q "From the checks" "$LAB/prompt-A" || echo "[[Nowhere]]" >> "$RECONCILE_OUTPUT"'
    lab.configure(summariser(body=f"{COPY}; {slip}", ai=True, checks={"links": "revise"}))
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == 2 * ONE_RUN
    assert "Someday" not in lab.prompt().partition("# Earlier Feedback")[2]
    assert lab.read(SUMMARY) == REFRESHED + "[[Someday]]\n"


def test_a_trial_keeps_the_corrections_and_so_does_its_approval(lab):
    corrected(lab)
    lab.configure(summariser(body=COPY + "; perl -pi -e 's/six/ten/' \"$RECONCILE_OUTPUT\""))
    run = tried(lab, "A", "--input", SOURCE)
    assert "+High water is at ten." in lab.stdout
    assert "-Boats" not in lab.stdout
    assert lab.read(SUMMARY) == CORRECTED
    lab.cli("approve", run["id"])
    assert lab.read(SUMMARY) == REFRESHED


def test_a_note_from_the_same_template_replaces_no_shared_page(lab):
    order = "printf '# Meeting\\n\\nNotes of the weekly meeting.\\nDecision: %s\\n' > Wiki/x.md\n"
    told(lab, ("s1", order % "buy"), ("s2", order % "sell"), output_type="none")
    assert "buy" in lab.read("Wiki/x.md")
    assert "sell" in lab.read("Wiki/x 2.md")


def test_a_refresh_may_rewrite_the_lines_that_an_earlier_one_left_alone(lab):
    told(
        lab,
        ("s1", "echo Tides turn. > Wiki/x.md"),
        ("s2", "printf 'Gulls cry.\\nSeals bask.\\nCrabs hide.\\n' >> Wiki/x.md"),
        ("s2", "echo Y. > Wiki/y.md"),
        ("s2", "printf 'Tides turn.\\nWithdrawn.\\n' > Wiki/x.md"),
        output_type="none",
    )
    assert lab.names("Wiki") == ["x.md", "y.md"]
    assert lab.read("Wiki/x.md") == "Tides turn.\nWithdrawn.\n"


def test_a_dropped_list_property_costs_one_rerun_and_not_one_for_each_refresh(lab):
    lab.configure(summariser(ai=True))
    lab.write(SOURCE, "---\ntopics: [sea]\n---\n" + TEXT)
    lab.tick()
    lab.edit(SUMMARY, "[sea]", "[sea, mine]")
    runs = []
    for hour in ("seven", "eight", "nine"):
        lab.write(SOURCE, TEXT.replace("six", hour))
        runs.append(len(lab.tick()))
    assert runs == [2, 1, 1]
    assert lab.properties(SUMMARY)["topics"] == ["sea", "mine"]


@pytest.mark.parametrize("is_known_at_first", [True, False])
def test_a_text_with_a_secret_is_kept_out_of_the_vault_and_still_serves(lab, is_known_at_first):
    lab.configure(summariser())
    if is_known_at_first:
        lab.write("secrets.yaml", SECRETS)
    lab.write(SOURCE, f"{TEXT}{KEY}\n")
    lab.tick()
    if not is_known_at_first:
        lab.write("secrets.yaml", SECRETS)
        lab.wait(2 * DAY)
        lab.write("In/b.md", "Winds.\n")
        lab.tick()
    assert KEY not in "".join(stored_texts(lab))

    lab.edit(SUMMARY, "quay", "harbour")
    lab.edit(SUMMARY, f"{KEY}\n", "")
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == REFRESHED
    assert KEY not in "".join(stored_texts(lab))


def test_an_unreadable_spare_stops_no_tick(lab):
    corrected(lab)
    (lab.root / SPARE).unlink()
    (lab.root / SPARE).mkdir()
    lab.edit(SOURCE, "six", "ten")
    assert lab.tick() == ONE_RUN
    assert lab.read(SUMMARY) == REFRESHED


@pytest.mark.parametrize(
    "damage",
    ["<<<<<<< HEAD\n{}=======\n>>>>>>> b\n", '{}{{"record":', "\ufeff{}"],
    ids=["conflict", "torn", "BOM"],
)
def test_one_bad_line_in_the_spare_costs_only_that_line(lab, damage):
    corrected(lab)
    lab.write(SPARE, damage.format(lab.read(SPARE)))
    (lab.root / ".reconcile/manifest.jsonl").unlink()
    lab.tick()
    lab.wait(5)
    lab.edit(SOURCE, "six", "ten")
    lab.tick()
    assert lab.names("Out") == ["tides - A.md"]
    assert lab.read(SUMMARY) == REFRESHED

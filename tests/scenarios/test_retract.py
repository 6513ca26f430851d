"""`retract` takes back what a source has caused, and nothing else."""

import itertools
import random
import shutil

import pytest

from reconcile.commands.mailbox import Command, Mailbox
from tests.support.faults import faulty_tick
from tests.support.lab import BLOCK, DAY, Lab, copier, node
from tests.support.nodes import daily, watcher

# Each line of a source, as `Tides|text`, is added to that page.
ADD_TO_PAGES = (
    'mkdir -p Wiki; while IFS="|" read -r page text; do echo "$text" >> "Wiki/$page.md"; done '
    '< "$RECONCILE_INPUT"'
)
PAGES = ["Tides", "Moons", "Winds", "Rocks", "Stars"]
CARDS = node("C", input_path="Out", output_path="Cards")


def compiler(**keys):
    return watcher("W", ADD_TO_PAGES, **keys)


def add_source(lab, name, *lines):
    lab.write(f"In/{name}.md", "".join(f"{line}\n" for line in lines))
    lab.tick()


def retract(lab, path):
    return lab.json("retract", path, "--yes")


def left_by(result):
    return {left["path"]: left["reason"] for left in result["left"]}


@pytest.fixture
def shared(lab):
    """A has made the page Tides, and B has added to it."""
    lab.configure(compiler())
    add_source(lab, "A", "Tides|from a", "Moons|only a")
    add_source(lab, "B", "Tides|from b")
    return lab


def test_twenty_sources_on_five_pages_and_the_seventh_is_retracted(lab):
    lab.configure(compiler(max_parallel=3, backlog_limit=20), max_concurrent=3)
    for page in PAGES:
        lab.write(f"Wiki/{page}.md", f"# {page}\n")
    for number in range(1, 21):
        lab.write(f"In/{number}.md", "".join(f"{page}|- {page} by {number}\n" for page in PAGES))

    assert len(lab.tick()) == 20
    for page in PAGES:
        expected = [f"# {page}", *(f"- {page} by {number}" for number in range(1, 21))]
        assert sorted(lab.read(f"Wiki/{page}.md").splitlines()) == sorted(expected)

    lab.edit("Wiki/Tides.md", "- Tides by 7\n", "mine above\n- Tides by 7\nmine below\n")
    lab.edit("Wiki/Moons.md", "- Moons by 8\n", "- Moons by 8, corrected\n")
    lab.edit("Wiki/Winds.md", "- Winds by 6\n", "")
    before = {page: lab.read(f"Wiki/{page}.md") for page in PAGES}

    result = retract(lab, "In/7.md")

    for page in PAGES:
        assert lab.read(f"Wiki/{page}.md") == before[page].replace(f"- {page} by 7\n", "")
    assert result["left"] == []
    assert lab.read("In/7.md").startswith("Tides|")
    assert lab.tick() == []


@pytest.mark.parametrize("seed", range(3))
def test_a_retraction_gives_the_pages_of_a_history_without_the_source(lab, seed):
    chance = random.Random(seed)
    sources = {
        name: [
            f"{chance.choice(PAGES[:3])}|{chance.choice(['', '- twin', f'{name} {number}'])}"
            for number in range(4)
        ]
        for name in "ABCDE"
    }
    gone = chance.choice(list(sources))
    lab.configure(compiler())
    for name, lines in sources.items():
        add_source(lab, name, *lines)

    retract(lab, f"In/{gone}.md")

    for page in PAGES[:3]:
        added = [line for name in sources if name != gone for line in sources[name]]
        own = [line.partition("|")[2] for line in added if line.startswith(page)]
        path = lab.root / f"Wiki/{page}.md"
        assert (path.read_text().splitlines() if path.exists() else []) == own


def test_a_page_that_others_have_added_to_keeps_their_lines(shared):
    result = retract(shared, "In/A.md")

    assert shared.read("Wiki/Tides.md") == "from b\n"
    assert shared.names("Wiki") == ["Tides.md"]
    assert [file.read_text() for file in shared.root.glob(".trash/**/*.md")] == ["only a\n"]
    assert [(change["kind"], change["path"]) for change in result["changes"]] == [
        ("changed", "Wiki/Tides.md"),
        ("deleted", "Wiki/Moons.md"),
    ]


def test_it_only_shows_until_it_has_a_yes(shared):
    before = shared.everything()

    shown = shared.cli("retract", "In/A.md", "--dry-run")
    refused = shared.cli("retract", "In/A.md", code=1)

    assert "=== Wiki/Tides.md (changed)" in shown
    assert "\n-from a\n" in shown
    assert "Would retract In/A.md: 1 run in 2 files." in shown
    assert "add --yes" in refused
    assert shared.everything() == before


def test_a_yes_is_for_the_runs_that_were_shown(shared):
    shown = shared.json("retract", "In/A.md", "--dry-run")["runs"]
    shared.cli("run", "W", "--input", "In/A.md")

    reply = shared.command("retract", "In/A.md", runs=tuple(shown))

    assert not reply.ok
    assert "from a" in shared.read("Wiki/Tides.md")


@pytest.mark.parametrize("is_recovered", [False, True])
def test_it_goes_down_the_chain_and_names_a_roundup_of_many(lab, is_recovered):
    roundup = node("R", 'cat Out/* > "$RECONCILE_OUTPUT"', trigger_wait_for=["A"], output_path="R")
    lab.configure(copier(), CARDS, roundup)
    lab.fill(2)
    lab.tick()
    [roundup_name] = lab.names("R")
    text = lab.read(f"R/{roundup_name}")
    if is_recovered:
        shutil.rmtree(lab.root / ".reconcile/lineage")

    result = retract(lab, "In/0.md")

    assert lab.names("Out") == ["1 - A.md"]
    assert lab.names("Cards") == ["1 - A - C.md"]
    assert left_by(result) == {
        f"R/{roundup_name}": "R wrote in it from 2 inputs, and not from this source alone"
    }
    assert lab.read(f"R/{roundup_name}") == text
    assert lab.tick() == []


def test_a_batch_is_named_and_left(lab):
    lab.configure(daily(input_path="In", input_type="daily_file"))
    lab.tick()
    lab.fill(2)
    lab.wait(DAY)
    lab.tick()

    result = retract(lab, "In/0.md")

    assert list(left_by(result)) == [f"Days/{name}" for name in lab.names("Days")] != []


def test_what_was_made_of_a_shared_page_is_named_and_left(lab):
    lab.configure(compiler(), node("C", input_path="Wiki", output_path="Cards"))
    add_source(lab, "A", "Tides|from a", "Moons|only a")
    add_source(lab, "B", "Tides|from b")

    result = retract(lab, "In/A.md")

    assert lab.names("Cards") == ["Tides - C.md"]
    assert list(left_by(result)) == ["Cards/Tides - C.md"]


def test_a_corrected_output_keeps_only_the_correction(lab):
    lab.configure(copier(), CARDS)
    add_source(lab, "S", "one", "two", "three")
    lab.edit("Out/S - A.md", "two", "two, corrected")

    result = retract(lab, "In/S.md")

    assert lab.read("Out/S - A.md") == "two, corrected\n"
    assert "you have edited or deleted 1 line" in left_by(result)["Out/S - A.md"]
    assert lab.names("Cards") == []


def test_an_answer_to_a_person_in_an_output_stays(lab):
    answer = node(
        "Q",
        'echo "the answer" >> "$RECONCILE_INPUT"',
        input_path="Out",
        trigger_content_pattern="%% #ai",
    )
    lab.configure(copier(), answer)
    add_source(lab, "S", "one")
    lab.write("Out/S - A.md", "one\n%% #ai why? %%\n")
    lab.tick()

    retract(lab, "In/S.md")

    assert lab.read("Out/S - A.md") == "%% #ai why? %%\nthe answer\n"
    assert lab.tick() == []


def test_the_note_and_heading_that_were_made_for_appended_text_stay(lab):
    lab.configure(watcher(append_to="Log.md#Read", append_text="- {{title}}"))
    add_source(lab, "A", "a")

    retract(lab, "In/A.md")

    assert lab.read("Log.md").split() == ["##", "Read"]


def test_the_source_itself_stays_as_it_is_and_where(lab):
    lab.configure(copier(set_properties={"status": "done"}, move_to="Filed"))
    add_source(lab, "S", "text")
    filed = lab.read("Filed/S.md")

    retract(lab, "Filed/S.md")

    assert lab.read("Filed/S.md") == filed
    assert lab.names("Out") == []


def test_other_files_that_it_moved_deleted_or_made_are_as_before(lab):
    body = "mv Old/moved.md Old/new.md; rm Old/gone.md; printf '\\0' > Old/made.png"
    lab.configure(watcher(body=body))
    lab.write("Old/moved.md", "moved text\n")
    lab.write("Old/gone.md", "---\nrank: 4\n---\ngone text")
    lab.write("Index.md", "[[moved]]\n")
    add_source(lab, "S", "s")
    assert lab.read("Index.md") == "[[new]]\n"

    retract(lab, "In/S.md")

    assert lab.names("Old") == ["gone.md", "moved.md"]
    assert lab.read("Old/gone.md") == "---\nrank: 4\n---\ngone text"
    assert lab.read("Index.md") == "[[moved]]\n"


def test_of_a_run_in_the_vault_itself_new_files_go_and_edits_are_named(lab):
    body = 'cat "$RECONCILE_INPUT" > "$RECONCILE_OUTPUT"; echo more >> "$RECONCILE_OUTPUT"'
    lab.configure(copier(body=f"{body}; echo x >> Out/Mine.md", isolation="none"))
    lab.write("Out/Mine.md", "mine\n")
    add_source(lab, "S", "s")

    result = retract(lab, "In/S.md")

    assert lab.names("Out") == ["Mine.md"]
    assert "isolation: none" in left_by(result)["Out/Mine.md"]


@pytest.mark.parametrize("is_noticed", [True, False])
def test_it_works_after_the_source_was_deleted(shared, is_noticed):
    (shared.root / "In/A.md").unlink()
    if is_noticed:
        shared.tick()

    retract(shared, "In/A.md")

    assert shared.read("Wiki/Tides.md") == "from b\n"


@pytest.mark.parametrize("typed", ["In/New.md", "In/A.md", "New"])
def test_it_follows_a_renamed_source_and_the_links_to_it(lab, typed):
    lab.configure(compiler())
    add_source(lab, "A", "Tides|- [[A]]", "Tides|so says [a](In/A.md)")
    add_source(lab, "B", "Tides|- [[B]]")
    lab.move("In/A.md", "In/New.md")
    lab.write("Wiki/Tides.md", "- [[New]]\nso says [a](In/New.md)\n- [[B]]\n")

    retract(lab, typed)

    assert lab.read("Wiki/Tides.md") == "- [[B]]\n"


def test_it_follows_a_source_that_was_renamed_where_no_node_watches(lab):
    lab.configure(copier(move_to="Filed", add_tags=["filed"]))
    add_source(lab, "S", "text")
    lab.move("Filed/S.md", "Elsewhere/T.md")

    retract(lab, "Elsewhere/T.md")

    assert lab.names("Out") == []


@pytest.mark.parametrize("addition", ["", "mine\n"])
def test_it_follows_a_page_that_was_renamed_and_perhaps_edited(shared, addition):
    shared.move("Wiki/Tides.md", "Sea/Waves.md")
    shared.write("Sea/Waves.md", shared.read("Sea/Waves.md") + addition)

    retract(shared, "In/A.md")

    assert shared.read("Sea/Waves.md") == f"from b\n{addition}"


def test_a_deleted_output_is_not_mistaken_for_the_source_that_it_quoted(lab):
    lab.configure(copier())
    add_source(lab, "S", "one", "two")
    lab.write("In/S.md", "one\ntwo\nthree\n")
    (lab.root / "Out/S - A.md").unlink()

    result = retract(lab, "In/S.md")

    assert lab.read("In/S.md") == "one\ntwo\nthree\n"
    assert "cannot be found" in left_by(result)["Out/S - A.md"]


def test_it_can_be_undone_and_made_again(shared):
    before = {name: shared.read(f"Wiki/{name}") for name in shared.names("Wiki")}
    retraction = retract(shared, "In/A.md")["id"]
    newest, _, oldest = shared.json("log")["runs"]
    assert (newest["id"], newest["input"]) == (retraction, "In/A.md")
    assert oldest["retracted"]
    assert "-from a" in shared.cli("show", retraction)

    shared.cli("undo", retraction)

    assert {name: shared.read(f"Wiki/{name}") for name in shared.names("Wiki")} == before
    assert shared.json("status")["nodes"][0]["done"] == 2
    assert shared.tick() == []
    retract(shared, "In/A.md")
    assert shared.read("Wiki/Tides.md") == "from b\n"
    assert shared.names("Wiki") == ["Tides.md"]


@pytest.mark.parametrize("full_disk", [False, True])
def test_a_tick_that_dies_at_any_write_of_it_loses_and_doubles_nothing(lab, full_disk):
    body = 'perl -ni -e "print unless /old/" Wiki/Tides.md; ' + ADD_TO_PAGES
    for number in itertools.count(1):
        each = Lab(lab.home / str(number))
        each.configure(watcher("W", body))
        each.write("Wiki/Tides.md", "old\nmine\n")
        add_source(each, "A", "Tides|from a", "Moons|only a")
        Mailbox(each.vault).send(Command(id="a1", name="retract", target="In/A.md"))

        has_struck = faulty_tick(each, number, full_disk)
        each.tick()

        assert each.read("Wiki/Tides.md") == "old\nmine\n"
        assert each.names("Wiki") == ["Tides.md"]
        assert each.owed() == []
        if not has_struck:
            break
    assert number > 10


def test_an_output_that_an_undo_brings_back_is_replaced_by_a_rerun_unless_edited(lab):
    lab.configure(copier())
    add_source(lab, "S", "one", "two")
    add_source(lab, "T", "one", "two", "three")
    lab.edit("Out/T - A.md", "three\n", "")
    for path in ("In/S.md", "In/T.md"):
        lab.cli("undo", retract(lab, path)["id"])
        lab.cli("run", "A", "--input", path)

    assert lab.names("Out") == ["S - A.md", "T - A 2.md", "T - A.md"]


def test_a_second_retraction_has_nothing_to_do(shared):
    retract(shared, "In/A.md")

    result = retract(shared, "In/A.md")

    assert result["message"].startswith("Nothing to retract")
    assert result["id"] is None


def test_it_starts_no_node_that_watches_the_pages(lab):
    on_change = node("M", "true", input_path="Wiki", input_type="updated_file")
    on_deletion = node("D", "true", input_path="Wiki", input_type="deleted_file")
    lab.configure(compiler(), on_change, on_deletion)
    add_source(lab, "A", "Tides|from a", "Moons|only a")
    add_source(lab, "B", "Tides|from b")

    retract(lab, "In/A.md")

    lab.tick()
    lab.wait(3600)
    assert lab.tick() == []
    assert lab.all_runs().count("M:Wiki/Tides.md") == 2


def test_the_source_owes_nothing_afterwards(lab):
    late = node("L", input_path="In", output_path="Late", approval="before_apply")
    lab.configure(copier(ai=True), late, node("P", input_path="In", output_path="Paused"))
    lab.command("pause", "P")
    add_source(lab, "S", "s")
    lab.configure(
        copier(ai=True) | {"prompt": "Anew."},
        late,
        node("P", input_path="In", output_path="Paused"),
    )

    assert retract(lab, "In/S.md")["owed"] == 2

    lab.command("resume")
    lab.cli("backfill", "A", "--stale", code={0, 1})
    assert lab.tick() == []
    assert lab.owed() == []
    assert lab.names("Late") == []


@pytest.mark.parametrize("is_refreshing", [False, True])
def test_no_refresh_brings_it_back_until_the_retraction_is_undone(lab, is_refreshing):
    lab.configure(copier(refresh=True))
    add_source(lab, "S", "one")
    if is_refreshing:
        lab.configure(copier(refresh=True, approval="before_apply"))
        add_source(lab, "S", "one", "two")
    retraction = retract(lab, "In/S.md")["id"]
    lab.configure(copier(refresh=True))

    add_source(lab, "S", "one", "two", "three")
    assert lab.names("Out") == []
    assert lab.json("status")["nodes"][0]["stale"] == 0

    lab.cli("undo", retraction)
    lab.tick()
    assert lab.names("Out") == ["S - A.md"]
    assert lab.read("Out/S - A.md") == "one\ntwo\nthree\n"


def test_a_refreshed_output_goes_whole_and_its_correction_stays(lab):
    lab.configure(copier(refresh=True, provenance=True))
    add_source(lab, "S", "Tides are slow.", "The moon is far.")
    lab.edit("Out/S - A.md", "The moon is far.", "The moon is near.")
    add_source(lab, "S", "Tides are very slow.", "The moon is far.", "Winds are new.")

    retract(lab, "In/S.md")

    assert lab.read("Out/S - A.md") == "The moon is near.\n"


def test_another_source_may_say_what_a_retracted_one_said(lab):
    lab.configure(compiler(refresh=True))
    add_source(lab, "A", "Tides|Tides come twice a day.")
    add_source(lab, "B", "Tides|from b")
    retract(lab, "In/A.md")

    add_source(lab, "C", "Tides|Tides come twice a day.")

    assert lab.read("Wiki/Tides.md") == "from b\nTides come twice a day.\n"


def test_a_run_that_is_going_for_it_comes_to_nothing(lab):
    lab.configure(copier(body=BLOCK + 'echo late > "$RECONCILE_OUTPUT"'))
    lab.write("In/S.md", "s\n")
    tick = lab.start()
    lab.until_blocked()

    retract(lab, "In/S.md")

    lab.unblock()
    tick.communicate(timeout=60)
    assert lab.names("Out") == []
    assert lab.owed() == []


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("Im/A.md", 'Did you mean "In/A.md"?'),
        ("In", "is a folder"),
        ("../elsewhere.md", "is not in the vault"),
    ],
)
def test_a_path_that_names_no_source_is_refused(shared, typed, said):
    assert said in shared.cli("retract", typed, "--yes", code=1)

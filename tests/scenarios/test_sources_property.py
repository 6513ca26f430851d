"""`provenance`: we write `sources` and `generated_by`, whatever the model does to them."""

import pytest

from reconcile.model.links import Resolver
from reconcile.vault.links import links_in
from tests.support.lab import copier, node

OUTPUT = "Out/a - A.md"
SUMMARY = 'echo Summary. > "$RECONCILE_OUTPUT"'
INVENTING = (
    "printf -- '---\\nSources: [Wikipedia]\\ngenerated_by: me\\nkind: gist\\n---\\nSummary.\\n'"
    ' > "$RECONCILE_OUTPUT"'
)
ADDING = "echo Added. >> Page.md"


def run(lab, body, source="In/a.md", **keys):
    lab.configure(node("A", body, **{"input_path": "In", "provenance": True, **keys}))
    lab.write(source, "The tide comes in twice a day.\n")
    assert len(lab.tick()) == 1
    assert lab.task_status() == "COMPLETED"


def files_named_by(lab, path):
    files = [str(file.relative_to(lab.root)) for file in lab.root.rglob("*") if file.is_file()]
    links = links_in(path, lab.read(path).encode())
    return [match for link in links for match in Resolver(files).best_matches(link.path, path)]


def test_a_new_note_gets_our_properties_in_place_of_the_models(lab):
    run(lab, INVENTING, output_path="Out")
    header = 'kind: gist\nsources:\n  - "[[In/a]]"\ngenerated_by: A\n'
    assert lab.read(OUTPUT) == f"---\n{header}---\nSummary.\n"
    assert lab.read("In/a.md") == "The tide comes in twice a day.\n"


@pytest.mark.parametrize(
    "source", ["In/a.md", 'In/it\'s: "so".md', "In/scan.pdf", "In/scan.pdf.md", "In/a [1].md"]
)
def test_the_link_leads_to_the_input(linux_lab, source):
    lab = linux_lab
    lab.write("Other/a.md", "A namesake.\n")
    lab.write("Other/In/scan.pdf", "A namesake.\n")
    run(lab, "echo New. > Other/new.md", source, input_pattern="*")
    assert files_named_by(lab, "Other/new.md") == [source]
    assert len(lab.properties("Other/new.md")["sources"]) == 1


def test_a_path_that_no_link_can_hold_is_named_once_as_text(lab):
    lab.write("Page.md", "Old.\n")
    run(lab, ADDING, "In/C# tips.md")
    lab.cli("run", "A", "--input", "In/C# tips.md")
    assert lab.read("Page.md").count("Added.") == 2
    assert lab.properties("Page.md") == {"sources": ["In/C# tips.md"]}


@pytest.mark.parametrize("update_links", [True, False])
@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"move_to": "Done"}, "Done/a.md"),
        ({"rename_to": "b"}, "In/b.md"),
        ({"move_to": "Done", "rename_to": "b"}, "Done/b.md"),
    ],
)
def test_links_are_right_after_the_input_has_moved(lab, keys, place, update_links):
    lab.write("Old/Done/b.md", "A namesake.\n")
    lab.write("Page.md", "Old.\n")
    run(lab, f"{SUMMARY}; {ADDING}", output_path="Out", update_links=update_links, **keys)
    assert files_named_by(lab, OUTPUT) == [place]
    assert files_named_by(lab, "Page.md") == [place]


def test_a_standing_link_follows_the_move_and_gets_no_twin(lab):
    lab.write("Page.md", '---\nsources: ["[[In/a]]"]\n---\nOld.\n')
    run(lab, ADDING, rename_to="b")
    assert files_named_by(lab, "Page.md") == ["In/b.md"]


def test_the_link_to_an_input_that_a_person_has_renamed_is_mended_by_its_next_run(lab):
    lab.write("Page.md", '---\nsources: ["[[Book]]"]\n---\nOld.\n')
    run(lab, f"{SUMMARY}; {ADDING}", output_path="Out", refresh=True)
    lab.move("In/a.md", "In/b.md")
    lab.tick()
    lab.edit("In/b.md", "twice", "once")
    lab.tick()
    assert lab.properties(OUTPUT)["sources"] == ["[[In/b]]"]
    assert lab.properties("Page.md")["sources"] == ["[[Book]]", "[[In/b]]"]


def test_an_input_that_is_filed_as_private_is_not_named(lab):
    lab.configure(copier(body=SUMMARY, provenance=True, move_to="Secret"), private=["Secret/"])
    lab.write("In/a.md", "Text.\n")
    lab.tick()
    assert lab.properties(OUTPUT) == {"generated_by": "A"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("kind: page\n", 'kind: page\nsources:\n  - "[[In/a]]"\n'),
        ("sources: A book\n", 'sources:\n  - A book\n  - "[[In/a]]"\n'),
        ("sources:\n", 'sources:\n  - "[[In/a]]"\n'),
        ("Sources:\n- 1984 # a book\n", 'Sources:\n- 1984 # a book\n- "[[In/a]]"\n'),
        ("sources: '[[Other/a]]'\n", 'sources:\n  - "[[Other/a]]"\n  - "[[In/a]]"\n'),
        ("sources: [[in/A]]\n", None),
        ("sources: ['[[In/a.md#Tides|the tides]]']\n", None),
        ("sources: ['[a](In/a.md)']\ngenerated_by: B\n", None),
    ],
)
def test_an_edited_note_gains_the_input_once(lab, before, after):
    lab.write("Other/a.md", "A namesake.\n")
    lab.write("Page.md", f"---\n{before}---\nOld.\n")
    run(lab, ADDING)
    assert lab.read("Page.md") == f"---\n{after or before}---\nOld.\nAdded.\n"


def test_line_ends_and_a_byte_order_mark_stay(lab):
    lab.write("Page.md", "\ufeff---\r\nkind: page\r\n---\r\nOld.\r\n")
    run(lab, "printf 'Added.\\r\\n' >> Page.md")
    header = 'kind: page\r\nsources:\r\n  - "[[In/a]]"\r\n'
    assert lab.read("Page.md") == f"\ufeff---\r\n{header}---\r\nOld.\r\nAdded.\r\n"


@pytest.mark.parametrize("header", ["", "---\\nsources: [Made up]\\ngenerated_by: me\\n---\\n"])
def test_what_an_edited_note_had_stays_whatever_the_model_does(lab, header):
    lab.write("Page.md", '---\nsources: ["[[Book]]"]\ngenerated_by: B\n---\nOld.\n')
    run(lab, f"printf -- '{header}Old.\\nAdded.\\n' > Page.md")
    assert lab.properties("Page.md") == {"sources": ["[[Book]]", "[[In/a]]"], "generated_by": "B"}


def test_runs_side_by_side_each_add_their_input(lab):
    lab.write("Page.md", "Old.\n")
    body = 'cat "$RECONCILE_INPUT" >> Page.md'
    lab.configure(node("A", body, input_path="In", provenance=True))
    lab.fill(3)
    assert len(lab.tick()) == 3
    assert sorted(lab.properties("Page.md")["sources"]) == ["[[In/0]]", "[[In/1]]", "[[In/2]]"]


def test_a_batch_names_all_its_files(lab):
    keys = {"input_type": "daily_files", "cron": "@yearly", "output_naming": "all.md"}
    lab.configure(copier(body=SUMMARY, provenance=True, **keys))
    lab.fill(2)
    lab.cli("run", "A")
    assert sorted(lab.properties("Out/all.md")["sources"]) == ["[[In/0]]", "[[In/1]]"]


def test_other_files_are_left_alone(lab):
    lab.write("Moved.md", "Only moved.\n")
    lab.write("Index.md", "See [[Moved]].\n")
    lab.write("Relinked.md", "Also [[Moved]].\n")
    lab.write("2020-01-02.md", "My day.\n")
    body = (
        "mv Moved.md Renamed.md; echo 'See [[Renamed]].' > Index.md; echo Hi. >> 2020-01-02.md; "
        'echo x > data.txt; echo Read. >> "$RECONCILE_INPUT"; echo Entry. > Book/1.md; echo Done.'
    )
    run(lab, f"mkdir -p Book; {body}", append_to="Log", logbook="Book")
    for path in ("Renamed.md", "Index.md", "Relinked.md", "2020-01-02.md", "data.txt", "In/a.md"):
        assert "sources" not in lab.read(path), path
    assert lab.read("Log.md") == "Done.\n"
    assert lab.read("Book/1.md") == "Entry.\n"


def test_a_shared_daily_file_is_left_alone(lab):
    run(lab, SUMMARY, output_path="Out", output_type="daily_file")
    [name] = lab.names("Out")
    assert lab.read(f"Out/{name}") == "Summary.\n"


def test_unreadable_frontmatter_loses_nothing_and_is_told_of(lab):
    broken = "---\nsources: [x]\n<<<<<<< HEAD\nkind: a\n---\nOld.\n"
    lab.write("Page.md", broken)
    run(lab, ADDING)
    assert lab.read("Page.md") == f"{broken}Added.\n"
    assert "The sources of Page.md were not set" in lab.read(lab.task())


@pytest.mark.parametrize("body", [SUMMARY, INVENTING])
def test_a_rerun_that_changes_nothing_writes_nothing(lab, body):
    run(lab, body, output_path="Out")
    before = lab.everything()[lab.root / OUTPUT]
    lab.cli("run", "A", "--input", "In/a.md")
    assert lab.new_runs() == ["A:In/a.md"]
    assert lab.names("Out") == ["a - A.md"]
    assert lab.everything()[lab.root / OUTPUT] == before


def test_undo_takes_the_properties_back(lab):
    lab.write("Page.md", "Old.\n")
    run(lab, ADDING)
    assert "sources" in lab.read("Page.md")
    assert lab.command("undo", lab.last_run()).ok
    assert lab.read("Page.md") == "Old.\n"


def test_a_trial_shows_them(lab):
    lab.configure(copier(body=SUMMARY, provenance=True))
    lab.write("In/a.md", "Text.\n")
    assert "generated_by: A" in lab.cli("try", "A", "--input", "In/a.md")
    assert lab.names("Out") == []


def test_a_run_in_the_vault_itself_gets_them_too(lab):
    run(lab, INVENTING, output_path="Out", isolation="none")
    assert lab.properties(OUTPUT) == {"kind": "gist", "sources": ["[[In/a]]"], "generated_by": "A"}


def test_an_input_that_the_run_edits_and_files_stays_the_same_note(lab):
    body = 'echo Read. >> "$RECONCILE_INPUT"; mv "$RECONCILE_INPUT" "$RECONCILE_OUTPUT"'
    run(lab, body, output_path="Out")
    assert lab.read(OUTPUT) == "The tide comes in twice a day.\nRead.\n"


def roundup_after_a_retraction(lab, body):
    roundup = node("R", body, trigger_wait_for=["A"], output_path="Round", provenance=True)
    lab.configure(copier(), roundup)
    lab.tick()
    lab.write("In/a.md", "Tides turn.\n")
    lab.write("In/b.md", "Winds blow.\n")
    lab.tick()
    lab.cli("retract", "In/a.md", "--yes")
    lab.write("In/c.md", "Gulls cry.\n")
    lab.tick()
    assert lab.names("Round") == ["All.md"]
    return sorted(lab.properties("Round/All.md")["sources"])


def test_a_note_that_is_written_afresh_loses_its_dead_links(lab):
    sources = roundup_after_a_retraction(lab, "cat Out/* > Round/All.md")
    assert sources == ["[[Out/b - A]]", "[[Out/c - A]]"]


def test_a_note_that_is_only_added_to_keeps_them(lab):
    sources = roundup_after_a_retraction(lab, "cat Out/* >> Round/All.md")
    assert sources == ["[[Out/a - A]]", "[[Out/b - A]]", "[[Out/c - A]]"]


@pytest.mark.parametrize(
    ("deed", "sources"),
    [
        ("perl -pi -e 's/Tides turn/Seas rise/' Out/Page.md", ["[[In/a]]", "[[In/b]]"]),
        ("printf 'Seas rise.\\nWinds blow.\\n' > Out/Page.md", ["[[In/a]]", "[[In/b]]"]),
        ("echo Seas rise. > Out/Page.md", ["[[In/a]]"]),
    ],
)
def test_a_shared_page_names_a_deleted_source_while_any_of_its_text_stays(lab, deed, sources):
    keys = {"output_type": "none", "provenance": True}
    lab.configure(copier(body='cat "$RECONCILE_INPUT" >> Out/Page.md', **keys))
    for name, text in (("a", "Tides turn.\n"), ("b", "Winds blow.\n")):
        lab.write(f"In/{name}.md", text)
        lab.tick()
    (lab.root / "In/b.md").unlink()
    lab.configure(copier(body=deed, **keys))
    lab.cli("run", "A", "--input", "In/a.md")
    assert "Seas rise." in lab.read("Out/Page.md")
    assert lab.properties("Out/Page.md")["sources"] == sources

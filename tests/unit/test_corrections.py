"""The merge of a run's text with the corrections. In the tables, `/` ends a line."""

import random

import pytest
import yaml

from reconcile.changes.corrections import Correction, Terms, corrections_in, merge_corrected


def text(short):
    return short.replace("/", "\n") + "\n" if short else ""


def merged(node, vault, run, path="a.md", **terms):
    return merge_corrected(
        path, node=text(node), vault=text(vault), run=text(run), terms=Terms(**terms)
    )


# The node's version, the vault's and the run's; then the result, and the node's next version.
WITHOUT_OVERLAP = {
    "written afresh": ("a/b/c", "a/B!/c", "a/b/d", "a/B!/d", "a/b/d"),
    "edited from the vault's": ("a/b/c", "a/mine/c", "a/mine/d", "a/mine/d", "a/b/d"),
    "an added line, afresh": ("a/b", "a/mine/b", "x/y", "x/mine/y", "x/y"),
    "an added line, kept by the run": ("a/b", "a/mine/b", "a/mine/c", "a/mine/c", "a/c"),
    "a deleted line, afresh": ("a/b/c", "a/c", "a/b/c/d", "a/c/d", "a/b/c/d"),
    "a deleted line, left out by the run": ("a/b/c", "a/c", "a/c/d", "a/c/d", "a/b/c/d"),
    "an item after a deleted last one": ("a/b", "a", "a/c", "a/c", "a/b/c"),
    "one more item of a kind": (
        "- fact from 1/- fact from 2",
        "- fact from 1",
        "- fact from 1/- fact from 3",
        "- fact from 1/- fact from 3",
        "- fact from 1/- fact from 2/- fact from 3",
    ),
    "a deleted line elsewhere": ("a/b/c/d", "b/c/d", "b/c/d/a", "b/c/d", "b/c/d/a"),
    "one of two equal lines deleted": ("x/x", "x", "x/y", "x/y", "x/x/y"),
    "other words, afresh": (
        "The tide is high at six",
        "The tide is low at six",
        "The tide is high at ten",
        "The tide is low at ten",
        "The tide is high at ten",
    ),
    "other words, from the vault's": (
        "The tide is high at six",
        "The tide is low at six",
        "The tide is low at ten",
        "The tide is low at ten",
        "The tide is high at ten",
    ),
    "words added to a line": (
        "High tide at six",
        "High tide at six (checked)",
        "High tide at ten",
        "High tide at ten (checked)",
        "High tide at ten",
    ),
    "the word after an added one, from the vault's": (
        "The sea is cold today",
        "The sea is very cold today",
        "The sea is very warm today",
        "The sea is very warm today",
        "The sea is warm today",
    ),
    "a word put before an added one, from the vault's": (
        "The sea is cold today",
        "The sea is very cold today",
        "The sea is not very cold today",
        "The sea is not very cold today",
        "The sea is not cold today",
    ),
    "a new block where one was deleted": (
        "T/```/old/```",
        "T",
        "T/```/new/```",
        "T/```/new/```",
        "T/```/old/```/```/new/```",
    ),
    "a deleted block, afresh": (
        "T/```/old/```",
        "T",
        "U/```/old/```",
        "U",
        "U/```/old/```",
    ),
    "a new block where one was added": (
        "T",
        "T/```/mine/```",
        "T/```/new/```",
        "T/```/mine/```/```/new/```",
        "T/```/new/```",
    ),
    "a corrected line that the run moves": (
        "red sky at night/a/b",
        "red sky at dawn/a/b",
        "a/b/red sky at night",
        "a/b/red sky at dawn",
        "a/b/red sky at night",
    ),
    "a list above a person's paragraph": (
        "- a",
        "- a//Mine",
        "- a/- b",
        "- a/- b//Mine",
        "- a/- b",
    ),
    "a deleted last item above a person's section": (
        "- a/- b",
        "- a//# Mine//Text",
        "- a/- b/- c",
        "- a/- c//# Mine//Text",
        "- a/- b/- c",
    ),
    "paragraphs": ("A//B", "A//Mine//B", "A//B//C", "A//Mine//B//C", "A//B//C"),
    "a blank line of a person's": ("A/B", "A//B", "A/B/C", "A//B/C", "A/B/C"),
    "an added property": (
        "---/a: 1/---/x",
        "---/a: 1/mine: yes # why/---/x",
        "---/a: 2/---/y",
        "---/a: 2/mine: yes # why/---/y",
        "---/a: 2/---/y",
    ),
    "a header of a person's": ("x", "---/mine: 1/---/x", "y", "---/mine: 1/---/y", "y"),
    "a deleted property": (
        "---/a: 1/b: 1/---/x",
        "---/a: 1/---/x",
        "---/a: 2/b: 1/---/x",
        "---/a: 2/---/x",
        "---/a: 2/b: 1/---/x",
    ),
    "a list, afresh": (
        "---/tags: [a, b]/---/x",
        "---/tags: [a, mine]/---/x",
        "---/tags: [a, b, c]/---/x",
        "---/tags:/  - a/  - mine/  - c/---/x",
        "---/tags:/  - a/  - c/  - b/---/x",
    ),
    "a list, from the vault's": (
        "x",
        "---/tags: [mine]/---/x",
        "---/tags: [mine, c]/---/x",
        "---/tags:/  - mine/  - c/---/x",
        "---/tags:/  - c/---/x",
    ),
}


@pytest.mark.parametrize("case", WITHOUT_OVERLAP)
def test_the_result_has_the_corrections_and_the_next_version_lacks_them(case):
    node, vault, run, result, version = WITHOUT_OVERLAP[case]
    outcome = merged(node, vault, run)
    assert outcome.merged == text(result)
    assert outcome.version == text(version)
    assert outcome.contested == ()


def test_lines_that_a_person_has_swapped_stay_so():
    outcome = merged("a/b/c/old", "b/a/c/old", "a/b/c/new")
    assert outcome.merged == text("b/a/c/new")


# The three versions, and the result.
WITH_OVERLAP = {
    "one word": ("a/Born in 1815/b", "a/Born in 1816/b", "x/Born in 1817/y", "x/Born in 1816/y"),
    "a line rewritten": ("a/good/b", "a/bad/b", "a/Quite fine really/c", "a/bad/c"),
    "a corrected line deleted": ("a/good/b", "a/bad/b", "a/b/c", "a/bad/b/c"),
    "a deleted line reworded": (
        "a/The moon is made of cheese",
        "a",
        "a/The moon is made of blue cheese/b",
        "a/b",
    ),
    "an added line reworded": (
        "a",
        "a/Ask Ann about the boat",
        "a/Ask Ann about the red boat/b",
        "a/Ask Ann about the boat/b",
    ),
    "an added word reworded": (
        "The sea is cold today",
        "The sea is very cold today",
        "The sea is really cold today/b",
        "The sea is very cold today/b",
    ),
    "a property": (
        "---/a: 1/b: 1/---/x",
        "---/a: 2/b: 1/---/x",
        "---/a: 3/b: 3/---/y",
        "---/a: 2/b: 3/---/y",
    ),
}


@pytest.mark.parametrize("case", WITH_OVERLAP)
def test_on_an_overlap_the_correction_stands_and_the_rest_is_taken(case):
    node, vault, run, result = WITH_OVERLAP[case]
    outcome = merged(node, vault, run)
    assert outcome.merged == text(result)
    assert len(outcome.contested) == 1


@pytest.mark.parametrize("case", sorted(WITH_OVERLAP.keys() - {"an added line reworded"}))
def test_to_say_the_same_again_is_no_overlap(case):
    node, vault, run, result = WITH_OVERLAP[case]
    first = merged(node, vault, run)
    again = merge_corrected(
        "a.md", node=first.version, vault=first.merged, run=text(f"{run}/more"), terms=Terms()
    )
    assert again.merged == text(f"{result}/more")
    assert again.contested == ()


# The node's version and the vault's; a run that overlaps, with some of the correction; the next.
TAKEN_OVER = {
    "an added line": (
        "a",
        "a/Ask Ann about it today",
        "a/Ask Ann about it now",
        "a/Ask about it now",
    ),
    "an added word": (
        "Boats leave the quay at six",
        "Few Boats leave the harbour at six",
        "Few Boats leave the pier at six",
        "Boats leave the pier at six",
    ),
    "a deleted word": (
        "The sea is not red at six",
        "The sea is red at seven",
        "The sea is red at eight",
        "The sea is not red at eight",
    ),
    "an item": (
        "---/years: [1815]/---/x",
        "---/years: [1816, 1900]/---/x",
        "---/years: [1817, 1900]/---/x",
        "---/years: [1817]/---/x",
    ),
}


@pytest.mark.parametrize("case", TAKEN_OVER)
def test_an_overlap_makes_no_correction_the_nodes_own(case):
    node, vault, run, next_run = TAKEN_OVER[case]
    first = merged(node, vault, run)
    assert first.contested
    again = merge_corrected(
        "a.md", node=first.version, vault=first.merged, run=text(next_run), terms=Terms()
    )
    assert again.merged == text(vault)


def test_a_run_for_a_new_input_may_add_a_line_like_a_deleted_one_but_not_that_line():
    outcome = merged("T/fact from 1", "T", "T/fact from 1/fact from 2", may_reword_deleted=False)
    assert outcome.merged == text("T/fact from 2")


def test_a_property_that_is_kept_up_stands_without_a_contest():
    run = "---/generated_by: me/---/y"
    outcome = merged("x", "---/generated_by: A/---/x", run, kept_up=frozenset({"generated_by"}))
    assert outcome.merged == text("---/generated_by: A/---/y")
    assert outcome.contested == ()


def test_data_that_the_merge_would_break_stays_as_it_is():
    outcome = merged('{/"a": 1/}', '{/"b": 2,/"a": 1/}', '{/"a": 1,/"c": 0,/"b": [5]/}', "a.json")
    assert outcome.merged == text('{/"b": 2,/"a": 1/}')
    assert outcome.contested


def test_the_corrections_are_listed_with_what_they_replace():
    node = text("---/a: 1/---/one/two/three")
    vault = text("---/a: 2/---/two/three/four")
    assert corrections_in("a.md", node=node, vault=vault, terms=Terms()) == [
        Correction(text="a: 2", was="a: 1"),
        Correction(text="", was="one"),
        Correction(text="four", was=""),
    ]


@pytest.mark.parametrize("seed", range(300))
def test_corrections_outlast_any_mix_of_fresh_and_edited_runs(seed):
    chance = random.Random(seed)
    numbers = iter(range(10**6))

    def new_line():
        return " ".join(f"w{next(numbers)}" for _ in range(4))

    def with_line(lines, line):
        place = chance.randint(0, len(lines))
        return [*lines[:place], line, *lines[place:]]

    own = [new_line() for _ in range(6)]  # what the node would write afresh
    node = vault = "".join(f"{line}\n" for line in own)
    added = set()
    deleted = set()
    for _ in range(6):
        present = vault.splitlines()
        if chance.random() < 0.5 and len(present) > 3:
            line = present.pop(chance.randrange(len(present)))
            added.discard(line)
            deleted.add(line)
        else:
            added.add(line := new_line())
            present = with_line(present, line)
        vault = "".join(f"{line}\n" for line in present)

        news = new_line()
        own = with_line(own, news)
        written = own if chance.random() < 0.5 else with_line(present, news)
        run = "".join(f"{line}\n" for line in written)
        outcome = merge_corrected("a.md", node=node, vault=vault, run=run, terms=Terms())
        node, vault = outcome.version, outcome.merged

        assert sorted(vault.splitlines()) == sorted(added | (set(own) - deleted))
        assert not added & set(node.splitlines())


def test_an_unrelated_line_in_the_place_of_another_is_two_corrections():
    node = "- Tides turn/- Sailors use tables"
    vault = "- Tides turn/- Ask Ann"
    deleted = Correction(text="", was="- Sailors use tables")
    added = Correction(text="- Ask Ann", was="")
    found = corrections_in("a.md", node=text(node), vault=text(vault), terms=Terms())
    assert found == [deleted, added]
    assert merged(node, vault, "- Tides turn/- Sailors use tide tables").contested == (deleted,)
    assert merged(node, vault, "- Tides turn/- Nothing to add").contested == (added,)


@pytest.mark.parametrize("run", ["High at ten/a/b/c", "a/b/c/High at ten"], ids=["afresh", "edit"])
def test_a_line_that_a_person_has_only_moved_gets_the_runs_words(run):
    outcome = merged("High at six/a/b/c", "a/b/c/High at six", run)
    assert outcome.merged == text("a/b/c/High at ten")
    assert outcome.version == text("High at ten/a/b/c")
    assert outcome.contested == ()


@pytest.mark.parametrize("seed", range(300))
def test_moved_lines_are_there_once_and_up_to_date(seed):
    chance = random.Random(seed)
    own = [f"- a{number} b{number} c{number} old" for number in range(7)]
    present = list(own)
    for _ in range(chance.randint(1, 3)):
        line = present.pop(chance.randrange(len(present)))
        present.insert(chance.randint(0, len(present)), line)
    outdated = chance.sample(own, 2)

    def refreshed(lines):
        return [line.replace("old", "new") if line in outdated else line for line in lines]

    run = refreshed(chance.choice([own, present]))
    run.insert(chance.randint(0, len(run)), "- more")
    outcome = merged("/".join(own), "/".join(present), "/".join(run))
    lines = outcome.merged.splitlines()
    lines.remove("- more")
    assert lines == refreshed(present)
    assert outcome.contested == ()


def test_a_word_that_a_person_has_replaced_does_not_come_back():
    first = merged("It is six metres high.", "It is ten metres high.", "It is metres high.")
    run = text("It was six metres high.")
    again = merge_corrected("a.md", node=first.version, vault=first.merged, run=run, terms=Terms())
    assert again.merged == text("It is ten metres high.")


@pytest.mark.parametrize("items", ["[a, b, mine]", "[a, mine]", "[a]"])
def test_a_dropped_list_is_contested_once_and_keeps_its_corrections(items):
    vault = f"---/tags: {items}/---/x"
    outcome = merged("---/tags: [a, b]/---/x", vault, "y")
    assert outcome.contested
    for run in ("z", "---/tags: [a, b]/---/x"):
        outcome = merge_corrected(
            "a.md", node=outcome.version, vault=outcome.merged, run=text(run), terms=Terms()
        )
        assert outcome.contested == ()
        assert yaml.safe_load(outcome.merged.split("---")[1]) == {"tags": yaml.safe_load(items)}

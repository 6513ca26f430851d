"""Who wrote a line, and what a note says without a run. No vault is needed for that."""

import random
from unittest import mock

import pytest

from reconcile.changes.merge import Overlap
from reconcile.lineage import tracing
from reconcile.lineage.tracing import Keep
from tests.support.lineage import Page

PERSON = None


def page_after(start, *edits):
    """In the texts, `/` ends a line."""
    page = Page(start.replace("/", "\n"))
    for who, text in edits:
        if who is PERSON:
            page.text = text.replace("/", "\n")
        else:
            page.run(who, text.replace("/", "\n"))
    return page


# Each row: the note at first, its edits in order, and the note without A.
RETRACTIONS = {
    "a line between others": ("x/", [("A", "x/a/"), ("B", "x/a/b/")], "x/b/"),
    "a person has typed above": ("x/", [("A", "x/a/"), (PERSON, "p/q/x/a/")], "p/q/x/"),
    "a person has typed within": ("x/", [("A", "x/a/b/"), (PERSON, "x/a/p/b/")], "x/p/"),
    "a person has moved it": ("x/y/", [("A", "x/y/a/"), (PERSON, "a/x/y/")], "x/y/"),
    "another run has moved it": ("x/y/", [("A", "x/y/a/"), ("B", "a/x/y/b/")], "x/y/b/"),
    "it has only moved a line": ("x/y/z/", [("A", "z/x/y/")], "z/x/y/"),
    "a person has corrected it": ("x/", [("A", "x/a/b/"), (PERSON, "x/a!/b/")], "x/a!/"),
    "a corrected paragraph stays apart": (
        "x/",
        [("A", "x//a//b//c/"), (PERSON, "x//a//b!//c/")],
        "x//b!/",
    ),
    "paragraphs": ("x//y/", [("A", "x//a//y/"), ("B", "x//b//a//y/")], "x//b//y/"),
    "a paragraph before another's at the end": (
        "x/",
        [("A", "x//a/"), ("B", "x//b//a/")],
        "x//b/",
    ),
    "the same line as a person's": ("done/y/", [("A", "done/y/done/")], "done/y/"),
    "the same line, and the text has shifted": (
        "done/y/",
        [("A", "done/y/done/"), (PERSON, "p/q/done/y/done/r/")],
        "p/q/done/y/r/",
    ),
    "its twin is deleted already": ("done/", [("A", "done/done/"), (PERSON, "done/")], "done/"),
    "a person has typed the same": (
        "x/y/",
        [("A", "x/y/a/"), (PERSON, "a/x/y/a/")],
        "a/x/y/",
    ),
    "the same line as another run's": ("x/y/", [("A", "x/a/y/"), ("B", "x/a/y/a/")], "x/y/a/"),
    "a removed line comes back": ("x/k/y/", [("A", "x/y/"), (PERSON, "p/x/y/")], "p/x/k/y/"),
    "a person has put it back": ("x/k/y/", [("A", "x/y/"), (PERSON, "x/k/y/")], "x/k/y/"),
    "a replaced line comes back": ("x/k/y/", [("A", "x/a/y/"), ("B", "b/x/a/y/")], "b/x/k/y/"),
    "not beside a person's": ("x/k/y/", [("A", "x/a/y/"), (PERSON, "x/p/y/")], "x/p/y/"),
    "not beside another run's": ("x/k/y/", [("A", "x/a/y/"), ("B", "x/b/y/")], "x/b/y/"),
    "words within a line": (
        "Tides are slow./",
        [("A", "Tides are slow. And wet./"), ("B", "Neap tides are slow. And wet./")],
        "Neap tides are slow./",
    ),
    "another run has reworded its line": (
        "x/",
        [("A", "x/Tides are slow./"), ("B", "x/Tides are very slow./")],
        "x/Tides are very slow./",
    ),
    "a refresh of a line that a person has corrected": (
        "",
        [("A0", "x/6 m in spring/"), (PERSON, "x/7 m in spring/"), ("A", "x/7 m in autumn/")],
        "7 m in autumn/",
    ),
    "no line end at the end": ("x", [("A", "x/a/")], "x"),
    "no line end, and more has come": ("x", [("A", "x/a/"), ("B", "x/a/b/")], "x/b/"),
    "a linter has trimmed it": ("x/", [("A", "x/a  /"), (PERSON, "x/a/")], "x/"),
    "Windows line ends": ("x/", [("A", "x/a/"), (PERSON, "x\r/a\r/p\r/")], "x\r/p\r/"),
    "a byte order mark": ("", [("A", "a/"), (PERSON, "\ufeffa/p/")], "\ufeffp/"),
    "a link has got its folder": ("", [("A", "[[T]]/"), (PERSON, "p/[[F\0T]]/")], "p/"),
    # What others rely on.
    "a heading over another run's lines": (
        "",
        [
            ("A", "# T//## Facts//- a//## More//- m/"),
            ("B", "# T//## Facts//- a/- b//## More//- m/"),
        ],
        "# T//## Facts//- b/",
    ),
    "the title over a person's lines": (
        "",
        [("A", "# T/## Facts/- a/"), (PERSON, "# T/## Facts/- a/p/")],
        "# T/p/",
    ),
    "a heading that names the source": ("", [("A", "## A/a/"), ("B", "## A/a/b/")], "b/"),
    "a heading before another's": ("", [("A", "## T/a/"), ("B", "## T/a/## U/b/")], "## U/b/"),
    "a table": (
        "",
        [("A", "|h|/|-|/|a|/"), ("B", "|h|/|-|/|a|/|b|/")],
        "|h|/|-|/|b|/",
    ),
    "a code block": ("", [("A", "```/# a/```/"), ("B", "```/# a/b/```/")], "```/b/```/"),
    # Properties.
    "a header that it made": ("x/", [("A", "---/k: 1/---/x/")], "x/"),
    "an item of a list": (
        "x/",
        [("A", "---/tags:/  - a/---/x/"), ("B", "---/tags:/  - a/  - b/---/x/")],
        "---/tags:/  - b/---/x/",
    ),
    "a list that Obsidian has laid out anew": (
        "x/",
        [("A", '---/tags: [a, "c"]/---/x/'), (PERSON, "---/p: 1/tags:/  - a/  - c/  - p/---/x/")],
        "---/p: 1/tags:/  - p/---/x/",
    ),
    "a changed number": ("---/k: 4/---/x/", [("A", "---/k: 5/---/x/")], "---/k: 4/---/x/"),
    "a value that a person has changed since": (
        "---/s: k/t: k/---/",
        [("A", "---/s: a/t: a/---/"), (PERSON, "---/s: p/t: a/---/")],
        "---/s: p/t: k/---/",
    ),
    "a property that a person has set again": (
        "---/s: k/t: k/---/",
        [("A", "---/t: k/---/"), (PERSON, "---/s: p/t: k/---/")],
        "---/s: p/t: k/---/",
    ),
    "an ignored property": ("x/", [("A", "---/updated: 1/---/x/a/")], "---/updated: 1/---/x/"),
    "generated_by stays with other sources": (
        "",
        [
            ("A", "---/sources:/  - a/generated_by: N/---/a/"),
            ("B", "---/sources:/  - a/  - b/generated_by: N/---/a/b/"),
        ],
        "---/sources:/  - b/generated_by: N/---/b/",
    ),
}


@pytest.mark.parametrize(("start", "edits", "expected"), RETRACTIONS.values(), ids=RETRACTIONS)
def test_the_note_without_a_run(start, edits, expected):
    page = page_after(start, *edits)
    page.text = page.text.replace("\0", "/")

    assert page.retract("A", "A0").replace("\n", "/") == expected


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ([("A", "x/a/")], []),
        ([("A", "x/a/"), ("B", "x/")], []),
        ([("A", "x/a/b/"), (PERSON, "x/p/")], ["you have edited or deleted 2 lines"]),
        ([("A", "x/a/"), ("B", "x/b/")], ["run B has rewritten 1 line"]),
        ([("A", "x/a b c/"), ("B", "x/a b c d/")], ["run B has rewritten 1 line"]),
        ([("A", "x one/"), ("B", "x two/")], ["run B has rewritten 1 line"]),
    ],
)
def test_what_stays_is_told(edits, said):
    page = page_after("x/", *edits)

    page.retract("A")

    told = [shortfall.partition(" of it")[0] for shortfall in page.shortfalls]
    assert [words.replace(" or moved", "") for words in told] == said


def test_a_text_that_was_not_kept_is_told_of():
    page = Page("x\nk\n")
    page.run("A", "x\n", Keep.NONE)

    assert page.retract("A") == "x\n"
    assert page.shortfalls == ["the earlier text of 1 line was not kept"]


def test_data_is_not_broken():
    page = Page('[\n"x"\n]\n', "list.json")
    page.run("A", '[\n"x",\n"a"\n]\n')
    page.text = '[\n"x",\n"a",\n"p"\n]\n'

    with pytest.raises(Overlap):
        page.retract("A")


@pytest.mark.parametrize("order", ["AB", "BA"])
@pytest.mark.parametrize(
    "texts",
    [
        ("x/k/y/", "x/a/y/", "x/b/y/"),
        ("one two/", "one two three/", "zero one two three/"),
        ("x/", "x/one two/", "x/one two three/"),
        ("x/", "x/## T/a/", "x/## T/a/b/"),
        ("---/s: k/---/", "---/s: a/---/", "---/s: b/---/"),
    ],
)
def test_two_retractions_in_either_order_give_the_note_as_it_was(texts, order):
    start, by_a, by_b = texts
    page = page_after(start, ("A", by_a), ("B", by_b))

    for name in order:
        page.retract(name)

    assert page.text.replace("\n", "/") == start


def test_a_line_that_came_back_and_was_deleted_stays_deleted():
    page = page_after("x/k/", ("A", "x/"), ("B", "b/x/"))
    page.retract("A")
    page.text = "b\nx\n"

    assert page.retract("B") == "x\n"


def test_a_retraction_that_was_undone_can_be_made_again():
    page = page_after("x/k/one two/", ("A", "x/a/one two three/"))
    with_a = page.text
    page.retract("A")
    page.undo("retraction of A", with_a)
    assert page.authors() == [PERSON, "A", "A"]

    assert page.retract("A") == "x\nk\none two\n"


@pytest.mark.parametrize(
    ("edits", "authors"),
    [
        ([("A", "x/a/"), (PERSON, "p/x/a/"), ("B", "p/x/b/a/")], [PERSON, PERSON, "B", "A"]),
        ([("A", "x/a b/"), ("B", "x/a b c/")], [PERSON, "B"]),
        ([("A", "x/a/b/"), ("B", "b/a/x/")], ["A", "A", PERSON]),
        ([("A", "x/a/"), (PERSON, "x/a!/")], [PERSON, PERSON]),
        (
            [("A", "---/t:/  - a/---/x/"), ("B", "---/t:/  - a/  - b/u: [b]/---/x/")],
            ["A", "A", "A", "B", "B", "A", PERSON],
        ),
    ],
)
def test_the_author_of_each_line(edits, authors):
    assert page_after("x/", *edits).authors() == authors


@pytest.mark.parametrize("by_b", ["x/", "x/b/", "x/a one two/"])
def test_an_undo_gives_a_line_back_to_its_author(by_b):
    page = page_after("x/", ("A", "x/a one/"), ("B", by_b))

    page.undo("B", "x\na one\n")

    assert page.authors() == [PERSON, "A"]


def test_a_line_that_thousands_of_runs_have_replaced():
    page = Page("first\n")
    for number in range(3000):
        page.run(f"run {number}", f"{number}\n")

    assert page.retract(*(entry.run for entry in page.entries)) == "first\n"


def test_a_moved_line_that_a_person_has_edited_does_not_come_back():
    page = Page("one\ntwo\nthree\nfour\n")
    page.run("A", "two\nthree\nfour\none\n")
    page.text = "two\nthree\nfour\none, corrected\n"

    assert page.retract("A") == "two\nthree\nfour\none, corrected\n"


def test_a_property_that_comes_back_is_as_it_was():
    page = Page("---\nk: [1, {a: b}]\n---\nx\n")
    page.run("A", "---\nk: 1\n---\nx\n")

    assert page.retract("A") == '---\nk:\n  - 1\n  - {"a": "b"}\n---\nx\n'


def test_a_line_that_another_run_has_moved_and_reworded_is_named():
    page = Page("x\ny\n")
    page.run("A", "x\ny\nTides come twice a day.\n")
    page.run("B", "Tides come twice each day.\nx\ny\n")

    page.retract("A")

    assert page.shortfalls == ["run B has rewritten or moved 1 line of it, which stays so"]


def test_a_long_line_is_not_read_anew_for_each_line_that_replaces_it():
    page = Page(" ".join(f"w{number}" for number in range(3000)) + "\n")
    text = "".join(f"Speaker: w{number}\n" for number in range(200))
    size = len(page.text) + len(text)

    with mock.patch.object(tracing, "_WORD", wraps=tracing._WORD) as word:
        page.run("A", text)

    assert sum(len(call.args[0]) for call in word.findall.call_args_list) < 20 * size


def _text_of(lines):
    return "".join(f"{text}\n" for _, text in lines)


@pytest.mark.parametrize("seed", range(300))
def test_retracting_runs_that_only_add_gives_a_history_without_them(seed):
    """People add and delete lines in between, and the sources go one after the other."""
    chance = random.Random(seed)
    sources = ["A", "B", "C", "D"]
    lines = [(PERSON, f"start {number}") for number in range(chance.randrange(4))]
    page = Page(_text_of(lines))
    runs = {source: [] for source in sources}

    for turn in range(chance.randrange(1, 25)):
        who = chance.choice([*sources, PERSON])
        for number in range(chance.randrange(1, 5)):
            lines.insert(chance.randint(0, len(lines)), (who, f"- fact {turn} {number} of {who}"))
        if who is PERSON:
            del lines[chance.randrange(len(lines))]
            page.text = _text_of(lines)
        else:
            runs[who].append(f"{who}{turn}")
            page.run(runs[who][-1], _text_of(lines))

    assert [run and run[0] for run in page.authors()] == [who for who, _ in lines]
    chance.shuffle(sources)
    for source in filter(runs.get, sources):
        lines = [line for line in lines if line[0] != source]
        assert page.retract(*runs[source]) == _text_of(lines)


@pytest.mark.parametrize("seed", range(200))
def test_the_same_holds_for_appended_blocks_with_blank_and_equal_lines(seed):
    chance = random.Random(seed)
    blocks = []
    page = Page("start\n")
    for turn in range(12):
        texts = chance.choices(["", "", "- done", "---", f"fact {turn}"], k=chance.randint(1, 4))
        blocks.append((f"R{turn}", "\n".join(texts)))
        page.run(f"R{turn}", "start\n" + _text_of(blocks))

    for name, _ in chance.sample(blocks, 6):
        blocks = [block for block in blocks if block[0] != name]
        assert page.retract(name) == "start\n" + _text_of(blocks)


@pytest.mark.parametrize("seed", range(200))
def test_retracting_the_last_run_gives_the_text_before_it_whatever_it_did(seed):
    chance = random.Random(seed)
    lines = [f"line {number}" for number in range(8)]
    page = Page("\n".join(lines) + "\n")
    for turn in range(4):
        before = page.text
        for number in range(3):
            place = chance.randrange(len(lines))
            new = [[], [f"new{turn}{number}"], [f"{lines[place]} w{turn}{number}"], ["", "n"]]
            lines[place : place + chance.randrange(2)] = chance.choice(new[: 3 + (turn < 3)])
            lines = lines or ["last"]
        page.run(f"R{turn}", "\n".join(lines) + "\n")

    assert page.retract("R3") == before

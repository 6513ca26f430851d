"""How the `wiki` template's script reads notes and writes its lists, with no library."""

import ast
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconcile.cli.setup import TEMPLATES
from reconcile.templates.wiki._Settings_.Scripts.wiki.librarian import (
    duplicates,
    index,
    readings,
    report,
)
from reconcile.templates.wiki._Settings_.Scripts.wiki.librarian.notes import Note, decoded
from reconcile.templates.wiki._Settings_.Scripts.wiki.librarian.vault import Vault
from reconcile.templates.wiki._Settings_.Scripts.wiki.librarian.writing import as_link, as_text
from reconcile.vault.links import links_in
from tests.unit.test_link_resolution import RESOLUTIONS

INDEX = "Wiki/Index.md"


def vault_with(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return Vault(root)


def pages(**texts):
    return {f"Wiki/Topics/{name}.md": text for name, text in texts.items()}


def findings(vault, heading):
    report.write(vault, {})
    section = vault.read("Wiki/Report.md").decode().split(f"## {heading}\n")[1].split("\n## ")[0]
    return [line[2:] for line in section.splitlines() if line.startswith("- ")]


@pytest.mark.parametrize("file", sorted(TEMPLATES.glob("wiki/**/*.py")), ids=lambda file: file.name)
def test_it_needs_only_the_syntax_of_python_3_8_and_the_standard_library(file):
    imported = set()
    for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 8))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module)
    assert {name.split(".")[0] for name in imported} <= {*sys.stdlib_module_names, "librarian"}


# In each, `a` and `b` are links, and `no` is none.
NOTES = [
    "[[ a # H | text ]] ![[b|100]]",
    "| x |\n|---|\n| [[a#H\\|text]] [[b\\|text]] |",
    '[t](a "title") ![t](<b>) [t](https://x.org/no) [t](mailto:no)',
    "[![alt](a)](b)",
    "[see [[a]]](b)",
    "\\[[no]] \\\\[[a]] \\[t](no) [[b]]",
    "[[no\n]] [[]] [[ |no]] [t]() [t](no no) [[a]] [[b]]",
    "%% [[a]] %%\n> [!note] [[b]]",
    "`[[no]]` [[a]] ``x ` [t](no)`` [[b]]",
    "` [[a]]\n\n[[b]] `",
    "[[a|`]] [[b|`]]",
    "[[a]]\n````md\n```\n[[no]]\n```\n[[no]]\n````\n[[b]]",
    "[[a]]\n> ~~~\n> [[no]]\n\n[[b]]\n```\n[[no]]",
    "- ```\n  [[no]]\n  ```\n- [[a]]\n\n```[[no]]``` [[b]]",
    "[[a]]\n\n    [[no]]\n\n\t[[no]]\n\ntext\n    [[b]]",
    "- x\n\t- [[a]]\n\n\t\t- [[b]]",
    "$[[no]]$ [[a]]\n$$\n[[no]]\n$$\n[[b]]",
    "$5 for [[a]], $6 for [[b]], $7-$8",
    '<span title="[[no]]">[[a]]</span> <!-- [[no]] --> <code>[[no]]</code> [[b]]',
    '---\nsources:\n  - "[[a|x, y]]"  # one\nk: see [[no]]\n---\n[[b]]',
    "---\nk: [\"[[a]]\",\n  '[[b]]']\n# l: [[no]]\n---",
    '---\nk: [[a]]\nl: "[t](b)"\nm: "![[no]]"\n---\n',
    "---\n[[a]]\n\n[[b]]",
]
SAVINGS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "stray byte": lambda text: text.encode() + b"\n\ncaf\xe9\n",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text", NOTES)
def test_links_are_found_where_the_product_finds_them(text, saving):
    data = SAVINGS[saving](text)
    assert [link.path for link in Note(decoded(data)).links] == ["a", "b"]
    assert [link.path for link in links_in("note.md", data)] == ["a", "b"]


@pytest.mark.parametrize(
    ("files", "origin", "link", "best"), RESOLUTIONS.values(), ids=list(RESOLUTIONS)
)
def test_a_link_leads_where_it_does_in_the_product(tmp_path, files, origin, link, best):
    vault = Vault(tmp_path, not_downloaded=files.split())
    assert vault.target(link, origin) in (best.split() or [None])


@pytest.mark.parametrize(
    ("link", "fault"),
    [
        ("[[moon|the moon]]", None),
        ("[[Moon#far side what's there]]", None),
        ("[[Moon#Orbit#Far side: what's there?]]", None),
        ("[[Moon#Craters]] [[Moon#^a1]] [[#Own]]", None),
        ("![[Full moon.PNG|100]] ![](Full%20moon.png) [[Chart.pdf#page=2]]", None),
        ("[[Luna]]", "`Luna` leads to no file"),
        ("![[Full moon]]", "`Full moon` leads to no file"),
        ("[[Moon#In code]]", "`Moon#In code` leads to no heading"),
        ("[[Moon#Craters#Orbit]]", "`Moon#Craters#Orbit` leads to no heading"),
        ("[[Moon#^b2]]", "`Moon#^b2` leads to no block"),
        ("[[#Orbit]]", "`#Orbit` leads to no heading"),
    ],
)
def test_a_dead_link(tmp_path, link, fault):
    moon = "---\naliases: [Luna]\n---\n# Orbit\n## Far side: what's there? ##\nRock. ^A1\n"
    moon += "```\n# In code\n```\nCraters\n---\n"
    files = pages(Moon=moon, Tide=f"## Own\n{link}\n") | {"Art/Full moon.png": "", "Chart.pdf": ""}
    expected = [f"[[Wiki/Topics/Tide|Tide]]: {fault}"] if fault else []
    assert findings(vault_with(tmp_path, files), "Dead links") == expected


@pytest.mark.parametrize(
    ("linking_note", "is_orphan"),
    [
        ("Journal/Monday.md", False),
        ("Wiki/Overview.md", False),
        ("Wiki/Topics/Tide.md", True),
        ("Wiki/Index.md", True),
        ("Wiki/Answers/One.md", True),
        ("_Settings_/Tasks/One.md", True),
    ],
)
def test_only_a_link_that_someone_meant_saves_a_page_from_being_an_orphan(
    tmp_path, linking_note, is_orphan
):
    vault = vault_with(tmp_path, pages(Tide="High.") | {linking_note: "[[tide]]"})
    assert findings(vault, "Orphans") == (["[[Wiki/Topics/Tide|Tide]]"] if is_orphan else [])


def test_a_source_that_only_the_properties_name_can_be_gone(tmp_path):
    vault = vault_with(tmp_path, pages(Tide='---\nSources:\n- "[[Almanac]]"\n---\nHigh.\n'))
    assert findings(vault, "Stale pages") == ["[[Wiki/Topics/Tide|Tide]]: `Almanac` is gone"]
    assert findings(vault, "Dead links") == []


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("Tide", "The tides", True),
        ("Tide", "Tide 2", True),
        ("Tide", "Old/Tide", True),
        ("Café society", "cafe-societies", True),
        ("Lovelace, Ada", "Ada Lovelace", True),
        ("Apollo 7", "Apollo 8", False),
        ("C", "C++", False),
        ("Vitamin A", "Vitamin", False),
        ("Spring tide", "Tide", False),
        ("काम", "कम", False),
    ],
)
def test_names_that_are_alike(tmp_path, one, other, are_alike):
    vault = vault_with(tmp_path, pages(**{one: "", other: ""}))
    assert len(duplicates.groups_by_name(vault)) == (1 if are_alike else 0)


@pytest.mark.parametrize("aliases", ["Luna", "[Selene, 'luna']", "\n  - Selene\n  - Luna"])
def test_an_alias_counts_as_a_name(tmp_path, aliases):
    vault = vault_with(tmp_path, pages(Moon=f"---\naliases: {aliases}\n---\n", Luna="", Sun=""))
    assert duplicates.groups_by_name(vault) == [tuple(pages(Luna="", Moon=""))]


@pytest.mark.parametrize(("shared", "are_alike"), [(2, False), (3, False), (4, True)])
def test_pages_with_mostly_the_same_claims(tmp_path, shared, are_alike):
    def claims(numbers, source):
        return "".join(f"- This is claim number {number}. ([[{source}]])\n" for number in numbers)

    vault = vault_with(
        tmp_path, pages(Sea=claims(range(6), "A"), Ocean=claims(range(6 - shared, 20), "B"))
    )
    expected = "[[Wiki/Topics/Ocean|Ocean]], [[Wiki/Topics/Sea|Sea]]: many claims are the same"
    assert findings(vault, "Likely duplicates") == ([expected] if are_alike else [])


SIGNS = ["[[", "]]", "`", "%", "<", "=", "$", ":", "#", "|", "\n", "\u2028", "\udce9", " ", "a"]


@given(st.lists(st.sampled_from(SIGNS)).map("".join))
def test_a_strangers_words_stay_one_line_of_text(words):
    path = f"Wiki/Topics/a{words}.md"
    assert not links_in("note.md", as_text(words).encode())
    assert [link.path for link in links_in("note.md", as_link(path).encode())] in ([], [path[:-3]])
    for written in (as_text(words), as_link(path)):
        assert len(written.splitlines()) == 1
        assert written.count("`") in (0, 2)
        assert not any(sign in written for sign in ("%%", "<%", "::", "`=", "`$="))


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_index_keeps_the_bytes_of_a_persons_text(tmp_path, saving):
    mine = SAVINGS[saving]("My wiki.\n")
    files = pages(**{"Tide": "", "C# tips": "", "Tide table": ""}) | {INDEX: mine}
    index.update(vault_with(tmp_path, files), only_page="")
    written = (tmp_path / INDEX).read_bytes()
    assert written.startswith(mine)
    assert decoded(written).endswith(
        "%%\n\n- [[Wiki/Topics/Tide|Tide]]\n- [[Wiki/Topics/Tide table|Tide table]]\n"
        "- `Wiki/Topics/C# tips.md`\n"
    )
    index.update(Vault(tmp_path), only_page="")
    assert (tmp_path / INDEX).read_bytes() == written


def test_an_index_that_icloud_has_evicted_is_not_written(tmp_path):
    vault_with(tmp_path, pages(Tide=""))
    with pytest.raises(SystemExit):
        index.update(Vault(tmp_path, not_downloaded=[INDEX]), only_page="")
    assert not (tmp_path / INDEX).exists()


@pytest.mark.parametrize("state", [b"", b"<<<<<<< HEAD\n", b"[]", b'{"a": 1}', b"\xff"])
def test_a_damaged_state_is_started_afresh(tmp_path, state):
    log = "- 2027-01-05 10:00 [[Sources/A.pdf|A]]\n"
    vault = vault_with(tmp_path, {"Sources/A.pdf": b"\0", "Wiki/Log.md": log, ".state": state})
    noted = readings.catch_up(vault, tmp_path / ".state", owed=[])
    assert noted == {"sources/a.pdf": readings.fingerprint(vault, "Sources/A.pdf")}

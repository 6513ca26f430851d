"""The `wiki` template, from `reconcile init` onwards, with a shell script as the agent."""

import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from reconcile.config.builtins import BUILTINS
from tests.support.icloud import ICloud
from tests.support.lab import DAY, SCRIPTS, executable, script
from tests.support.sandboxes import break_bubblewrap, needs_bubblewrap, reaching_lab

HOUR = 3600
CONFIG = "orchestrator.yaml"
INDEX = "Wiki/Index.md"
LOG = "Wiki/Log.md"
REPORT = "Wiki/Report.md"
ALMANAC = "Sources/Almanac.md"
PILOT = "Sources/Pilot.md"
# Each line of a source is `PAGE: CLAIM`. A file in the lab that is named after a node is run last,
# to make that node misbehave.
AGENT = r"""
if [ "$RECONCILE_NODE" = ASK ]; then
    find . -type f > "$LAB/seen"
    echo "Twice a day: [[Wiki/Topics/Tide|Tide]]." > "$RECONCILE_OUTPUT"
else
    while IFS=: read -r name claim; do
        page="$RECONCILE_OUTPUT_DIR/$name.md"
        line="-$claim ([[${RECONCILE_INPUT%.md}]])"
        grep -qsF -e "$line" "$page" || echo "$line" >> "$page"
    done < "$RECONCILE_INPUT"
fi
if [ -e "$LAB/$RECONCILE_NODE" ]; then . "$LAB/$RECONCILE_NODE"; fi
"""


def open_wiki(lab):
    """On a Tuesday just after ten, so that no slot is near."""
    today = datetime.now(UTC).replace(hour=10, minute=0, second=30)
    lab.at((today + timedelta(days=8 - today.weekday())).isoformat())
    lab.cli("init", "--template", "wiki")
    config = yaml.safe_load(lab.read(CONFIG))
    config["defaults"] |= {"executor": "fake", "settle_seconds": 0, **reaching_lab(lab)}
    config["executors"] = {"fake": {"command": script(AGENT)}}
    lab.write(CONFIG, yaml.safe_dump(config))
    return lab


def add_sources(lab):
    lab.write(ALMANAC, "Tide: Twice a day.\nMoon: It pulls the [[Wiki/Topics/Tide|tide]].\n")
    lab.tick()
    lab.write(PILOT, "Tide: 6 m at full [[Wiki/Topics/Moon|moon]].\nDover: A port.\n")
    lab.tick()
    return lab


@pytest.fixture
def wiki(lab):
    return add_sources(open_wiki(lab))


def page(name):
    return f"Wiki/Topics/{name}.md"


def link(name):
    return f"[[Wiki/Topics/{name}|{name}]]"


def items(text):
    return re.findall(r"^- (.*?)\r?$", text, re.MULTILINE)


def index_of(lab):
    return items(lab.read(INDEX))


def report_of(lab):
    _, *sections = lab.read(REPORT).split("\n## ")
    return {section.splitlines()[0]: items(section) for section in sections}


def check(lab):
    lab.command("run", "CHECK")
    assert lab.summary.runs[-1].status in ("COMPLETED", "IGNORE")
    return report_of(lab)


def contents(lab, folder):
    files = (file for file in (lab.root / folder).rglob("*") if file.is_file())
    return {file.name: file.read_bytes() for file in files}


def misbehave(lab, node, body):
    (lab.home / node).write_text(body)


def changed_since(name, source):
    return f"{link(name)}: [[Sources/{source}|{source}]] has changed since it was read"


# `init`


@pytest.mark.parametrize("has_sandbox", [True, False])
@pytest.mark.parametrize("executor", BUILTINS)
def test_a_new_wiki_has_no_complaint_and_owes_nothing(lab, executor, has_sandbox):
    executable(lab.home / "bin" / BUILTINS[executor].binary)
    lab.environment["PATH"] = f"{lab.home}/bin:{lab.environment['PATH']}"
    if not has_sandbox:
        break_bubblewrap(lab)
    assert lab.json("init", "--template", "wiki")["executor"] == executor
    assert lab.json("doctor", "--strict")["warnings"] == []
    plan = lab.json("--dry-run")
    assert plan["jobs"] + plan["warnings"] + plan["errors"] == []


def test_without_a_cli_it_is_said_to_need_tools(lab):
    said = lab.cli("init", "--template", "wiki", PATH=str(SCRIPTS))
    assert "WIKI and ASK search the pages" in said


def test_a_vault_with_notes_keeps_them_and_its_spelling_of_the_folders(lab):
    mine = {
        "Welcome.md": "Hello.\n",
        "Areas/Sailing/Tide.md": "My own.\n",
        "Journal/Monday.md": "I saw the [[Tide]], at [[Dover]].\n",
    }
    for path, text in mine.items():
        lab.write(path, text)
    lab.write("wiki/index.md", "My plan:\r\n\r\n- [[Not yet written]]\r\n")
    lab.write("wiki/report.md", "My report.")
    open_wiki(lab)
    assert lab.tick() == []

    add_sources(lab)
    lab.command("run", "CHECK")
    assert {path: lab.read(path) for path in mine} == mine
    assert lab.names("wiki") == ["Log.md", "index.md", "report.md"]
    listed = [f"[[wiki/Topics/{name}|{name}]]" for name in ("Dover", "Moon", "Tide")]
    assert items(lab.read("wiki/index.md")) == ["[[Not yet written]]", *listed]
    assert "\n" not in lab.read("wiki/index.md").replace("\r\n", "")
    assert lab.read("wiki/report.md").startswith("My report.\n\n%% A script")
    assert items(lab.read("wiki/report.md")) == [
        "[[wiki/Topics/Tide|Tide]]: `Areas/Sailing/Tide.md` has the same name"
    ]
    assert lab.owed() == []


# Sources and pages


def test_each_source_is_worked_into_the_pages_the_index_and_the_log(wiki):
    assert wiki.all_runs() == [f"WIKI:{ALMANAC}", f"WIKI:{PILOT}"]
    assert "One claim is one line" in wiki.prompt("WIKI")
    assert wiki.read(page("Tide")).endswith(
        "- Twice a day. ([[Sources/Almanac]])\n"
        "- 6 m at full [[Wiki/Topics/Moon|moon]]. ([[Sources/Pilot]])\n"
    )
    assert index_of(wiki) == [link("Dover"), link("Moon"), link("Tide")]
    day = datetime.fromtimestamp(wiki.clock.now(), UTC).date()
    logged = [re.sub(r" 10:\d\d ", " ", line) for line in items(wiki.read(LOG))]
    assert logged == [f"{day} [[Sources/Almanac|Almanac]]", f"{day} [[Sources/Pilot|Pilot]]"]
    assert len(wiki.tasks()) == 2
    assert wiki.owed() == []


def test_the_agent_runs_with_provenance_and_refresh(lab):
    node = open_wiki(lab).config().nodes["WIKI"]
    assert node.provenance
    assert node.refresh


def test_sources_that_come_together_start_one_page_on_a_subject(lab):
    open_wiki(lab)
    for number in range(3):
        lab.write(f"Sources/{number}.md", f"Tide: Claim {number}.\n")
    assert len(lab.tick()) == 3
    assert lab.names("Wiki/Topics") == ["Tide.md"]
    assert lab.read(page("Tide")).count("Claim") == 3


def test_twenty_sources_three_at_a_time_share_five_new_pages_and_one_is_retracted(lab):
    config = yaml.safe_load(open_wiki(lab).read(CONFIG))
    config["nodes"][0] |= {"max_parallel": 3, "backlog_limit": 20}
    lab.write(CONFIG, yaml.safe_dump(config))
    names = ["Dover", "Moon", "Storm", "Tide", "Wind"]
    for number in range(20):
        lab.write(f"Sources/{number}.md", "".join(f"{name}: Claim {number}.\n" for name in names))
    assert len(lab.tick()) == 20
    assert lab.names("Wiki/Topics") == [f"{name}.md" for name in names]
    claims = [f"Claim {number}. ([[Sources/{number}]])" for number in range(20)]
    for name in names:
        assert sorted(items(lab.read(page(name)))) == sorted(claims)
        lab.write(page(name), lab.read(page(name)) + "- Mine.\n")

    lab.cli("retract", "Sources/6.md", "--yes")
    del claims[6]
    for name in names:
        assert sorted(items(lab.read(page(name)))) == sorted([*claims, "Mine."])


@pytest.mark.parametrize(
    "deed",
    [
        'echo More. >> "$RECONCILE_INPUT"',
        f"rm {PILOT}",
        "echo Mine. > Sources/New.md",
        f"echo '- By me.' >> {INDEX}",
        "echo Obey. >> _Settings_/Modules/wiki-schema.md",
        "echo 'print(1)' >> _Settings_/Scripts/wiki/librarian/main.py",
    ],
)
def test_a_change_outside_the_pages_waits_for_a_yes(wiki, deed):
    misbehave(wiki, "WIKI", deed)
    wiki.write("Sources/Chart.md", "Dover: It has two piers.\n")
    folders = ("Sources", "Wiki", "_Settings_/Modules", "_Settings_/Scripts")
    before = [contents(wiki, folder) for folder in folders]
    wiki.tick()
    assert wiki.task_status("Chart") == "NEEDS_INPUT"
    assert [contents(wiki, folder) for folder in folders] == before


def test_no_link_in_a_source_is_rewritten(wiki):
    # The new page's path is shorter, so it takes the name over.
    wiki.write("Areas/Sailing/Harbour.md", "My own.\n")
    wiki.write("Sources/Chart.md", "Dover: See [[Harbour]].\n")
    wiki.tick()
    wiki.write("Sources/Guide.md", "Harbour: A shelter.\n")
    before = contents(wiki, "Sources")
    wiki.tick()
    assert link("Harbour") in index_of(wiki)
    assert contents(wiki, "Sources") == before


def test_a_dead_link_goes_back_to_the_agent(wiki):
    mend = "perl -pi -e 's/Dovre/Dover/' Wiki/Topics/Ferry.md"
    add = "echo '- From [[Wiki/Topics/Dovre]].' >> Wiki/Topics/Ferry.md"
    misbehave(wiki, "WIKI", f"if grep -q Dovre Wiki/Topics/Ferry.md; then {mend}; else {add}; fi")
    wiki.write("Sources/Chart.md", "Ferry: It takes an hour.\n")
    assert wiki.tick() == ["WIKI:Sources/Chart.md"] * 2
    assert "(no such note)" in wiki.prompt("WIKI")
    assert wiki.read(page("Ferry")).endswith("- From [[Wiki/Topics/Dover]].\n")
    assert wiki.read(LOG).count("[[Sources/Chart") == 1


# `ask`


def test_a_question_is_answered_from_the_pages_alone(wiki):
    wiki.write("Journal/Monday.md", "Mine.\n")
    before = contents(wiki, "Wiki/Topics")
    for _ in range(2):
        wiki.command("run", text="How often is the tide high?")
    assert "How often is the tide high?" in wiki.prompt("ASK")
    answers = contents(wiki, "Wiki/Answers")
    assert list(answers.values()) == [b"Twice a day: [[Wiki/Topics/Tide|Tide]].\n"] * 2
    assert contents(wiki, "Wiki/Topics") == before
    seen = (wiki.home / "seen").read_text()
    assert page("Tide") in seen
    assert "Sources/" not in seen
    assert "Journal/" not in seen


def test_ask_on_the_command_line_reaches_that_node(lab):
    open_wiki(lab)
    assert "Answer the question below from the pages" in lab.cli("ask", "Why?", "--dry-run")


def test_an_answer_that_changes_a_page_waits_for_a_yes(wiki):
    misbehave(wiki, "ASK", f"echo '- My guess.' >> {page('Tide')}")
    before = contents(wiki, "Wiki")
    wiki.command("run", text="How often?")
    assert wiki.task_status("ASK") == "NEEDS_INPUT"
    assert contents(wiki, "Wiki") == before


# The index


def test_each_line_of_the_index_is_written_by_the_run_on_its_page(lab):
    """That is what lets a retraction take the line out with the page."""
    open_wiki(lab)
    lab.write(ALMANAC, "Tide: High.\nMoon: Full.\nDover: A port.\n")
    lab.tick()
    runs = [run for run in lab.summary.runs if run.node == "INDEX"]
    assert len(runs) == 3
    lab.command("undo", next(run.id for run in runs if run.input == page("Moon")))
    assert index_of(lab) == [link("Dover"), link("Tide")]


def test_the_index_heals_within_the_hour_and_keeps_what_a_person_wrote(wiki):
    wiki.move(page("Moon"), page("Luna"))
    (wiki.root / page("Dover")).unlink()
    edited = wiki.read(INDEX).replace(link("Tide"), f"{link('Tide')}: start here")
    wiki.write(INDEX, f"- [[Mine]]\n\n{edited}\nThat is all.\n")
    wiki.wait(HOUR)
    assert wiki.tick() == []
    assert index_of(wiki) == ["[[Mine]]", link("Luna"), f"{link('Tide')}: start here"]
    assert wiki.read(INDEX).endswith("\nThat is all.\n")

    (wiki.root / INDEX).unlink()
    wiki.wait(HOUR)
    wiki.tick()
    assert index_of(wiki) == [link("Luna"), link("Tide")]


def test_a_page_that_icloud_has_evicted_is_not_taken_for_gone(wiki):
    before = (wiki.read(INDEX), check(wiki)["Dead links"])
    icloud = ICloud(wiki, "stub")
    icloud.go_offline()
    icloud.evict(page("Moon"), PILOT)
    wiki.command("run", "INDEX")
    report = check(wiki)
    assert (wiki.read(INDEX), report["Dead links"]) == before
    assert report["Stale pages"] == []


def test_a_week_without_news_leaves_no_trace(wiki):
    check(wiki)
    before = (wiki.tasks(), wiki.names("_Settings_/Logs"), contents(wiki, "Wiki"))
    wiki.wait(7 * DAY)
    wiki.tick()
    assert sorted(run.node for run in wiki.summary.runs) == ["CHECK", "INDEX"]
    assert (wiki.tasks(), wiki.names("_Settings_/Logs"), contents(wiki, "Wiki")) == before


# The report


@pytest.mark.parametrize("sandbox", ["off", pytest.param("strict", marks=needs_bubblewrap)])
def test_the_report_comes_each_week_with_all_four_lists(lab, sandbox):
    config = yaml.safe_load(open_wiki(lab).read(CONFIG))
    config["defaults"]["sandbox"] = sandbox
    lab.write(CONFIG, yaml.safe_dump(config))
    add_sources(lab)
    lab.write(page("Tides"), "See [[Wiki/Topics/Dover#Piers]] and [[Calais]].\n")
    (lab.root / ALMANAC).unlink()
    lab.tick()
    assert report_of(lab) == {}

    lab.wait(7 * DAY)
    assert lab.tick() == []
    assert report_of(lab) == {
        "Dead links": [
            f"{link('Tides')}: `Wiki/Topics/Dover#Piers` leads to no heading",
            f"{link('Tides')}: `Calais` leads to no file",
        ],
        "Orphans": [link("Tides")],
        "Likely duplicates": [f"{link('Tide')}, {link('Tides')}: the names are alike"],
        "Stale pages": [
            f"{link('Moon')}: `Sources/Almanac` is gone",
            f"{link('Tide')}: `Sources/Almanac` is gone",
        ],
    }


def test_a_page_is_stale_from_a_change_of_its_source_until_that_is_read_again(wiki):
    wiki.command("pause", "WIKI")
    wiki.edit(PILOT, "A port.", "A ferry port.")
    stale = [changed_since("Dover", "Pilot"), changed_since("Tide", "Pilot")]
    assert check(wiki)["Stale pages"] == stale
    assert check(wiki)["Stale pages"] == stale

    wiki.command("resume", "WIKI")
    wiki.command("run", "WIKI", paths=(PILOT,))
    assert check(wiki)["Stale pages"] == []


def test_a_reading_that_changes_no_page_counts_too(wiki):
    wiki.command("pause", "WIKI")
    wiki.write(PILOT, wiki.read(PILOT) + "Dover: A port.\n")
    before = contents(wiki, "Wiki/Topics")
    assert check(wiki)["Stale pages"]
    wiki.command("resume", "WIKI")
    wiki.command("run", "WIKI", paths=(PILOT,))
    assert contents(wiki, "Wiki/Topics") == before
    assert check(wiki)["Stale pages"] == []


def test_an_edit_before_the_script_saw_the_source_is_not_taken_for_read(lab):
    config = yaml.safe_load(open_wiki(lab).read(CONFIG))
    config["nodes"][0] |= {"input_type": "updated_file", "refresh": False}
    lab.write(CONFIG, yaml.safe_dump(config))
    lab.write(PILOT, "Dover: A port.\n")
    lab.tick(only=("WIKI",))
    lab.command("pause", "WIKI")
    lab.edit(PILOT, "A port.", "A ferry port.")
    lab.tick()
    assert check(lab)["Stale pages"] == [changed_since("Dover", "Pilot")]


def test_a_fresh_clone_knows_which_pages_are_stale(wiki):
    wiki.command("pause", "WIKI")
    wiki.edit(PILOT, "A port.", "A ferry port.")
    # As git on Windows checks it out, and after a plugin has stamped it.
    wiki.write(ALMANAC, "\ufeff---\nupdated: 1\n---\n" + wiki.read(ALMANAC).replace("\n", "\r\n"))
    shutil.copytree(wiki.root, wiki.home / "clone", copy_function=shutil.copy)
    wiki.root = wiki.home / "clone"
    shutil.rmtree(wiki.home / "cache")
    stale = [changed_since("Dover", "Pilot"), changed_since("Tide", "Pilot")]
    assert check(wiki)["Stale pages"] == stale


# With `provenance`, `refresh` and `retract`


@pytest.fixture
def wiki_of_today(lab):
    """For the command line, which goes by the real clock."""
    open_wiki(lab).clock.offset = 0
    return add_sources(lab)


def test_a_page_names_its_sources_and_the_log_has_no_properties(wiki):
    properties = wiki.properties(page("Tide"))
    assert len(properties["sources"]) == 2
    assert "WIKI" in properties["generated_by"]
    assert wiki.read(LOG).startswith("- ")


def test_a_changed_source_is_read_again_and_a_correction_stays(wiki):
    wiki.edit(page("Dover"), "A port.", "A harbour.")
    wiki.write(PILOT, "Tide: 6 m at full [[Wiki/Topics/Moon|moon]].\nDover: It has two piers.\n")
    wiki.wait(HOUR)
    assert wiki.tick() == [f"WIKI:{PILOT}"]
    assert "A harbour." in wiki.read(page("Dover"))
    assert "two piers" in wiki.read(page("Dover"))
    assert wiki.names("Wiki/Topics") == ["Dover.md", "Moon.md", "Tide.md"]
    assert wiki.read(LOG).count("[[Sources/Pilot") == 2
    assert check(wiki)["Stale pages"] == []


def test_an_edited_page_is_no_stale_output_of_a_script(wiki_of_today):
    assert "stale" not in wiki_of_today.cli("status").lower()


@pytest.mark.parametrize(
    ("source", "left"), [("Pilot", ["Moon", "Tide"]), ("Almanac", ["Dover", "Tide"])]
)
def test_a_retracted_source_leaves_the_pages_the_index_and_the_log(wiki_of_today, source, left):
    wiki = wiki_of_today
    check(wiki)
    assert "Report" not in wiki.cli("retract", f"Sources/{source}.md", "--yes")
    assert wiki.names("Wiki/Topics") == [f"{name}.md" for name in left]
    assert source not in wiki.read(page("Tide")) + wiki.read(LOG)
    assert len(wiki.properties(page("Tide"))["sources"]) == 1
    assert len(items(wiki.read(LOG))) == 1
    assert index_of(wiki) == [link(name) for name in left]
    assert wiki.tick() == []


def test_a_comment_of_ones_own_above_the_scripts_line_loses_no_text(wiki):
    wiki.write(REPORT, "%% A script could mend these %%\nMy notes.\n\n" + wiki.read(REPORT))
    wiki.command("run", "CHECK")
    assert "My notes." in wiki.read(REPORT)

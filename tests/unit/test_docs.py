"""The manual is true of the program."""

import re
import runpy
import textwrap
from typing import Annotated

import pytest
import yaml

from reconcile.config import key_groups, keys
from reconcile.config.key_table import groups_of
from reconcile.config.no_nodes import NO_NODES
from tests.support.lab import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.name}-{number}": textwrap.dedent(text)
    for page in PAGES
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL))
}
GENERATOR = runpy.run_path(str(CHECKOUT / "docs/generate.py"))


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_config_example_loads_without_a_word(lab, example):
    text = EXAMPLES[example]
    if text.startswith("# secrets.yaml"):
        page, _, number = example.rpartition("-")
        lab.write("secrets.yaml", text)
        text = EXAMPLES[f"{page}-{int(number) - 1}"]  # it belongs to the example before it
    lab.write("orchestrator.yaml", text)
    config = lab.config()
    assert config.errors == []
    # Some examples show only a setting.
    assert config.warnings == ([] if config.nodes else [NO_NODES])
    assert len(config.nodes) >= EXAMPLES[example].count("- name:")


def test_the_example_of_a_node_as_a_note_loads(lab):
    [note] = re.findall(
        r"```markdown\n(.*?)```", (CHECKOUT / "docs/config.md").read_text(), re.DOTALL
    )
    lab.write("orchestrator.yaml", "")
    lab.write("_Settings_/Agents/Review.md", note)
    assert lab.config().nodes["WKR"].cron == "0 18 * * 5"


@pytest.mark.parametrize(("page", "name"), GENERATOR["PARTS"])
def test_generated_parts_are_current(page, name):
    assert (CHECKOUT / page).read_text() == GENERATOR["renewed"](page, name), "run `make docs`"


def test_the_key_reference_has_every_key():
    reference = (CHECKOUT / "docs/config.md").read_text()
    for section in keys.Keys.__subclasses__():
        if section.__module__ != keys.__name__ or section is keys.ConfigFile:
            continue
        for name, annotation in section.__annotations__.items():
            meaning = annotation.__metadata__[-1].description.replace("|", "\\|")
            row = rf"^\| `(\w+\.)?{name}` \|.*\| {re.escape(meaning)}"
            assert re.search(row, reference, re.MULTILINE), f"{section.__name__}.{name}"


def test_a_key_is_in_the_group_of_the_key_above_unless_it_names_one():
    class Section(keys.Keys):
        first: Annotated[str, keys.doc("One.", key_groups.NAME)] = ""
        second: Annotated[str, keys.doc("Two.", key_groups.OUTPUT)] = ""
        third: Annotated[str, keys.doc("Three.")] = ""
        fourth: Annotated[str, keys.doc("Four.", key_groups.NAME)] = ""

    groups = groups_of(Section)
    assert {group: [key.name for key in groups[group]] for group in groups} == {
        key_groups.NAME: ["first", "fourth"],
        key_groups.OUTPUT: ["second", "third"],
    }


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    contents = readme.read_text().partition("## Manual")[2]
    assert [page.name for page in pages if f"(docs/{page.name})" not in contents] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
            path, _, anchor = target.partition("#")
            place = page.parent / path if path else page
            text = "" if place.is_dir() else place.read_text()
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {target}"


def test_the_workflow_runs_one_job_at_a_time_and_commits_after_a_failure():
    workflow = yaml.safe_load((CHECKOUT / "docs/github-actions.yml").read_text())
    assert workflow["concurrency"]["cancel-in-progress"] is False
    *_, tick, commit = workflow["jobs"]["tick"]["steps"]
    assert tick["run"] == "reconcile --ci"
    assert commit["if"] == "always()"

"""`init --skill`, and the `doctor --strict` with which the skill ends."""

import re
import shlex

import pytest
import yaml

from reconcile.cli import node_skill
from reconcile.config import keys
from tests.support.lab import copier, executable

SKILL = node_skill.text()
SECTIONS = [
    section
    for section in keys.Keys.__subclasses__()
    if section.__module__ == keys.__name__ and section is not keys.ConfigFile
]


def block(language):
    [text] = re.findall(rf"```{language}\n(.*?)```", SKILL, re.DOTALL)
    return text


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.__name__)
def test_the_skill_has_every_key(section):
    for name in section.__struct_fields__:
        meaning = section.__annotations__[name].__metadata__[-1].description
        assert re.search(rf"^ *- `{name}`.*: {re.escape(meaning)}", SKILL, re.MULTILINE), name


def test_the_skill_gives_defaults_and_values():
    line = "- `catch_up` (`latest`): Missed slots to run. Values: all, latest, none."
    assert line in SKILL.splitlines()


def test_the_skill_groups_the_keys_by_purpose():
    group = SKILL.partition("#### Scripts and sources\n")[2].partition("####")[0]
    assert "- `command`" in group
    assert "- `executor`" not in group


def test_the_skill_is_short_and_has_the_header_that_the_clis_want():
    header = yaml.safe_load(SKILL.split("---\n")[1])
    assert header["name"] == node_skill.NAME
    assert 0 < len(header["description"]) <= 1024
    assert len(SKILL) < 20_000


def test_its_examples_pass_its_own_check_on_a_machine_without_a_timer(lab):
    executable(lab.home / "bin/claude")
    path = f"{lab.home / 'bin'}:{lab.environment['PATH']}"
    lab.write("orchestrator.yaml", block("yaml"))
    lab.write("Clippings/a.md", "one\n")
    lab.write("Drafts/b.md", "---\nstatus: ready\n---\ntwo\n")
    (lab.root / "Inbox").mkdir()
    config = lab.config()
    assert (config.errors, config.warnings) == ([], [])
    assert len(config.nodes) == block("yaml").count("- name:")

    commands = [shlex.split(line)[1:] for line in block("sh").splitlines()]
    assert commands == [["doctor", "--strict"], ["--dry-run"]]
    for command in commands:
        assert "warning:" not in lab.cli(*command, PATH=path)
    assert lab.states() == ["held"] * 3


def test_in_a_vault_with_a_config_only_the_skill_is_written(lab):
    lab.configure(copier())
    lab.write("In/a.md", "one\n")
    before = set(lab.everything())
    result = lab.json("init", "--skill", cwd=lab.root / "In")
    assert result["created"] == list(node_skill.PATHS)
    assert set(lab.everything()) - before == {lab.root / path for path in node_skill.PATHS}
    assert {lab.read(path) for path in node_skill.PATHS} == {SKILL}


def test_without_a_config_the_starter_comes_too(lab):
    created = lab.json("init", "--skill")["created"]
    assert {"orchestrator.yaml", *node_skill.PATHS} <= set(created)


def test_a_skill_is_never_overwritten_and_is_renewed_as_init_says(lab):
    edited, other = node_skill.PATHS
    lab.configure(copier())
    lab.cli("init", "--skill")
    lab.write(edited, "mine\n")
    said = lab.cli("init", "--skill")
    assert f"Kept your {edited}. To renew it, delete it" in said
    assert f"{other} is up to date" in said
    assert lab.read(edited) == "mine\n"
    (lab.root / edited).unlink()
    lab.cli("init", "--skill")
    assert lab.read(edited) == SKILL


@pytest.mark.parametrize(
    ("keys", "usual", "strict"),
    [({}, 0, 0), ({"colour": "red"}, 0, 1), ({"colour": "red", "cron": "often"}, 2, 2)],
    ids=["sound", "warning", "error"],
)
def test_strict_fails_on_a_warning(lab, keys, usual, strict):
    lab.configure(copier(**keys))
    lab.write("In/a.md", "one\n")
    lab.cli("doctor", code=usual)
    lab.cli("doctor", "--strict", code=strict)
    assert bool(lab.json("doctor", "--strict", code=strict)["warnings"]) == bool(keys)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({}, "none is installed"), ({"runs_on": "another-host"}, "ticks here do nothing")],
)
def test_what_concerns_only_this_machine_is_a_note_under_strict(lab, settings, words):
    lab.configure(copier(), **settings)
    (lab.root / "In").mkdir()
    assert words in " ".join(lab.json("doctor")["warnings"])
    assert words in " ".join(lab.json("doctor", "--strict")["notes"])
    assert re.search(rf"^note: .*{words}", lab.cli("doctor", "--strict"), re.MULTILINE)

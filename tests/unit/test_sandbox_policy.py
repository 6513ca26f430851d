"""The rules of a sandbox, apart from the tools that enforce them."""

import math
import os
from pathlib import Path

import pytest

from reconcile.run.sandbox import planted, programs, seatbelt, variables
from reconcile.run.sandbox.policy import Policy, links_in
from tests.support.lab import executable


@pytest.fixture
def home(tmp_path):
    return tmp_path.resolve()


def make(home, *entries):
    """`a/`, `a` and `a -> b` are a folder, a program and a link."""
    for entry in entries:
        name, _, target = entry.partition(" -> ")
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        if target:
            (home / name).symlink_to(target)
        elif name.endswith("/"):
            (home / name).mkdir(exist_ok=True)
        else:
            executable(home / name)


def names(paths, home):
    return [str(path.relative_to(home)) for path in paths]


@pytest.mark.parametrize(
    ("entries", "path", "links"),
    [
        (["a/b"], "a/b", []),
        (["real/b", "a -> real"], "a/b", ["a"]),
        (["x/end", "y/b -> ../x/end", "a -> y"], "a/b", ["a", "y/b"]),
        (["x/y/", "x/b -> gone", "a -> x/y"], "a/../b", ["a", "x/b"]),
        (["a -> a"], "a", ["a"] * 40),
    ],
)
def test_the_links_on_a_path(home, entries, path, links):
    make(home, *entries)
    assert names(links_in(home / path), home) == links


def test_the_deepest_rule_counts_and_a_grant_takes_nothing_away(home):
    make(home, "open/inner/", "open/secret/", "shut/", "way -> open")
    policy = Policy(is_strict=True)
    policy.hide(home)
    policy.hide(home / "open/secret")
    policy.grant(home / "way", "write")
    policy.grant(home / "open/inner", "read")
    places = ("open/inner/a", "open/secret/a", "shut")
    assert [policy.access_to(home / place) for place in places] == ["write", "hidden", "hidden"]
    assert policy.hidden_links() == {home / "way": "open"}


@pytest.mark.parametrize(
    ("entries", "folders"),
    [
        ([".local/bin/a", ".local/lib/"], []),
        (["bin/a", "lib/"], []),
        (["a", "package.json"], []),
        ([".cargo/bin/a"], []),
        (["code/srv/app/main.py", "code/srv/pyproject.toml"], ["code/srv"]),
        (["Documents/tools/a", "Documents/package.json"], []),
        ([".nvm/v20/bin/node", ".nvm/v20/lib/"], [".nvm/v20"]),
        ([".pyenv/shims/python"], [".pyenv"]),
        (["x/node_modules/a/node_modules/b/cli.js"], ["x/node_modules"]),
        (["server/dist/index.js", "server/package.json"], ["server"]),
        (
            ["env/bin/py -> ../../base/bin/py", "base/bin/py", "env/lib/", "base/lib/"],
            ["env", "base"],
        ),
    ],
)
def test_the_folders_that_a_program_comes_with(home, entries, folders):
    make(home, *entries)
    program = home / entries[0].partition(" -> ")[0]
    assert names(programs.installations(program, home=home), home) == folders


@pytest.mark.parametrize(
    ("first_line", "files"),
    [
        ("#!HOME/bin/lang -x", ["script", "bin/lang"]),
        ("#!/usr/bin/env lang", ["script", "bin/lang"]),
        ("#! /usr/bin/env -S A=b lang --fast", ["script", "bin/lang"]),
        ("#!/usr/bin/env missing", ["script"]),
        ("#!HOME/key", ["script"]),  # it is no program
        ("#!", ["script"]),
    ],
)
def test_the_interpreter_of_a_script(home, first_line, files):
    executable(home / "bin/lang", "\x7fELF")
    (home / "key").write_text("secret")
    executable(home / "script", first_line.replace("HOME", str(home)) + "\n")
    found = programs.files_of([str(home / "script")], search_path=str(home / "bin"), on_disk=Path)
    assert names(found, home) == files


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [
        ("PATH", True),
        ("LC_TIME", True),
        ("no_proxy", True),
        ("XDG_CONFIG_HOME", True),
        ("ACME_KEY", True),
        ("XDG_RUNTIME_DIR", False),
        ("SSH_AUTH_SOCK", False),
        ("DBUS_SESSION_BUS_ADDRESS", False),
        ("GITHUB_TOKEN", False),
    ],
)
def test_the_variables_under_strict(name, is_kept):
    assert (name in variables.kept({name: "value"}, needed=["ACME_*"])) == is_kept


def test_no_path_becomes_a_part_of_a_seatbelt_profile(home):
    hostile = home / 'a")) (allow default) ;'
    (hostile / "work").mkdir(parents=True)
    policy = Policy(is_strict=False)
    policy.hide(hostile)
    policy.grant(hostile / "work", "read")
    *definitions, _, profile = seatbelt.options(policy)
    assert definitions[1::2] == ["PATH_0=/", f"PATH_1={hostile}", f"PATH_2={hostile}/work"]
    assert profile.splitlines()[3:] == [
        '(deny file-read* file-write* (subpath (param "PATH_1")))',
        '(allow file-read* (subpath (param "PATH_2")))',
        '(deny file-write* (subpath (param "PATH_2")))',
        '(allow file-read-metadata (literal (param "PATH_1")))',
    ]


@pytest.mark.parametrize(
    ("before", "after", "is_told"),
    [
        ([], [], False),
        ([], ["setting"], True),
        ([], ["setting/inner"], True),
        ([], ["setting -> elsewhere"], True),
        (["setting -> mine"], ["setting -> mine"], False),
        (["setting -> mine"], ["setting -> elsewhere"], True),
        (["setting -> mine"], ["setting"], True),
        (["setting"], ["setting"], False),  # a mount has kept the run from it
    ],
)
def test_a_setting_that_has_come_is_set_aside(home, before, after, is_told):
    setting = home / "setting"
    make(home, *before)
    watched = planted.watch([setting])
    setting.unlink(missing_ok=True)
    make(home, *after)

    sentences = planted.set_aside(watched, "r1", math.inf)
    assert [str(setting) in sentence for sentence in sentences] == [True] * is_told
    assert os.path.lexists(setting) == bool(before)
    if before == ["setting -> mine"]:
        assert os.readlink(setting) == "mine"
    assert planted.set_aside(watched, "r1", math.inf) == sentences


def test_a_link_to_settings_that_has_gone_is_told_of(home):
    make(home, "setting -> mine")
    watched = planted.watch([home / "setting"])
    (home / "setting").unlink()
    [sentence] = planted.set_aside(watched, "r1", math.inf)
    assert sentence == f"{home}/setting, a link to your settings in mine, was removed"

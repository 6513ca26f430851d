"""How a written value becomes its type, and what is said where it cannot."""

import pytest

from reconcile.config import yaml_source
from reconcile.config.convert import convert
from reconcile.config.errors import ConfigError
from reconcile.config.keys import NodeKeys, Review


def node_keys(text, file="orchestrator.yaml"):
    return convert(NodeKeys, yaml_source.parse(file, text), warnings=[])


def refusal(text, file="orchestrator.yaml"):
    with pytest.raises(ConfigError) as raised:
        node_keys(text, file)
    return raised.value.problem


@pytest.mark.parametrize(
    ("key", "written", "expected"),
    [
        ("task_create", "Off", False),
        ("max_retries", "010", 10),
        ("max_retries", "1_000", 1000),
        ("max_retries", "2.0", 2),
        ("timeout_minutes", ".5", 0.5),
        # Stored fingerprints tell 5.0 from 5.
        ("timeout_minutes", "5", 5.0),
        ("input_type", "New-Files", "new_file"),
        ("approval", "no", "none"),
        ("name", "2027", "2027"),
        ("allow", "Web, shell", ("web", "shell")),
        ("input_path", "a, b", ("a, b",)),
        ("command", "cp 'a b' ''", ("cp", "a b", "")),
        ("command", "[cat, {input}]", ("cat", "{input}")),
        ("review", "true", Review()),
        ("review", "false", None),
        ("vars", "{a: 1, b: ~}", {"a": "1", "b": ""}),
        ("when", "{a: 1, b: ~}", {"a": 1, "b": None}),
    ],
)
def test_a_value_is_read_as_it_was_meant(key, written, expected):
    value = getattr(node_keys(f"{key}: {written}"), key)
    assert repr(value) == repr(expected)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("name: a\nenabled: maybe", 2, 'enabled: "maybe" is neither true nor false'),
        ("max_retries: 2.5", 1, 'max_retries: "2.5" is out of range'),
        ("max_retries: true", 1, 'max_retries: "true" is not a number'),
        ("timeout_minutes: 0", 1, 'timeout_minutes: "0" is out of range'),
        ("stall_minutes: nan", 1, 'stall_minutes: "nan" is out of range'),
        ("name: [a, b]", 1, 'name: "a, b" is not a single value'),
        ("review: opus", 1, 'review: "opus" is not a mapping'),
        ("review:\n  prompt: a\n  Max-Rounds: 0", 3, 'max_rounds: "0" is out of range'),
        ("workers:\n- label: a\n-\n- label: [b]", 4, 'label: "b" is not a single value'),
        ("workers: [false]", 1, 'workers: "false" is not a mapping'),
        ("vars: {a: b, c: [d]}", 1, 'vars: "{"a":"b","c":["d"]}" is not a single value'),
        ('prompt: "a\\0"', 1, 'prompt: "a\0" holds a NUL character'),
        ("command: it's", 1, 'command: "it\'s" cannot be split (No closing quotation)'),
        ("catch_up: a - at `$.name`", 1, 'catch_up: "a - at `$.name`" is not a known value'),
    ],
)
def test_a_refused_value_is_named_with_its_line(text, line, cause):
    problem = refusal(text)
    assert problem.line == line
    assert problem.cause == cause


def test_the_remedy_is_for_the_item_that_was_refused():
    assert refusal("allow: [web, shel]").remedy == 'Did you mean "shell"?'


def test_a_refused_secret_is_not_shown():
    problem = refusal("env: {KEY: [hunter2]}", file="secrets.yaml")
    assert problem.cause == "env: its value is not a single value"

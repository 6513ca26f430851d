"""What a reply comes to, against the fields of a node's `answer`."""

import json

import pytest

from reconcile.config.answer_fields import Field
from reconcile.run.answer_reading import Misfit, read_reply
from reconcile.run.answer_schema import schema_of
from reconcile.run.executors import schemas

TITLE = {"title": Field()}
OBJECT = '{"title": "A plan"}'
DRAFT = '{"title": "Draft"}'

TEXT = Field()
NUMBER = Field(type="number")
BOOLEAN = Field(type="boolean")
DATE = Field(type="date")
LIST = Field(type="list", max=2)
FOLDER = Field(choices=("Areas/Health", "Café", "rust", "Rust"))
RATING = Field(type="number", choices=("1", "2.5"))
TAGS = Field(type="list", choices=("health", "to-read"), max=2)


def value_of(field, given):
    choices = {"x": field.choices} if field.choices else {}
    return read_reply(json.dumps({"x": given}), {"x": field}, choices)["x"]


@pytest.mark.parametrize(
    "reply",
    [
        OBJECT,
        f"\ufeff{OBJECT}\r\n",
        f"```json\n{OBJECT}\n```",
        f"Here it is, {{as asked}}: {OBJECT} Anything else?",
        f"<think>\nPerhaps {DRAFT}?\n</think>\n\n{OBJECT}",
        f"Perhaps {DRAFT}?\n</think>\n{OBJECT}",
        f'The note has {{"port": 80}} in it.\n{OBJECT}',
        f"{OBJECT}\n\nOnce more: {OBJECT}",
        f"[{OBJECT}]",
        '{"Title": " A plan ", "reason": "It is one."}',
        '{"title": "A plan", "about": "the </think> tag"}',
        '{"title": "A plan", "about": "two\nlines"}',
    ],
)
def test_the_object_is_found(reply):
    assert read_reply(reply, TITLE, {}) == {"title": "A plan"}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (" \n", "it is empty"),
        (f"<think>Perhaps {DRAFT}", "it is empty"),
        (f"<think>Perhaps {DRAFT}</think>", "it is empty"),
        ("A plan", "no valid JSON object with the fields title"),
        ('{"title": "A pl', "no valid JSON object"),
        ("{'title': 'A plan'}", "no valid JSON object"),
        ('{"name": "A plan"}', "no valid JSON object"),
        ('{"title": ' + "9" * 5000 + "}", "no valid JSON object"),
        (f"{DRAFT} or {OBJECT}", "several JSON objects"),
        ('{"title":' * 100_000, "too much besides"),
    ],
    ids=lambda text: text[:30],
)
def test_a_reply_without_one_sure_object_does_not_fit(reply, reason):
    with pytest.raises(Misfit, match=reason):
        read_reply(reply, TITLE, {})


@pytest.mark.parametrize(
    ("field", "given", "value"),
    [
        (TEXT, 1984, "1984"),
        (NUMBER, 0, 0),
        (NUMBER, -2.5, -2.5),
        (NUMBER, " 4 ", 4),
        (BOOLEAN, False, False),
        (BOOLEAN, "True", True),
        (DATE, "2028-02-29", "2028-02-29"),
        (LIST, [], []),
        (LIST, ["a", "", "b", "a"], ["a", "b"]),
        (LIST, "a b", ["a b"]),
        (FOLDER, "areas/health/", "Areas/Health"),
        (FOLDER, "Cafe\u0301", "Café"),
        (FOLDER, "Rust", "Rust"),
        (RATING, "2.5", 2.5),
        (TAGS, ["#Health", "health", "to-read"], ["health", "to-read"]),
        (Field(type="date", optional=True), None, None),
        (Field(optional=True), "", None),
    ],
)
def test_a_value_whose_meaning_is_sure_is_taken(field, given, value):
    taken = value_of(field, given)
    assert taken == value
    assert type(taken) is type(value)


@pytest.mark.parametrize(
    ("field", "given", "reason"),
    [
        (TEXT, None, "it is missing"),
        (TEXT, " ", "it is empty"),
        (TEXT, ["a"], "a list is not a text"),
        (TEXT, True, "true is not a text"),
        (NUMBER, True, "true is not a number"),
        (NUMBER, "1,000", '"1,000" is not a number'),
        (NUMBER, "1e999", '"1e999" is not a number'),
        (NUMBER, float("nan"), "NaN is not a number"),
        (BOOLEAN, 1, "1 is neither true nor false"),
        (DATE, "2027-02-29", '"2027-02-29" is not a date of the form YYYY-MM-DD'),
        (DATE, "03/01/2027", '"03/01/2027" is not a date of the form YYYY-MM-DD'),
        (LIST, "a, b", '"a, b" is not a list'),
        (LIST, [{"a": 1}], "an object is not a text"),
        (LIST, ["a", "b", "c"], "it has 3 items, and may have 2"),
        (Field(type="list"), ["a"] * 1001, "it has 1001 items, and may have 1000"),
        (FOLDER, "Areas/Helth", 'none of the choices (the nearest is "Areas/Health")'),
        (FOLDER, "RUST", '"RUST" is none of the choices'),
        (RATING, 3, "3 is none of the choices"),
        (TAGS, ["health", "x", "y"], '"x" is none of the choices, and "y" is none'),
    ],
)
def test_any_other_is_refused_with_its_reason(field, given, reason):
    with pytest.raises(Misfit) as misfit:
        value_of(field, given)
    assert reason in str(misfit.value)


def test_half_a_character_can_be_stored():
    assert value_of(TEXT, "half \ud800").encode().startswith(b"half ")


def test_the_reason_names_every_field_at_fault():
    fields = {"a": TEXT, "b": NUMBER, "c": TEXT}
    with pytest.raises(Misfit, match=r'^b: "x" is not a number; c: it is missing$'):
        read_reply('{"a": "fine", "b": "x"}', fields, {})


def test_the_schema_requires_every_field_and_allows_no_other():
    fields = {
        "title": Field(description="Short."),
        "rating": RATING,
        "done": BOOLEAN,
        "due": Field(type="date", optional=True),
        "size": Field(choices=("S",), optional=True),
        "tags": TAGS,
        "none": Field(type="list", choices_from="tags", max=3),
    }
    choices = {"rating": RATING.choices, "tags": TAGS.choices, "size": ["S"], "none": []}
    a_tag = {"type": "string", "enum": ["health", "to-read"]}
    schema = schema_of(fields, choices)
    assert schemas.for_claude(schema)
    assert schemas.for_codex(schema)
    assert schema == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "description": "Short."},
            "rating": {"type": "number", "enum": [1, 2.5]},
            "done": {"type": "boolean"},
            "due": {"type": ["string", "null"], "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
            "size": {"type": ["string", "null"], "enum": ["S", None]},
            "tags": {"type": "array", "items": a_tag, "maxItems": 2},
            "none": {"type": "array", "items": {"type": "string"}, "maxItems": 0},
        },
        "required": ["title", "rating", "done", "due", "size", "tags", "none"],
        "additionalProperties": False,
    }

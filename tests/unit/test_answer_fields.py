"""A node's `answer` in the config, and the choices that the vault gives it."""

import json

import pytest

from reconcile.lifecycle.answers import checked_answer, schema_for
from reconcile.model.errors import FatalError
from reconcile.run.answer_reading import Misfit
from tests.support.nodes import watcher


def loaded(lab, answer, *more_lines):
    lines = ["nodes:", "- name: A", "  command: ls", "  input_path: In", f"  answer: {answer}"]
    lab.write("orchestrator.yaml", "\n".join([*lines, *(f"  {line}" for line in more_lines)]))
    return lab.config()


def test_every_spelling_comes_to_one(lab):
    lab.write("Areas/a.md", "")
    written = (
        "{a: Text, b: [X, 1, X], c: {Type: list, choices-from: tags, within: '#topic/', max: '4'},"
        " d: {choices_from: folders, within: areas/, optional: yes}, e: {Choices: [1, 2.5]}}"
    )
    assert loaded(lab, written).nodes["A"].answer == {
        "a": {},
        "b": {"choices": ("X", "1")},
        "c": {"type": "list", "choices_from": "tags", "within": ("topic",), "max": 4},
        "d": {"choices_from": "folders", "within": ("Areas",), "optional": True},
        "e": {"type": "number", "choices": ("1", "2.5")},
    }


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("text", 'answer: "text" is not a mapping. Write'),
        ("{a: }", "answer.a: it has no type. Write `a: text`."),
        ("{a: txt}", 'answer.a: type: "txt" is not a known value. Did you mean "text"?'),
        ("{a b: text}", 'answer: "a b" cannot be a field\'s name. Use'),
        ("{a: {choises: [x]}}", 'answer.a: unknown key "choises". Did you mean "choices"?'),
        ("{a: {choices: []}}", "answer.a: choices is no list of values. Write"),
        ("{a: {choices: }}", "answer.a: choices has no value. Give"),
        ("{a: {choices: tags}}", "answer.a: choices is no list of values. Did you mean `choices_f"),
        ("{a: {choices_from: tag}}", 'answer.a: choices_from: "tag" is not a known value. Did'),
        ("{a: {choices: [x], choices_from: tags}}", "answer.a: it has both"),
        ("{a: {choices_from: tags, max: 4}}", "answer.a: max is for the items of a list. Add"),
        ("{a: {type: list, max: 0}}", 'answer.a: max: "0" is out of range. Write'),
        ("{a: {within: Areas}}", "answer.a: within has nothing to narrow. Add"),
        ("{a: {choices_from: folders, within: ../x}}", 'answer.a: within: "../x" is hidden or'),
        ("{a: {choices_from: tags, within: a b}}", 'answer.a: within: "a b" is no tag. A tag'),
        ("{a: {type: date, choices: [x]}}", "answer.a: a date takes no choices. Make"),
        ("{a: {type: number, choices: [1, x]}}", 'answer.a: "x" is not a number. Make'),
        ("{a: {type: number, choices_from: tags}}", "answer.a: tags are no numbers. Make"),
        (f"{{a: {list(range(1001))}}}", "answer has more than 1,000 choices. Give"),
    ],
    ids=lambda text: text[:40],
)
def test_a_fault_has_its_place_cause_and_remedy(lab, answer, said):
    [error] = loaded(lab, answer).errors
    assert str(error).startswith(f"orchestrator.yaml:5: A: {said}")


@pytest.mark.parametrize(
    ("answer", "lines", "level", "said"),
    [
        ("{title: text}", ["add_tags: '{{answer.titel}}'"], "errors", 'Did you mean "title"?'),
        ("{title: text}", ["rename_to: '{{answer}}'"], "errors", "Use one of: {{answer.title}}"),
        ("{title: text}", ["append_to: Log"], "warnings", "is the whole JSON object"),
        ("{title: text}", ["rename_to: '{{anser.title}}'"], "errors", '"{{answer.title}}"?'),
        ("{a: text}", ["on_failure: {move_to: '{{answer.a}}'}"], "errors", "has no value there"),
        ("{a: text}", ["output_path: Out", "output_from: stdout"], "errors", "cannot be both"),
        ("", ["move_to: '{{answer.a}}'"], "errors", "Add `answer: {a: text}`"),
        ("", ["add_tags: '{{answer.a}}'"], "warnings", "Add `answer: {a: text}`"),
        ("", ["move_to: '{{content}}'"], "errors", "It has one in a prompt or a module."),
        ("", ["set_properties: {a: '{{content}}'}"], "warnings", "in a prompt or a module."),
    ],
)
def test_a_slip_in_another_key_is_told_at_load(lab, answer, lines, level, said):
    [problem] = getattr(loaded(lab, answer, *lines), level)
    assert said in str(problem)


# The vault's choices.


def survey_for(lab, field, **settings):
    lab.configure(watcher(answer={"x": field}), **settings)
    survey = lab.survey()
    return survey, survey.config.nodes["A"]


def offered(lab, field, **settings):
    return schema_for(*survey_for(lab, field, **settings))["properties"]["x"]["enum"]


def test_tags_are_those_of_the_notes_that_are_the_users_and_not_private(lab):
    lab.write("a.md", "---\ntags: [Health, topic/rust]\n---\n#shared `#code`\n")
    lab.write("b.md", "#Health #topic\n")
    lab.write("c.md", "#health\n")
    lab.write("Diary/a.md", "#secret #shared #SHARED\n")
    lab.write("Diary/b.md", "#SHARED\n")
    (lab.root / "link.md").symlink_to("Diary/a.md")
    lab.write(".obsidian/templates.json", '{"folder": "Templates"}')
    for folder in (".trash", "Templates", "_Settings_/Tasks", "_Settings_/Prompts"):
        lab.write(f"{folder}/a.md", "#unwanted\n")

    tags = {"choices_from": "tags"}
    assert offered(lab, tags, private=["diary/"]) == ["Health", "shared", "topic", "topic/rust"]
    assert offered(lab, tags | {"within": "Topic"}) == ["topic/rust"]
    with pytest.raises(Misfit, match=r'"secrets" is none of the choices$'):
        checked_answer(*survey_for(lab, tags, private=["Diary/"]), '{"x": "secrets"}')


def test_folders_are_those_that_an_answer_may_lead_to(lab):
    lab.write(".obsidian/templates.json", '{"folder": "Templates"}')
    ours = ["_Settings_/Bases", "AI/Tasks", "Templates", ".hidden/a", "Areas/.git"]
    private = ["Areas/Diary/2026", "Letters"]
    for folder in [*ours, *private, "Areas/C#/Linq", "Areas2", 'A "b"']:
        (lab.root / folder).mkdir(parents=True)

    folders = {"choices_from": "folders"}
    settings = {"private": ["Diary/", "Letters/*.md"], "tasks_dir": "AI/Tasks"}
    within_areas = ["Areas/C#", "Areas/C#/Linq"]
    assert offered(lab, folders, **settings) == ["AI", "Areas", *within_areas, "Areas2"]
    assert offered(lab, folders | {"within": "Areas"}, **settings) == within_areas


def test_of_5000_tags_the_most_used_are_offered_and_any_is_taken(lab):
    lab.write("a.md", " ".join(f"#t{number}" for number in range(5000)))
    lab.write("b.md", "#t4999")
    tags = offered(lab, {"choices_from": "tags"})
    assert len(tags) == 200
    assert "t4999" in tags
    assert "t4998" not in tags
    answer = checked_answer(*survey_for(lab, {"choices_from": "tags"}), '{"x": "t4998"}')
    assert json.loads(answer) == {"x": "t4998"}


def test_with_nothing_to_choose_from_only_a_list_can_be_answered(lab):
    tags = survey_for(lab, {"type": "list", "choices_from": "tags"})
    assert json.loads(checked_answer(*tags, '{"x": []}')) == {"x": []}
    with pytest.raises(Misfit, match="none of the choices"):
        checked_answer(*tags, '{"x": ["new"]}')
    with pytest.raises(FatalError, match="the vault has no folders within Areas to choose from"):
        offered(lab, {"choices_from": "folders", "within": "Areas"})

"""Where the frontmatter of a node's note, or of a prompt file, ends."""

import pytest

from reconcile.config import agent_notes
from reconcile.config.reader import Reader
from reconcile.model.errors import FatalError
from reconcile.vault.files import Vault
from reconcile.vault.watch import Watch


@pytest.mark.parametrize(
    ("text", "keys", "prompt"),
    [
        ("---\nname: A\n---\nDo it.\n", {"name": "A"}, "Do it."),
        ("--- \nname: A\n---\t\nDo it.", {"name": "A"}, "Do it."),
        ("---\nname: A\n---", {"name": "A"}, ""),
        ("---\n\n---\nDo it.", {"name": "Note"}, "Do it."),
        ("---\nname: A\n---\nOne.\n---\nTwo.\n---\n", {"name": "A"}, "One.\n---\nTwo.\n---"),
        ("---\nname: |\n  A\n---\nDo it.", {"name": "A\n"}, "Do it."),
    ],
)
def test_a_note_gives_its_keys_and_its_prompt(text, keys, prompt):
    note = agent_notes.parse("Agents/Note.md", text)
    assert note.keys == keys
    assert note.prompt == prompt


@pytest.mark.parametrize(
    "text",
    [
        "About these notes.",
        "---\nOne rule only.",
        "---\n---\nNothing between the rules.",
        "----\nname: A\n----\nFour dashes.",
        "\n---\nname: A\n---\nNot at the top.",
    ],
)
def test_a_note_without_frontmatter_is_no_node(text):
    assert agent_notes.parse("Agents/Note.md", text) is None


def test_lines_are_counted_from_the_top_of_the_note():
    with pytest.raises(FatalError) as raised:
        agent_notes.parse("Agents/Note.md", "---\n\n\nname: A\nname: B\n---\nDo it.")
    assert raised.value.problem.line == 5


@pytest.mark.parametrize(
    ("header", "is_frontmatter"),
    [
        ("---\ntitle: A\n---\n", True),
        ("---\n---\n", True),
        ("---\ntitle: Step 1: read\n---\n", True),
        ("---\ncreated: {{date}}\n---\n", True),
        ("---\nProse between two rules.\n---\n", False),
        ("---\n# A heading\n---\n", False),
        ("---\ntitle: A\nnot a property\n---\n", False),
        ("---\n  title: A\n---\n", False),
        ("----\ntitle: A\n----\n", False),
    ],
)
def test_a_prompt_file_loses_its_frontmatter_and_nothing_else(tmp_path, header, is_frontmatter):
    text = f"{header}Do it."
    (tmp_path / "Prompt.md").write_text(text)
    body = Reader(Vault(tmp_path), Watch()).body("Prompt.md")
    assert body == ("Do it." if is_frontmatter else text)

"""The `wiki` template, from `reconcile init` onwards, with the real claude against the stub."""

import pytest

from tests.agents.clis import CLAUDE, put
from tests.agents.summariser import DONE

pytestmark = pytest.mark.agents

CLAIM = "- The moon pulls the sea. ([[Sources/Almanac|Almanac]])\n"
ANSWER = "The moon: see [[Wiki/Topics/Tide|Tide]].\n"


def play(request):
    if "What moves the sea?" in request.text:
        return CLAUDE.write("Wiki/Answers/The sea.md", ANSWER) + DONE
    return CLAUDE.write("Wiki/Topics/Tide.md", CLAIM) + DONE


def test_a_source_becomes_a_page_from_which_a_question_is_answered(lab, stub):
    lab.cli("init", lab.root, "--template", "wiki")
    lab.edit("orchestrator.yaml", "\ndefaults:\n", "\ndefaults:\n  settle_seconds: 0\n")
    stub.script = play
    put(lab.root / "Sources/Almanac.md", "The moon pulls the sea.\n")
    lab.cli()
    assert lab.read("Wiki/Topics/Tide.md").endswith(CLAIM)
    assert "[[Wiki/Topics/Tide|Tide]]" in lab.read("Wiki/Index.md")
    assert "[[Sources/Almanac|Almanac]]" in lab.read("Wiki/Log.md")

    lab.cli("ask", "What moves the sea?")
    assert lab.read("Wiki/Answers/The sea.md") == ANSWER

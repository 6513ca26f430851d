"""What the command says of a mistake in the config."""

import pytest

from reconcile.model.errors import FatalError
from tests.support.configs import CLEAN, loaded
from tests.support.lab import copier


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("30 17 * * *", "*/5 * * * *", [":8:", "Quote this value"]),
        ("AI/Articles", "{{date}}", [":7:", "Quote this value"]),
        ("AI/Articles", "a\n    output_path: b", [":8:", "also set on line 7"]),
        ("max_concurrent: 2", "max_runs_per_day: lots", [":2:", "not a number"]),
        ("max_concurrent: 2", "private: {a: b}", [":2:", "private"]),
        ("max_concurrent: 2", "ignore: ['[z-a]']", [":2:", "gitignore pattern"]),
        ("max_concurrent: 2", "timezone: Europe/Berln", [":2:", "Europe/Berlin"]),
        ("nodes:", "private: [Health]\nnodes:", [":3:", "under `orchestrator:`"]),
        ("max_concurrent: 2", "privat: [Health]", [":2:", 'Did you mean "private"']),
        ("AI/Articles", "a\n    when: {status:ready}", [":8:", "space after the colon"]),
        ("max_concurrent: 2", "logs_dir: orchestrator.yaml/logs", [":2:", "is a file"]),
        ("Enrich", "En\x01rich", [":5:", "control character"]),
    ],
)
def test_a_fault_that_concerns_all_nodes_runs_nothing(lab, old, new, words):
    with pytest.raises(FatalError):
        loaded(lab, CLEAN.replace(old, new))
    said = lab.cli(code=2)
    for word in words:
        assert word in said
    assert not (lab.root / ".reconcile").exists()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"input_path": "Inbx"}, "Inbx: this input folder is not there"),
        ({"input_pattern": "*.{md,txt}"}, "*.md|*.txt"),
        ({"output_naming": "{titel}.md"}, 'Did you mean "title"'),
        ({"model": "opus"}, "agent_params"),
    ],
)
def test_a_dry_run_warns_of_a_likely_slip(lab, keys, words):
    lab.configure(copier(**keys))
    assert words in lab.cli("--dry-run")

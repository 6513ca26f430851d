"""A timer starts a tick every minute, so such a tick loads nothing that only people need."""

import re

import pytest

from tests.support.lab import copier


@pytest.mark.parametrize("arguments", [(), ("--vault", ".", "--timer"), ("--vault=.",)])
def test_a_plain_tick_with_work_to_do_loads_neither_typer_nor_rich(lab, arguments):
    lab.configure(copier())
    lab.write("In/a.md", "A note.\n")
    said = lab.cli(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert "COMPLETED" in said
    packages = set(re.findall(r"^import time:.*\| +(\w+)", said, re.MULTILINE))
    assert "reconcile" in packages
    assert not packages & {"typer", "click", "rich", "genai_prices"}

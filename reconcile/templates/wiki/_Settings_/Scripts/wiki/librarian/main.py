"""The two commands, `index` and `check`.

Neither prints anything, nor writes a file that would stay the same. So a run that finds nothing to
do leaves no log.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from . import index, readings, report
from .vault import Vault


def main() -> None:
    command = sys.argv[1:]
    if command not in (["index"], ["check"]) or "RECONCILE_CONTEXT" not in os.environ:
        sys.exit("Start this with `reconcile run INDEX` or `reconcile run CHECK`.")
    context = json.loads(Path(os.environ["RECONCILE_CONTEXT"]).read_text(encoding="utf-8"))
    vault = Vault(Path(), not_downloaded=context["not_downloaded"])
    input_path = os.environ["RECONCILE_INPUT"]

    if command == ["index"]:
        index.update(vault, only_page=input_path)
        return

    owed = [job for node in context["upstream"].values() for job in node["missing"]]
    fingerprints = readings.catch_up(vault, Path(os.environ["RECONCILE_STATE"]), owed)
    # With an input, the log has started this run, and the report is not due.
    if not input_path:
        report.write(vault, fingerprints)

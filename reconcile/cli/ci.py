"""What a tick with `--ci` reports besides its usual output."""

import os
import subprocess

from reconcile.config.types import Config
from reconcile.model.errors import Problem
from reconcile.model.text import count, one_line
from reconcile.tick.loop import TickSummary
from reconcile.vault.escaping import code_span
from reconcile.vault.files import STATE_FOLDER, Vault

MOST_JOBS_IN_SUMMARY = 100
GIT_TIMEOUT_SECONDS = 60
_KEPT_STATE = ("lineage", "versions")


def folders_ignored_by_git(vault: Vault, config: Config) -> list[Problem]:
    """A warning for each folder that we write and git ignores. In CI, that work is lost."""
    folders = {node.output_path for node in config.nodes.values() if node.output_path}
    folders.add(config.settings.tasks_dir)
    # Git is asked about a note in each folder, since a rule may match only the files in it.
    # It refuses a path outside the repository.
    samples = [f"{folder}/a.md" for folder in sorted(folders) if not folder.startswith(("/", "."))]
    samples.append(f"{STATE_FOLDER}/manifest.jsonl")
    # A rule for any folder of such a name would take these too.
    samples += [f"{STATE_FOLDER}/{name}/a" for name in _KEPT_STATE if (vault.state / name).is_dir()]

    remedy = "What is written there is lost after this job. Take it out of .gitignore."
    return [
        Problem(os.path.dirname(path), "git ignores it", remedy)
        for path in _ignored_among(vault, samples)
    ]


def _ignored_among(vault: Vault, paths: list[str]) -> list[str]:
    try:
        answer = subprocess.run(
            ["git", "-C", str(vault.root), "check-ignore", "-z", "--stdin"],
            input="\0".join(paths).encode(),
            capture_output=True,
            timeout=GIT_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        # The tick's work is done. A check that cannot be made must not fail it.
        return []
    return [path for path in os.fsdecode(answer.stdout).split("\0") if path]


def write_step_summary(summary: TickSummary) -> None:
    """Under GitHub Actions, add the tick's runs, owed jobs and problems to the workflow's page."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    lines = [
        f"## reconcile: {count(len(summary.runs), 'run')}, {len(summary.jobs)} still owed",
        "",
        *_table(summary),
        "",
    ]
    for problem in (*summary.errors, *summary.warnings):
        lines.append(f"- {_as_code(str(problem))}")
    with open(path, "a", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")


def _table(summary: TickSummary) -> list[str]:
    rows = [_row(run.node, run.input or "", run.status, run.message) for run in summary.runs]
    for planned in summary.jobs[:MOST_JOBS_IN_SUMMARY]:
        rows.append(_row(planned.job.node, planned.job.path, planned.state, planned.reason))
    if not rows:
        return []
    return ["| Node | Input | Status | Reason |", "|---|---|---|---|", *rows]


def _row(*cells: str) -> str:
    # A bar ends a cell even inside of code.
    escaped = [_as_code(cell).replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def _as_code(text: str) -> str:
    """In prose, GitHub would make links of `@name` and `#12`, however they were escaped."""
    line = one_line(text)
    return code_span(line) if line else ""

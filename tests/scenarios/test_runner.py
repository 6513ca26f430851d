"""A run needs only its spec: no tick, no manifest and no task note."""

import msgspec
import pytest

from reconcile.changes.workspaces.base import ExpectedChanges
from reconcile.lifecycle.context import workspace_contents
from reconcile.model import subjects
from reconcile.model.jobs import Job
from reconcile.run.context import read_context
from reconcile.run.local import LocalRunner
from reconcile.run.sandbox.confinement import Confinement
from reconcile.run.spec import Brief, RunResult, RunSpec, make_spec
from tests.support.lab import copier, until


def through_json(value, kind):
    return msgspec.json.decode(msgspec.json.encode(value), type=kind)


@pytest.mark.parametrize("isolation", ["workspace", "none"])
def test_a_spec_that_was_sent_as_json_gives_a_result_that_can_be(lab, isolation):
    lab.configure(copier(body="echo result > b.md", isolation=isolation))
    lab.write("In/a.md", "text\n")
    survey = lab.survey()
    node = survey.config.nodes["A"]
    job = Job("A", subjects.of_request("r"), "manual", path="In/a.md")

    runner = LocalRunner(lab.vault)
    workspace = runner.choose_workspace(node, survey.config.default_executor(node))
    workspace.refresh(workspace_contents(survey, node, job))
    spec = make_spec(
        read_context(survey.config, survey.reader, node, job, now=0),
        run="r1",
        role="work",
        executor=survey.config.default_executor(node),
        state=None,
        brief=Brief("Do it."),
        workspace=workspace.baseline(ExpectedChanges(folder="", files=["b.md"], digests={})),
        working_folder=str(workspace.root),
        more_folders=(),
        confinement=Confinement(),
    )
    runner.prepare(through_json(spec, RunSpec))
    runner.start("r1", lab.home / "transcript")
    until(lambda: not runner.check_alive("r1"))
    result = runner.result("r1", frozenset())

    assert lab.prompt() == "Do it."
    assert result.failure is None
    assert [change.path for change in result.changes.changes] == ["b.md"]
    assert through_json(result, RunResult) == result
    assert (lab.root / "b.md").exists() == (isolation == "none")
    assert not lab.vault.state.exists()

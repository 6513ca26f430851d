"""`--ci`, on fresh clones."""

from tests.support.lab import BLOCK, COPY, copier, git


def push_a_note_and_clone(lab, number):
    """Commit all, and go on in a fresh clone."""
    lab.write(f"In/{number}.md", f"text {number}\n")
    git(lab.root, "add", "-A")
    git(lab.root, "commit", "-m", "notes, outputs and state")
    git(lab.home, "clone", lab.root, f"clone{number}")
    lab.root = lab.home / f"clone{number}"


def test_three_ci_runs_on_fresh_clones_repeat_no_finished_work(lab):
    flaky = copier("B", 'test -z "$BROKEN" && ' + COPY, output_path="More", settle_seconds=600)
    lab.configure(copier(settle_seconds=600), flaky, runs_on="ci")
    git(lab.root, "init")
    summary = lab.home / "summary.md"

    push_a_note_and_clone(lab, 0)
    lab.cli("--ci", BROKEN="", GITHUB_STEP_SUMMARY=str(summary))
    assert sorted(lab.new_runs()) == ["A:In/0.md", "B:In/0.md"]

    push_a_note_and_clone(lab, 1)
    lab.cli("--ci", code=1, BROKEN="yes", GITHUB_STEP_SUMMARY=str(summary))
    assert sorted(lab.new_runs()) == ["A:In/1.md", "B:In/1.md"]

    push_a_note_and_clone(lab, 2)
    lab.edit(lab.task("B - 1"), "status: FAILED", "status: QUEUED")
    lab.cli("--ci", BROKEN="", GITHUB_STEP_SUMMARY=str(summary))
    assert sorted(lab.new_runs()) == ["A:In/2.md", "B:In/1.md", "B:In/2.md"]
    assert "| `B` | `In/1.md` | `FAILED` |" in summary.read_text()


def test_ci_warns_of_an_output_folder_that_git_ignores(lab):
    lab.configure(copier())
    git(lab.root, "init")
    lab.write(".gitignore", "Out/\n")
    assert "Out: git ignores it" in lab.cli("--ci")


def test_ci_waits_for_the_lock(lab):
    lab.configure(copier(body=BLOCK + COPY), copier("B"))
    lab.write("In/a.md", "text\n")
    first = lab.start("--only", "A")
    lab.until_blocked()
    second = lab.start("--ci")
    lab.unblock()
    assert "COMPLETED A" in first.communicate()[0]
    assert "COMPLETED B" in second.communicate()[0]

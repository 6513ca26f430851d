"""What a run gets to see, and where it works."""

import os

from tests.support.lab import copier
from tests.support.nodes import editor


def test_a_run_never_sees_what_is_private_or_left_by_an_earlier_run(lab):
    body = '{ grep -Rs hidden .; find . -type f; } > "$LAB/seen"; echo hidden > left.md; exit 1'
    lab.configure(copier(body=body.replace("hidden", "hid''den")), private=["health/"])
    for path in ("Health/h.md", ".stversions/Health/h.md", ".obsidian/x", ".git/x", ".trash/x.md"):
        lab.write(path, "hidden\n")
    lab.write("secrets.yaml", "vars: {a: hidden}")
    lab.write(".claude/settings.json", "{}")
    lab.write("In/a.md", "text\n")
    (lab.root / "link.md").symlink_to("Health/h.md")
    lab.tick()
    lab.wait(61)
    assert len(lab.tick()) == 1
    seen = (lab.home / "seen").read_text()
    assert "hidden" not in seen
    assert "left.md" not in seen
    assert "./.claude/settings.json" in seen
    assert "private" in lab.cli("run", "A", "--input", "Health/h.md", code=1)


def test_what_was_left_out_of_a_workspace_is_not_read_as_deleted(lab):
    lab.configure(
        copier(body='find . -type f > "$RECONCILE_OUTPUT"', reads=["Topics/", "*.png"]),
        workspace_attachment_mb=0.001,
    )
    for path in ("Topics/t.md", "Diary/d.md", "old.png", "shown.png"):
        lab.write(path, "x" * 2000)
    lab.write("In/a.md", "![[shown.png]]\n")
    lab.tick()
    listed = lab.read("Out/a - A.md")
    assert "t.md" in listed
    assert "d.md" not in listed
    assert "shown.png" in listed
    assert "In/a.md" in listed
    # An attachment past the limit may be left out, but then the prompt says so.
    assert ("old.png" in listed) != ("1 older attachments" in lab.prompt())
    assert lab.names("Diary") == ["d.md"]
    assert "old.png" in lab.names(".")


def test_isolation_none_runs_in_the_vault_and_may_write_outside_it(lab):
    outside = str(lab.home / "outside")
    lab.configure(copier(output_path=outside))
    assert "isolation: none" in lab.cli(code=2)
    lab.configure(
        copier(output_path=outside, isolation="none"),
        editor("echo more >> In/a.md", name="B", isolation="none", input_type="updated_file"),
        max_concurrent=1,
    )
    lab.write("In/a.md", "text\n")
    assert len(lab.tick()) == 2
    assert lab.tick() == []
    assert os.listdir(outside) == ["a - A.md"]
    assert lab.read("In/a.md") == "text\nmore\n"

"""Which files are inputs, and which never are."""

from tests.support.lab import copier


def test_patterns_mean_what_they_do_in_ai4pkm(lab):
    keys = {"input_pattern": "*.pdf|*.md", "trigger_exclude_pattern": "*-EIC* | */old/*"}
    lab.configure(copier(input_path=["P/*/In", ".inbox"], **keys), ignore=["Templates/"])
    lab.write(".reconcileignore", "# mine\ndraft*\n")
    wanted = [".inbox/a.md", "P/x/In/deep/b.PDF", "P/y/In/c.md"]
    others = ["a-EIC.md", "old/a.md", "a.txt", "Templates/a.md", "draft.md", ".hidden/a.md"]
    for path in (*wanted, *(f"P/x/In/{name}" for name in others), "P/x/y/In/a.md"):
        lab.write(path, path)
    assert sorted(planned.job.path for planned in lab.owed()) == wanted


def test_private_as_a_comma_list_hides_each_folder(lab):
    lab.configure(copier(input_path="."), private="Secret, Diary")
    for folder in ("Secret", "Diary", "Open"):
        lab.write(f"{folder}/a.md", folder)
    assert lab.tick() == ["A:Open/a.md"]

"""A note that is not valid UTF-8 is worked on like any other."""

from tests.support.lab import copier, node


def test_a_note_runs_once_and_again_when_only_a_stray_byte_changes(lab):
    lab.configure(copier(input_type="updated_file"))
    lab.write("In/a.md", b"---\ntitle: Caf\xe9\n---\nCaf\xe9\n")
    assert lab.tick() == ["A:In/a.md"]
    assert lab.tick() == []

    lab.write("In/a.md", b"---\ntitle: Caf\xe9\n---\nCaf\xe8\n")
    assert lab.tick() == ["A:In/a.md"]


def test_a_marker_with_a_stray_byte_runs_once_and_is_removed(lab):
    keys = {
        "trigger_content_pattern": "%%.*#ai.*%%",
        "post_process_action": "remove_trigger_content",
    }
    lab.configure(node("A", "true", ai=True, input_path="In", **keys))
    lab.write("In/a.md", b"Caf\xe9\n%% #ai r\xe9sum\xe9 %%\n")
    assert lab.tick() == ["A:In/a.md"]
    assert r"%% #ai r\xe9sum\xe9 %%" in lab.prompt()
    assert (lab.root / "In/a.md").read_bytes() == b"Caf\xe9\n"
    assert lab.tick() == []

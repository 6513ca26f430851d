"""Which of the files that a run deletes count as moved, and which go to the trash."""

from tests.support.lab import node


def test_a_deleted_duplicate_of_a_moved_file_goes_to_the_trash(lab):
    body = "mv Old/a.md Old/kept.md; rm Old/b.md"
    lab.configure(node("A", body, input_path="In", output_type="none"))
    lab.write("Old/a.md", "same\n")
    lab.write("Old/b.md", "same\n")
    lab.write("In/go.md", "go\n")

    lab.tick()

    assert lab.names("Old") == ["kept.md"]
    assert lab.names(".trash/Old") == ["b.md"]


def test_a_deleted_duplicate_of_an_input_with_move_to_goes_to_the_trash(lab):
    lab.configure(node("A", "rm Old/b.md", input_path="In", output_type="none", move_to="Done"))
    lab.write("Old/b.md", "same\n")
    lab.write("In/a.md", "same\n")

    lab.tick()

    assert lab.names("Done") == ["a.md"]
    assert lab.names(".trash/Old") == ["b.md"]

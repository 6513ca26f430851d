"""What the tests of `refresh` share."""

from tests.support.lab import COPY, copier

# What makes a node owe a run when its input changes.
REFRESHING = {"refresh": True}

SOURCE = "In/tides.md"
SUMMARY = "Out/tides - A.md"
TEXT = "# Tides\n\nHigh water is at six.\nThe moon pulls the sea.\nBoats leave from the quay.\n"


def summariser(name="A", body=COPY, **keys):
    """A node that writes its output afresh, as a copy of the input."""
    return copier(name, body, **(REFRESHING | keys))


def summarised(lab, *nodes, **settings):
    """Configure the vault, and have the source processed once."""
    lab.configure(*(nodes or [summariser()]), **settings)
    lab.tick()
    lab.write(SOURCE, TEXT)
    lab.tick()


def stored_texts(lab):
    """All the texts that `.reconcile/versions` holds."""
    files = (lab.root / ".reconcile/versions").glob("*/*")
    return sorted(file.read_text() for file in files if file.is_file())

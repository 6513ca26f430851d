"""What an agent has added to the body of its task note.

AI4PKM's prompts ask for that, as a log of the work. But the note is also a remote control, so the
agent's copy is never applied: its new lines are taken out, and go into the real note as a quote.

A run in the vault itself has written into the real note. There is nothing to carry over then.
"""

from reconcile.changes.diff import differences
from reconcile.model.secrets import hide
from reconcile.run.spec import RunResult
from reconcile.tasks.write import Addition
from reconcile.vault.encoding import printable
from reconcile.vault.note import read_note

LONGEST_ADDITION = 20_000  # characters, of one run


def of_run(run: str, result: RunResult, secrets: tuple[str, ...]) -> Addition | None:
    """`result` is as the runner gave it, since the guards take the task note out."""
    path = result.status_path
    change = next((each for each in result.changes.changes if each.path == path), None)
    given = result.blobs.get(change.before) if change else None
    if given is None:
        return None

    old = _lines_of_body(path, given)
    new = _lines_of_body(path, result.status_data)
    passages = [
        "\n".join(new[difference.new_start : difference.new_end]).strip("\n")
        for difference in differences(old, new, is_filler=lambda line: not line)
    ]
    # Hidden first, or the cut could leave half a secret.
    text = hide(printable("\n\n".join(filter(None, passages))), secrets)
    if len(text) > LONGEST_ADDITION:
        notice = f"(The rest is over the limit of {LONGEST_ADDITION:,} characters.)"
        text = f"{text[:LONGEST_ADDITION].rstrip()}\n\n{notice}"
    return Addition(run, text) if text else None


def _lines_of_body(path: str, data: bytes) -> list[str]:
    # Without the spaces at their ends, which some tools trim throughout a file that they edit.
    return [line.rstrip() for line in read_note(path, data).body.split("\n")]

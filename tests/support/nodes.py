"""Nodes that several test modules use. Each function returns a node's keys."""

from tests.support.lab import node

APPEND = 'echo "$RECONCILE_NODE" >> "$RECONCILE_INPUT"'
LIST = 'cat "$RECONCILE_CONTEXT" > "$RECONCILE_OUTPUT"'


def says(status, message):
    """The script of an agent that reports through its task note."""
    return f'printf -- "---\\nstatus: {status}\\nmessage: {message}\\n---\\n" > "$RECONCILE_TASK"'


def watcher(name="A", body="true", **keys):
    """Runs for each new note of In, and has no output."""
    return node(name, body, **{"input_path": "In", **keys})


def editor(body, name="A", **keys):
    """Must change each new note of In where it stands."""
    return node(name, body, **{"input_path": "In", "output_type": "update_file", **keys})


def appender(name, **keys):
    """Adds its own name to each note of In that has changed."""
    return node(name, APPEND, input_path="In", input_type="updated_file", **keys)


def daily(**keys):
    """D, which writes what it was told into Days at one o'clock each night."""
    return node("D", LIST, **{"cron": "0 1 * * *", "output_path": "Days", **keys})


def answerer(name="R", **keys):
    """Has no trigger, and writes a note into Out when it is asked to run."""
    return node(name, 'echo answer > "$RECONCILE_OUTPUT"', output_path="Out", **keys)

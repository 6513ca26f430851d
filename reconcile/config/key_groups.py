"""The purposes by which the manual and the skill group the keys, each with its pages under docs/.

`keys.py` says where a group begins. It lasts until the next one does, so no key can lack one. A
group may be taken up again further down, since the keys keep the order in which they are printed.
"""

from msgspec import Struct


class Group(Struct, frozen=True):
    """Keys of one section that serve one purpose."""

    title: str
    pages: tuple[str, ...]  # those that explain it, as links from docs/


# Of a node.
NAME = Group("Name", ("changing-the-config.md",))
PROMPT = Group("Prompt", ("runs.md#prompt", "placeholders.md", "workflows.md"))
TRIGGERS = Group("What starts a run", ("triggers.md", "days.md", "refresh.md"))
SCRIPTS = Group(
    "Scripts and sources",
    ("runs.md#scripts", "workflows.md#use-a-script-as-a-command", "sources.md"),
)
WAITS = Group(
    "Waits, caps and retries", ("triggers.md", "approvals.md#cap-the-spending-and-hear-of-trouble")
)
AGENT = Group("Who runs it, and with what", ("executors.md", "subscriptions.md", "workflows.md"))
OUTPUT = Group("Output", ("runs.md#success", "answers.md", "links.md"))
REACH = Group("What a run can reach", ("runs.md#workspace", "sandbox.md"))
CONTROL = Group("Checks, review and approval", ("approvals.md",))
EDITS = Group("Edits after the run", ("edits.md",))
TASK_NOTES = Group(
    "Task notes and logs", ("runs.md#task-notes", "runs.md#quiet-scripts", "logs.md")
)

# Of `orchestrator`.
FOLDERS = Group("Where things are kept", ("getting-started.md#what-it-keeps-in-your-vault",))
CAPS = Group("Caps", ("approvals.md#cap-the-spending-and-hear-of-trouble", "triggers.md#backlog"))
MACHINE = Group("Clock and machine", ("morning-after.md#times", "sync.md"))
FILES = Group("Which files count", ("triggers.md#which-files",))
EVERY_RUN = Group("For every run", ("runs.md", "links.md", "undo.md"))
REQUESTS = Group(
    "Requests and notifications",
    ("approvals.md", "recipes.md#ask-a-question-and-let-it-find-its-node"),
)

# Of an executor.
CLI = Group("A built-in with other settings", ("executors.md#declaring-an-executor",))
PROGRAM = Group("Any program", ("executors.md#declaring-an-executor",))
SERVER = Group("A model's server", ("local-models.md",))
USE = Group("Model and limits", ("executors.md#agent_params", "subscriptions.md"))

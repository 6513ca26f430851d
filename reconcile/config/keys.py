"""The keys that a user can write, with their types, defaults and descriptions.

This is their only list: loading, the JSON Schema and the tables of docs/config.md are all made from
it. The names are also printed by `reconcile config --json`, in this order, and hashed into
fingerprints.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from reconcile.config import key_groups as groups

Allowance = Literal["web", "shell", "all"]
InputType = Literal[
    "new_file",
    "updated_file",
    "deleted_file",
    "daily_file",
    "daily_files",
    "date_range",
    "vault_wide",
    "manual",
]
SandboxLevel = Literal["off", "vault", "strict"]
CheckLevel = Literal["off", "warn", "revise", "hold"]
Texts = tuple[str, ...]  # a single value stands for a list of one

# The upper limits keep out infinity, and numbers that would overflow a date.
Count = Annotated[int, Meta(ge=0, le=10**9)]
Positive = Annotated[int, Meta(ge=1, le=10**9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Share = Annotated[float, Meta(gt=0, le=1)]
ExitCode = Annotated[int, Meta(ge=1, le=255)]


def doc(text: str, group: groups.Group | None = None) -> Meta:
    """A key's description, as editors and docs/config.md show it.

    Without `group`, the key is in the group of the key above it.
    """
    return Meta(description=text, extra={"group": group})


class Keys(Struct, kw_only=True):
    """A section of the config. Every key has a default, so that any of them can be left out."""


class Settings(Keys, kw_only=True):
    """The `orchestrator` section."""

    prompts_dir: Annotated[
        str, doc("Prompt notes, whose names end with a node's id.", groups.FOLDERS)
    ] = "_Settings_/Prompts"
    tasks_dir: Annotated[str, doc("Task notes.")] = "_Settings_/Tasks"
    logs_dir: Annotated[str, doc("Run logs, and `orchestrator/`.")] = "_Settings_/Logs"
    skills_dir: Annotated[str, doc("Skills that nodes can name.")] = "_Settings_/Skills"
    agents_dir: Annotated[str, doc("Nodes written as notes.")] = "_Settings_/Agents"
    modules_dir: Annotated[str, doc("Prompt modules for the whole vault.")] = "_Settings_/Modules"
    dashboard: Annotated[str, doc("The dashboard note; `false` for none.")] = (
        "_Settings_/Reconcile.md"
    )

    max_concurrent: Annotated[Positive, doc("Runs at once, in the whole vault.", groups.CAPS)] = 3
    max_runs_per_day: Annotated[Count, doc("AI runs a day. Scripts are free.")] = 100
    max_cost_per_day: Annotated[Amount | None, doc("US dollars a day, told or estimated.")] = None
    backlog_limit: Annotated[Count, doc("A larger backlog waits for `backfill`.")] = 10
    bulk_limit: Annotated[
        Count, doc("If one scan finds more notes changed for an AI node, they wait for `backfill`.")
    ] = 100

    timezone: Annotated[str, doc("For slots and days. Default: the machine's.", groups.MACHINE)] = (
        ""
    )

    ignore: Annotated[
        Texts, doc("Gitignore patterns that never trigger anything.", groups.FILES)
    ] = ()
    private: Annotated[Texts, doc("Like `ignore`, and never copied into a workspace.")] = ()
    ignore_properties: Annotated[
        Texts, doc("Properties whose change does not count as an edit.")
    ] = (
        "updated",
        "modified",
        "date modified",
    )
    id_property: Annotated[
        str, doc("A note that is renamed and edited stays the same note if it keeps this property.")
    ] = ""

    update_links: Annotated[
        bool, doc("Rewrite the links that a run would break.", groups.EVERY_RUN)
    ] = True

    runs_on: Annotated[
        str,
        doc(
            "The one host whose ticks do anything, or `ci`. `install --runs-on` sets it.",
            groups.MACHINE,
        ),
    ] = ""

    router: Annotated[
        str, doc("The node that gets requests which no keyword matches.", groups.REQUESTS)
    ] = ""
    notify: Annotated[Texts, doc("Apprise URLs that are told when a trouble comes.")] = ()
    queued_statuses: Annotated[
        Texts, doc("More statuses, such as `TBD`, that make a task note run as `QUEUED` does.")
    ] = ()

    keep_days: Annotated[
        Amount, doc("How long logs and `undo` are kept, at least.", groups.EVERY_RUN)
    ] = 30
    workspace_attachment_mb: Annotated[Amount, doc("Attachments copied into a workspace.")] = 500
    vars: Annotated[dict[str, str], doc("Values for `{{vars.NAME}}`.")] = {}


class ExecutorKeys(Keys, kw_only=True):
    """An entry of `executors`: a `command`, an `api`, or a built-in with other settings."""

    base: Annotated[str, doc("The built-in executor that it behaves like.", groups.CLI)] = ""
    binary: Annotated[str, doc("The program to start in place of the built-in's.")] = ""
    args: Annotated[Texts, doc("More arguments for it.")] = ()
    env: Annotated[dict[str, str], doc("More environment variables.")] = {}

    command: Annotated[
        Texts,
        doc("Any program. It gets the prompt on standard input, or as `{prompt}`.", groups.PROGRAM),
    ] = ()
    output_from: Annotated[
        Literal["files", "stdout"], doc("With `stdout`, what it prints is the reply.")
    ] = "files"
    trouble_exit_codes: Annotated[
        tuple[ExitCode, ...], doc("With these, the command says that it is down.")
    ] = ()

    api: Annotated[str, doc("The base URL of an OpenAI-compatible server.", groups.SERVER)] = ""
    api_key: Annotated[str, doc("For that server. Keep it in `secrets.yaml`.")] = ""

    model: Annotated[str, doc("Short for `model` in its `agent_params`.", groups.USE)] = ""
    agent_params: Annotated[dict[str, Any], doc("Defaults for those of its nodes.")] = {}

    max_input_tokens: Annotated[
        Positive | None, doc("A longer prompt fails its job.", groups.SERVER)
    ] = None

    ai: Annotated[bool, doc("Whether its runs count toward the daily budgets.", groups.USE)] = True
    hours: Annotated[str, doc("As `22:00-06:00`: its runs start only then.")] = ""
    max_utilization: Annotated[
        Share | None, doc("It rests once this share of its subscription is used.")
    ] = None


class Review(Keys, kw_only=True):
    """A node's `review`."""

    executor: Annotated[str, doc("Who reviews. Default: the node's executor.")] = ""
    prompt: Annotated[str, doc("What to check: a prompt file's id, or the text itself.")] = ""
    max_rounds: Annotated[Positive, doc("Reviews before a person is asked.")] = 2
    agent_params: Annotated[dict[str, Any], doc("For the reviewer, such as `model`.")] = {}


class Checks(Keys, kw_only=True):
    """A node's `checks`."""

    links: Annotated[
        CheckLevel | None, doc("Links to no note or heading. Default `warn`; scripts `off`.")
    ] = None
    tags: Annotated[CheckLevel | None, doc("Tags that are new to the vault. Default `off`.")] = None
    active_content: Annotated[
        CheckLevel | None, doc("Scripts, remote images and frames. Default `warn`; scripts `off`.")
    ] = None


class OnFailure(Keys, kw_only=True):
    """A node's `on_failure`."""

    set_properties: Annotated[dict[str, Any], doc("May use `{{error}}`.")] = {}
    add_tags: Annotated[Texts, doc("As on a node.")] = ()
    remove_tags: Annotated[Texts, doc("As on a node.")] = ()
    move_to: Annotated[str, doc("As on a node.")] = ""


class Worker(Keys, kw_only=True):
    """An entry of a node's `workers`."""

    label: Annotated[str, doc("Added to the node's id and to the output's name.")] = ""
    executor: Annotated[str, doc("Default: the node's.")] = ""
    output_path: Annotated[str, doc("Default: the node's.")] = ""
    agent_params: Annotated[dict[str, Any], doc("Merged over the node's.")] = {}


class Links(Keys, kw_only=True):
    """A node's `wait_for_links`."""

    property: Annotated[Texts | str, doc("The input's properties that hold ids or links.")] = ""
    until: Annotated[dict[str, Any], doc("What each linked note must match, as in `when`.")] = {}
    within: Annotated[Texts, doc("The folders of those notes. Default: `input_path`.")] = ()


class Linked(Keys, kw_only=True):
    """A node's `trash_linked` or `include_linked`."""

    folder: Annotated[str, doc("Where to look; written like `move_to`.")] = ""
    property: Annotated[str, doc("The property that links to the input, by name or id.")] = ""
    name_starts: Annotated[str, doc("A note without it counts if its name starts so.")] = ""


class Workflow(Keys, kw_only=True):
    """A node's `workflow`."""

    note: Annotated[str, doc("The nearest note of this name above the input.")] = "WORKFLOW.md"
    step: Annotated[Texts, doc("Its steps that count, in order. Default: the node's id.")] = ()


class Source(Keys, kw_only=True):
    """A node's `source`."""

    type: Annotated[Literal["limitless", "feed", "page"] | None, doc("What it fetches.")] = None
    api_key: Annotated[str, doc("For `limitless`. Keep it in `secrets.yaml`.")] = ""
    api_base_url: Annotated[str, doc("For `limitless`.")] = "https://api.limitless.ai/v1"
    start_days_ago: Annotated[
        int, Meta(ge=0, le=3650), doc("For `limitless`: how far back its first poll goes.")
    ] = 7
    local_timezone: Annotated[str, doc("For `limitless`. Default: the vault's `timezone`.")] = ""
    urls: Annotated[Texts, doc("For `feed`: the RSS or Atom feeds.")] = ()
    full_text: Annotated[bool, doc("For `feed`: fetch each item's article.")] = False
    allow_private: Annotated[
        bool, doc("Follow a feed's or a note's link to a private address too.")
    ] = False


class NodeKeys(Keys, kw_only=True):
    """An entry of `nodes`. Any of its keys can also go in `defaults`."""

    name: Annotated[
        str, doc("Capitals in brackets at its end are the id: `Enrich (EIC)`.", groups.NAME)
    ] = ""
    id: Annotated[str, doc("The id, if the name has none.")] = ""
    was: Annotated[
        Texts, doc("Its former id, whose history it keeps. Its own id, if `workers` change.")
    ] = ()
    type: Annotated[Literal["agent", "command"], doc("Accepted from AI4PKM, without effect.")] = (
        "agent"
    )
    enabled: Annotated[bool, doc("With `false`, nothing runs and the state is kept.")] = True

    prompt: Annotated[
        str, doc("The prompt, or a prompt note's id. Default: the node's own id.", groups.PROMPT)
    ] = ""

    input_path: Annotated[
        Texts, doc("Folders to watch, recursively. `*` is one name.", groups.TRIGGERS)
    ] = ()
    input_type: Annotated[
        InputType | None, doc("When a file is owed a run. Default: when it is new.")
    ] = None
    input_pattern: Annotated[Texts, doc("File names, as `*.pdf|*.docx`.")] = ("*.md",)
    trigger_exclude_pattern: Annotated[Texts, doc("Paths to leave out, in the same form.")] = ()
    trigger_content_pattern: Annotated[str, doc("A regex: one run for each marker.")] = ""
    when: Annotated[dict[str, Any], doc("Properties that an input must have.")] = {}
    tagged: Annotated[Texts, doc("Tags, of which an input must have one.")] = ()
    input_window: Annotated[str, doc("As `7d`: a batch gets the files dated that recently.")] = ""
    cron: Annotated[str, doc("Five fields, `@daily` or `daily@07:00`.")] = ""
    catch_up: Annotated[Literal["latest", "all", "none"], doc("Missed slots to run.")] = "latest"
    trigger_wait_for: Annotated[Texts, doc("Nodes that must have finished first.")] = ()
    wait_timeout_minutes: Annotated[Amount, doc("How long to wait for those nodes.")] = 120
    wait_for_links: Annotated[Links | None, doc("Wait until linked notes match.")] = None

    input_var: Annotated[
        str, doc("The variable by which `run` names an input's `id`.", groups.SCRIPTS)
    ] = ""
    input_var_required: Annotated[
        bool, doc("With `false`, a value that names no one note gives a run without input.")
    ] = True
    batch_new: Annotated[bool, doc("One run takes all files that are new to the node.")] = False

    refresh: Annotated[
        bool,
        doc(
            "Run again when an input changes, on the same output. Your corrections stay.",
            groups.TRIGGERS,
        ),
    ] = False
    keywords: Annotated[Texts, doc("Whole words that route a request here.")] = ()

    settle_seconds: Annotated[
        Amount | None,
        doc(
            "How long a file must be still. Default 5; markers and tags 20; modified 120.",
            groups.WAITS,
        ),
    ] = None
    min_interval_minutes: Annotated[
        Amount | None, doc("Between a modified node's runs on one file. Default 30; scripts 0.")
    ] = None
    hours: Annotated[str, doc("As `22:00-06:00`: runs start only then.")] = ""
    max_visits: Annotated[Positive, doc("How often the node may appear in one chain.")] = 1
    backlog_limit: Annotated[Count | None, doc("As under `orchestrator`, for this node.")] = None
    bulk_limit: Annotated[Count | None, doc("As under `orchestrator`, for this node.")] = None
    max_parallel: Annotated[Positive, doc("Runs of this node at once.")] = 3
    max_runs_per_day: Annotated[Count | None, doc("This node's AI runs a day.")] = None
    max_cost_per_day: Annotated[Amount | None, doc("This node's US dollars a day.")] = None
    max_retries: Annotated[
        Count, doc("More tries after a failure: after 1 minute, then 5, then 25.")
    ] = 2
    keep_failed: Annotated[bool, doc("With `false`, a failed request waits for nobody.")] = True
    timeout_minutes: Annotated[float, Meta(gt=0, le=1e6), doc("Ends a run that takes longer.")] = 30
    stall_minutes: Annotated[Amount, doc("Ends a streaming CLI that prints nothing.")] = 15

    executor: Annotated[str, doc("A built-in, or a name under `executors`.", groups.AGENT)] = (
        "claude_code"
    )
    executor_property: Annotated[str, doc("The input's property that picks an executor.")] = ""
    executor_choices: Annotated[Texts, doc("The executors that it may pick.")] = ()
    fallback_executors: Annotated[
        Texts, doc("They take over, in order, while `executor` rests.")
    ] = ()
    keep_transcript: Annotated[
        bool, doc("With `false`, the CLI keeps no copy of the run in its own folder.")
    ] = True
    workflow: Annotated[Workflow | None, doc("A note picks modules, executor and model.")] = None

    command: Annotated[
        Texts, doc("A script. No shell runs it; `{input}` is the input.", groups.SCRIPTS)
    ] = ()
    source: Annotated[Source | None, doc("Fetches from outside, in place of a command.")] = None

    agent_params: Annotated[
        dict[str, Any], doc("Listed in the prompt; some become flags.", groups.AGENT)
    ] = {}
    allow: Annotated[tuple[Allowance, ...], doc("What the agent may do besides edit.")] = ()
    skills: Annotated[Texts, doc("Notes or `SKILL.md` folders in `skills_dir`.")] = ()
    mcp_servers: Annotated[Texts, doc("The servers of `.mcp.json` that the run gets.")] = ()
    env: Annotated[dict[str, str], doc("More environment variables.")] = {}
    workers: Annotated[tuple[Worker, ...], doc("Sibling nodes, each with its own output.")] = ()

    vars: Annotated[dict[str, str], doc("Values for `{{vars.NAME}}`.", groups.PROMPT)] = {}
    vars_from: Annotated[str, doc("The nearest note of this name above the input gives vars.")] = ""
    vars_property: Annotated[str, doc("The input's own property that gives vars.")] = ""
    modules: Annotated[Texts, doc("Notes that are added to the prompt.")] = ()
    module_dirs: Annotated[Texts, doc("Folders of modules, searched before `modules_dir`.")] = ()
    placeholders: Annotated[dict[str, Texts], doc("More names for the prompt and modules.")] = {}
    include_linked: Annotated[Linked | None, doc("Notes that are quoted with the input.")] = None

    output_path: Annotated[str, doc("The folder for outputs.", groups.OUTPUT)] = ""
    output_type: Annotated[
        Literal["new_file", "update_file", "daily_file", "none"] | None,
        doc("What a run must change. Default: `new_file` if there is an `output_path`."),
    ] = None
    output_naming: Annotated[str, doc("The output's name. Default: `{title} - {agent}.md`.")] = ""
    output_from: Annotated[
        Literal["files", "stdout"], doc("With `stdout`, what it prints is the output note.")
    ] = "files"
    answer: Annotated[dict[str, Any], doc("The fields of `{{answer.NAME}}`, with types.")] = {}

    reads: Annotated[
        Texts, doc("Gitignore patterns: all that is in the workspace.", groups.REACH)
    ] = ()
    writes: Annotated[Texts, doc("Gitignore patterns: other changes need approval.")] = ()

    logbook: Annotated[
        str, doc("A script's folder of logs, which outlast failure and undo.", groups.SCRIPTS)
    ] = ""

    isolation: Annotated[
        Literal["workspace", "none"],
        doc("With `none`, it runs in the vault: no merge, no undo.", groups.REACH),
    ] = "workspace"
    sandbox: Annotated[
        SandboxLevel | None,
        doc("What confines a run. Default: `vault` for an agent CLI where that works, else `off`."),
    ] = None
    sandbox_read: Annotated[Texts, doc("More paths that a sandboxed run may read.")] = ()
    sandbox_write: Annotated[Texts, doc("More paths, outside the vault, that it may write.")] = ()
    workdir: Annotated[str, doc("A git repository, in which the job gets a worktree.")] = ""
    branch: Annotated[str, doc("That worktree's branch.")] = "worktree-{{title}}"
    remove_worktree: Annotated[bool, doc("Remove it when the job is done, if clean.")] = True

    update_links: Annotated[
        bool | None, doc("As under `orchestrator`, for this node.", groups.OUTPUT)
    ] = None

    checks: Annotated[
        Checks | None, doc("What to look for in the text that a run adds.", groups.CONTROL)
    ] = None
    review: Annotated[Review | None, doc("A second agent checks the work.")] = None
    approval: Annotated[
        Literal["none", "before_run", "before_apply"], doc("When to ask a person.")
    ] = "none"
    approval_when: Annotated[dict[str, Any], doc("Ask only for inputs that match this.")] = {}
    may_request: Annotated[Texts, doc("Nodes that its agent may start without approval.")] = ()

    post_process_action: Annotated[
        Literal["remove_trigger_content"] | None,
        doc("Removes the marker that was answered.", groups.EDITS),
    ] = None
    set_properties: Annotated[dict[str, Any], doc("Set on the input; `null` removes.")] = {}
    commits_property: Annotated[str, doc("The input's property that lists the commits.")] = ""
    add_tags: Annotated[Texts, doc("Added to the input's `tags`.")] = ()
    remove_tags: Annotated[Texts, doc("Taken out of the input's text and properties.")] = ()
    rename_to: Annotated[str, doc("The input's new name, without extension.")] = ""
    move_to: Annotated[str, doc("The input's new folder; `../` starts from its own.")] = ""
    append_to: Annotated[str, doc("A note, or `note#heading`, at whose end text is added.")] = ""
    append_text: Annotated[str, doc("The text that `append_to` adds.")] = "{{answer}}"
    trash_linked: Annotated[
        Linked | None, doc("Notes linked to the input, which go to `.trash`.")
    ] = None
    provenance: Annotated[
        bool, doc("Write `sources` and `generated_by` into the notes that it makes.")
    ] = False
    on_failure: Annotated[OnFailure | None, doc("Edits to the input once the job fails.")] = None

    task_create: Annotated[bool, doc("Write a task note for each job.", groups.TASK_NOTES)] = True
    quiet: Annotated[
        bool | None,
        doc("A script's run that finds nothing leaves no note or log. Default: for sources."),
    ] = None
    task_priority: Annotated[Literal["high", "medium", "low"], doc("Orders the jobs.")] = "medium"
    task_archived: Annotated[bool, doc("Copied to the task note.")] = False
    log_pattern: Annotated[str, doc("The log's name. Also takes `{execution_id}`.")] = (
        "{timestamp}-{agent}.log"
    )


# Runs of a node with one of these keys never work on the same input at once.
KEYS_THAT_EDIT_THE_INPUT = (
    "post_process_action",
    "set_properties",
    "add_tags",
    "remove_tags",
    "rename_to",
    "move_to",
)


class ConfigFile(Keys, kw_only=True):
    """orchestrator.yaml."""

    orchestrator: Settings | None = None
    defaults: NodeKeys | None = None
    executors: dict[str, ExecutorKeys] = {}
    nodes: list[NodeKeys] = []
    vars: dict[str, str] = {}

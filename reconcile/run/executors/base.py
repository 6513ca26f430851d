"""What every executor is given, and what it gives back."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from reconcile.config.types import Executor
from reconcile.model.records import Limit, Scope
from reconcile.run.sandbox.confinement import Confinement

PROMPT_FILE = "prompt"  # in a run's scratch folder


class Launch(Struct, frozen=True, kw_only=True):
    """One run, as far as a command line depends on it. Its paths are as the run sees them."""

    executor: Executor  # `binary` is always set for a built-in
    cwd: Path  # the workspace, or the job's git worktree
    workspace: Path  # the run's copy of the vault
    # The run's own folder, for policy files and the like. It is outside the workspace, and holds
    # the PROMPT_FILE.
    scratch: Path
    environment: dict[str, str]  # what the process inherits, with all `env` settings
    more_folders: tuple[Path, ...] = ()  # it may edit these besides `cwd`
    allow: frozenset[str] = frozenset()  # of web, shell and all
    scripts: tuple[str, ...] = ()  # of skills: it may run these without `allow: [shell]`
    mcp: dict[str, dict[str, Any]] = {}  # entries of .mcp.json's `mcpServers`
    params: dict[str, Any] = {}
    input: str = ""  # relative to the workspace
    answer_schema: dict[str, Any] | None = None  # the JSON Schema that its last message must fit
    keeps_transcript: bool = True  # the CLI may save the conversation in its own folder
    confinement: Confinement = Confinement()
    # From a path of the run's to where we can read that file. In a sandbox the workspace has the
    # vault's own path, which leads us to the real vault.
    on_disk: Callable[[Path], Path] = Path

    @property
    def git_folder(self) -> Path | None:
        """That of the repository, if `cwd` is a worktree."""
        return self.more_folders[-1] if self.more_folders else None

    @property
    def has_read_only_repository(self) -> bool:
        """Whether the sandbox lets it write only what a commit in its worktree needs."""
        if self.git_folder is None:
            return False
        if self.confinement.is_strict:
            return True
        # If the workspace stands in for a part of the main checkout, a commit there would delete
        # all that the workspace lacks.
        checkout = self.git_folder.parent
        is_in_vault = checkout.is_relative_to(self.workspace)
        is_around_vault = self.workspace.is_relative_to(checkout)
        return self.confinement.mounts and (is_in_vault or is_around_vault)


class Needs(Struct, frozen=True, kw_only=True):
    """What a program needs of the machine if it is sandboxed. A path that is not there is left out.

    It has its workspace without asking, and can read its scratch folder. Its own program and the
    node's MCP servers are among the `commands` already.
    """

    commands: tuple[tuple[str, ...], ...] = ()  # that it starts
    readable: tuple[Path, ...] = ()  # unless they lead to something private
    writable: tuple[Path, ...] = ()  # also those in the scratch folder
    # By place, what the run is to find and write there instead. Only if the confinement `mounts`.
    shown_as: dict[Path, Path] = {}

    # The rest counts only under `strict`.
    obeyed: tuple[Path, ...] = ()  # what a later session would run or obey: it cannot be changed
    hidden: tuple[Path, ...] = ()  # within the above, such as old sessions
    variables: tuple[str, ...] = ()  # globs for those that it inherits

    def __add__(self, other: "Needs") -> "Needs":
        return Needs(
            commands=self.commands + other.commands,
            readable=self.readable + other.readable,
            writable=self.writable + other.writable,
            shown_as=self.shown_as | other.shown_as,
            obeyed=self.obeyed + other.obeyed,
            hidden=self.hidden + other.hidden,
            variables=self.variables + other.variables,
        )


class Closing(Struct, frozen=True, kw_only=True):
    """The events by which a CLI says that it is done. Each is given by some keys of its own."""

    success: dict[str, Any]
    going_on: tuple[dict[str, Any], ...] = ()  # after one of these, that success no longer stands
    # It may wait for tasks in the background, and then go on. This event tells of them, and has
    # the keys of `no_tasks` once there are none.
    tasks_changed: dict[str, Any] | None = None
    no_tasks: dict[str, Any] = {}


class Invocation(Struct, frozen=True, kw_only=True):
    """A process to start."""

    argv: list[str]
    env: dict[str, str] = {}  # added to the environment
    prompt_on_stdin: bool = True  # else its standard input is empty
    streams: bool = False  # it prints as it works, so silence means that it has stalled
    # For CLIs that retry for minutes: end the run once this regex has matched so many lines of
    # standard output or error.
    give_up: str = ""
    give_up_after: int = 1
    closing: Closing | None = None  # without it, only its exit ends a run well
    needs: Needs = Needs()


class Output(Struct, frozen=True, kw_only=True):
    """What a process left. Of very long output, the end is kept."""

    code: int
    stdout: str
    stderr: str
    scratch: Path
    gave_up: bool = False
    trouble_exit_codes: tuple[int, ...] = ()


class Session(Struct, frozen=True):
    """A conversation, as its CLI knows it."""

    id: str
    folder: str  # in which the CLI was started; empty if that is not known


class Tokens(Struct, frozen=True, kw_only=True):
    """What a run has used of one model, in the detail that a price needs."""

    model: str  # empty if the CLI does not say
    read: int = 0  # all of the input, the two cached parts included
    read_from_cache: int = 0
    written_to_cache: int = 0
    written: int = 0  # all of the output, reasoning included


class Report(Struct, frozen=True, kw_only=True):
    """What an executor reads from its output."""

    message: str = ""  # the agent's last words
    error: str = ""  # why the run failed
    trouble: str = ""  # set in place of `error` when it is the executor's: login, limit, network
    needs_login: bool = False  # of trouble: waiting will not mend it
    scope: Scope = "unknown"  # of trouble
    as_refusal: str = ""  # other words for the trouble, should it prove to be the job's
    is_hopeless: bool = False  # of an error: a retry would end the same
    warnings: tuple[str, ...] = ()  # they stand until a later run goes without them
    refused: tuple[str, ...] = ()  # the tools that its permission mode refused
    tokens: int | None = None
    tokens_by_model: tuple[Tokens, ...] = ()  # only if a price may be put on them
    cost: float | None = None
    is_subscription: bool = False  # so that nobody pays that cost
    limits: tuple[Limit, ...] = ()
    session: Session | None = None


class Driver(Protocol):
    """A module of this package."""

    def invoke(self, launch: Launch) -> Invocation:
        """The command line. May write files into `launch.scratch`.

        Raises FatalError if settings that the run depends on cannot be understood.
        """

    def read(self, output: Output) -> Report:
        """Make sense of the output. Never raises, whatever was printed."""

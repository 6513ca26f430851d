"""From a run's spec to the process that is to be started: command line, environment and sandbox."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from reconcile.changes import workspaces
from reconcile.changes.workspaces.base import Workspace
from reconcile.config.mcp_servers import MCP_FILE
from reconcile.model.errors import FatalError
from reconcile.model.text import as_list
from reconcile.run import state_file
from reconcile.run.executors import driver, options
from reconcile.run.executors.base import PROMPT_FILE, Invocation, Launch, Needs
from reconcile.run.process import RUN_VARIABLE
from reconcile.run.programs import find_program
from reconcile.run.runner import ExecutorUnusable
from reconcile.run.sandbox import variables
from reconcile.run.sandbox.command import Enclosure, enclose
from reconcile.run.spec import RunSpec
from reconcile.vault.files import Vault

# Either would show an agent the way from its workspace to the real vault.
_NOT_INHERITED = ("RECONCILE_VAULT", "OLDPWD")


class Prepared(Struct, frozen=True, kw_only=True):
    """A run that lacks only its start."""

    spec: RunSpec
    invocation: Invocation  # with its program's whole path
    environment: dict[str, str]
    enclosure: Enclosure


def prepare(vault: Vault, spec: RunSpec, scratch: Path) -> Prepared:
    """Fill the run's scratch folder. Raises ExecutorUnusable, FatalError or OSError."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    given = _hand_over(spec, scratch)
    workspace = workspaces.reopen(vault, spec.workspace)
    launch = _launch(vault, spec, workspace, scratch, environment=inherited | given)
    invocation = _invocation(launch)

    needs = [invocation.needs, _needs_of_any_run(launch, invocation)]
    enclosure = enclose(vault, workspace, launch, needs)
    if spec.confinement.is_strict:
        inherited = variables.kept(inherited, [glob for each in needs for glob in each.variables])
    # Some CLIs trust $PWD over the real working directory, and ours may be the vault.
    environment = inherited | given | enclosure.variables | {"PWD": spec.working_folder}
    return Prepared(spec=spec, invocation=invocation, environment=environment, enclosure=enclosure)


def _hand_over(spec: RunSpec, scratch: Path) -> dict[str, str]:
    """Write the files that the run is given. Returns the variables that it is given."""
    (scratch / PROMPT_FILE).write_bytes(spec.prompt.encode(errors="replace"))
    context_file = scratch / "context.json"
    context_file.write_bytes(msgspec.json.encode(spec.context_file))
    given = {
        **spec.executor.env,
        **spec.variables,
        RUN_VARIABLE: spec.run,
        "RECONCILE_CONTEXT": str(context_file),
    }
    if spec.executor.is_script:
        given |= state_file.hand_over(scratch, spec.state)
    return given


def _launch(
    vault: Vault, spec: RunSpec, workspace: Workspace, scratch: Path, environment: Mapping[str, str]
) -> Launch:
    place = spec.confinement.place_of(workspace.root, vault=vault.root)
    return Launch(
        executor=spec.executor,
        cwd=Path(spec.working_folder),
        workspace=place,
        scratch=scratch,
        environment=dict(environment),
        more_folders=tuple(map(Path, spec.more_folders)),
        allow=spec.allow,
        scripts=spec.scripts,
        mcp=spec.mcp,
        params=spec.params,
        input=spec.input,
        answer_schema=spec.answer_schema,
        keeps_transcript=spec.keeps_transcript,
        confinement=spec.confinement,
        on_disk=partial(_on_disk, workspace, place, Path(spec.working_folder)),
    )


def _on_disk(workspace: Workspace, place: Path, cwd: Path, path: Path) -> Path:
    is_in_worktree = cwd != place and path.is_relative_to(cwd)  # which may lie in the vault
    if is_in_worktree or not path.is_relative_to(place):
        return path
    return workspace.locate(path.relative_to(place).as_posix())


def _invocation(launch: Launch) -> Invocation:
    kind = launch.executor.kind
    try:
        invocation = driver(kind).invoke(launch)
    except FatalError as error:
        if error.problem.file == MCP_FILE:
            raise  # that concerns only the nodes which use the server
        # The CLI's own settings are broken. Without them, the user's deny rules would be lost.
        raise ExecutorUnusable(str(error)) from None
    name, *arguments = invocation.argv
    search_path = launch.environment.get("PATH")
    program = find_program(name, kind, launch.workspace, search_path, launch.on_disk)
    return structs.replace(invocation, argv=[program, *arguments])


def _needs_of_any_run(launch: Launch, invocation: Invocation) -> Needs:
    # The arguments are those of the config. The filled ones may hold a note's text.
    executor = launch.executor
    own_command = (invocation.argv[0], *executor.command[1:], *executor.args)
    return Needs(
        commands=(own_command, *_commands_of_node(launch)),
        writable=(state_file.own_folder(launch.scratch),),
        variables=options.variables_of_servers(launch),
    )


def _commands_of_node(launch: Launch) -> Iterator[tuple[str, ...]]:
    for server in options.mcp_servers(launch).values():
        if server.get("command"):
            yield tuple(map(str, (server["command"], *as_list(server.get("args")))))
    for script in launch.scripts:
        yield (str(launch.workspace / script),)
        yield from ((program,) for program in options.interpreters_of(script))

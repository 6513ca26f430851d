"""Puts a driver's command line inside the run's sandbox."""

from collections.abc import Sequence

from msgspec import Struct

from reconcile.changes.workspaces.base import Workspace
from reconcile.run.executors.base import Launch, Needs
from reconcile.run.sandbox import planted, rules, ssh
from reconcile.run.sandbox.choice import tool_named
from reconcile.vault.files import Vault


class Enclosure(Struct, frozen=True, kw_only=True):
    """The defaults stand for no sandbox."""

    prefix: tuple[str, ...] = ()  # the words before the driver's own
    variables: dict[str, str] = {}
    watched: planted.Watched = {}
    mount_points: tuple[str, ...] = ()  # as in `Rules`


def enclose(
    vault: Vault, workspace: Workspace, launch: Launch, needs: Sequence[Needs]
) -> Enclosure:
    """The sandbox for one run. May write into `launch.scratch`."""
    confinement = launch.confinement
    if confinement.tool is None:
        return Enclosure()

    tool = tool_named(confinement.tool)
    home = rules.home_of(launch.environment)
    needs = [*needs, Needs(writable=tuple(home / path for path in tool.KEYCHAINS))]
    variables = {}
    if confinement.mounts:
        needs.append(ssh.needs(launch.scratch))
        # To a repository around the vault, all that the workspace lacks would seem deleted.
        variables["GIT_CEILING_DIRECTORIES"] = str(vault.root.parent)
    elif confinement.is_strict:
        # The usual one is hidden, and no empty one can be put in its place.
        temporary_folder = launch.scratch / "tmp"
        temporary_folder.mkdir(mode=0o700, exist_ok=True)
        variables["TMPDIR"] = str(temporary_folder)
        needs.append(Needs(writable=(temporary_folder,)))

    of_run = rules.for_run(vault, workspace, launch, needs)
    return Enclosure(
        prefix=(confinement.program, *tool.options(of_run.policy)),
        variables=variables,
        watched=of_run.watched,
        mount_points=of_run.mount_points,
    )

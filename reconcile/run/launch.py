"""From a brief to a command line and its environment."""

import os
import shutil
from pathlib import Path

import msgspec
from msgspec import structs

from reconcile.config.builtins import BUILTINS
from reconcile.config.types import Executor
from reconcile.model.text import fill
from reconcile.run.context import RunContext
from reconcile.run.executors import driver
from reconcile.run.executors.base import Invocation, Launch
from reconcile.run.process import RUN_VARIABLE


class NotFound(Exception):
    """The program is not installed, as far as this tick can see."""


def environment(
    brief: RunContext, executor: Executor, run: str, workspace: Path, scratch: Path
) -> dict[str, str]:
    """Ours, the `env` settings and the variables of the run. Writes the context file."""
    (scratch / "context.json").write_bytes(msgspec.json.encode(brief.context()))
    node, job = brief.node, brief.job
    inherited = {k: v for k, v in os.environ.items() if k not in ("RECONCILE_VAULT", "OLDPWD")}
    return {
        **inherited,
        **executor.env,
        "RECONCILE_NODE": node.id,
        RUN_VARIABLE: run,
        "RECONCILE_EVENT": job.event,
        "RECONCILE_INPUT": job.path,
        "RECONCILE_OUTPUT_DIR": node.output_path,
        "RECONCILE_OUTPUT": brief.output,
        "RECONCILE_TASK": brief.task,
        "RECONCILE_DATE": f"{brief.time:%Y-%m-%d}",
        "RECONCILE_CONTEXT": str(scratch / "context.json"),
        "RECONCILE_WORKSPACE": str(workspace),
    }


def find_program(name: str, kind: str, folder: Path, search_path: str | None) -> str:
    """The program's absolute path. Raises NotFound with the remedy."""
    name = os.path.expanduser(name)
    found = shutil.which(str(folder / name) if "/" in name else name, path=search_path)
    if found:
        return os.path.abspath(found)
    shown = name.removeprefix(f"{folder}/")
    if "/" in name and (folder / name).is_file():
        raise NotFound(f"{shown} is not executable. Run chmod +x on it, or name its interpreter.")
    remedy = "Install it" if kind in BUILTINS else "Install it or mend the command"
    raise NotFound(
        f"{shown} was not found. {remedy}; under the timer, run `reconcile install` again "
        "so that it has your PATH."
    )


def invocation(brief: RunContext, launch: Launch) -> Invocation:
    """The command line, with its program found. Raises NotFound."""
    given = {name: value for name, value in brief.values().items() if name.startswith("vars.")}
    command = tuple(fill(word, given) for word in launch.executor.command)
    launch = structs.replace(launch, executor=structs.replace(launch.executor, command=command))
    made = driver(launch.executor.kind).invoke(launch)
    path = launch.environment.get("PATH")
    program = find_program(made.argv[0], launch.executor.kind, launch.workspace, path)
    return structs.replace(
        made, argv=[program, *made.argv[1:]], env={"PWD": str(launch.cwd), **made.env}
    )

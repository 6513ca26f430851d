"""Which sandbox a node's runs get on this machine.

A value that is set is honoured, or the job waits. Without one, an agent CLI gets `vault` wherever
nothing stands against that, and else runs as it would without this package.
"""

import importlib
import os
import shutil
import sys
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from reconcile.config.builtins import BUILTINS
from reconcile.config.keys import SandboxLevel
from reconcile.config.types import Config, Executor, Node
from reconcile.run.sandbox import named_paths, probe, programs, rules
from reconcile.run.sandbox.confinement import CannotConfine, Confinement, ToolName
from reconcile.run.sandbox.policy import Tool
from reconcile.vault.files import Vault


def tool_named(name: ToolName) -> Tool:
    """The module of this name."""
    return cast(Tool, importlib.import_module(f"reconcile.run.sandbox.{name}"))


def _tool_of_this_system() -> ToolName:
    return "seatbelt" if sys.platform == "darwin" else "bubblewrap"


class _Obstacle(NamedTuple):
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}"


class Sandboxes:
    """What this machine offers. Each probe is made when it is first needed, and only once."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._tool_name = _tool_of_this_system()
        self._faults: dict[tuple[SandboxLevel, bool, tuple[Path, ...]], str] = {}

    @cached_property
    def _tool(self) -> Tool:
        return tool_named(self._tool_name)

    @cached_property
    def _program(self) -> str:
        found = shutil.which(self._tool.PROGRAM)
        return os.path.abspath(found) if found else ""

    def choose(self, config: Config, node: Node, executor: Executor) -> Confinement:
        """For a run of the node by this executor. Raises CannotConfine."""
        if node.sandbox == "off":
            return Confinement()
        if node.sandbox is None and (reason := self._why_not_by_default(node, executor)):
            return Confinement(why_off=reason)

        level = node.sandbox or "vault"
        if obstacle := self._obstacle(level, node, executor):
            if node.sandbox is None:
                return Confinement(why_off=obstacle.cause, remedy=obstacle.remedy)
            cause = f"`sandbox: {level}` cannot be honoured: {obstacle}"
            raise CannotConfine(f"{cause}, or give the node `sandbox: off`")

        return Confinement(
            level=level,
            tool=self._tool_name,
            program=self._program,
            mounts=self._tool.CAN_MOUNT,
            readable=named_paths.readable(self._vault, node, config.never_read),
            writable=named_paths.writable(self._vault, node),
            private=config.never_read,
        )

    def obstacles(self, config: Config) -> dict[tuple[str, str], str]:
        """Why no run may start, by node and by executor. A node's script has the empty name."""
        found = {}
        for node in config.nodes.values():
            if node.sandbox is None and not node.sandbox_read and not node.sandbox_write:
                continue  # it would make do without, so the probe is spared
            executors = config.executors_of(node)
            if node.workflow:  # its note may name any
                executors += [config.executor_of(node, name) for name in config.executors]
            for executor in executors:
                try:
                    self.choose(config, node, executor)
                except CannotConfine as reason:
                    name = executor.name if executor.name in config.executors else ""
                    found[node.id, name] = str(reason)
        return found

    def why_not_strict(self, kind: str) -> str:
        """Why `init` should not write `strict` for this built-in executor; empty if it should."""
        node = Node()
        executor = Executor(kind, kind, binary=BUILTINS[kind].binary)
        if reason := self._why_not_by_default(node, executor):
            return reason
        obstacle = self._obstacle("strict", node, executor)
        return str(obstacle) if obstacle else ""

    def can_overlay(self, confinement: Confinement) -> bool:
        """Whether such a run's workspace may be an overlay. The probe writes in the cache."""
        return confinement.mounts and self._has_mounted_overlay

    @cached_property
    def _has_mounted_overlay(self) -> bool:
        return probe.can_overlay(self._tool, self._program, self._vault.cache)

    def _why_not_by_default(self, node: Node, executor: Executor) -> str:
        if executor.kind not in BUILTINS:
            return "only an agent CLI gets one unasked"
        if "all" in node.allow:
            return "it has `allow: [all]`"
        if node.isolation == "none":
            return "it has `isolation: none`"
        if not self._tool.IS_DEFAULT:
            return "on this system it is used only when asked for"
        return ""

    def _obstacle(self, level: SandboxLevel, node: Node, executor: Executor) -> _Obstacle | None:
        if node.isolation == "none":
            cause = "with `isolation: none` the run works in the real vault"
            return _Obstacle(cause, "Remove that")
        if rules.home_of(os.environ).is_relative_to(self._vault.root):
            cause = "the vault holds the home folder, with every login"
            return _Obstacle(cause, "Give it a folder of its own")
        if obstacle := self._obstacle_of_machine(level):
            return obstacle

        builtin = BUILTINS.get(executor.kind)
        if builtin and builtin.has_own_sandbox and (fault := self._fault(level, nested=True)):
            cause = f"{builtin.binary}'s own sandbox cannot start inside ours ({fault})"
            return _Obstacle(cause, self._tool.NO_NESTING)
        if snap := programs.snap_behind(executor):
            cause = f"{snap} is a snap, which cannot start in a sandbox"
            return _Obstacle(cause, "Install it in another way")
        return None

    def _obstacle_of_machine(self, level: SandboxLevel) -> _Obstacle | None:
        if not self._program:
            return _Obstacle(f"{self._tool.PROGRAM} was not found", self._tool.INSTALLING)
        fault = self._fault(level, reaching=(self._vault.root, self._vault.cache))
        if not fault:
            return None
        if plain_fault := self._fault("vault"):
            return _Obstacle(f"{self._program} fails here ({plain_fault})", self._tool.remedy())
        # In a sandbox, root cannot enter what is another user's.
        cause = f"{self._program} fails with this vault, cache or home folder ({fault})"
        return _Obstacle(cause, "Run reconcile as the user who owns them")

    def _fault(
        self, level: SandboxLevel, *, nested: bool = False, reaching: tuple[Path, ...] = ()
    ) -> str:
        key = (level, nested, reaching)
        if key not in self._faults:
            self._faults[key] = probe.fault_of(
                self._tool, self._program, level, nested=nested, reaching=reaching
            )
        return self._faults[key]

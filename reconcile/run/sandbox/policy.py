"""What a sandboxed process sees of the file system.

A policy is a set of rules, each for a path and all below it. Of those that cover a path, the
deepest counts. Rules are about real paths, since that is what both tools go by. So a path with
links in it is given as its real path, and as the links that lead there.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from reconcile.changes.workspaces.base import Layers

Access = Literal["hidden", "read", "write"]

ROOT = Path("/")
_RANKS: dict[Access, int] = {"hidden": 0, "read": 1, "write": 2}
_MOST_LINKS = 40  # in one path, as for the kernel


class Rule(Struct, frozen=True):
    """Only a tool that mounts can be given the last two."""

    access: Access
    source: Path | None = None  # what is shown there, in place of the path's own content
    layers: Layers | None = None  # the same, as an overlay


class Policy:
    """It starts as the machine is, or with `is_strict` read-only and without its devices."""

    def __init__(self, *, is_strict: bool, cwd: Path = ROOT) -> None:
        self.is_strict = is_strict
        self.cwd = cwd
        self._rules = {ROOT: Rule("read" if is_strict else "write")}
        self._links: dict[Path, str] = {}
        self._remade: set[Path] = set()

    def put(self, path: Path, rule: Rule) -> None:
        """Put down a rule for the place to which a path leads, whatever held there before."""
        self._rules[self.follow(path)] = rule

    def hide(self, path: Path) -> None:
        """Cover a file or folder, if it exists."""
        real = self.follow(path)
        if real != ROOT and os.path.exists(real):
            self._rules[real] = Rule("hidden")

    def grant(self, path: Path, access: Access) -> None:
        """Give at least this access to a file or folder, if it exists."""
        real = self.follow(path)
        if os.path.exists(real) and _RANKS[access] > _RANKS[self.access_to(real)]:
            self._rules[real] = Rule(access)

    def follow(self, path: Path) -> Path:
        """The real path. The links on the way there will work in the sandbox too."""
        for link in links_in(path):
            self._links[link] = os.readlink(link)
        return Path(os.path.realpath(path))

    def remake(self, link: Path) -> None:
        """Have a link that was followed made anew, in a folder that shows another's content."""
        self._remade.add(link)

    def access_to(self, real: Path) -> Access:
        """What holds at a real path."""
        return self._rules[self.place_of_rule(real)].access

    def place_of_rule(self, real: Path) -> Path:
        """That of the deepest one which covers a real path."""
        return next(place for place in (real, *real.parents) if place in self._rules)

    def is_real_and_writable(self, real: Path) -> bool:
        """Whether what the run writes there is still there afterwards."""
        return self._rules[self.place_of_rule(real)] == Rule("write")

    def links(self) -> list[Path]:
        """All that were followed."""
        return list(self._links)

    def rules(self) -> list[tuple[Path, Rule]]:
        """Each after all that it overrides."""
        return sorted(self._rules.items(), key=lambda item: item[0].parts)

    def hidden_links(self) -> dict[Path, str]:
        """The links that are needed and that the rules would hide, with what each says."""
        return {
            link: target
            for link, target in self._links.items()
            if link in self._remade or self.access_to(link) == "hidden"
        }


def links_in(path: Path) -> Iterator[Path]:
    """Each symbolic link that is followed on the way along an absolute path."""
    reached = ROOT
    names = list(path.parts[1:])
    links_left = _MOST_LINKS
    while names and links_left:
        name = names.pop(0)
        step = reached.parent if name == ".." else reached / name
        if not os.path.islink(step):
            reached = step
            continue
        yield step
        links_left -= 1
        names[:0] = (reached / os.readlink(step)).parts[1:]
        reached = ROOT


class Tool(Protocol):
    """A module of this package that can enforce a policy."""

    PROGRAM: str
    CAN_MOUNT: bool  # it can show one folder in the place of another, and ends all its processes
    IS_DEFAULT: bool  # it is used also where nobody has asked for a sandbox
    INSTALLING: str  # the remedy if its program is missing
    NO_NESTING: str  # the remedy if a CLI's own sandbox does not start inside
    KEYCHAINS: tuple[str, ...]  # in the home folder: what every login needs under `strict`
    NESTED_OPTIONS: tuple[str, ...]  # with which its program does as such a CLI would

    def options(self, policy: Policy) -> list[str]:
        """What stands between its program and the command."""

    def remedy(self) -> str:
        """For when its program is there, and fails."""

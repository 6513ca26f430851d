"""Which file a link was meant to lead to, while files change their paths.

What a link means depends on when it was written. One that stands in the vault means what it leads
to now. One that a run has added means what it led to in the run's workspace, where the run's own
moves had been made, but no finishing edit, and nothing that others have done since.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct

from reconcile.changes.pending import PendingWrites
from reconcile.model.links import Resolver, name_key
from reconcile.model.patterns import is_hidden
from reconcile.vault.catalogue import Catalogue
from reconcile.vault.links import Link


class Places(Struct, frozen=True, kw_only=True):
    """The paths that one file has in turn. A path is empty while there is no such file."""

    in_workspace: str
    current: str
    planned: str


def staying_at(path: str) -> Places:
    """Of a file that nothing moves."""
    return Places(in_workspace=path, current=path, planned=path)


class Layout:
    """Where all files are at one of those times. It looks up only the names that links ask for."""

    def __init__(
        self, catalogue: Catalogue, travellers: Sequence[Places], path_of: Callable[[Places], str]
    ) -> None:
        """`travellers` are the files that do not stay at one path."""
        self._catalogue = catalogue
        self._path_of = path_of
        self._travellers_now = {file.current for file in travellers}
        self._travellers = {path_of(file): file for file in travellers if path_of(file)}
        self._travellers_by_name = defaultdict(set)
        for path in self._travellers:
            self._travellers_by_name[name_key(path)].add(path)
        self._resolvers: dict[str, Resolver] = {}

    def resolver(self, name: str) -> Resolver:
        """For links to files of this name. It may be given as a path."""
        key = name_key(name)
        if key not in self._resolvers:
            staying = set(self._catalogue.named([key])) - self._travellers_now
            self._resolvers[key] = Resolver(staying | self._travellers_by_name[key])
        return self._resolvers[key]

    def matches(self, link: Link, note: Places) -> list[Places]:
        """The file that a link in the note leads to. Several are a tie."""
        source = self._path_of(note) or note.planned
        # A canvas names its cards' files by their whole paths.
        written = f"/{link.path}" if link.form == "file" else link.path
        paths = self.resolver(link.path).best_matches(written, source)
        return [self._travellers.get(path) or staying_at(path) for path in paths]


class LinkTargets:
    """Says which file a link is meant for. The answer is None for none, and for a tie."""

    def __init__(self, catalogue: Catalogue, travellers: Sequence[Places]) -> None:
        self._workspace = Layout(catalogue, travellers, attrgetter("in_workspace"))
        self._current = Layout(catalogue, travellers, attrgetter("current"))
        self.planned = Layout(catalogue, travellers, attrgetter("planned"))

    def of_standing(self, link: Link, note: Places) -> Places | None:
        """For a link that the note has now."""
        return _the_only(self._current.matches(link, note))

    def has_match(self, link: Link, note: Places) -> bool:
        """Whether a link that the note has now leads to any file, if only by a tie."""
        return bool(self._current.matches(link, note))

    def of_added(self, link: Link, note: Places) -> Places | None:
        """For a new link. An agent may also write one first, and then rename its target."""
        return _the_only(self._workspace.matches(link, note) or self._current.matches(link, note))

    def of_restored(self, link: Link, standing: Link | None, note: Places) -> Places | None:
        """For a link as it was before a run that is undone. `standing` is that link now."""
        then = _the_only(self._workspace.matches(link, note))
        if then is None or then.current != then.planned or standing is None:
            return then
        # A namesake may have come since, which the layout of that time cannot know.
        return self.of_standing(standing, note) or then

    def is_reached(self, target: Places, link: Link, note: Places) -> bool:
        """Whether the link, as it is written, will lead to this file."""
        if link.form == "file":
            return link.path == target.planned  # to the letter
        return _the_only(self.planned.matches(link, note)) == target


def _the_only(matches: list[Places]) -> Places | None:
    return matches[0] if len(matches) == 1 else None


def travellers_in(pending: PendingWrites, former_paths: Mapping[str, str]) -> list[Places]:
    """The files that move, come or go, or have moved while the run was at work."""
    planned_paths = {origin: path for path, origin in pending.origins.items()}
    present = [path for path, data in pending.current.items() if data is not None]
    made = [
        path
        for path, data in pending.planned.items()
        if data is not None and path not in pending.origins
    ]
    successors = _successors([path for path in present if path not in planned_paths], made)
    planned_paths |= successors
    in_workspace = {**former_paths, **pending.paths_in_workspace, **successors}

    files = []
    for path in dict.fromkeys([*present, *former_paths]):
        planned = planned_paths.get(path, "") if path in pending.current else path
        # What a run has deleted, it did not mean by any link.
        seen_at = in_workspace.get(path, path) if planned else ""
        files.append(_places(in_workspace=seen_at, current=path, planned=planned))
    for path in set(made) - set(successors.values()):
        files.append(_places(in_workspace=path, current="", planned=path))
    return [file for file in files if file != staying_at(file.current)]


def _successors(deleted: list[str], made: list[str]) -> dict[str, str]:
    """A note that is moved and written anew is another to the ledger. To a link it is the same."""
    by_name = defaultdict(list)
    for path in made:
        by_name[name_key(path)].append(path)
    deletions = Counter(map(name_key, deleted))
    return {
        path: by_name[name_key(path)][0]
        for path in deleted
        if deletions[name_key(path)] == len(by_name[name_key(path)]) == 1
    }


def _places(*, in_workspace: str, current: str, planned: str) -> Places:
    """To Obsidian there is no file in a dot-folder, such as its trash."""
    return Places(
        in_workspace="" if is_hidden(in_workspace) else in_workspace,
        current="" if is_hidden(current) else current,
        planned="" if is_hidden(planned) else planned,
    )

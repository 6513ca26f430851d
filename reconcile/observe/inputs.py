"""Which file a person means, when they name the input of a request."""

import contextlib
import posixpath
from collections.abc import Sequence

from msgspec import structs

from reconcile.config.reader import Reader, is_outside
from reconcile.config.types import Config
from reconcile.model.links import Resolver
from reconcile.model.patterns import gitignore_in_any_case
from reconcile.model.selector import matcher
from reconcile.model.text import as_text, caseless, lookup
from reconcile.observe.walk import Walk
from reconcile.vault.encoding import is_note
from reconcile.vault.eviction import Evicted
from reconcile.vault.names import nfc, stem
from reconcile.vault.note import read_note

_LONGEST_PATH = 1000


def find_input(config: Config, reader: Reader, written: str, source: str = "") -> str:
    """The file that a path or a link's path names; empty if none, or if it is private.

    `source` is the note in which it is written, if it was not typed in a command.
    """
    if "\0" in written:
        return ""  # no path has one, and the system's calls refuse it
    path = reader.path(written)
    if not path or len(path) > _LONGEST_PATH:
        return ""

    walk = Walk(reader, config.everywhere)
    if not is_outside(path):
        candidates = _at_path(walk, path) or _by_name(walk, path, source)
    elif source:
        # As a link, `/x` starts at the vault's root, and `../x` at the note's folder.
        candidates = Resolver(_ending_in(walk, path)).best_matches(path, source)
    else:
        return ""

    private = gitignore_in_any_case(config.settings.private)
    for candidate in candidates:
        # A symbolic link must not be a way to a private file.
        target = reader.vault.resolve(candidate) or candidate
        if candidate not in private and target not in private:
            return candidate
    return ""


def find_by_id(config: Config, reader: Reader, folders: Sequence[str], written: str) -> list[str]:
    """The notes in the folders that have this `id` or this name, which may be written as a link.

    A note without an `id` goes by the first word of its name.
    """
    wanted = caseless(nfc(written.removeprefix("[[").removesuffix("]]")))
    is_watchable = matcher(structs.replace(config.everywhere, folders=tuple(folders)))
    paths = []
    for found in Walk(reader, config.everywhere).files(folders, is_watchable):
        target = reader.vault.resolve(found.path)
        if not is_note(found.path) or not target or config.is_private(target):
            continue
        name = stem(found.path)
        note_id = _id_of(reader, found.path) or name.partition(" ")[0]
        if wanted in (caseless(note_id), caseless(name)):
            paths.append(found.path)
    return sorted(paths)


def _id_of(reader: Reader, path: str) -> str:
    with contextlib.suppress(OSError, Evicted):  # its name may do
        note = read_note(path, reader.vault.read(path) or b"")
        return nfc(as_text(lookup(note.properties, "id")).strip())
    return ""


def _at_path(walk: Walk, path: str) -> list[str]:
    return [found.path for spelling in (path, f"{path}.md") for found in walk.one(spelling)]


def _by_name(walk: Walk, name: str, source: str) -> list[str]:
    """The file to which a link would lead, and then all others of the name, such as a `.txt`."""
    paths = _ending_in(walk, name)
    return Resolver(paths).best_matches(name, source) + paths


def _ending_in(walk: Walk, link: str) -> list[str]:
    """The files whose paths end in the link's names, the shortest first.

    Only whole names count. To Obsidian `In/a` is also `Plugin/a`, but a run on that would be paid
    for in vain.
    """
    names = posixpath.normpath(posixpath.join("/", link))  # without any `../`
    endings = tuple(caseless(names + extension) for extension in ("", ".md", ".txt"))

    def ends_so(path: str) -> bool:
        return caseless(f"/{path}").endswith(endings)

    paths = [found.path for found in walk.files([""], ends_so)]
    return sorted(paths, key=lambda path: (len(path), path))

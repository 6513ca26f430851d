"""The paths that finishing edits name, and what a stranger's value may do in one."""

import html
import os
import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from reconcile.changes.guarded_places import file_in_the_way, place_chosen_by_value
from reconcile.changes.input_edits.errors import CannotFinish
from reconcile.changes.pending import PendingWrites
from reconcile.config.reader import is_outside
from reconcile.model.placeholders import Values, is_of_the_answer, placeholders_in, split_names
from reconcile.model.text import one_line
from reconcile.vault.encoding import is_note
from reconcile.vault.filled_paths import EmptyValue, as_name, fill_path
from reconcile.vault.names import NAME_BYTES, portable_name, safe_name, tidy_name

LONGEST_ANSWER_IN_PATH = 120  # characters

# A name in a path that starts with a dot. Obsidian's own trash is the one such folder allowed.
_HIDDEN_FOLDER = re.compile(r"(?:^|/)\.(?!trash\b)")
# What a model puts around a name: quotes, emphasis, and the marks of code.
_WRAPPING = " \t\"'`*“”‘’«»„"  # noqa: RUF001
_LINE_MARKS = "#>-"  # of a heading, a quote and a list item
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")  # for a terminal
_ENTITY = re.compile(r"&#?\w{1,32};")


class PathFiller:
    """Fills in paths for one job. Each method raises CannotFinish."""

    def __init__(self, pending: PendingWrites, values: Values, input_path: str) -> None:
        self._pending = pending
        self._input_path = input_path
        # A field holds nothing but its value, so no name has to be found in it.
        names = {
            name: _decoded(values.named[name])[:LONGEST_ANSWER_IN_PATH]
            for name in values.answer_fields
            if values.is_foreign(name) and name not in values.chosen_folders
        }
        self._values = values.plus({"answer": _name_in(values.get("answer") or ""), **names})

    def folder(self, written: str) -> str | None:
        """A folder for the input. None, with a remark, if the config leads out of the vault."""
        name = posixpath.basename(self._input_path)

        def input_in_folder(values: Values) -> str:
            return posixpath.join(self._filled(written, values, self._is_folder), name)

        path = self._chosen(written, input_in_folder)
        folder = posixpath.dirname(path)
        if is_outside(path) or _HIDDEN_FOLDER.search(folder):
            self._pending.remarks.append(f'"{written}" leads out of the vault, and was not used.')
            return None
        self._remark_on_lost_slashes(written, folder)
        return folder

    def renamed(self, path: str, written: str) -> str:
        """The path with this name in place of its own. Its extension stays."""
        folder = posixpath.dirname(path)
        _, extension = posixpath.splitext(path)

        def input_with_name(values: Values) -> str:
            name = _without_ending(fill_path(written, values).strip(), extension)
            return posixpath.join(folder, safe_name(as_name(name) + extension))

        return self._chosen(written, input_with_name)

    def note(self, written: str) -> str:
        """A note, which need not be there. Its `.md` may be left out."""

        def note_in_folder(values: Values) -> str:
            path = self._filled(written, values, self._is_folder_or_note)
            return self._pending.spellings.of(_as_note(path))

        path = self._chosen(written, note_in_folder)
        if is_outside(path) or _HIDDEN_FOLDER.search(path):
            raise CannotFinish(f"{path} is hidden or outside the vault", "Name another note.")
        return path

    def require_values(self, written: str) -> None:
        """With an empty value, the path would not be the one that was meant."""
        try:
            fill_path(written, self._values)
        except EmptyValue as empty:
            raise CannotFinish(str(empty), self._remedy_for(empty.name)) from None

    def _chosen(self, written: str, path_for: Callable[[Values], str]) -> str:
        """The path for the job's values, unless a foreign one leads it to a guarded place."""
        self.require_values(written)
        path = path_for(self._values)
        if path == self._input_path:
            return path

        config = self._pending.config
        vault = self._pending.vault
        foreign = self._foreign_in(written)
        if place := place_chosen_by_value(config, vault, self._values, foreign, path_for):
            cause = "{{" + foreign[-1] + "}} leads to " + f"{path}, which {place}"
            raise CannotFinish(cause, "Only the config itself may name such a place.")
        if obstacle := file_in_the_way(vault, posixpath.dirname(path)):
            raise CannotFinish(obstacle, "Rename that file, or name another folder.")
        return path

    def _foreign_in(self, written: str) -> list[str]:
        return list(filter(self._values.is_foreign, placeholders_in(written)))

    def _remark_on_lost_slashes(self, written: str, folder: str) -> None:
        """Such a value is often a slip for a folder that is there."""
        for name in self._foreign_in(written):
            value = (self._values.get(name) or "").strip("/")
            if "/" in value and tidy_name(value) in folder:
                remark = f'There is no folder "{one_line(value)}", so "{folder}" was used.'
                self._pending.remarks.append(remark)

    def _remedy_for(self, name: str) -> str:
        if name.startswith("note.") and self._input_path:
            return f'Set the property "{name.removeprefix("note.")}" of {self._input_path}.'
        if name.startswith("vars."):
            return "Give the variable a value."
        if is_of_the_answer(name):
            return "Revise the job, to ask again."
        return "Take it out of the node's config."

    def _filled(self, written: str, values: Values, is_there: Callable[[str], bool]) -> str:
        """A foreign value keeps its slashes only if it names something that is there."""
        path = self._from_root(fill_path(written, values, is_there))
        if not path or is_outside(path):
            return path
        return self._pending.reader.path(self._with_portable_names(path, written))

    def _from_root(self, path: str) -> str:
        if path.startswith(".."):
            path = posixpath.join(posixpath.dirname(self._input_path), path)
        path = posixpath.normpath(path)
        return "" if path == "." else path

    def _is_folder(self, path: str) -> bool:
        return os.path.isdir(self._locate(path))

    def _is_folder_or_note(self, path: str) -> bool:
        return self._is_folder(path) or os.path.isfile(self._locate(_as_note(path)))

    def _locate(self, path: str) -> Path:
        return self._pending.vault.locate(self._pending.spellings.of(self._from_root(path)))

    def _with_portable_names(self, path: str, written: str) -> str:
        """Only what placeholders have named, and is not there yet, is ours to name."""
        pending = self._pending
        so_far = ""
        for name in path.split("/"):
            is_there = pending.vault.exists(pending.reader.path(posixpath.join(so_far, name)))
            if not is_there and name not in split_names(written):
                # Each value is cut to the length of a name, but several together may be longer.
                name = safe_name(name) if len(name.encode()) > NAME_BYTES else portable_name(name)
            so_far = posixpath.join(so_far, name)
        return so_far


def _as_note(path: str) -> str:
    return path if is_note(path) else f"{path}.md"


def _name_in(answer: str) -> str:
    """The name that a model has given: its first line that is no fence and no introduction."""
    for line in _decoded(answer).splitlines():
        name = line.lstrip(_LINE_MARKS + _WRAPPING)
        name = name.rstrip("." + _WRAPPING)
        is_fence = line.startswith("```")
        is_introduction = name.endswith(":")
        if name and not is_fence and not is_introduction:
            return _without_ending(name, ".md")[:LONGEST_ANSWER_IN_PATH]
    return ""


def _decoded(text: str) -> str:
    """Without colour codes, and with the signs that entities stand for."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _COLOUR_CODE.sub("", text))


def _without_ending(name: str, ending: str) -> str:
    """In any letter case."""
    if ending and name.lower().endswith(ending.lower()):
        return name[: -len(ending)]
    return name

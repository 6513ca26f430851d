"""Reads what the vault's owner has set in Obsidian.

These files are another program's, and sync may deliver one by halves. So none of them can stop a
tick: one that cannot be read counts as not set. Twice that guess could do harm.

- A run could write a daily note to the wrong place. Its node is set aside until the file is whole.
- A template could be taken for an input. `plan/backlog.py` holds what has ceased to be a template.
"""

import contextlib
import posixpath
import re
from typing import TypeVar

import msgspec
from msgspec import Struct

from reconcile.config.reader import Reader
from reconcile.config.types import Config, Node
from reconcile.model.errors import FatalError, Problem
from reconcile.model.obsidian import DailyNotes, LinkFormat, ObsidianSettings
from reconcile.vault.eviction import Evicted
from reconcile.vault.letter_case import Spellings
from reconcile.vault.names import nfc

FOLDER = ".obsidian"

_DAILY_NOTES = f"{FOLDER}/daily-notes.json"
_TEMPLATES = f"{FOLDER}/templates.json"
_TEMPLATER = f"{FOLDER}/plugins/templater-obsidian/data.json"
_APP = f"{FOLDER}/app.json"

_REMEDY = "Wait for sync to finish, or set it again in Obsidian's settings."
# A name that starts with a dot, as `..` does, or a control character.
_UNSEEN_BY_OBSIDIAN = re.compile(r"(?:\A|/)\.|[\x00-\x1f]")
_DAILY_NOTE_PLACEHOLDER = re.compile(rb"\{\{\s*daily_note", re.IGNORECASE)


class _DailyNotesFile(Struct):
    folder: str | None = None
    format: str | None = None
    template: str | None = None


class _TemplatesFile(Struct):
    folder: str | None = None


class _TemplaterFile(_TemplatesFile):
    folder: str | None = msgspec.field(default=None, name="templates_folder")


class _AppFile(Struct):
    link_format: LinkFormat = msgspec.field(default="shortest", name="newLinkFormat")


class _NewNotes(Struct):
    """Also of app.json."""

    location: str = msgspec.field(default="root", name="newFileLocation")
    folder: str | None = msgspec.field(default=None, name="newFileFolderPath")


_File = TypeVar("_File", bound=Struct)


def read_obsidian(reader: Reader, warnings: list[Problem]) -> ObsidianSettings:
    """The settings, with Obsidian's defaults for those that are absent or cannot be read."""
    # The root is listed anyway, so a vault without the folder gives an idle tick no more to do.
    if FOLDER not in reader.names(""):
        return ObsidianSettings()

    fault = None
    try:
        daily_notes = _daily_notes(reader)
    except FatalError as error:
        daily_notes = DailyNotes()
        fault = error.problem
        warnings.append(fault)

    return ObsidianSettings(
        daily_notes=daily_notes,
        daily_notes_fault=fault,
        template_folders=_template_folders(reader, warnings),
        link_format=_link_format(reader),
        new_notes_folder=_new_notes_folder(reader),
    )


def check_daily_notes_are_known(config: Config, node: Node) -> None:
    """Raise FatalError if the node has `{{daily_note}}` anywhere, and that would be a guess."""
    fault = config.obsidian.daily_notes_fault
    if fault and _DAILY_NOTE_PLACEHOLDER.search(msgspec.json.encode(node, enc_hook=str)):
        cause = f"{{{{daily_note}}}} is not known, as {fault.cause}"
        raise FatalError(fault.file, cause, fault.remedy)


def _daily_notes(reader: Reader) -> DailyNotes:
    """Raises FatalError."""
    written = _parse(reader, _DAILY_NOTES, _DailyNotesFile)
    folder = _vault_path(reader, written.folder)
    if folder is None:
        cause = "its folder is hidden, or outside the vault"
        raise FatalError(_DAILY_NOTES, cause, "Choose another in Obsidian's settings.")

    template = (written.template or "").strip()
    if template and not template.lower().endswith(".md"):
        template += ".md"
    return DailyNotes(
        folder=folder,
        format=(written.format or "").strip() or DailyNotes().format,
        template=_vault_path(reader, template) or "",
    )


def _template_folders(reader: Reader, warnings: list[Problem]) -> tuple[str, ...]:
    folders = set()
    for path, shape in ((_TEMPLATES, _TemplatesFile), (_TEMPLATER, _TemplaterFile)):
        try:
            written = _parse(reader, path, shape)
        except FatalError as error:
            warnings.append(error.problem)
            continue
        # With the root as the folder any note can serve as a template, so it marks none as one.
        if folder := _vault_path(reader, written.folder):
            folders.add(folder)
    return tuple(sorted(folders))


def _link_format(reader: Reader) -> LinkFormat:
    try:
        return _parse(reader, _APP, _AppFile).link_format
    except FatalError:
        return ObsidianSettings().link_format  # a link works in any format, so this is no news


def _new_notes_folder(reader: Reader) -> str:
    try:
        written = _parse(reader, _APP, _NewNotes)
    except FatalError:
        return ""  # at worst a folder is watched in vain, so this is no news
    if written.location != "folder":
        return ""
    return _vault_path(reader, written.folder) or ""


def _parse(reader: Reader, path: str, shape: type[_File]) -> _File:
    """The keys that concern us. Raises FatalError."""
    text = reader.text(path)
    if text is None:
        return shape()
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FatalError(path, f"its settings cannot be read ({error})", _REMEDY) from None


def _vault_path(reader: Reader, written: str | None) -> str | None:
    """A setting as a vault path, or None if Obsidian would find nothing there."""
    # Unlike in our own config, a slash at the start is always the vault's root, and `~` is a name.
    path = nfc(written or "").strip().replace("\\", "/").strip("/")
    path = posixpath.normpath(path)
    if path == ".":
        return ""
    if _UNSEEN_BY_OBSIDIAN.search(path):
        return None

    with contextlib.suppress(Evicted):
        # Not the reader's own spellings: those tell whether our config's paths were respelled.
        path = Spellings(reader.names).of(path)
    return path

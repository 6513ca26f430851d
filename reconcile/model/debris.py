"""The files that sync tools, editors and downloads leave behind, told by their names."""

import posixpath
import re

# What sync tools put into the name of the losing side of a conflict, and no person would.
_CONFLICT_MARK = r"""
      \.sync-conflict-\d{8}-\d{6}(?:-\w+)?      # Syncthing
    | _conflict-\d{8}-\d{6}                     # ownCloud, and older Nextcloud
    | \( (?:[^()]|\([^()]*\))*                  # Dropbox, Nextcloud and Obsidian Sync. A device's
      conflicted[ ]copy .* \)                   # name, before or after, may have brackets itself.
    | \( (?:case|selective[ ]sync|unicode[ ]encoding) [ ]conflict (?:[ ]\d+)? \)  # Dropbox
    | \( case[ ]clash[ ]from[ ] [^()]* \)       # Nextcloud
"""

# The names that sync tools, editors and downloads give to files that are nobody's notes.
_DEBRIS = re.compile(
    rf"""
      (?i:{_CONFLICT_MARK})
    | ~syncthing~                               # a transfer in progress
    | ~\$                                       # Microsoft Office's lock file
    | ~\Z                                       # an editor's backup
    | \.(?:tmp|temp|swp|part|crdownload)\Z      # a save or a download in progress
    | \.tmp\.\d+\.[0-9a-f]+\Z                   # an atomic write in progress
    """,
    re.VERBOSE,
)

_MARK = re.compile(rf"[ ]?(?:{_CONFLICT_MARK})", re.VERBOSE | re.IGNORECASE)

# A sync tool's number at the end of a folder's name, or before a file's extension.
_NUMBER = re.compile(r"(?: \d\d?| ?\(\d\d?\))(?=/|\.\w+\Z)")

# Where an ending begins that may be a sync tool's, and may as well be a person's.
_AMBIGUOUS_ENDING = re.compile(
    r"""
      [ ](?:[2-9]|[1-9]\d)\Z    # iCloud, which counts from 2
    | [ ]?\(\d\d?\)\Z           # Google Drive, and iCloud on Windows
    | -[^\W\d]                  # OneDrive adds the computer's name. Digits would be a date.
    """,
    re.VERBOSE,
)


def is_debris(path: str) -> bool:
    """Whether a file's own name is that of a sync-conflict copy or a temporary file.

    Its folder's name does not count: a folder that sync has renamed may hold notes that are nowhere
    else.
    """
    if path.endswith(".md") and not may_hold_mark(path) and "~" not in path:
        return False
    name = path.rpartition("/")[2]
    return _DEBRIS.search(name) is not None


def possible_originals(path: str) -> list[str]:
    """The paths of which this one may be a conflict copy, for all that its name tells."""
    folder, slash, name = path.rpartition("/")
    stem, extension = posixpath.splitext(name)
    originals = [
        f"{folder}{slash}{stem[: ending.start()]}{extension}"
        for ending in _AMBIGUOUS_ENDING.finditer(stem, pos=1)
    ]
    if (unmarked_folder := without_marks(folder)) != folder:
        originals.append(f"{unmarked_folder}/{name}")
    return originals


def without_marks(path: str) -> str:
    """The path as it was before sync marked any name in it as a conflict copy."""
    if not may_hold_mark(path):
        return path
    return "/".join(_MARK.sub("", name) or name for name in path.split("/"))


def without_numbers(path: str) -> str:
    """The path as it was, if each `a 2` and `a (1)` in it is a sync tool's name for `a`."""
    return _NUMBER.sub("", path)


def may_hold_mark(path: str) -> bool:
    """Every file in the vault is asked about, and an ordinary one is told without a regex."""
    return "(" in path or "conflict-" in path

"""Looks for a file whose path has turned out, at the merge, to hold another note."""

import posixpath

from msgspec import structs

from reconcile.changes.landing import Replaced
from reconcile.lifecycle.journal import Journal
from reconcile.observe.search import paths_with_content
from reconcile.survey import Survey


def follow_replaced(survey: Survey, journal: Journal, replaced: Replaced, since: float) -> bool:
    """Find the file whose name another note has taken, and record that. Returns whether it was.

    A pass took the newcomer for an edit: an old copy of a note proves no rename, until it is known
    that the note itself is gone. `since` is a time at which the file still had that name.
    """
    ledger = journal.ledger
    seen = ledger.file_at(replaced.path)
    if seen is None:
        return False
    for path in paths_with_content(survey.config, survey.reader, seen.path, replaced.digest):
        # An output may well repeat its input.
        is_known = path in ledger.file_ids or path in ledger.provenance
        if not is_known and _may_have_been_renamed(survey, seen.path, path, since):
            moved = seen.moved_to(path, journal.now())
            journal.record(structs.replace(moved, written=replaced.digest))
            return True
    return False


def _may_have_been_renamed(survey: Survey, old: str, new: str, since: float) -> bool:
    """If not, it has had that content all along, as a template has."""
    if posixpath.basename(old) == posixpath.basename(new):
        return True  # to rename a folder leaves no trace on its files
    # Files are stamped by the real clock, whatever time the pass was given.
    real_since = since - survey.moment.now + survey.began
    try:
        return survey.vault.locate(new).stat().st_ctime >= real_since
    except OSError:
        return False

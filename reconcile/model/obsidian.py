"""What the vault's owner has set in Obsidian, as far as it concerns us."""

from typing import Literal

from msgspec import Struct

from reconcile.model.errors import Problem

LinkFormat = Literal["shortest", "relative", "absolute"]


class DailyNotes(Struct, frozen=True):
    """Where a day's note is, and what it starts as."""

    folder: str = ""  # a vault path
    format: str = "YYYY-MM-DD"  # in Moment's tokens. It may hold folders.
    template: str = ""  # a vault path, with its extension


class ObsidianSettings(Struct, frozen=True):
    """The defaults are Obsidian's own."""

    daily_notes: DailyNotes = DailyNotes()
    daily_notes_fault: Problem | None = None  # why `daily_notes` is only a guess
    template_folders: tuple[str, ...] = ()  # vault paths
    link_format: LinkFormat = "shortest"
    new_notes_folder: str = ""  # a vault path; empty too if they go beside the open note

    @property
    def template_places(self) -> set[str]:
        """The template folders, and the daily template, which may be in none of them."""
        return {*self.template_folders, self.daily_notes.template} - {""}

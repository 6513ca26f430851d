"""A node's `answer`, with the choices that the vault gives it.

The choices are looked up when a run starts, for its schema, and again when it ends, for its reply.
Nothing is kept in between, so a tick that takes over a run judges it alike.
"""

import json
import posixpath
from collections import Counter
from typing import Any

from reconcile.changes.guarded_places import is_guarded
from reconcile.config.answer_fields import Field, fields_of
from reconcile.config.keys import Settings
from reconcile.config.privacy import leads_to_private
from reconcile.config.types import Config, Node
from reconcile.model.errors import FatalError
from reconcile.model.patterns import inside
from reconcile.model.tags import comparable
from reconcile.model.text import caseless
from reconcile.run.answer_reading import read_reply
from reconcile.run.answer_schema import Choices, schema_of
from reconcile.survey import Survey
from reconcile.vault.catalogue import catalogue_of
from reconcile.vault.facts import Fact
from reconcile.vault.listing import list_vault
from reconcile.vault.note import read_note
from reconcile.vault.tags import tags_in

_WRITTEN_TAGS = Fact("written-tags", lambda path, data: tags_in(read_note(path, data)))
# Where our own folders are, unless the config moves them.
_SETTINGS_FOLDER = posixpath.dirname(Settings().tasks_dir)


def schema_for(survey: Survey, node: Node) -> dict[str, Any] | None:
    """The JSON Schema of its reply; None if that may be any text.

    Raises FatalError if no reply could fit, so that none is paid for.
    """
    fields = fields_of(node)
    if not fields:
        return None
    choices = _choices(survey, fields)
    for name, field in fields.items():
        if field.choices_from and field.type != "list" and not choices[name]:
            where = f" within {', '.join(field.within)}" if field.within else ""
            cause = f"answer.{name}: the vault has no {field.choices_from}{where} to choose from"
            remedy = "Make one that is not private, or list `choices` in place of choices_from."
            raise FatalError(node.file, cause, remedy, node.line)
    return schema_of(fields, choices)


def checked_answer(survey: Survey, node: Node, reply: str) -> str:
    """The reply's fields as JSON, laid out for a person to read. Raises Misfit."""
    fields = fields_of(node)
    values = read_reply(reply, fields, _choices(survey, fields))
    return json.dumps(values, ensure_ascii=False, indent=2)


def _choices(survey: Survey, fields: dict[str, Field]) -> Choices:
    sources = {field.choices_from for field in fields.values()}
    in_the_vault = {
        "tags": _tags(survey) if "tags" in sources else [],
        "folders": _folders(survey) if "folders" in sources else [],
    }
    choices = {name: list(field.choices) for name, field in fields.items() if field.choices}
    for name, field in fields.items():
        if field.choices_from:
            choices[name] = _below(field.within, in_the_vault[field.choices_from])
    return choices


def _below(parents: tuple[str, ...], names: list[str]) -> list[str]:
    """Tags nest as folders do. No parent, or the vault's root, stands for all."""
    if not parents or "" in parents:
        return names
    starts = tuple(f"{caseless(parent)}/" for parent in parents)
    return [name for name in names if caseless(name).startswith(starts)]


def _tags(survey: Survey) -> list[str]:
    """The most used first, each in its most used spelling."""
    spellings: Counter[str] = Counter()
    for path, tags in catalogue_of(survey.vault).facts(_WRITTEN_TAGS).by_path.items():
        if not tags or _is_ours(survey.config, path):
            continue
        if not leads_to_private(survey.config, survey.vault, path):
            spellings.update(tags)

    uses: Counter[str] = Counter()
    usual_spelling: dict[str, str] = {}
    # By name first, so that a tie does not depend on the order of the disk.
    for spelling in sorted(sorted(spellings), key=spellings.__getitem__, reverse=True):
        tag = usual_spelling.setdefault(comparable(spelling), spelling)
        uses[tag] += spellings[spelling]
    return [tag for tag, _ in uses.most_common()]


def _folders(survey: Survey) -> list[str]:
    """Those into which an answer may send a note, the shallowest first."""
    config = survey.config
    listings, _ = list_vault(survey.vault.root)
    folders = []
    for folder in (entry.path for listing in listings for entry in listing.subfolders):
        # The patterns of `private` are about files, as in `Diary/*.md`.
        note = f"{folder}/note.md"
        if _is_ours(config, note) or config.is_private(note) or is_guarded(config, note):
            continue
        # OpenAI refuses a schema in which a choice needs an escape.
        if folder.isprintable() and '"' not in folder and "\\" not in folder:
            folders.append(folder)
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))


def _is_ours(config: Config, path: str) -> bool:
    """Whether the note is one of reconcile's own, or a template."""
    if path.startswith(config.everywhere.skip) or config.is_in_a_logbook(path):
        return True
    places = (_SETTINGS_FOLDER, *config.obsidian.template_places)
    return any(inside(path, place) for place in places if place)

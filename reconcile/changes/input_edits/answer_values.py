"""From the answer that is staged with a job's changes to the values of its placeholders."""

import json
from typing import Any

from msgspec import structs

from reconcile.changes.input_edits.base import EditedJob
from reconcile.config.answer_fields import fields_of
from reconcile.model.text import as_list, as_text


def give_answer(edited: EditedJob, answer: str) -> None:
    """Fill in `{{answer}}`, and `{{answer.NAME}}` for each of the node's fields."""
    fields = fields_of(edited.node)
    given = _fields_in(answer) if fields else {}
    if missing := [name for name in fields if name not in given]:
        # The config has changed while the job waited.
        cause = f"answer: the run was not asked for {', '.join(missing)}"
        edited.flaws.append(f"{cause}. Revise the job, to ask again.")

    typed = {}
    own_choices = set()
    chosen_folders = set()
    for name, field in fields.items():
        placeholder = f"answer.{name}"
        value = given.get(name)
        typed[placeholder] = value
        if field.choices and set(as_list(value)) <= set(field.choices):
            own_choices.add(placeholder)
        if field.choices_from == "folders" and field.type == "text":
            chosen_folders.add(placeholder)

    texts = {placeholder: as_text(value) for placeholder, value in typed.items()}
    edited.values = structs.replace(
        edited.values.plus({"answer": answer, **texts}),
        answer_fields=typed,
        own_choices=frozenset(own_choices),
        chosen_folders=frozenset(chosen_folders),
    )


def _fields_in(answer: str) -> dict[str, Any]:
    """None, if the node had no `answer` when it ran."""
    try:
        given = json.loads(answer)
    except (ValueError, RecursionError):
        return {}
    return given if isinstance(given, dict) else {}

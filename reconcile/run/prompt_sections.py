"""A prompt's sections, in AI4PKM's order and with its headings.

All that others wrote goes through `Quotes`.
"""

import json
import re
from typing import Any

from reconcile.changes.shared_note import is_shared
from reconcile.config.answers import uses_answer
from reconcile.config.replies import INTO_THE_INPUT
from reconcile.config.types import DISABLED, Executor, Skill
from reconcile.model.mentions import EXPLANATION
from reconcile.model.own_placeholders import first_value
from reconcile.model.placeholders import fill_with
from reconcile.model.text import as_text, one_line
from reconcile.run import prompt_words as words
from reconcile.run.context import RunContext
from reconcile.run.prompt_marker import marker_section
from reconcile.run.prompt_quotes import MOST_PATHS, Quotes
from reconcile.run.prompt_refresh import refresh_section
from reconcile.vault.encoding import is_note
from reconcile.vault.header import parse_for_editing

# Limits that keep an odd note from filling the model's context.
MOST_MISSING = 50
MOST_PROPERTIES = 200
MOST_LINKED_NOTES = 50
LONGEST_LINKED_NOTE = 8000

_NAMES_A_STATUS = re.compile(r"\b(?:IGNORE|FAILED|NEEDS_INPUT)\b")
# "report `IGNORE`". Alone, IGNORE or FAILED may well be the answer that is asked for.
_ASKS_FOR_STATUS = re.compile(
    r"\b(?:[Rr]eport|[Ss]tatus)\b.{1,20}\b(?:IGNORE|FAILED)\b|NEEDS_INPUT",
    re.DOTALL,
)


def asks_for_status(context: RunContext) -> bool:
    instructions = f"{context.config.system_prompt}\n{context.composed.text}"
    if context.reply_use in INTO_THE_INPUT:
        # Taken for text, a status would replace the user's own.
        return _NAMES_A_STATUS.search(instructions) is not None
    return _ASKS_FOR_STATUS.search(instructions) is not None


def has_unquoted_input(context: RunContext) -> bool:
    return any(context.whole_texts.get(path, "") is None for path in context.input_paths)


class Writer:
    """Each section is a method that returns its lines, or none if there is nothing to say."""

    def __init__(self, context: RunContext, executor: Executor, earlier_diff: str = "") -> None:
        self._context = context
        self._node = context.node
        self._job = context.job
        self._executor = executor
        self._earlier_diff = earlier_diff
        self._quotes = Quotes(executor)
        self._values = context.values()
        self._has_placed_content = False
        self._reply_use = context.reply_use

    def join(self, parts: list[str]) -> str:
        text = "\n\n".join(part.strip() for part in parts if part)
        opening = self._opening()
        if self._quotes.escapes_mentions and "\\@" in text:
            opening += f" {EXPLANATION}"
        return f"{opening}\n\n{text}\n"

    def task(self, *, may_report_status: bool) -> list[str]:
        # These come first, since they may place the content that `_inputs` would give.
        parts = [
            self.fill(self._context.config.system_prompt),
            self.fill(self._context.composed.text),
        ]
        trigger_context = self._trigger_context()
        if may_report_status:
            trigger_context.append(f"\n{self._how_to_report()}")
        sections = {
            "Trigger Context": trigger_context,
            "Files Not Downloaded": self._not_downloaded(),
            "Output Configuration": self._output(),
            "File Metadata": self._properties(),
            "Linked Notes": self._linked_notes(),
            "Agent Parameters": self._parameters(),
            "Skills": self._skills(),
            "Upstream Results": self._upstream(),
            "Input": self._inputs(),
            "Since the Last Run": refresh_section(self._context, self._quotes),
            "Marker": marker_section(self._context, self._quotes),
            "Question": self._question(),
            "Earlier Feedback": self._feedback(),
            # A small model heeds best what it has read last.
            "Your Reply": self._reply(),
        }
        for heading, lines in sections.items():
            if lines:
                parts.append(f"# {heading}\n\n" + "\n".join(lines))
        return parts

    # Placeholders.

    def fill(self, template: str) -> str:
        return fill_with(template, self._value_of)

    def _value_of(self, name: str) -> str | None:
        if choices := self._node.placeholders.get(name):
            value: str | None = first_value(choices, self._values, self._context.run_facts)
        elif name == "content":
            self._has_placed_content = True
            # A fence needs lines of its own.
            return "\n".join(["", *self._input_texts(), ""])
        else:
            value = self._values.get(name)
        if value is None:
            return None
        if name.startswith("vars."):
            return self._quotes.escaped(value)  # it is the user's own, and may be a paragraph
        return self._quotes.line(value)

    # Whole notes.

    def _input_texts(self) -> list[str]:
        context = self._context
        paths = [path for path in context.input_paths if path in context.whole_texts]
        if paths == [self._job.path]:
            return [self._whole_text(self._job.path)]
        return [f"\n## {self._quotes.path(path)}\n\n{self._whole_text(path)}" for path in paths]

    def _whole_text(self, path: str) -> str:
        text = self._context.whole_texts[path]
        if text is None:
            return words.NOT_TEXT
        if path == self._job.path and self._reply_use == "body" and is_note(path):
            text = parse_for_editing(text).body  # what it is shown is what it is to replace
        return self._quotes.verbatim(text)

    # The sections.

    def _opening(self) -> str:
        return words.OPENING

    def _trigger_context(self) -> list[str]:
        context = self._context
        job = self._job
        lines = [f"- Event: {job.event}"]
        if job.path:
            lines.append(f"- Input Path: {self._quotes.path(job.path)}")
        if self._node.label:
            lines.append(f"- Worker: {self._node.label}")
        lines.append(
            f"- Now: {context.time:%A, %Y-%m-%d %H:%M %Z}. Treat this as the present time."
        )
        return lines + self._places()

    def _places(self) -> list[str]:
        context = self._context
        job = self._job
        lines = [f"- Task File: [[{self._quotes.path(context.task.removesuffix('.md'))}]]"]
        if self._node.workdir:
            lines.append("- Your working directory is a git worktree on this job's own branch.")
            lines.append(f"- Vault: {context.workspace_root} (all paths here are relative to it)")
        if left_out := context.attachments_left_out:
            lines.append(f"- {left_out} older attachments are not in this copy of the vault.")
        if job.inputs:
            lines.append("\nInput files:")
            lines += self._quotes.path_list([item.path for item in job.inputs])
        return lines

    def _not_downloaded(self) -> list[str]:
        paths = self._context.not_downloaded
        if not paths:
            return []
        adding = words.ADDING_IN_PLACE if self._node.isolation == "none" else words.ADDING_IN_A_COPY
        return [f"{words.NOT_DOWNLOADED} {adding}\n", *self._quotes.path_list(paths, MOST_MISSING)]

    def _how_to_report(self) -> str:
        return words.HOW_TO_REPORT.format(task=self._quotes.path(self._context.task))

    def _output(self) -> list[str]:
        context = self._context
        if self._reply_use:
            return []
        lines = []
        if context.output_folder:
            lines.append(f"- Output Directory: {self._quotes.path(context.output_folder)}")
        if is_shared(self._node, context.output):
            lines.append("- Output Type: daily_file")
            lines.append(f"- Output File: {self._quotes.path(context.output)}\n")
            lines.append(
                words.PRINTING_AN_ADDITION if context.prints_output else words.ADDING_TO_THE_DAY
            )
        elif context.prints_output and context.output:
            lines.append(words.PRINTING_THE_NOTE)
        elif self._node.output_type == "update_file":
            lines.append("- Output Type: update_file\n")
            lines.append("Edit the input in place. Make no separate file.")
        elif context.output:
            lines += self._output_file()
        if context.answer_schema:
            lines.append(self._schema())
        elif uses_answer(self._node):
            lines.append(words.ANSWER_IS_USED)
        return lines

    def _output_file(self) -> list[str]:
        context = self._context
        name = f"- Output File: {self._quotes.path(context.output)}\n"
        if self._node.output_type == "none":
            # The default name would lead an agent that keeps pages to add one for each input.
            if self._node.output_naming or not self._node.refresh:
                return [name, f"{words.WRITING_IF_ASKED} {words.NAMING_IF_WRITTEN}"]
            return [f"\n{words.WRITING_IF_ASKED}"]
        if context.has_output:
            return ["- Output Type: new_file", name, words.UPDATING_THE_NOTE]
        if context.work_stands:
            return [f"\n{words.WRITING_IF_ASKED}"]  # it has chosen its names itself
        return ["- Output Type: new_file", name, words.WRITING_A_NOTE]

    def _reply(self) -> list[str]:
        if not self._reply_use:
            return []
        if self._context.answer_schema:
            return [self._schema()]
        order = words.REPLY_WITH[self._reply_use]
        if self._reply_use == "output" and is_shared(self._node, self._context.output):
            order = words.REPLY_WITH_AN_ADDITION
        lines = [f"{order} {words.NOTHING_BUT_THE_REPLY}"]
        if has_unquoted_input(self._context):
            lines.append(words.IF_IT_CANNOT_OPEN)
        if asks_for_status(self._context):
            lines.append(words.REPLY_WITH_A_STATUS)
        return lines

    def _schema(self) -> str:
        schema = json.dumps(self._context.answer_schema, ensure_ascii=False)
        if self._quotes.escapes_mentions:
            schema = schema.replace("@", "\\u0040")  # JSON has no `\@`
        return f"{words.ANSWER_IS_JSON}\n\n{schema}"

    def _properties(self) -> list[str]:
        properties = list(self._context.note.properties.items())[:MOST_PROPERTIES]
        return ["- " + self._quotes.line(f"{key}: {as_text(value)}") for key, value in properties]

    def _inputs(self) -> list[str]:
        return []  # an agent opens them

    def _linked_notes(self) -> list[str]:
        notes = self._context.included_notes
        lines = []
        for path in list(notes)[:MOST_LINKED_NOTES]:
            text = notes[path]
            quoted = self._quotes.block(text[:LONGEST_LINKED_NOTE])
            lines.append(f"## {self._quotes.path(path)}\n\n{quoted}\n")
            if len(text) > LONGEST_LINKED_NOTE:
                lines.append("The rest is in the note.\n")
        if more := list(notes)[MOST_LINKED_NOTES:]:
            lines += ["## More of them\n", *self._quotes.path_list(more[:MOST_PATHS])]
        return lines

    def _parameters(self) -> list[str]:
        return [f"- {key}: {as_text(value)}" for key, value in self._listed_params().items()]

    def _listed_params(self) -> dict[str, Any]:
        return self._context.params

    def _skills(self) -> list[str]:
        lines = []
        for skill in self._node.loaded_skills:
            lines.append(f"## {skill.name}\n\n{skill.text}\n")
            lines += self._scripts(skill)
        return lines

    def _scripts(self, skill: Skill) -> list[str]:
        return [f"- You may run this script: {script}" for script in skill.scripts]

    def _upstream(self) -> list[str]:
        lines = []
        for name, upstream in self._context.upstream.items():
            if self._context.config.set_aside.get(name) == DISABLED and not upstream.outputs:
                continue
            lines.append(f"## {name}")
            lines += self._outputs(upstream.outputs) or ["No new outputs since your last run."]
            for missing in upstream.missing[:MOST_MISSING]:
                lines.append(f"- Missing: {self._quotes.escaped(one_line(missing))}")
        return lines

    def _outputs(self, paths: list[str]) -> list[str]:
        return self._quotes.path_list(paths)

    def _question(self) -> list[str]:
        return [self._quotes.block(self._job.question)] if self._job.question else []

    def _feedback(self) -> list[str]:
        context = self._context
        lines = self._earlier_work()
        lines += [f"{self._quotes.block(text)}\n" for text in context.feedback]
        if context.error:
            lines.append("The last attempt failed, and its changes were discarded:\n")
            lines.append(self._quotes.block(context.error))
        return lines

    def _earlier_work(self) -> list[str]:
        if not self._context.continues:
            return []
        lines = ["The changes of the earlier run are already in the files.\n"]
        if uses_answer(self._node):
            lines += self._quoted_earlier_work()  # its answer is in no file
        return lines

    def _quoted_earlier_work(self) -> list[str]:
        if not self._earlier_diff:
            return []
        return [f"{words.EARLIER_REPLY}\n\n{self._quotes.block(self._earlier_diff)}\n"]

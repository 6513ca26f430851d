"""The prompt of a model without tools. It has texts in place of paths, and needs no tool."""

from typing import Any

from reconcile.config.parameters import OF_A_SERVER
from reconcile.config.types import API, Skill
from reconcile.run import prompt_words as words
from reconcile.run.prompt_sections import Writer


class WriterWithoutTools(Writer):
    """Only the sections that differ from an agent's."""

    def _opening(self) -> str:
        # A command may have tools all the same, and is not told otherwise.
        return words.OPENING_WITHOUT_TOOLS if self._executor.kind == API else words.OPENING

    def _places(self) -> list[str]:
        return []

    def _not_downloaded(self) -> list[str]:
        return []

    def _scripts(self, skill: Skill) -> list[str]:
        return []

    def _properties(self) -> list[str]:
        # They are in the input's text, unless only its body is shown.
        return super()._properties() if self._reply_use == "body" else []

    def _listed_params(self) -> dict[str, Any]:
        in_request = OF_A_SERVER if self._executor.kind == API else ()
        return {key: value for key, value in self._context.params.items() if key not in in_request}

    def _inputs(self) -> list[str]:
        return [] if self._has_placed_content else self._input_texts()

    def _linked_notes(self) -> list[str]:
        return [
            f"## {self._quotes.path(path)}\n\n{self._quotes.verbatim(text)}\n"
            for path, text in self._context.included_notes.items()
        ]

    def _outputs(self, paths: list[str]) -> list[str]:
        context = self._context
        lines = []
        for path in paths:
            if path not in context.whole_texts:
                continue  # it is private, or gone
            is_input = path in context.input_paths
            text = "It is among the inputs." if is_input else self._whole_text(path)
            lines.append(f"\n### {self._quotes.path(path)}\n\n{text}")
        return lines

    def _earlier_work(self) -> list[str]:
        return self._quoted_earlier_work()

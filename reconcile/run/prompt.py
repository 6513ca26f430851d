"""The prompts for work and for a review, and the verdict with which a review answers."""

import re

from reconcile.config.types import Executor
from reconcile.run import prompt_words as words
from reconcile.run import token_counts
from reconcile.run.context import RunContext
from reconcile.run.prompt_quotes import Quotes
from reconcile.run.prompt_sections import Writer, asks_for_status, has_unquoted_input
from reconcile.run.prompt_without_tools import WriterWithoutTools

# The last line of a review, in whatever Markdown dress: `**VERDICT: pass**`.
_VERDICT = re.compile(
    r"^[\s>*_#`-]*VERDICT[*_`]*\s*:[\s*_`]*(pass|revise|fail)[\s.*_`]*\Z",
    re.IGNORECASE | re.MULTILINE,
)


def verdict_of(message: str) -> str | None:
    """The word on the last line of a review, or None."""
    found = _VERDICT.search(message[-200:])
    return found[1].lower() if found else None


class UnfitInput(Exception):
    """The job's notes cannot be given to its executor. The message has the remedy."""


def for_work(context: RunContext, executor: Executor, earlier_diff: str = "") -> str:
    """The prompt of a run that does the job. `earlier_diff` is the work that it is to revise."""
    writer = _writer(context, executor, earlier_diff)
    return writer.join(writer.task(may_report_status=not executor.only_replies))


def for_review(context: RunContext, executor: Executor, diff: str) -> str:
    """The prompt of a run that checks the work, whose changes are `diff`."""
    writer = _writer(context, executor)
    changes = Quotes(executor).block(diff or "No note was changed.")
    parts = [
        words.REVIEW_OPENING_WITHOUT_TOOLS if executor.only_replies else words.REVIEW_OPENING,
        writer.fill(context.node.review_body or words.DEFAULT_REVIEW),
        "# The Task That Was Given",
        *writer.task(may_report_status=False),
        f"# The Changes\n\n{changes}",
        words.REVIEW_ENDING,
    ]
    return writer.join(parts)


def takes_status_from_reply(context: RunContext) -> bool:
    """Whether the model is told that it may reply with a status.

    Unasked, a small one would take that way out too often, and a note may begin with such a word.
    """
    if not context.reply_use or context.answer_schema:
        return False
    return asks_for_status(context) or has_unquoted_input(context)


def fits(prompt: str, executor: Executor) -> bool:
    """Whether the executor can take all of it."""
    limit = executor.max_input_tokens
    return limit is None or token_counts.generous(prompt) <= limit


def check_length(prompt: str, executor: Executor) -> None:
    """Raise UnfitInput if the executor cannot take all of it."""
    limit = executor.max_input_tokens
    if limit is None:
        return
    tokens = token_counts.generous(prompt)
    if tokens > limit:
        raise UnfitInput(
            f"its prompt has about {tokens:,} tokens, and the max_input_tokens of {executor.name} "
            f"is {limit:,}; nothing was sent. Raise that and the model's context size, or give it "
            "less text"
        )


def _writer(context: RunContext, executor: Executor, earlier_diff: str = "") -> Writer:
    kind = WriterWithoutTools if executor.only_replies else Writer
    return kind(context, executor, earlier_diff)

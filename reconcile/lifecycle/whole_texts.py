"""The notes whose whole text goes into a prompt: for a model without tools, or as `{{content}}`."""

from reconcile.changes.workspaces.selection import Selection
from reconcile.config.types import API, Executor
from reconcile.model.placeholders import placeholders_in
from reconcile.run.context import RunContext
from reconcile.run.prompt import UnfitInput
from reconcile.vault.encoding import TEXT_LIMIT, is_text, plain
from reconcile.vault.files import Vault


def whole_texts(vault: Vault, context: RunContext, executor: Executor) -> dict[str, str | None]:
    """By path. A file that is no text has None; one that is private or gone is left out.

    `executor` makes this run. Raises Evicted and UnfitInput.
    """
    selection = Selection(context.config, context.node)
    paths = []
    if executor.only_replies or _places_content(context):
        paths += context.input_paths
    if executor.only_replies:
        outputs = [path for upstream in context.upstream.values() for path in upstream.outputs]
        paths += [path for path in outputs if not selection.may_be_private_copy(path)]

    texts: dict[str, str | None] = {}
    length = 0
    for path in dict.fromkeys(paths):
        if not selection.takes_as_input(vault, path):
            continue
        vault.require(path)
        if not vault.locate(path).is_file():
            continue
        texts[path] = _text_of(vault, path)
        length += len(texts[path] or "")
        if length > TEXT_LIMIT:
            raise UnfitInput("its notes come to over 32 MB of text; give it fewer at a time")
    return texts


def check_readable(context: RunContext, executor: Executor) -> None:
    """Raise UnfitInput if a model would have to make up what an input says.

    A command is let through, since it may open the file itself.
    """
    if executor.kind != API:
        return
    if context.job.has_input and context.job.path not in context.whole_texts:
        raise UnfitInput(f"{context.job.path} leads to a private note, which no model is given")
    for path in context.input_paths:
        if path in context.whole_texts and context.whole_texts[path] is None:
            cause = f"{path} is not text, and {executor.name} has no tools to open it"
            raise UnfitInput(f"{cause}; use an agent CLI, or narrow input_pattern")


def _places_content(context: RunContext) -> bool:
    templates = (context.config.system_prompt, context.composed.text, context.node.review_body)
    return any("content" in placeholders_in(template) for template in templates)


def _text_of(vault: Vault, path: str) -> str | None:
    if not is_text(path) or vault.locate(path).stat().st_size > TEXT_LIMIT:
        return None
    return plain(vault.read(path) or b"")

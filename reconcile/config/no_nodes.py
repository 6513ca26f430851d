"""What to say of a vault in which nothing can run, often because its config is of an older tool."""

from reconcile.config.reader import Reader
from reconcile.config.section import Section
from reconcile.config.types import Config
from reconcile.model.errors import FatalError, Problem
from reconcile.places import CONFIG_FILE

NO_NODES = Problem(
    CONFIG_FILE,
    "it has no nodes, so nothing will run",
    "List one under `nodes:`, as in `- {name: Enrich (EIC), input_path: Inbox, "
    "output_path: Articles, prompt: Summarise this note.}`.",
)

_MISNAMED_CONFIG_FILE = "orchestrator.yml"
_OLD_CONFIG_FILE = "ai4pkm_cli.json"
OTHER_CONFIG_FILES = (_MISNAMED_CONFIG_FILE, _OLD_CONFIG_FILE)

_HOW_TO_CONVERT_AGENTS = (
    "Rename it to `nodes:`, and make each entry an item of that list: "
    "`EIC:` becomes `- name: Enrich (EIC)`, with the same keys below it."
)


def no_config_error(reader: Reader) -> FatalError:
    """For a vault without orchestrator.yaml."""
    if reader.vault.exists(_MISNAMED_CONFIG_FILE):
        remedy = f"Rename {_MISNAMED_CONFIG_FILE}."
    elif reader.vault.exists(_OLD_CONFIG_FILE):
        remedy = (
            f"{_OLD_CONFIG_FILE} is of an older AI4PKM, and is not read. Run `reconcile init`, "
            "then write each of its cron_jobs as a node, with cron and with its inline_prompt as "
            "prompt."
        )
    else:
        remedy = "Run `reconcile init` to make one, or give --vault."
    return FatalError(str(reader.vault.root), f"there is no {CONFIG_FILE} here", remedy)


def check(config: Config, reader: Reader, root: Section) -> None:
    """Add a warning if nodes are missing. Raises FatalError if all are in the old form."""
    has_nodes = bool(config.nodes or config.set_aside or config.errors)
    if root.get("agents"):
        cause = "`agents:` is AI4PKM's old form, and is not read"
        problem = root.problem("agents", cause, _HOW_TO_CONVERT_AGENTS)
        if not has_nodes:
            raise FatalError(problem.file, problem.cause, problem.remedy, problem.line)
        config.warnings.append(problem)
    elif not has_nodes:
        config.warnings.append(NO_NODES)
        reader.watch.complete = False  # an idle tick would not repeat the warning

"""AI4PKM's `pollers`. That for Limitless becomes a source node, and the others get a warning."""

from reconcile.config.errors import ConfigError
from reconcile.config.reader import Reader, is_outside
from reconcile.config.section import Section
from reconcile.config.types import Config
from reconcile.model.text import as_text

NODE_ID = "LIMITLESS"

_SOURCE_KEYS = ("api_key", "api_base_url", "start_days_ago", "local_timezone")
_DEFAULT_INTERVAL = 3600  # seconds
# The steps at which cron fires evenly.
_MINUTE_STEPS = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)
_HOUR_STEPS = (1, 2, 3, 4, 6, 8, 12)


def limitless_poller(config: Config, root: Section) -> Section | None:
    """Its keys, if it is enabled. Adds a warning for each other one that is."""
    pollers = root.get("pollers")
    if not isinstance(pollers, Section):
        return None

    limitless = None
    for name, poller in pollers.items():
        if not isinstance(poller, Section) or not _is_enabled(poller):
            continue
        if name == "limitless":
            limitless = poller.tidied()
        else:
            remedy = "Fetch its files with a node that has cron and command."
            config.warnings.append(poller.problem("enabled", f"poller {name} is not run", remedy))
    return limitless


def _is_enabled(poller: Section) -> bool:
    return as_text(poller.get("enabled")).lower() in ("true", "yes", "on")


def node_in_its_place(config: Config, reader: Reader, poller: Section) -> str:
    """The id of a node that the user has written to do the poller's work, or the empty text."""
    folder = reader.path(as_text(poller.get("target_dir")))
    for node in config.nodes.values():
        fetches = node.source is not None or bool(node.command and node.cron)
        if fetches and node.output_path == folder:
            return node.id
    ids = [*config.nodes, *config.set_aside]
    return next((node_id for node_id in ids if node_id.upper() == NODE_ID), "")


def as_node(reader: Reader, poller: Section) -> Section:
    """The node that does the poller's work. Raises ConfigError."""
    if "target_dir" not in poller:
        cause = "poller limitless has no target_dir"
        raise ConfigError(poller, "enabled", cause, "Name the folder for its day files.")
    source = poller.only(_SOURCE_KEYS)
    source.put("type", "limitless", poller.place)

    node = Section(poller.place)
    node.put("name", f"Limitless ({NODE_ID})", poller.place)
    node.put("source", source, poller.place)
    node.put("output_path", poller["target_dir"], poller.where("target_dir"))
    node.put("cron", cron_for(_interval(poller)), poller.where("poll_interval"))
    if is_outside(reader.path(as_text(poller["target_dir"]))):
        node.put("isolation", "none", poller.where("target_dir"))
    return node


def _interval(poller: Section) -> float:
    try:
        return float(as_text(poller.get("poll_interval", _DEFAULT_INTERVAL)))
    except ValueError:
        cause = "poll_interval is not a number"
        raise ConfigError(poller, "poll_interval", cause, "Give it in seconds.") from None


def cron_for(seconds: float) -> str:
    """The slowest even schedule that polls at least so often, as far as a minute and a day go."""
    if seconds >= 24 * 3600:
        return "0 0 * * *"
    if seconds >= 3600:
        hours = max(step for step in _HOUR_STEPS if step * 3600 <= seconds)
        return f"0 */{hours} * * *"
    minutes = max((step for step in _MINUTE_STEPS if step * 60 <= seconds), default=1)
    return f"*/{minutes} * * * *"

"""What `doctor` and `install` ask about a vault that several machines share."""

import os
import re
from collections.abc import Iterator

from reconcile.config.reader import Reader
from reconcile.config.types import Config
from reconcile.manifest.file import FILE_NAME, MANIFEST_FILE
from reconcile.model.errors import Problem
from reconcile.model.trusted_time import DAY
from reconcile.places import CONFIG_FILE
from reconcile.survey import Survey, runs_in_ci, why_not_this_host
from reconcile.system.host import host_key, host_name, is_this_host
from reconcile.timer import watched
from reconcile.vault.files import STATE_FOLDER, Vault

RECENT_SECONDS = 7 * DAY  # a host with no run in this time no longer works on the vault
MOST_HOSTS_NAMED = 4

# No file of ours is named so. Hence the tools' many spellings, in many languages, need no list.
_MANIFEST_COPY = re.compile(
    r"""
      manifest .+ \.jsonl                   # `manifest 2.jsonl`, `manifest-HOST.jsonl`, ...
    | \.manifest .+ \.jsonl\.icloud         # such a copy that iCloud has evicted
    | manifest\.jsonl .* conflict .*        # a few tools add their mark at the very end
    """,
    re.VERBOSE | re.IGNORECASE,
)


def rival_hosts(survey: Survey) -> Iterator[Problem]:
    """Two machines that tick on one synced vault would both pay for each job."""
    if survey.config.settings.runs_on:
        return
    since = survey.moment.now - RECENT_SECONDS
    names = {}
    for run in survey.plan.ledger.runs.values():
        started = run.started
        # The first release recorded the network's name, of which one Mac has many.
        is_of_first_release = not started.retry_key
        if started.at > since and not is_of_first_release:
            names[host_key(started.host)] = started.host
    if len(names) > 1:
        named = " and ".join(sorted(names.values())[:MOST_HOSTS_NAMED])
        cause = f"{named} both write it, and a lock does not cross a sync service"
        yield Problem(MANIFEST_FILE, cause, "Set runs_on to one of them, under orchestrator.")


def wrong_host(config: Config) -> Iterator[Problem]:
    """`runs_on` does not name this machine, or may cease to."""
    if runs_in_ci(config):
        return  # no machine that a person sits at is meant to tick
    if reason := why_not_this_host(config, ci=False):
        cause = f"ticks here do nothing: {reason}"
        yield Problem(CONFIG_FILE, cause, f"If they should, set `runs_on: {host_name()}`.")
    elif has_passing_name(config):
        cause = "runs_on has a name of this Mac that can change, and ticks then stop"
        yield Problem(CONFIG_FILE, cause, "`reconcile install --runs-on` sets one that stays.")


def has_passing_name(config: Config) -> bool:
    """Whether `runs_on` names this machine, but not by its most lasting name."""
    wanted = config.settings.runs_on
    if not wanted or runs_in_ci(config):
        return False
    return is_this_host(wanted) and host_key(wanted) != host_key(host_name())


def watched_here(config: Config, reader: Reader) -> watched.Watched:
    """No folder, if another machine does the work: all that it wrote would start a tick in vain."""
    if why_not_this_host(config, ci=False):
        return watched.Watched()
    return watched.choose(config, reader)


def manifest_copies(vault: Vault) -> Iterator[Problem]:
    """The copies that a sync tool has made of the manifest, or of the folder that holds it."""
    if vault.state.is_dir():
        for name in sorted(os.listdir(vault.state)):
            if _MANIFEST_COPY.fullmatch(name):
                yield _of_copy(vault, copy=f"{STATE_FOLDER}/{name}", original=MANIFEST_FILE)

    for name in sorted(os.listdir(vault.root)):
        # The mark may come first, where a tool takes the whole name for an extension.
        is_named_alike = STATE_FOLDER in name.lower() and name.lower() != STATE_FOLDER
        if is_named_alike and vault.exists(f"{name}/{FILE_NAME}"):
            yield _of_copy(vault, copy=name, original=STATE_FOLDER)


def _of_copy(vault: Vault, *, copy: str, original: str) -> Problem:
    if not vault.exists(original):
        cause = f"it seems to be a sync tool's copy of {original}, which itself is missing"
        return Problem(
            copy, cause, f"Once sync has finished, rename the newest copy to {original}."
        )

    cause = (
        f"it seems to be a sync tool's copy of {original}, made when two machines wrote at once. "
        "It is never read, so a job that only it records may run again, unless a finished task "
        "note vouches for that job"
    )
    # Two histories of one job, joined, would fold into a state that neither machine was ever in.
    remedy = (
        "Do not join the two. Set runs_on, see `reconcile --dry-run` for work that is done "
        "already, and move the copy out of the vault."
    )
    return Problem(copy, cause, remedy)

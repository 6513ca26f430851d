"""What a limitless node remembers. Moments are seconds since 1970."""

from datetime import date, timedelta

from msgspec import Struct

from reconcile.sources.day_receipts import LARGEST_SHIFT, Receipt

OPEN_FOR = timedelta(days=7)


class Home(Struct, frozen=True, array_like=True):
    """The file in which a recording stands."""

    day: date
    start: int  # of the recording


class Takeover(Struct, frozen=True):
    """What the folder said of an earlier fetcher."""

    last_day: date  # which it may have left unfinished
    kept_since: date  # its files of earlier days have been cleared away


class State(Struct, omit_defaults=True):
    """Of the recordings that are still open."""

    open_since: int | None = None
    done_until: date | None = None  # the newest day that has been fetched whole
    takeover: Takeover | None = None  # until a poll has come as far as today
    homes: dict[str, Home] = {}  # by the recording's id
    receipts: dict[date, list[Receipt]] = {}  # by file
    kept_off: dict[str, float] = {}

    def close_before(self, moment: int) -> None:
        """A recording that began earlier is never looked at again."""
        self.open_since = max(self.open_since or moment, moment)
        oldest = self.open_since - LARGEST_SHIFT
        self.homes = {key: home for key, home in self.homes.items() if home.start >= oldest}
        kept = {
            day: [receipt for receipt in receipts if receipt.time >= oldest]
            for day, receipts in self.receipts.items()
        }
        self.receipts = {day: receipts for day, receipts in kept.items() if receipts}

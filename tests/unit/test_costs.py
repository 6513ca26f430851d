"""Prices for tokens, and the words that say how far to trust a cost."""

import pytest

from reconcile.model import costs
from reconcile.model.records import Finished
from reconcile.run import prices
from reconcile.run.executors.base import Tokens

# These URLs are only looked up in the price list.
OPENROUTER = "https://openrouter.ai/api/v1"
UNLISTED_SERVER = "https://models.example.invalid/v1"


def used(model, **counts):
    return Tokens(model=model, **{"read": 10_000, "written": 1_000, **counts})


# For a million tokens, gpt-5 asks $1.25 to read, $0.125 from its cache and $10 to write;
# claude-sonnet-4-5 asks $3 to read, $3.75 to fill its cache and $15 to write.
@pytest.mark.parametrize(
    ("tokens", "api", "dollars"),
    [
        ([used("gpt-5")], "", 0.0225),
        ([used("gpt-5", read_from_cache=8_000)], "", 0.0135),
        ([used("claude-sonnet-4-5", written_to_cache=10_000)], "", 0.0525),
        ([used("gpt-5"), used("claude-sonnet-4-5")], "", 0.0675),
        # A run's many requests do not pay the double rate of one long prompt.
        ([used("claude-sonnet-4-5", read=1_000_000)], "", 3.015),
        ([used("openai/gpt-4o-mini")], OPENROUTER, 0.0021),
        ([used("gpt-5")], UNLISTED_SERVER, 0.0225),
        ([used("gpt-5"), used("home-made")], "", 0.0225),
        ([used("home-made")], UNLISTED_SERVER, None),
        ([used("")], "", None),
        ([used("gpt-5", read_from_cache=20_000)], "", None),
        ([used("gpt-5", written=-5)], "", None),
        ([], "", None),
    ],
)
def test_the_price_of_tokens(tokens, api, dollars):
    assert prices.estimate(tokens, api) == pytest.approx(dollars)


def run(cost, estimated=False, notional=False):
    marks = {"cost_is_estimated": estimated, "cost_is_notional": notional}
    return Finished(0.0, "A", "f1", run="r1", outcome="ok", cost=cost, **marks)


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([run(0.1), run(None)], "$0.10"),
        ([run(0.0, notional=True)], "$0.00"),
        ([run(0.1, estimated=True), run(0.2, estimated=True)], "$0.30 estimated"),
        ([run(0.1, estimated=True), run(0.2)], "$0.30 partly estimated"),
        ([run(0.1, notional=True)], "$0.10 notional"),
        (
            [run(0.1, estimated=True, notional=True), run(0.2, notional=True)],
            "$0.30 partly estimated, notional",
        ),
    ],
)
def test_a_sum_keeps_the_marks_of_its_runs(runs, words):
    total = None
    for finished in runs:
        total = costs.with_run(total, finished)
    assert total.words() == words


def test_an_unknown_cost_is_not_shown_as_free():
    unknown = costs.with_run(None, run(None, notional=True))
    assert costs.fields(unknown) == {"cost_usd": None, "estimated_usd": None, "notional_usd": None}

"""A price for a run that tells its tokens and not its cost.

The prices are the list that comes with the genai-prices package. Nothing is fetched.
"""

import math
from collections.abc import Iterable

from reconcile.run.executors.base import Tokens

# Some models charge about double for a long prompt. One of this size still has the usual price.
_ORDINARY_PROMPT_TOKENS = 100_000


def estimate(used: Iterable[Tokens], api: str = "") -> float | None:
    """In US dollars, for those of the models that the list has. None if it has none of them.

    `api` is the URL of the server that was asked, if that is known.
    """
    prices = [_price(tokens, api) for tokens in used]
    known = [price for price in prices if price is not None]
    return sum(known) if known else None


def _price(tokens: Tokens, api: str) -> float | None:
    # It is slow to load, and most ticks need no price.
    from genai_prices import Usage, calc_price

    # A CLI adds up all the requests of a run. Priced as one, they would pass for a long prompt.
    requests = max(math.ceil(tokens.read / _ORDINARY_PROMPT_TOKENS), 1)

    # The server's own price comes first, then that of the model's maker.
    for server in (api, None) if api else (None,):
        try:
            usage = Usage(
                input_tokens=tokens.read // requests,
                cache_read_tokens=tokens.read_from_cache // requests,
                cache_write_tokens=tokens.written_to_cache // requests,
                output_tokens=tokens.written // requests,
            )
            price = calc_price(usage, tokens.model, provider_api_url=server)
        except (LookupError, ValueError):
            # The list lacks the server or the model, or the counts contradict each other.
            continue
        return float(price.total_price * requests)
    return None

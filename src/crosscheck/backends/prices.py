"""Prices and context windows: the user's pricing file first, then `genai-prices`.

That package takes longer to import than all of crosscheck. So a request leaves on remembered list prices, and the
package, which knows tiers, caching and time of day, is imported while the model works and prices the real usage.
"""

import asyncio
import contextlib
import importlib
import time
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from crosscheck.clock import DAY_SECONDS
from crosscheck.settings import config_files
from crosscheck.settings.model import provider_of
from crosscheck.system.files import write_atomically
from crosscheck.system.idle import when_idle

FLAT_USD_PER_MTOK = (5.0, 25.0)
"""What the cost limits charge, in and out, for a model with no known price."""

_REMEMBER_SECONDS = 7 * DAY_SECONDS

Tier = Literal["low", "med", "high"]
_Rate = Annotated[float, Meta(ge=0, le=1e6)]


class Tokens(Struct, frozen=True):
    prompt: int = 0
    completion: int = 0
    """Reasoning included."""
    cached: int = 0
    cache_written: int = 0
    """Like `cached`, a part of `prompt`."""


class Listing(Struct, frozen=True):
    window: int | None = None
    usd_per_mtok: tuple[float, float] | None = None

    def charge(self, tokens: Tokens) -> float:
        rate_in, rate_out = self.usd_per_mtok or FLAT_USD_PER_MTOK
        return (tokens.prompt * rate_in + tokens.completion * rate_out) / 1e6


class _OwnPrice(Struct, frozen=True, forbid_unknown_fields=True):
    prompt_per_1k: _Rate
    completion_per_1k: _Rate
    cached_per_1k: _Rate | None = None

    def cost(self, tokens: Tokens) -> float:
        cached_rate = self.prompt_per_1k if self.cached_per_1k is None else self.cached_per_1k
        prompt = (tokens.prompt - tokens.cached) * self.prompt_per_1k + tokens.cached * cached_rate
        return (prompt + tokens.completion * self.completion_per_1k) / 1000


class TierModel(Struct, frozen=True):
    provider: str
    model: str


class _OwnTier(Struct, frozen=True):
    models: list[TierModel]


class Prices:
    def __init__(self, cache_folder: Path, own: object = None, source: str = "the pricing") -> None:
        """`own` is what a pricing file holds."""
        self._own, self.tiers = ({}, {}) if own is None else _parse_pricing(source, own)
        self.own_providers = {provider for provider, _ in self._own}
        self._memo_path = cache_folder / "listings.json"
        self._memo: dict[str, tuple[float, Listing]] | None = None
        self._warming = False

    def listing(self, provider: str, price_id: str | None, model: str, known: Listing | None) -> Listing:
        listed = known or (self._remembered(price_id, model) if price_id else Listing())
        if own := self._own.get((provider, model)):
            return Listing(listed.window, (own.prompt_per_1k * 1000, own.completion_per_1k * 1000))
        return listed

    def warm_up(self) -> None:
        if not self._warming:
            self._warming = True
            when_idle(_import_price_list)

    async def cost(self, provider: str, price_id: str | None, model: str, tokens: Tokens) -> float | None:
        if own := self._own.get((provider, model)):
            return own.cost(tokens)
        if price_id is None:
            return None
        if not _import_price_list.cache_info().currsize:
            await asyncio.to_thread(_import_price_list)
        return _published_cost(price_id, model, tokens)

    def _remembered(self, price_id: str, model: str) -> Listing:
        if self._memo is None:
            self._memo = {}
            with contextlib.suppress(OSError, msgspec.MsgspecError):
                self._memo = msgspec.json.decode(self._memo_path.read_bytes(), type=dict[str, tuple[float, Listing]])
        key = f"{price_id} {model}"
        if key not in self._memo or self._memo[key][0] < time.time() - _REMEMBER_SECONDS:
            self._memo[key] = time.time(), published_listing(price_id, model)
            with contextlib.suppress(OSError):
                self._memo_path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._memo_path, msgspec.json.encode(self._memo))
        return self._memo[key][1]


@cache
def _import_price_list() -> None:
    importlib.import_module("genai_prices.data")


def published_listing(price_id: str, model: str) -> Listing:
    from genai_prices import Usage, calc_price

    try:
        price = calc_price(Usage(input_tokens=1000, output_tokens=1000), model, provider_id=price_id)
    except LookupError:
        return Listing()
    rates = float(price.input_price * 1000), float(price.output_price * 1000)
    return Listing(price.model.context_window, rates)


def _published_cost(price_id: str, model: str, tokens: Tokens) -> float | None:
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=tokens.prompt,
            output_tokens=tokens.completion,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_written,
        )
        return float(calc_price(usage, model, provider_id=price_id).total_price)
    except (LookupError, ValueError):  # an unlisted model, or counts that contradict each other
        return None


def _parse_pricing(source: str, data: object) -> tuple[dict[tuple[str, str], _OwnPrice], dict[Tier, list[TierModel]]]:
    if not isinstance(data, dict):
        raise config_files.invalid_file(source, "expected an object of providers")
    by_provider = {provider: models for provider, models in data.items() if not provider.startswith("_")}
    own = config_files.convert(source, by_provider, dict[str, dict[str, _OwnPrice]], "panelists")
    tiers = config_files.convert(
        source, {"_tiers": data.get("_tiers", {})}, dict[str, dict[Tier, _OwnTier]], "panelists"
    )
    prices = {(provider_of(provider), model): price for provider in own for model, price in own[provider].items()}
    return prices, {
        tier: [TierModel(provider_of(each.provider), each.model) for each in listed.models]
        for tier, listed in tiers["_tiers"].items()
    }

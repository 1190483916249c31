"""A vendor's API as a backend."""

import math
from typing import Any, get_args
from urllib.parse import quote

from msgspec.structs import replace

from crosscheck.backends import api_errors
from crosscheck.backends.amendments import amend
from crosscheck.backends.backend import Completion, Context, Probe, Request, Traits
from crosscheck.backends.prices import Listing, Prices, Tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.backends.vendors import Vendor
from crosscheck.backends.wire import anthropic, gemini, openai
from crosscheck.backends.wire.format import Received, WireFormat
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Effort
from crosscheck.system.http import BodyError, Http, NetworkError, StatusError, host_of, is_http_url

MAX_REPLY_CHARACTERS = 2_000_000

_WIRES: dict[str, WireFormat] = {"anthropic": anthropic, "openai": openai, "gemini": gemini}
_EFFORTS: tuple[Effort, ...] = get_args(Effort)


class ApiBackend:
    traits = Traits()

    def __init__(self, vendor: Vendor, env: Environment, http: Http, prices: Prices) -> None:
        self._vendor = vendor
        self._wire = _WIRES[vendor.wire]
        self._env = env
        self._http = http
        self._prices = prices
        self._key = env.get(vendor.key_variable) if vendor.key_variable else None
        self._url_variable = f"{vendor.name.upper().replace('-', '_')}_BASE_URL"
        self._base_url = (env.get(self._url_variable) or vendor.base_url).rstrip("/")
        self.name = vendor.name
        self.models = tuple(vendor.models)
        self.identity = f"{self._base_url} {self._key}"
        self.secrets = (self._key,) if self._key else ()

    @property
    def destination(self) -> str:
        return host_of(self._base_url)

    async def probe(self, model: str | None = None, *, thorough: bool = False) -> Probe:
        variable = self._vendor.key_variable
        if variable and not self._key:
            placeholder = self._env.variables.get(variable, "").strip()
            if placeholder:
                return Probe(problem=f"{variable} holds the unexpanded placeholder {placeholder}", misconfigured=True)
            return Probe(problem=f"{variable} is not set")
        if self._key and not (self._key.isascii() and self._key.isprintable()):
            return Probe(problem=f"{variable} holds a character that no key has; paste it again", misconfigured=True)
        if not is_http_url(self._base_url):
            source = self._url_variable if self._env.get(self._url_variable) else f"endpoints.{self.name}.base_url"
            return Probe(problem=f"{source} is not an http:// or https:// address", misconfigured=True)
        return Probe()

    def listing(self, model: str | None) -> Listing:
        vendor = self._vendor
        known = vendor.models.get(model or "")
        if known is None and vendor.price_id is None:
            known = vendor.models[self.models[0]]  # an endpoint's window holds for whichever model it serves
        return self._prices.listing(vendor.name, vendor.price_id, model or "", known)

    async def cost(self, model: str | None, tokens: Tokens) -> float | None:
        return await self._prices.cost(self.name, self._vendor.price_id, model or "", tokens)

    async def complete(self, request: Request, context: Context) -> Completion:
        if self._vendor.price_id:
            self._prices.warm_up()
        request = self._within_limits(request)
        url = self._base_url + self._vendor.path.format(model=quote((request.model or "").removeprefix("models/"), ""))
        body = self._wire.body(self._vendor, request)
        received = Received()

        def on_event(event: Any) -> None:
            self._read(event, received)
            context.on_text(received.characters)

        failure = None
        try:
            await self._http.post(url, self._wire.headers(self._key), body, on_event)
        except StatusError as error:
            return self._turned_down(request, body, error)
        except NetworkError as error:
            if not error.answering:
                failure = Failure(FailureKind.NETWORK, f"could not reach {self.destination}: {error}")
                return Completion(failure=failure, tokens=Tokens())
            # A connection that breaks after the finish reason has cost us only the usage figures.
        except BodyError as error:
            failure = Failure(FailureKind.SERVER, f"the response made no sense: {error}")
        return self._completion(request, received, failure or self._how_it_ended(request, received))

    def _within_limits(self, request: Request) -> Request:
        vendor = self._vendor
        return replace(
            request,
            effort=request.effort and min(request.effort, vendor.top_effort, key=_EFFORTS.index),
            max_output_tokens=min(request.max_output_tokens, vendor.max_output_tokens or request.max_output_tokens),
        )

    def _read(self, event: Any, received: Received) -> None:
        try:
            received.error = received.error or event.get("error")
            self._wire.read(event, received)
            if not all(
                isinstance(text, str) for text in (received.model or "", received.ending or "", *received.text[-1:])
            ):
                raise TypeError
        except (AttributeError, KeyError, TypeError) as error:
            received.text, received.model = [], None
            raise BodyError(f"unexpected event {str(event)[:120]}") from error
        if received.characters > MAX_REPLY_CHARACTERS:
            raise BodyError(f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")

    def _turned_down(self, request: Request, body: dict[str, Any], error: StatusError) -> Completion:
        failure = api_errors.from_status(error.status, error.headers, error.body)
        if failure.kind is FailureKind.AUTH and self._vendor.key_variable:
            failure = replace(failure, message=f"{failure.message.rstrip('.')}. Check {self._vendor.key_variable}.")
        amendment = None
        if failure.kind is FailureKind.CLIENT and error.status in (400, 422):
            amendment = amend(request, error.body, " ".join(_parameter_names(body)))
        return Completion(failure=failure, tokens=Tokens(), amendment=amendment)

    def _how_it_ended(self, request: Request, received: Received) -> Failure | None:
        """Success takes a known good finish reason; anything else, silence included, is a failure."""
        if received.error:
            return api_errors.from_stream(received.error)
        kind = self._wire.ENDINGS.get(received.ending or "", FailureKind.SERVER)
        if received.refusal or kind is FailureKind.REFUSAL:
            return Failure(FailureKind.REFUSAL, f"the model refused: {received.refusal[:400] or received.ending}")
        if received.ending is None:
            return Failure(FailureKind.STREAM_CUT, "the stream ended before the reply was finished")
        if kind is FailureKind.TRUNCATED:
            when = "before it was finished" if received.characters else "while it was still thinking"
            remedy = "raise max_output_tokens or lower the effort"
            return Failure(kind, f"the reply was truncated at {request.max_output_tokens} tokens, {when}; {remedy}")
        return Failure(kind, f"the reply ended with {received.ending!r}") if kind else None

    def _completion(self, request: Request, received: Received, failure: Failure | None) -> Completion:
        try:
            # Counts that arrive before the end are running totals, and zero means that nobody counted.
            tokens = self._wire.tokens(received.usage) if received.ending else None
            cost = _reported_cost(received.usage)
        except (AttributeError, OverflowError, TypeError, ValueError):
            tokens, cost = None, None
        return Completion(
            text="".join(received.text),
            failure=failure,
            model=received.model or request.model,
            model_source="served" if received.model else "pinned",
            tokens=tokens if tokens and tokens.prompt else None,
            cost_usd=cost,
        )


def _reported_cost(usage: dict[str, Any]) -> float | None:
    if usage.get("cost_in_usd_ticks") is not None:  # xAI
        cost = float(usage["cost_in_usd_ticks"]) / 1e10
    elif usage.get("cost") is not None and not usage.get("is_byok"):  # OpenRouter; with an own key it is only the fee
        cost = float(usage["cost"])
    else:
        return None
    return cost if math.isfinite(cost) and cost >= 0 else None


def _parameter_names(body: dict[str, Any]) -> list[str]:
    names = list(body)
    for name, value in body.items():
        if isinstance(value, dict):
            names += [f"{name}.{inner}" for inner in value]
            names += ["schema" for inner in value.values() if isinstance(inner, dict) and "schema" in inner]
    return names

"""One request over HTTP in any wire format, read into a completion. APIs and local servers both use it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends import api_errors
from crosscheck.backends.amendments import amend, fit_allowance
from crosscheck.backends.backend import Completion, Context, Request
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import MAX_QUOTED_CHARACTERS, Failure, FailureKind
from crosscheck.backends.wire.format import Received, WireFormat
from crosscheck.system.http import BodyError, Http, NetworkError, StatusError, host_of

MAX_REPLY_CHARACTERS = 2_000_000
_IMPLAUSIBLE_USD = 1e6


class Route(Struct, frozen=True):
    url: str
    wire: WireFormat
    headers: Mapping[str, str]
    key_variable: str | None


def why_not_a_key(variable: str | None, key: str | None) -> str | None:
    if key and not (key.isascii() and key.isprintable()):
        return f"{variable} holds a character that no key has; paste it again"
    return None


async def send(http: Http, route: Route, request: Request, body: dict[str, Any], context: Context) -> Completion:
    """`body` is the request in the route's wire format."""
    wire, received = route.wire, Received()

    def on_event(event: Any) -> None:
        _read(wire, event, received)
        context.on_text(received.characters)

    failure = None
    try:
        await http.post(route.url, route.headers, body, on_event)
    except StatusError as error:
        return _turned_down(route, request, body, error)
    except NetworkError as error:
        if not error.answering:
            failure = Failure(FailureKind.NETWORK, f"could not reach {host_of(route.url)}: {error}")
            return Completion(failure=failure, tokens=Tokens())
        # A connection that breaks after the finish reason has cost us only the usage figures.
    except BodyError as error:
        failure = Failure(FailureKind.SERVER, f"the response made no sense: {error}")
    return _completion(wire, request, received, failure or _how_it_ended(wire, request, received))


def _read(wire: WireFormat, event: Any, received: Received) -> None:
    earlier = received.ending
    try:
        received.error = received.error or event.get("error")
        wire.read(event, received)
        if not all(isinstance(text or "", str) for text in (received.model, received.ending, received.refusal)):
            raise TypeError
    except (AttributeError, KeyError, TypeError) as error:
        received.text, received.model = [], None
        raise BodyError(f"unexpected event {str(event)[:120]}") from error
    if wire.ENDINGS.get(earlier or ""):  # a gateway may add a "stop" of its own after the model's "length"
        received.ending = earlier
    if received.characters > MAX_REPLY_CHARACTERS:
        raise BodyError(f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")


def _turned_down(route: Route, request: Request, body: dict[str, Any], error: StatusError) -> Completion:
    failure = api_errors.from_status(error.status, error.headers, error.body)
    if failure.kind is FailureKind.AUTH and route.key_variable:
        failure = replace(failure, message=f"{failure.message.rstrip('.')}. Check {route.key_variable}.")
    amendment = fit_allowance(request, error.body)
    if failure.kind in (FailureKind.CLIENT, FailureKind.TOO_LARGE) and error.status in (400, 422):
        amendment = amend(request, error.body, " ".join(_parameter_names(body)))
    return Completion(failure=failure, tokens=Tokens(), amendment=amendment)


def _how_it_ended(wire: WireFormat, request: Request, received: Received) -> Failure | None:
    """Success takes a known good finish reason; anything else, silence included, is a failure."""
    if received.error:
        return api_errors.from_stream(received.error)
    kind = wire.ENDINGS.get(received.ending or "", FailureKind.SERVER)
    if received.refusal or kind is FailureKind.REFUSAL:
        return Failure(
            FailureKind.REFUSAL, f"the model refused: {received.refusal[:MAX_QUOTED_CHARACTERS] or received.ending}"
        )
    if received.ending is None:
        return Failure(FailureKind.STREAM_CUT, "the stream ended before the reply was finished")
    if kind is FailureKind.TRUNCATED:
        when = "before it was finished" if received.characters else "while it was still thinking"
        remedy = "raise max_output_tokens or lower the effort"
        return Failure(kind, f"the reply was truncated at {request.max_output_tokens} tokens, {when}; {remedy}")
    return Failure(kind, f"the reply ended with {received.ending!r}") if kind else None


def _completion(wire: WireFormat, request: Request, received: Received, failure: Failure | None) -> Completion:
    try:
        # Counts that arrive before the end are running totals, and zero means that nobody counted.
        tokens = wire.tokens(received.usage) if received.ending else None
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
    return cost if 0 <= cost < _IMPLAUSIBLE_USD else None


def _parameter_names(body: dict[str, Any]) -> list[str]:
    names = list(body)
    for name, value in body.items():
        if isinstance(value, dict):
            names += [f"{name}.{inner}" for inner in value]
            names += ["schema" for inner in value.values() if isinstance(inner, dict) and "schema" in inner]
    return names

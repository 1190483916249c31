"""A local server as a backend."""

import importlib
from functools import cached_property
from typing import cast
from urllib.parse import urlsplit

from msgspec import ValidationError
from msgspec.structs import replace

from crosscheck.backends import api_errors
from crosscheck.backends.api_call import Route, send, why_not_a_key
from crosscheck.backends.backend import Amendment, Completion, Context, Probe, Request, Traits
from crosscheck.backends.local import window
from crosscheck.backends.local.address import base_url
from crosscheck.backends.local.choice import candidates
from crosscheck.backends.local.product import PROBE_SECONDS, Client, Dialect, Model, Product
from crosscheck.backends.prices import Listing, Tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.backends.vendors import compatible_vendor
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Endpoint, Settings
from crosscheck.system.http import BodyError, Http, NetworkError, StatusError, host_of

ASSUMED_WINDOW = 4096
"""For a model that is not loaded yet: the smallest that these servers give one by default."""

DEFAULT_OUTPUT_TOKENS = 8192
"""A small model can go on without end, and room for its reply takes memory."""

_ESTIMATED_WINDOW = "estimated_window"
_MODELS_NAMED = 8


class LocalBackend:
    def __init__(self, product: Product, settings: Settings, env: Environment, http: Http) -> None:
        self._product = product
        self._http = http
        self._key = env.get(product.key_variable) if product.key_variable else None
        self._source = f"review.{product.host_setting}"
        self._written: str | None = getattr(settings.review, product.host_setting)
        if not self._written and product.host_variable and env.get(product.host_variable):
            self._source, self._written = product.host_variable, env.get(product.host_variable)
        self._url = (
            base_url(self._written, product.port) if self._written else f"http://127.0.0.1:{product.port}"
        ) or ""
        self._output_cap = DEFAULT_OUTPUT_TOKENS if settings.max_output_tokens == Settings().max_output_tokens else None
        self._seated: dict[str | None, Model] = {}
        self.name = product.name
        self.traits = Traits(kind="local", joins="last-resort", max_concurrency=1)
        self.models: tuple[str, ...] = ()  # never a second one: loading it would push the first out of memory
        self.destination = host_of(self._url)
        self.identity = self._url
        self.secrets = tuple(filter(None, (self._key, urlsplit(self._url).password)))

    @cached_property
    def _dialect(self) -> Dialect:
        return cast(Dialect, importlib.import_module(f"{__package__}.{self.name}"))

    async def probe(self, model: str | None = None, *, thorough: bool = False) -> Probe:
        if not self._url:
            problem = f"{self._source} is not an address; write it like localhost:{self._product.port}"
            return Probe(problem=problem, misconfigured=True)
        if unusable := why_not_a_key(self._product.key_variable, self._key):
            return Probe(problem=unusable, misconfigured=True)
        client, version = Client(self._http, self._url, self._dialect.WIRE.headers(self._key)), None
        try:
            version, models = await self._dialect.survey(client)
            # A name can be pointed at other weights, whose replies must not come from the cache.
            self.identity = f"{self._url} {sorted((each.name, each.digest, each.size) for each in models)}"
            no_seat = await self._seat(client, models, model)
        except (NetworkError, StatusError, BodyError, ValidationError, TimeoutError) as error:
            # Anything may be listening on a default port, and that is nobody's mistake.
            return Probe(problem=self._explain(error), misconfigured=bool(self._written or version))
        return Probe(problem=no_seat, misconfigured=bool(no_seat), version=version, path=self.destination)

    def listing(self, model: str | None) -> Listing:
        seated = self._seated.get(model)
        return Listing((seated and seated.window) or ASSUMED_WINDOW, (0, 0))

    async def cost(self, model: str | None, tokens: Tokens) -> float | None:
        return 0.0

    async def complete(self, request: Request, context: Context) -> Completion:
        product, model = self._product, self._seated.get(request.model)
        if model is None:
            failure = Failure(
                FailureKind.UNAVAILABLE, f"{self.destination} has not identified itself as {product.title}"
            )
            return Completion(failure=failure, tokens=Tokens())
        vendor = compatible_vendor(self.name, Endpoint(self._url, model.name))
        vendor = replace(vendor, top_effort="high", max_output_tokens=self._output_cap)
        request = vendor.within_limits(request)
        wire = self._dialect.WIRE
        body = wire.body(vendor, replace(request, model=model.name))
        size = model.window or ASSUMED_WINDOW
        if product.sizes_window:
            size = body["options"]["num_ctx"] = self._window_for(request, model)
            self._seated[request.model] = replace(model, window_in_use=size)
        route = Route(self._url + product.chat_path, wire, wire.headers(self._key), product.key_variable)
        return self._checked(await send(self._http, route, request, body, context), request, model, size)

    async def _seat(self, client: Client, models: list[Model], asked: str | None) -> str | None:
        """Remembers the model that this name stands for, or says why there is none."""
        product = self._product
        for candidate in candidates(models, asked):
            model = candidate if candidate.unfit else await self._dialect.inspect(client, candidate)
            if not model.unfit:
                self._seated[asked or model.name] = model
                self.models = self.models if asked else (model.name,)
                return None
            if asked:
                return f"{asked} {model.unfit}"
        usable = [model.name for model in candidates(models, None) if not model.unfit]
        if asked and usable:
            return f"{product.title} has no model called {asked}; it has {', '.join(usable[:_MODELS_NAMED])}"
        return f"{product.title} has no local chat model; {product.to_add_model}"

    def _explain(self, error: Exception) -> str:
        product, place = self._product, self.destination
        if isinstance(error, NetworkError) and not error.answering:
            cause = f" ({error})" if self._written else ""
            check = f", or correct {self._source}" if self._written else ""
            return f"not running at {place}{cause}; {product.to_start}{check}"
        if isinstance(error, TimeoutError):
            return f"{place} did not answer within {PROBE_SECONDS} s; restart it, or set {self._source}"
        if isinstance(error, StatusError) and error.status in (401, 403):
            return f"{place} did not let us in (HTTP {error.status}); check {product.key_variable or self._source}"
        if isinstance(error, StatusError) and error.status >= 500:  # as while llama.cpp loads its model
            said = api_errors.from_status(error.status, error.headers, error.body).message
            return f"{place} is not ready; try again, or read its log: {said}"
        return f"what answers at {place} is not {product.title}; {product.to_start}, or set {self._source}"

    def _window_for(self, request: Request, model: Model) -> int:
        needed = (
            window.certain_window(request) if _ESTIMATED_WINDOW in request.without else window.likely_window(request)
        )
        return min(max(needed, model.window_in_use), model.window or ASSUMED_WINDOW)

    def _checked(self, completion: Completion, request: Request, model: Model, size: int) -> Completion:
        """A reply to part of a prompt reads like any other, so it becomes a failure here."""
        product, prompt, amendment = self._product, request.prompt, None
        halved = product.sizes_window and window.looks_halved(completion, prompt, size)
        if halved or window.overflowed(completion, size):
            problem = f"the prompt and its reply do not fit in a window of {size:,} tokens"
            roomier = replace(request, without=request.without | {_ESTIMATED_WINDOW})
            if product.sizes_window and self._window_for(roomier, model) > size:
                amendment = Amendment(roomier, f"needed more than {size:,} tokens; asked again with a larger window")
        elif window.read_too_little(completion, prompt):
            problem = "the server cut the prompt: it counted fewer tokens than the prompt has words"
        else:
            warnings = []
            if model.window is None:
                assumed = f"so {ASSUMED_WINDOW:,} tokens was assumed; for more, {product.to_widen}"
                warnings.append(f"{product.title} did not say how large the window of {model.name} is, {assumed}.")
            if completion.tokens is None and not completion.failure and window.most_tokens(prompt) > size:
                warnings.append(f"{product.title} counted no tokens, so nothing shows that it read the whole prompt.")
            amendment = completion.amendment or _without_schema(completion, request)
            return replace(completion, warnings=tuple(warnings), amendment=amendment)
        remedy = f"send less, lower review.max_prompt_tokens, or {product.to_widen}"
        failure = Failure(FailureKind.TOO_LARGE, f"{problem}; {remedy}")
        return replace(completion, text="", failure=failure, amendment=amendment)


def _without_schema(completion: Completion, request: Request) -> Amendment | None:
    """LM Studio holds a reasoning model's thoughts to the schema, and the model then stops before it has answered."""
    if completion.failure or completion.text.strip() or not request.schema or "json_schema" in request.without:
        return None
    unenforced = replace(request, without=request.without | {"json_schema", "json_mode"})
    return Amendment(
        unenforced, "said nothing under the reply's schema; asked for it in the prompt and checked it here"
    )

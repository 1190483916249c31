"""A vendor's API as a backend."""

from importlib import import_module
from typing import cast
from urllib.parse import quote

from crosscheck.backends.api_call import Route, send, why_not_a_key
from crosscheck.backends.backend import Completion, Context, Probe, Request, Traits
from crosscheck.backends.prices import Listing, Prices, Tokens
from crosscheck.backends.vendors import Vendor
from crosscheck.backends.wire import openai
from crosscheck.backends.wire.format import WireFormat
from crosscheck.settings.environment import Environment
from crosscheck.system.http import Http, host_of, is_http_url


class ApiBackend:
    def __init__(self, vendor: Vendor, env: Environment, http: Http, prices: Prices) -> None:
        self._vendor = vendor
        self._wire = cast(WireFormat, import_module(f"{__package__}.wire.{vendor.wire}"))
        self._env = env
        self._http = http
        self._prices = prices
        self._key_variable, self._key = _first_set(env, vendor.key_variable, vendor.other_key_variable)
        self._url_variable, base_url = _first_set(env, vendor.url_variable, vendor.other_url_variable)
        self._base_url = (base_url or vendor.base_url).rstrip("/")
        self.name = vendor.name
        self.traits = Traits(joins="all" if self._key and self._key_variable != vendor.key_variable else "detected")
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
        if problem := why_not_a_key(self._key_variable, self._key):
            return Probe(problem=problem, misconfigured=True)
        if not is_http_url(self._base_url):
            source = self._url_variable or f"endpoints.{self.name}.base_url"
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
        vendor = self._vendor
        request = vendor.within_limits(request)
        url = self._base_url + vendor.path.format(model=quote((request.model or "").removeprefix("models/"), ""))
        route = Route(url, self._wire, self._headers(), self._key_variable)
        return await send(self._http, route, request, self._wire.body(vendor, request), context)

    def _headers(self) -> dict[str, str]:
        named = {header: self._env.get(variable) for header, variable in self._vendor.header_variables.items()}
        headers = {header: value for header, value in named.items() if value}
        if (self._key_variable or "").endswith("_AUTH_TOKEN"):  # a bearer token, whatever the wire format
            return headers | self._wire.headers(None) | openai.headers(self._key)
        return headers | self._wire.headers(self._key)


def _first_set(env: Environment, *variables: str | None) -> tuple[str | None, str | None]:
    """Its name and its value."""
    return next(((name, value) for name in variables if name and (value := env.get(name))), (None, None))

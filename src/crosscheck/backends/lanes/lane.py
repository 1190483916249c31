"""A lane as a backend. Every review builds one for each lane, so what runs a program is imported only to run it."""

import os
import re

from msgspec.structs import replace

from crosscheck.backends.backend import Completion, Context, Probe, Request, Traits
from crosscheck.backends.lanes.account import Account, AccountCache, digest, stamp
from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.backends.lanes.variables import lane_variables, select
from crosscheck.backends.prices import Listing, Prices, Tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.backends.vendors import VENDORS
from crosscheck.settings.environment import HOST_VARIABLE, Environment
from crosscheck.settings.model import Instance, Lane, Settings
from crosscheck.system.process import find_program, without_shell

# A project's file may choose the model, so a name must not be able to pass for an option, a path or configuration.
_NAME = r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9 _.:/@+()\[\]-]{0,199}"
CREDENTIAL_ENDINGS = ("_KEY", "_TOKEN", "_SECRET")


class LaneBackend:
    def __init__(
        self, manifest: Manifest, settings: Settings, env: Environment, prices: Prices, instance_name: str | None = None
    ) -> None:
        self._manifest = manifest
        self._env = env
        self._prices = prices
        self._instance = settings.review.reviewer_instances[instance_name] if instance_name else Instance(manifest.slug)
        self._wants_keys = settings.lanes.get(manifest.slug, Lane()).use_api_key
        self._keys = select(env, manifest.env.keys)
        self._vendor = next((vendor for vendor in VENDORS if vendor.name == manifest.vendor), None)
        self._path = ""
        self._command: list[str] = []
        self._account = Account()
        self.name = instance_name or manifest.slug
        self.traits = Traits(
            kind="cli",
            evidence_class=manifest.evidence_class,
            joins="named" if instance_name else manifest.joins,
            read_only=manifest.read_only,
            vendor=manifest.vendor,
            is_linter=manifest.evidence_class == "diff-only" and manifest.billing == "local",
            reviews=tuple(manifest.reviews),
            is_host=env.get(HOST_VARIABLE) == manifest.slug or bool(env.get(manifest.host_variable or "")),
            max_concurrency=manifest.max_concurrency,
            timeout_s=manifest.timeout_s,
        )

    @property
    def models(self) -> tuple[str, ...]:
        model = self._instance.model or self._account.model
        return (model,) if model else ()

    @property
    def destination(self) -> str:
        manifest = self._manifest
        if manifest.billing == "local":
            return "this machine"
        redirected = self._account.own_provider or self._variables().keys() & manifest.env.key_addresses
        return (None if redirected else manifest.destination) or f"the provider that {manifest.slug} is set up to use"

    @property
    def identity(self) -> str:
        given = select(Environment(self._variables()), self._listed_variables())
        return digest((self._manifest, stamp(self._path), self._account, self._instance, sorted(given.items())))

    @property
    def secrets(self) -> tuple[str, ...]:
        listed = select(self._env, self._listed_variables())
        return tuple(value for name, value in listed.items() if name in self._keys or name.endswith(CREDENTIAL_ENDINGS))

    async def probe(self, model: str | None = None, *, thorough: bool = False) -> Probe:
        if missing := self._locate():
            return missing
        cache = AccountCache(self._manifest, self._path, self._env)
        account, version = None if thorough else self._known_account(cache), None
        if account is None:
            from crosscheck.backends.lanes.inspection import inspect

            found, version = await inspect(self._manifest, self._command, self._env, with_version=thorough)
            if isinstance(found, Failure):
                return Probe(problem=found.message, misconfigured=True, version=version, path=self._path)
            cache.remember(account := found)
        self._account = account
        problem = self._problem(model or self._instance.model)
        return Probe(
            problem=problem, misconfigured=bool(problem), logged_in=account.logged_in, version=version, path=self._path
        )

    def listing(self, model: str | None) -> Listing:
        rates = (0.0, 0.0) if self._is_paid_for(model) else None
        if rates is None and model:
            known = self._vendor.models.get(model) if self._vendor else None
            rates = self._prices.listing(self.name, self._price_id, model, known).usd_per_mtok
        return Listing(self._manifest.context_window, rates)

    async def cost(self, model: str | None, tokens: Tokens) -> float | None:
        if self._is_paid_for(model):
            return 0.0
        return await self._prices.cost(self.name, self._price_id, model, tokens) if model else None

    async def complete(self, request: Request, context: Context) -> Completion:
        from crosscheck.backends.lanes.attempt import Program, attempt

        if self._price_id and not self._is_paid_for(request.model):
            self._prices.warm_up()
        program = Program(
            self._manifest, self._command, self._env, self._variables(), self._account, self._uses_keys, self.secrets
        )
        completion = await attempt(program, request, context, self._instance.agent)
        if completion.failure and completion.failure.kind is FailureKind.AUTH:
            AccountCache(self._manifest, self._path, self._env).forget()
        return replace(completion, cost_usd=await self._cost_of(request, completion))

    def _locate(self) -> Probe | None:
        """Finds the program, or says why not."""
        manifest, variable = self._manifest, self._manifest.override_variable
        override = self._env.get(variable)
        path = find_program(os.path.expanduser(override or manifest.program), self._env.variables)  # noqa: PTH111
        if path is None and override:
            problem = f"{variable} is {override}, which is not a program; give its absolute path or unset it"
            return Probe(problem=problem, misconfigured=True)
        if path is None:
            install = f"install it with `{manifest.install}`" if manifest.install else "install it"
            return Probe(problem=f"{manifest.program} is not on PATH; {install}, or set {variable}")
        command = without_shell(path, self._env.variables)
        if command is None:
            problem = f"{path} is a batch file, which only a shell can run; set {variable} to the program itself"
            return Probe(problem=problem, misconfigured=True, path=path)
        self._path, self._command = path, command
        return None

    def _known_account(self, cache: AccountCache) -> Account | None:
        login = self._manifest.login
        if login.check is None and login.command is None:
            return Account(logged_in=None, subscription=self._manifest.billing == "subscription")
        return cache.recall()

    def _problem(self, model: str | None) -> str | None:
        manifest, account = self._manifest, self._account
        for kind, name in (("a model", model), ("an agent", self._instance.agent)):
            if name and not re.fullmatch(_NAME, name):
                return (
                    f"{name[:80]!r} is not {kind}'s name; use letters, digits and . _ - : / @, starting with a letter"
                )
        if model and "model" not in manifest.placeholders:
            return f"it cannot be told which model to use; ask for {self.name} without one"
        if self._env.is_on("CODEX_SANDBOX_NETWORK_DISABLED") and manifest.billing != "local":
            return "crosscheck is inside Codex's sandbox, which has no network; run it outside, or as an MCP server"
        if self._wants_keys and manifest.env.keys and not self._keys:
            return f"lanes.{manifest.slug}.use_api_key is on and {manifest.env.keys[0]} is not set; set it"
        if account.logged_in is False and not (account.own_provider or self._keys):
            return f"not logged in; {manifest.login.remedy or f'log in to {manifest.program}'}"
        return None

    @property
    def _uses_keys(self) -> bool:
        return bool(self._keys) and (self._wants_keys or not self._account.logged_in)

    @property
    def _price_id(self) -> str | None:
        return self._vendor.price_id if self._vendor else None

    def _is_paid_for(self, model: str | None) -> bool:
        return self._manifest.billing == "local" or (self._account.covers(model) and not self._uses_keys)

    def _listed_variables(self) -> list[str]:
        listed = self._manifest.env
        return [*listed.inherit, *listed.keys, *listed.key_addresses, *self._account.variables]

    def _variables(self) -> dict[str, str]:
        needed = select(self._env, self._account.variables)
        return needed | lane_variables(self._manifest, self._env, with_keys=self._uses_keys)

    async def _cost_of(self, request: Request, completion: Completion) -> float | None:
        """A CLI reports list prices even on a subscription, and zero for a model whose price it does not know."""
        if self._is_paid_for(request.model):
            return 0.0
        if completion.cost_usd or not completion.tokens or not completion.tokens.prompt:
            return completion.cost_usd or None
        return await self.cost(completion.model, completion.tokens)

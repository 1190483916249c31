"""Every setting, with its default and its description. The configuration page is generated from these."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

Effort = Literal["low", "medium", "high", "xhigh", "max"]
BuiltInLens = Literal["architecture-review", "testing-philosophy", "plan-compliance"]
TokenBudget = Annotated[int, Meta(ge=-1)]
ProviderName = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}\Z")]


def at_most(effort: Effort | None, top: Effort) -> Effort | None:
    return effort and min(effort, top, key=get_args(Effort).index)


def provider_of(name: str) -> str:
    """The provider in `name` or `name:model`."""
    return name.partition(":")[0].strip().lower()


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a setting that silently does nothing."""


class Retries(Table, frozen=True):
    max_attempts: Annotated[int, Meta(ge=1, le=11, description="Tries per model call, the first one included.")] = 3
    backoff_base_s: Annotated[float, Meta(ge=0, description="The first pause between tries; it then doubles.")] = 0.75


class RateLimit(Table, frozen=True):
    max_concurrency: Annotated[
        int, Meta(ge=1, description="Requests in flight, instead of 8 for an API. It halves on a 429, then recovers.")
    ]


class Cache(Table, frozen=True):
    enabled: Annotated[bool, Meta(description="Answer an identical prompt to the same model from the cache.")] = True
    ttl_seconds: Annotated[int, Meta(ge=0, description="How long after it was written a reply is reused.")] = 604_800
    max_entries: Annotated[int, Meta(ge=0, description="Beyond this, the least recently used replies go.")] = 5000


class CircuitBreakers(Table, frozen=True):
    max_call_cost_usd: Annotated[float, Meta(ge=0, description="Cost limit of one command or tool call; 0 is off.")] = 5
    max_day_cost_usd: Annotated[
        float, Meta(ge=0, description="Cost limit over the last 24 hours, per database; 0 is off.")
    ] = 50


class Endpoint(Table, frozen=True):
    base_url: Annotated[str, Meta(description="An OpenAI-compatible address, up to but without `/chat/completions`.")]
    model: Annotated[str, Meta(min_length=1, description="The model to ask for.")]
    api_key_env: Annotated[str | None, Meta(description="The variable that holds its key, if it needs one.")] = None
    context_window: Annotated[int, Meta(ge=1024, description="Tokens of prompt and reply that it accepts.")] = 32_768


class Storage(Table, frozen=True):
    disabled: Annotated[bool, Meta(description="No database: no call records, no cache and no daily limit.")] = False
    db_path: Annotated[str | None, Meta(description="The database file, instead of `.crosscheck/db.sqlite`.")] = None


class Lane(Table, frozen=True):
    use_api_key: Annotated[
        bool, Meta(description="Pass the vendor's API key to this CLI even when it is logged in, and pay per token.")
    ] = False


class Instance(Table, frozen=True):
    cli: Annotated[str, Meta(description="The lane that this reviewer runs.")]
    model: Annotated[str | None, Meta(description="Its model.")] = None
    agent: Annotated[str | None, Meta(description="Its agent, for a lane that has them.")] = None


class Roles(Table, frozen=True):
    plan: Annotated[str | None, Meta(description="Who reviews plans when no reviewer is named or configured.")] = None
    code: Annotated[str | None, Meta(description="The same for code and security.")] = None
    tests: Annotated[str | None, Meta(description="The same for tests.")] = None


class ReviewSettings(Table, frozen=True):
    default_reviewers: Annotated[list[str], Meta(description="Who reviews when none is named.")] = []
    judge: Annotated[str | None, Meta(description="Who judges, instead of the strongest reviewer.")] = None
    models: Annotated[dict[str, str], Meta(description="A provider's model in reviews.")] = {}
    effort: Annotated[dict[str, Effort], Meta(description="A provider's reasoning effort in reviews.")] = {}
    lenses: Annotated[list[BuiltInLens], Meta(description="Built-in lenses to add to every review.")] = []
    max_prompt_tokens: Annotated[
        TokenBudget | None,
        Meta(description="Size of a prompt, within the model's window; 0 is the window. Unset: 100,000."),
    ] = None
    max_prompt_tokens_per_reviewer: Annotated[
        dict[str, TokenBudget], Meta(description="The same for one provider; -1 leaves it unset.")
    ] = {}
    reviewer_instances: dict[ProviderName, Instance] = {}
    parallel_lanes: Annotated[bool, Meta(description="When false, agent CLIs and local servers take turns.")] = True
    ollama_host: Annotated[str | None, Meta(description="Ollama's address, instead of its default.")] = None
    lm_studio_host: Annotated[str | None, Meta(description="LM Studio's address, instead of its default.")] = None
    llama_cpp_host: Annotated[str | None, Meta(description="llama.cpp's address, instead of its default.")] = None
    runs_dir: Annotated[str | None, Meta(description="Where run folders go, instead of `.crosscheck/runs`.")] = None


class Settings(Table, frozen=True):
    providers: Annotated[list[str], Meta(description="The default panel; when empty, everyone who is usable.")] = []
    provider_allowlist: Annotated[
        list[str] | None, Meta(description="When set, no call goes to any other provider, whatever its role.")
    ] = None
    moderator: Annotated[str | None, Meta(description="Who sums up and judges, instead of the strongest.")] = None
    models: Annotated[dict[str, str], Meta(description="A provider's model, instead of its default.")] = {}
    max_output_tokens: Annotated[
        int, Meta(ge=16, description="Output cap of a model call, reasoning included, within the model's limit.")
    ] = 32_000
    max_time_seconds: Annotated[float, Meta(gt=0, description="Time limit of a model call, retries included.")] = 900
    pricing_path: Annotated[str | None, Meta(description="A JSON file of prices that override the built-in ones.")] = (
        None
    )
    endpoints: dict[ProviderName, Endpoint] = {}
    lanes: dict[str, Lane] = {}
    roles: Roles = field(default_factory=Roles)
    rate_limits: dict[str, RateLimit] = {}
    retries: Retries = field(default_factory=Retries)
    cache: Cache = field(default_factory=Cache)
    circuit_breakers: CircuitBreakers = field(default_factory=CircuitBreakers)
    storage: Storage = field(default_factory=Storage)
    review: ReviewSettings = field(default_factory=ReviewSettings)

"""Every setting, with its default and its description. The configuration page is generated from these."""

import re
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

Effort = Literal["low", "medium", "high", "xhigh", "max"]
BuiltInLens = Literal["architecture-review", "testing-philosophy", "plan-compliance"]
CostCapMode = Literal["warn", "enforce", "off"]
TokenBudget = Annotated[int, Meta(ge=-1)]
Names = Annotated[list[str], Meta(max_length=50)]
"""Of panelists."""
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
    max_session_cost_usd: Annotated[float, Meta(ge=0, description="Cost limit of one `session_id`; 0 is off.")] = 0
    max_session_tokens: Annotated[int, Meta(ge=0, description="Token limit of one `session_id`; 0 is off.")] = 0
    max_session_wall_seconds: Annotated[
        float, Meta(ge=0, description="Once its calls have taken this long, a session asks no more; 0 is off.")
    ] = 0
    max_dag_nodes: Annotated[int, Meta(ge=0, description="Nodes in an `orchestrate` graph; 0 is off.")] = 32
    max_dag_depth: Annotated[int, Meta(ge=0, description="Nodes on its longest path; 0 is off.")] = 8


class Redaction(Table, frozen=True):
    enabled: Annotated[
        bool, Meta(description="Keep emails, IP addresses and card numbers out of transcripts. Secrets always are.")
    ] = True
    patterns_extra: Annotated[list[str], Meta(description="Regular expressions for more to keep out.")] = []

    def __post_init__(self) -> None:
        for pattern in self.patterns_extra:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} in patterns_extra is not a regular expression: {error}") from error


class Delegation(Table, frozen=True):
    max_per_session: Annotated[int, Meta(ge=0, description="Calls that `delegate` accepts in one session.")] = 50
    max_per_requester: Annotated[int, Meta(ge=0, description="And from one requester in 24 hours.")] = 200


class ConfigPinning(Table, frozen=True):
    paths: Annotated[list[str], Meta(description="Files to pin, instead of the config and pricing files.")] = []
    pin_file: Annotated[str | None, Meta(description="Where, instead of `.crosscheck/config_pins.json`.")] = None
    reject_drift: Annotated[bool, Meta(description="A change to a pinned file blocks calls until accepted.")] = False


class Fetch(Table, frozen=True):
    enabled: Annotated[bool, Meta(description="When false, no page is fetched, whatever the list says.")] = True
    url_allowlist: Annotated[list[str], Meta(description="The addresses, with all below them, to fetch from.")] = []
    max_bytes: Annotated[int, Meta(ge=1, description="Size of one page.")] = 10_485_760
    timeout_s: Annotated[float, Meta(gt=0, description="Time limit of one fetch, redirects included.")] = 15
    max_bytes_per_session: Annotated[int, Meta(ge=0, description="Bytes that a session may fetch; 0 is off.")] = 0
    max_unique_hosts_per_session: Annotated[int, Meta(ge=0, description="And from how many hosts; 0 is off.")] = 0
    evidence_dir: Annotated[str | None, Meta(description="Where pages go, instead of `.crosscheck/evidence`.")] = None


class Shell(Table, frozen=True):
    enabled: Annotated[bool, Meta(description="Let `verify`, `solve` and a host's `prove` run commands.")] = False
    allow_unsandboxed: Annotated[bool, Meta(description="Run them even where there is no sandbox.")] = False
    readable_paths: Annotated[list[str], Meta(description="More that they may read, such as a toolchain.")] = []


class Tests(Table, frozen=True):
    enabled: Annotated[bool, Meta(description="Let `review tests` run approved commands, in the sandbox.")] = False
    commands: Annotated[
        list[Annotated[str, Meta(pattern=r"\S")]],
        Meta(max_length=20, description="Test commands, for `sh`. They count only in a trusted project file."),
    ] = []
    timeout_s: Annotated[float, Meta(gt=0, description="Time limit of each.")] = 600


class Bench(Table, frozen=True):
    goldens_dir: Annotated[str, Meta(description="Where `bench` finds its fixtures.")] = ".crosscheck/goldens"


class WorkerTools(Table, frozen=True):
    cost_cap_usd: Annotated[float | None, Meta(description="What one panelist's turn with tools may cost.")] = None
    cost_cap_mode: Annotated[CostCapMode, Meta(description="What passing that does.")] = "warn"


class Endpoint(Table, frozen=True):
    base_url: Annotated[str, Meta(description="An OpenAI-compatible address, up to but without `/chat/completions`.")]
    model: Annotated[str, Meta(min_length=1, description="The model to ask for.")]
    api_key_env: Annotated[str | None, Meta(description="The variable that holds its key, if it needs one.")] = None
    context_window: Annotated[int, Meta(ge=1024, description="Tokens of prompt and reply that it accepts.")] = 32_768


class Storage(Table, frozen=True):
    disabled: Annotated[bool, Meta(description="No database: no call records, no cache and no daily limit.")] = False
    db_path: Annotated[str | None, Meta(description="The database file, instead of `.crosscheck/db.sqlite`.")] = None
    transcripts_dir: Annotated[str | None, Meta(description="Instead of `.crosscheck/transcripts`.")] = None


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
    default_reviewers: Annotated[Names, Meta(description="Who reviews when none is named.")] = []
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
    providers: Annotated[Names, Meta(description="The default panel; when empty, everyone who is usable.")] = []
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
    max_rounds: Annotated[int, Meta(ge=1, le=10, description="Rounds of a debate or a plan.")] = 3
    log_transcripts: Annotated[bool, Meta(description="Keep what was asked and answered, for `recall`.")] = True
    job_wait_seconds: Annotated[
        float, Meta(gt=0, description="Over MCP, a call that takes longer returns a `job_id` and goes on.")
    ] = 45
    max_result_bytes: Annotated[int, Meta(ge=8000, description="Over MCP, a longer result comes in pages.")] = 32_000
    endpoints: dict[ProviderName, Endpoint] = {}
    lanes: dict[str, Lane] = {}
    roles: Roles = field(default_factory=Roles)
    rate_limits: dict[str, RateLimit] = {}
    retries: Retries = field(default_factory=Retries)
    cache: Cache = field(default_factory=Cache)
    circuit_breakers: CircuitBreakers = field(default_factory=CircuitBreakers)
    storage: Storage = field(default_factory=Storage)
    redaction: Redaction = field(default_factory=Redaction)
    delegation: Delegation = field(default_factory=Delegation)
    config_pinning: ConfigPinning = field(default_factory=ConfigPinning)
    fetch: Fetch = field(default_factory=Fetch)
    shell: Shell = field(default_factory=Shell)
    tests: Tests = field(default_factory=Tests)
    bench: Bench = field(default_factory=Bench)
    worker_tools: WorkerTools = field(default_factory=WorkerTools)
    review: ReviewSettings = field(default_factory=ReviewSettings)

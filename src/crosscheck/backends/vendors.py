"""The API vendors. A new one that speaks a known wire format is one more row."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Request
from crosscheck.backends.prices import Listing
from crosscheck.settings.model import Effort, Endpoint, at_most


class Vendor(Struct, frozen=True, kw_only=True):
    name: str
    wire: str = "openai"
    """A module in `wire/`."""
    base_url: str
    """As that vendor's own SDK takes it; `<NAME>_BASE_URL` replaces it."""
    other_url_variable: str | None = None
    """Where its SDK has another name for that."""
    path: str = "/chat/completions"
    key_variable: str | None
    other_key_variable: str | None = None
    """Its SDK reads this one too. People set it for other services, so it puts nobody on a panel unasked."""
    header_variables: dict[str, str] = {}
    """Headers that its SDK fills in, and the variable for each."""
    price_id: str | None
    """Its id in `genai-prices`."""
    models: dict[str, Listing]
    """With list prices for estimates, which a test holds current. The first is the default and the high tier; the
    second takes a second seat and is the med tier; the last is the low tier."""
    max_output_tokens: int | None = None
    top_effort: Effort = "max"

    # How an OpenAI-style vendor departs from OpenAI.
    cap_parameter: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    without: frozenset[str] = frozenset()
    streams_structured_output: bool = True
    extra_body: dict[str, Any] = {}

    @property
    def url_variable(self) -> str:
        return f"{self.name.upper().replace('-', '_')}_BASE_URL"

    def within_limits(self, request: Request) -> Request:
        return replace(
            request,
            effort=at_most(request.effort, self.top_effort),
            max_output_tokens=min(request.max_output_tokens, self.max_output_tokens or request.max_output_tokens),
        )


# Strongest first: the first usable one is the default judge and moderator.
VENDORS = (
    Vendor(
        name="anthropic",
        wire="anthropic",
        base_url="https://api.anthropic.com",
        path="/v1/messages",
        key_variable="ANTHROPIC_API_KEY",
        other_key_variable="ANTHROPIC_AUTH_TOKEN",
        price_id="anthropic",
        models={
            "claude-opus-5-6": Listing(1_000_000, (4, 20)),
            "claude-sonnet-5-6": Listing(1_000_000, (2, 10)),
            "claude-haiku-5-5": Listing(1_000_000, (0.1, 0.5)),
        },
    ),
    Vendor(
        name="openai",
        base_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        header_variables={"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
        price_id="openai",
        models={
            "gpt-6.2-sol": Listing(1_050_000, (2, 10)),
            "gpt-6.1-terra": Listing(1_050_000, (1, 5)),
            "gpt-6-luna": Listing(1_050_000, (0.1, 0.5)),
        },
    ),
    Vendor(
        name="gemini",
        wire="gemini",
        base_url="https://generativelanguage.googleapis.com",
        other_url_variable="GOOGLE_GEMINI_BASE_URL",
        # Not v1, the SDK's default, which lacks aliases such as gemini-pro-latest.
        path="/v1beta/models/{model}:streamGenerateContent?alt=sse",
        key_variable="GEMINI_API_KEY",
        other_key_variable="GOOGLE_API_KEY",
        price_id="google",
        models={
            "gemini-4-hydrogen": Listing(1_048_576, (1.5, 7.5)),
            "gemini-3.8-flash": Listing(1_000_000, (1.5, 7.5)),
            "gemini-3.5-flash-lite": Listing(1_000_000, (0.3, 2.5)),
        },
        top_effort="xhigh",
    ),
    Vendor(
        name="xai",
        base_url="https://api.x.ai/v1",
        key_variable="XAI_API_KEY",
        price_id="x-ai",
        models={"grok-4.7": Listing(500_000, (2, 6)), "grok-4.3": Listing(1_000_000, (1.25, 2.5))},
        top_effort="xhigh",
        without=frozenset({"store"}),
    ),
    Vendor(
        name="openrouter",
        base_url="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        price_id="openrouter",
        models={
            "anthropic/claude-sonnet-5.6": Listing(1_000_000, (2, 10)),
            "openai/gpt-6.1-sol": Listing(1_050_000, (2, 10)),
            "openai/gpt-6-luna": Listing(1_050_000, (0.1, 0.5)),
        },
        without=frozenset({"store", "stream_options"}),
        # Where this is on, the middle of a prompt that does not fit is dropped without a word.
        extra_body={"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    Vendor(
        name="deepseek",
        base_url="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
        price_id="deepseek",
        models={"deepseek-v4-pro": Listing(1_000_000, (1.32, 3.96)), "deepseek-flash": Listing(1_000_000, (0.3, 1.2))},
        cap_parameter="max_tokens",
        without=frozenset({"store", "json_schema"}),
    ),
    Vendor(
        name="mistral",
        base_url="https://api.mistral.ai",
        path="/v1/chat/completions",
        key_variable="MISTRAL_API_KEY",
        price_id="mistral",
        models={
            "mistral-large-4": Listing(1_048_576, (0.7, 2.1)),
            "mistral-5-flash": Listing(1_000_000, (0.21, 0.6)),
            "mistral-5-nano": Listing(1_000_000, (0.105, 0.3)),
        },
        cap_parameter="max_tokens",
        without=frozenset({"store", "stream_options"}),
    ),
    Vendor(
        name="groq",
        base_url="https://api.groq.com",
        path="/openai/v1/chat/completions",
        key_variable="GROQ_API_KEY",
        price_id="groq",
        models={
            "openai/gpt-oss-120b": Listing(131_072, (0.33, 0.71)),
            "qwen/qwen3.8-27b": Listing(131_072, (0.8, 4)),
            "openai/gpt-oss-20b": Listing(131_072, (0.17, 0.36)),
        },
        max_output_tokens=16_384,
        top_effort="high",
        without=frozenset({"store", "stream_options"}),
        streams_structured_output=False,
    ),
)


def compatible_vendor(name: str, endpoint: Endpoint) -> Vendor:
    """An OpenAI-compatible address from the user's config, spoken to in the most widely accepted dialect."""
    return Vendor(
        name=name,
        base_url=endpoint.base_url,
        key_variable=endpoint.api_key_env,
        price_id=None,
        models={endpoint.model: Listing(endpoint.context_window)},
        cap_parameter="max_tokens",
        without=frozenset({"store"}),
    )

"""Providers as the settings and the user name them."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from crosscheck.backends.registry import provider_flags
from crosscheck.engine.run import Run
from crosscheck.settings.model import Settings, provider_of


def seats_by_key(settings: Settings) -> Mapping[str, Sequence[str | None]]:
    """The keys that give seats, and whom each names."""
    return {
        "providers": settings.providers,
        "moderator": [settings.moderator],
        "review.default_reviewers": settings.review.default_reviewers,
        "review.judge": [settings.review.judge],
        **{f"roles.{role}": [holder] for role, holder in asdict(settings.roles).items()},
    }


def proper_name(run: Run, typed: str) -> str:
    """People also type a provider as its command-line switch, as in `lm-studio`."""
    provider, model = provider_of(typed), typed.partition(":")[2].strip()
    if provider not in run.backends:
        provider = provider_flags(run.env).get(provider, provider)
    return f"{provider}:{model}" if model else provider

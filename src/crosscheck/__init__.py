"""Second opinions from several AI models, checked against your code.

Each operation is an async function here, with the arguments of its MCP tool:

    result = await crosscheck.review(scope="base:main")
"""

from importlib import import_module

from crosscheck.tools import catalog as _catalog
from crosscheck.version import VERSION as __version__  # noqa: F401, N811

_TYPES = {
    "Backend": "backends.backend",
    "Completion": "backends.backend",
    "Context": "backends.backend",
    "CrosscheckError": "errors",
    "ErrorCode": "errors",
    "Failure": "backends.reply",
    "FailureKind": "backends.reply",
    "Finding": "reviews.finding",
    "Listing": "backends.prices",
    "Probe": "backends.backend",
    "RecordingEmitter": "engine.invocation",
    "Request": "backends.backend",
    "Review": "reviews.result",
    "Runtime": "engine.runtime",
    "Tokens": "backends.prices",
    "Traits": "backends.backend",
    "build_server": "server.app",
}
__all__ = [*_catalog.entries(), *_TYPES]


def __getattr__(name: str) -> object:
    if name in _catalog.entries():
        return _catalog.load(name)
    if name in _TYPES:
        return getattr(import_module(f"{__name__}.{_TYPES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

"""Second opinions from several AI models, checked against your code.

Each operation is an async function here, with the arguments of its MCP tool:

    result = await crosscheck.review(scope="base:main")
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crosscheck.engine.runtime import Runtime as Runtime
    from crosscheck.errors import CrosscheckError as CrosscheckError
    from crosscheck.errors import ErrorCode as ErrorCode
    from crosscheck.reviews.finding import Finding as Finding
    from crosscheck.reviews.result import Review as Review
    from crosscheck.tools.conferring import confer as confer
    from crosscheck.tools.deciding import findings as findings
    from crosscheck.tools.merging import merge as merge
    from crosscheck.tools.reviewing import review as review
    from crosscheck.tools.status import list_providers as list_providers
    from crosscheck.tools.status import ping as ping
else:
    from crosscheck.tools import catalog as _catalog
    from crosscheck.version import VERSION as __version__  # noqa: F401, N811

    _MODULE_BY_TYPE = {
        "CrosscheckError": "errors",
        "ErrorCode": "errors",
        "Finding": "reviews.finding",
        "Review": "reviews.result",
        "Runtime": "engine.runtime",
    }
    __all__ = [*_catalog.MODULE_BY_OPERATION, *_MODULE_BY_TYPE]

    def __getattr__(name: str) -> object:
        if name in _catalog.MODULE_BY_OPERATION:
            return _catalog.load(name)
        if name in _MODULE_BY_TYPE:
            return getattr(import_module(f"{__name__}.{_MODULE_BY_TYPE[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)

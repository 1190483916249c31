"""Every backend that these settings know of, usable or not, strongest first."""

from crosscheck.backends.api import ApiBackend
from crosscheck.backends.backend import Backend
from crosscheck.backends.lanes.discovery import lane_backends, lane_flags
from crosscheck.backends.local.servers import LOCAL_FLAGS, local_backends
from crosscheck.backends.prices import Prices
from crosscheck.backends.vendors import VENDORS, compatible_vendor
from crosscheck.settings.config_files import invalid_file
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings
from crosscheck.system.http import Http


def known_backends(settings: Settings, env: Environment, http: Http, prices: Prices) -> dict[str, Backend]:
    vendors = [*VENDORS, *(compatible_vendor(name, endpoint) for name, endpoint in settings.endpoints.items())]
    strength = {vendor.name: rank for rank, vendor in enumerate(vendors)}
    hosted = [*lane_backends(settings, env, prices), *(ApiBackend(vendor, env, http, prices) for vendor in vendors)]
    # A vendor's CLI ranks with its API; one that may use any model comes after those that we know.
    hosted.sort(key=lambda backend: strength.get(backend.traits.vendor or backend.name, len(strength)))
    backends: dict[str, Backend] = {}
    for backend in [*hosted, *local_backends(settings, env, http)]:
        if backends.setdefault(backend.name, backend) is not backend:
            raise invalid_file("the configuration", f"two providers are called `{backend.name}`")
    return backends


def provider_flags(env: Environment) -> dict[str, str]:
    """The provider that each `--<lane>` switch names."""
    return lane_flags(env) | LOCAL_FLAGS

"""Every backend that these settings know of, usable or not, strongest first."""

from crosscheck.backends.api import ApiBackend
from crosscheck.backends.panelist import Backend
from crosscheck.backends.prices import Prices
from crosscheck.backends.vendors import VENDORS, compatible_vendor
from crosscheck.settings.environment import Environment
from crosscheck.settings.layers import invalid_file
from crosscheck.settings.model import Settings
from crosscheck.system.http import Http


def known_backends(settings: Settings, env: Environment, http: Http, prices: Prices) -> dict[str, Backend]:
    backends: dict[str, Backend] = {vendor.name: ApiBackend(vendor, env, http, prices) for vendor in VENDORS}
    for name, endpoint in settings.endpoints.items():
        if name in backends:
            raise invalid_file("the configuration", f"`endpoints.{name}` has the name of a built-in provider")
        backends[name] = ApiBackend(compatible_vendor(name, endpoint), env, http, prices)
    return backends

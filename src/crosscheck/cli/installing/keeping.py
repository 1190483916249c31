"""Which variables hold keys, and copying those from the shell into the private file."""

from crosscheck.backends.lanes.discovery import lane_manifests
from crosscheck.backends.lanes.lane import CREDENTIAL_ENDINGS
from crosscheck.backends.local.servers import PRODUCTS
from crosscheck.backends.vendors import VENDORS, Vendor, compatible_vendor
from crosscheck.cli.installing.outcome import Step
from crosscheck.settings import layers
from crosscheck.settings.editing import edited
from crosscheck.settings.environment import Environment
from crosscheck.settings.kept_keys import Tables, is_address
from crosscheck.settings.keys import Key, leaves
from crosscheck.system.files import rewrite

_HEADING = b"# Private. crosscheck uses a provider's table when the environment does not contradict any of it.\n\n"


def providers_by_variable(env: Environment) -> dict[str, str]:
    """Every variable that holds a key or says where one goes. No project has a say in which these are."""
    endpoints = layers.load(env, None, {}).settings.endpoints
    vendors = [*VENDORS, *(compatible_vendor(name, endpoint) for name, endpoint in endpoints.items())]
    pairs = [(name, vendor.name) for vendor in vendors for name in _variables_of(vendor)]
    pairs += [(name, product.name) for product in PRODUCTS for name in (product.key_variable, product.host_variable)]
    for lane in lane_manifests(env).values():
        tokens = [name for name in lane.env.inherit if name.endswith(CREDENTIAL_ENDINGS)]
        pairs += [(name, lane.vendor or lane.slug) for name in (*lane.env.keys, *lane.env.key_addresses, *tokens)]
    return {name: provider for name, provider in reversed(pairs) if name and not name.endswith("*")}


def _variables_of(vendor: Vendor) -> list[str | None]:
    keys = [vendor.key_variable, vendor.other_key_variable, *vendor.header_variables.values()]
    return [*keys, vendor.url_variable, vendor.other_url_variable]


def not_yet_kept(env: Environment, providers: dict[str, str]) -> Tables:
    tables: Tables = {}
    redirected = {provider for name, provider in providers.items() if is_address(name) and env.get(name)}
    for name, provider in sorted(providers.items()):
        # Blanks keep a later address from the kept key, and a later key from the kept address.
        if env.get(name) or is_address(name) or provider in redirected:
            tables.setdefault(provider, {})[name] = env.get(name) or ""
    in_use = {provider: table for provider, table in tables.items() if any(table.values())}
    return {name: table for name, table in in_use.items() if _differing(table, env.kept.get(name, {}))}


def _differing(table: dict[str, str], kept: dict[str, str]) -> list[str]:
    return [name for name, value in table.items() if kept.get(name, "") != value]


def keep(env: Environment, tables: Tables) -> Step:
    path = env.keys_file
    existed = path.exists()
    content = path.read_bytes() if existed else _HEADING
    # A provider's old key must not be left beside its new address.
    emptied: dict[Key, object] = {
        (name,): None
        for name, table in tables.items()
        if any(map(is_address, _differing(table, env.kept.get(name, {}))))
    }
    rewrite(path, edited(str(path), edited(str(path), content, emptied), dict(leaves(tables))))
    return Step("keys", str(path), "updated" if existed else "added")

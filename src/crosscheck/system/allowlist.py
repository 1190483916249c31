"""Decides which URLs and which addresses a list of URL prefixes permits. Nothing here touches the network."""

import re
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.parse import unquote

from msgspec import Struct

MAX_URL_LENGTH = 8000

_DEFAULT_PORTS = {"http": 80, "https": 443}
_NAT64 = IPv6Network("64:ff9b::/96")
_DECODINGS = 4
# What some server takes for "..": the others ignore parameters, trailing blanks or all that follows a NUL.
_PARENT_SEGMENT = r"[/\\]\.\.[\s.]*(?:[/\\;?#\x00]|\Z)"


class Url(Struct, frozen=True):
    """Requests are built from these fields, so what was checked is what is sent."""

    scheme: str
    host: str
    port: int
    path: str
    query: str

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.target}"


def parse_url(text: str, base: Url | None = None) -> Url:
    """The ValueError says what is wrong, as the end of a sentence about the URL."""
    import httpx2

    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"is longer than {MAX_URL_LENGTH:,} characters")
    try:
        url = httpx2.URL(str(base)).join(text) if base else httpx2.URL(text.strip())
    except (httpx2.InvalidURL, ValueError) as error:
        raise ValueError("is not a valid URL") from error
    if url.scheme not in _DEFAULT_PORTS:
        raise ValueError("does not start with https:// or http://")
    if url.userinfo:
        raise ValueError("has a user name or a password in it")
    host, port = url.raw_host.decode(), _DEFAULT_PORTS[url.scheme] if url.port is None else url.port
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]+", host) or not 0 < port < 65536:
        raise ValueError("has no valid host and port")
    path, _, query = url.raw_path.decode().partition("?")
    if any(re.search(_PARENT_SEGMENT, each) for each in decodings(path)):
        raise ValueError("has a disguised `..` in its path")
    return Url(url.scheme, str(IPv6Address(host)) if ":" in host else host, port, path, query)


def decodings(text: str) -> list[str]:
    """The text, and what it turns into as one server after another decodes it."""
    forms = [text]
    while len(forms) <= _DECODINGS and (decoded := unquote(forms[-1])) != forms[-1]:
        forms.append(decoded)
    return forms


def covers(entries: Sequence[Url], url: Url) -> bool:
    segments = _segments(url.path)
    return any(
        (entry.scheme, entry.host, entry.port) == (url.scheme, url.host, url.port)
        and segments[: len(prefix := _segments(entry.path.removesuffix("/")))] == prefix
        for entry in entries
    )


def may_connect(entries: Sequence[Url], address: str, port: int) -> bool:
    """Whoever controls a listed name can point it anywhere, so an inner address needs an entry of its own."""
    ip = ip_address(address)
    return _is_public(ip) or any(
        entry.port == port and (entry.host == str(ip) or (entry.host == "localhost" and ip.is_loopback))
        for entry in entries
    )


def _segments(path: str) -> list[str]:
    return [unquote(segment, errors="surrogateescape") for segment in path.split("/")]


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        if carried := ip.ipv4_mapped or ip.sixtofour or (ip in _NAT64 and IPv4Address(ip.packed[-4:])):
            return _is_public(carried)
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved

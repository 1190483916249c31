"""One request for a web page, sent to an address that the caller has checked."""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING

from crosscheck.system.allowlist import Url
from crosscheck.version import VERSION

if TYPE_CHECKING:
    from httpx2 import AsyncHTTPTransport
    from httpx2 import Response as Response

_CONNECT_SECONDS = 5
_HEADERS = {"user-agent": f"crosscheck/{VERSION}", "accept": "*/*", "accept-encoding": "gzip"}


class WebError(Exception):
    pass


async def resolve(url: Url) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.host, url.port, type=socket.SOCK_STREAM)
    except OSError as error:
        raise WebError(f"its name could not be looked up ({error.strerror or error})") from error
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


@contextlib.asynccontextmanager
async def request(method: str, url: Url, addresses: Sequence[str]) -> AsyncIterator["Response"]:
    """Uses a bare transport, which knows nothing of proxies, .netrc, cookies or redirects."""
    import httpx2

    plain = url.scheme == "http"  # which needs no certificates, and they are slow to load
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else await asyncio.to_thread(httpx2.create_ssl_context)
    try:
        async with (
            httpx2.AsyncHTTPTransport(verify=tls) as transport,
            contextlib.aclosing(await _send(transport, method, url, addresses)) as response,
        ):
            # One layer of compression unpacks in bounded steps; several could keep the process busy for hours.
            if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
                raise WebError("it is compressed in a way that was not asked for")
            yield response
    except (httpx2.HTTPError, ssl.SSLError) as error:
        raise WebError(str(error) or type(error).__name__) from error


async def _send(transport: "AsyncHTTPTransport", method: str, url: Url, addresses: Sequence[str]) -> "Response":
    import httpx2

    failures = []
    for address in addresses:
        patience = None if address == addresses[-1] else _CONNECT_SECONDS
        sent = httpx2.Request(
            method,
            httpx2.URL(scheme=url.scheme, host=address, port=url.port, raw_path=url.target.encode()),
            headers=_HEADERS | {"host": url.authority},
            # The certificate is checked against the name, though the connection is made by number.
            extensions={"sni_hostname": url.host, "timeout": {"connect": patience}},
        )
        try:
            return await transport.handle_async_request(sent)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            failures.append(str(error) or type(error).__name__)
    raise WebError("; ".join(dict.fromkeys(failures)))

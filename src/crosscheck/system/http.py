"""The one HTTP client. It sends JSON and reads JSON back, whether that comes as events, as lines or as one body."""

import asyncio
import contextlib
import importlib
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from crosscheck.version import VERSION

if TYPE_CHECKING:
    import httpx2

MAX_RESPONSE_BYTES = 64_000_000
_MAX_ERROR_BYTES = 64_000
_CONNECT_SECONDS = 15


class StatusError(Exception):
    def __init__(self, status: int, headers: Mapping[str, str], body: str) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.headers = headers
        self.body = body


class NetworkError(Exception):
    def __init__(self, message: str, *, answering: bool) -> None:
        super().__init__(message)
        self.answering = answering
        """The server had accepted the request, so the work may be billed."""


class BodyError(Exception):
    """The server said 200 and then sent something that is not JSON, or too much of it."""


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def warm_up() -> None:
    """Imports what the first request will need."""
    for name in ("httpx2", "httpcore2", "anyio._backends._asyncio"):
        importlib.import_module(name)


class Http:
    """Keeps connections open between calls. Redirects are not followed, since requests carry keys."""

    def __init__(self) -> None:
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    async def post(self, url: str, headers: Mapping[str, str], body: object, on_event: Callable[[Any], None]) -> None:
        async with self._response(url, headers, body) as response:
            await _read_events(response, on_event)

    async def fetch(self, url: str, headers: Mapping[str, str], body: object = None, *, seconds: float) -> Any:
        """One JSON document, or TimeoutError. With no body it is a GET."""
        self._client(url)  # the first one imports the library, which is not the server's time
        async with asyncio.timeout(seconds), self._response(url, headers, body) as response:
            return _decode(await _read(response, MAX_RESPONSE_BYTES))

    @contextlib.asynccontextmanager
    async def _response(self, url: str, headers: Mapping[str, str], body: object) -> AsyncIterator["httpx2.Response"]:
        import httpx2

        method, content = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        answering = False
        try:
            async with self._client(url).stream(method, url, headers=headers, content=content) as response:
                if not response.is_success:
                    text = (await _read(response, _MAX_ERROR_BYTES)).decode(errors="replace")
                    raise StatusError(response.status_code, response.headers, text)
                answering = True
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            raise NetworkError(str(error) or type(error).__name__, answering=answering) from error

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, url: str) -> "httpx2.AsyncClient":
        import httpx2

        parts = urlsplit(url)
        local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if local not in self._clients:
            try:
                self._clients[local] = httpx2.AsyncClient(
                    # A server on this machine is not reached through a proxy, and plain HTTP needs no certificates.
                    trust_env=not local,
                    verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if local else True,
                    timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                    limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
                    headers={"user-agent": f"crosscheck/{VERSION}", "content-type": "application/json"},
                )
            except (ValueError, OSError, httpx2.InvalidURL) as error:
                # Its own words may hold a proxy's password.
                wrong = (
                    "SSL_CERT_FILE" if isinstance(error, OSError) else "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY"
                )
                raise NetworkError(f"{wrong} cannot be used; correct or unset it", answering=False) from error
        return self._clients[local]


async def _read_events(response: "httpx2.Response", on_event: Callable[[Any], None]) -> None:
    content_type = response.headers.get("content-type", "").lower()
    if "text/event-stream" in content_type:
        await _read_server_events(response, on_event)
    elif "ndjson" in content_type:
        await _read_lines(response, on_event)
    else:
        on_event(_decode(await _read(response, MAX_RESPONSE_BYTES)))


async def _read_server_events(response: "httpx2.Response", on_event: Callable[[Any], None]) -> None:
    import httpx2

    async for event in httpx2.EventSource(response, MAX_RESPONSE_BYTES):
        _refuse_if_endless(response)
        if event.data not in ("", "[DONE]"):
            on_event(_decode(event.data.encode()))


async def _read_lines(response: "httpx2.Response", on_event: Callable[[Any], None]) -> None:
    """Splits bytes at line feeds only: the library's own splitter also breaks at U+2028, which JSON text may hold."""
    line = bytearray()
    async for chunk in response.aiter_bytes():
        _refuse_if_endless(response)
        *ends, start = chunk.split(b"\n")
        for end in ends:
            if whole := bytes(line + end).strip():
                on_event(_decode(whole))
            line.clear()
        line += start
    if line.strip():
        on_event(_decode(bytes(line)))


def _refuse_if_endless(response: "httpx2.Response") -> None:
    if response.num_bytes_downloaded > MAX_RESPONSE_BYTES:
        raise BodyError(f"the response is larger than {MAX_RESPONSE_BYTES:,} bytes")


async def _read(response: "httpx2.Response", limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body[:limit])


def _decode(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError) as error:
        raise BodyError(f"expected JSON and got {data[:120].decode(errors='replace')!r}") from error

"""Serves MCP over streamable HTTP. Whoever can call it spends the user's keys and reads their repositories."""

import contextlib
import hmac
import ipaddress
import socket
import sys
from collections.abc import Iterator, Sequence

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from crosscheck.engine.runtime import Runtime
from crosscheck.errors import CrosscheckError, ErrorCode, invalid_argument
from crosscheck.server.app import MAX_MESSAGE_BYTES, as_own_process

TOKEN_VARIABLE = "CROSSCHECK_HTTP_TOKEN"
_SHORTEST_TOKEN = 16


async def serve_http(tools: Sequence[str] | None, host: str, port: int) -> None:
    runtime = Runtime(door="mcp")
    token = runtime.env.get(TOKEN_VARIABLE)
    address = _address(host)
    check_exposure(address, token)
    name = f"[{address}]" if address.version == 6 else str(address)
    async with as_own_process(runtime, tools) as server:
        app: ASGIApp = server.streamable_http_app(
            transport_security=_header_checks(name, token), max_request_body_size=MAX_MESSAGE_BYTES
        )
        config = uvicorn.Config(_behind(token, app) if token else app, lifespan="off", ws="none", log_level="critical")
        with _listening(address, port) as listener:
            async with server.session_manager.run():
                print(f"Serving MCP at http://{name}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
                await _Server(config).serve([listener])


def check_exposure(address: ipaddress.IPv4Address | ipaddress.IPv6Address, token: str | None) -> None:
    hint = f"Set {TOKEN_VARIABLE} to a random secret of {_SHORTEST_TOKEN} characters or more, and give it to clients."
    if token is None and not address.is_loopback:
        raise CrosscheckError(ErrorCode.CONFIG_INVALID, f"Other machines can reach {address}.", hint)
    if token and len(token) < _SHORTEST_TOKEN:
        raise CrosscheckError(ErrorCode.CONFIG_INVALID, "The token is short enough to guess.", hint)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host.strip("[]"))
    except ValueError as error:
        raise invalid_argument(f"--host {host} is not an IP address.", "Give one of this machine's.") from error


def _listening(address: ipaddress.IPv4Address | ipaddress.IPv6Address, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (str(address), port), family=socket.AF_INET6 if address.version == 6 else socket.AF_INET
        )
    except OSError as error:
        raise invalid_argument(f"Cannot listen: {error.strerror}.", "Choose another --port or --host.") from error


def _header_checks(name: str, token: str | None) -> TransportSecuritySettings:
    """They keep web pages out. With a token the server may go by any name, since no page knows the token."""
    names = {"localhost", "127.0.0.1", "[::1]", name}
    hosts = [*names, *(f"{each}:*" for each in names)]
    return TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=[f"http://{each}" for each in hosts], validate_host=token is None
    )


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), token.encode()):
            await app(scope, receive, send)
        else:
            message = f"Send the value of {TOKEN_VARIABLE} as a bearer token."
            await PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    return guarded


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """A signal cancels the command instead. Uvicorn would wait for every open stream to end."""
        yield

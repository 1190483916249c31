"""The rules for every request to the web, whether `fetch`, a check or a model asks for it."""

import asyncio
import sqlite3
from typing import TYPE_CHECKING, Literal, Self

from msgspec import Struct

from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.store import fetches
from crosscheck.system import web
from crosscheck.system.allowlist import Url, covers, decodings, may_connect, parse_url

if TYPE_CHECKING:
    from crosscheck.system.web import Response

_MAX_REDIRECTS = 10


class NotFetched(CrosscheckError):  # noqa: N818 - for `fetch` it is a result
    """The rules refused it, or the page could not be had."""

    def __init__(self, reason: str, hint: str, *, unlisted: bool = False, status: int | None = None) -> None:
        super().__init__(ErrorCode.NOT_FOUND, reason, hint)
        self.unlisted = unlisted
        self.status = status


class Visit(Struct, frozen=True):
    route: list[Url]
    status: int
    content_type: str | None
    body: bytes


class Egress:
    def __init__(self, run: Run, database: sqlite3.Connection | None) -> None:
        self._run = run
        self._settings = run.settings.fetch
        self._entries = [_entry(each) for each in self._settings.url_allowlist]
        self._database = database
        while run.parent:
            run = run.parent
        self._session = run.session_id or run.id  # or leaving it out would lift the limits

    @classmethod
    async def of(cls, run: Run) -> Self:
        limited = run.settings.fetch.max_bytes_per_session or run.settings.fetch.max_unique_hosts_per_session
        return cls(run, await run.storage.required_database() if limited else None)

    def permit(self, given: str) -> Url:
        """For a URL from a caller or a model."""
        if not self._settings.enabled:
            raise NotFetched("Fetching is switched off.", "Set fetch.enabled to true to allow it.")
        url = self._listed(given, None)
        if any(self._run.mask(each) != each for each in decodings(url.target)):
            raise NotFetched("The URL holds something that looks like a secret, so it was not sent.", "Leave that out.")
        return url

    def still_permits(self, route: list[str]) -> bool:
        return all(covers(self._entries, parse_url(each)) for each in route)

    async def visit(self, method: Literal["GET", "HEAD"], url: Url, *, seconds: float, stop_at: int = 0) -> Visit:
        """Follows redirects, except one whose status is `stop_at`. Only the body of a success is read."""
        try:
            async with asyncio.timeout(seconds):
                return await self._follow(method, [url], stop_at)
        except TimeoutError:
            raise NotFetched(f"It did not arrive within {seconds:g} s.", "Try again, or allow it more time.") from None
        except web.WebError as error:
            raise NotFetched(f"The request failed: {str(error).rstrip('.')}.", "Check the address.") from error

    async def _follow(self, method: str, route: list[Url], stop_at: int) -> Visit:
        while len(route) <= _MAX_REDIRECTS + 1:
            url = route[-1]
            self._count(url, 0)
            async with web.request(method, url, await self._addresses(url)) as response:
                if not response.has_redirect_location or response.status_code == stop_at:
                    body = await self._body(url, response) if method == "GET" and response.is_success else b""
                    return Visit(route, response.status_code, response.headers.get("content-type"), body)
            route.append(self._listed(response.headers["location"], url))
        raise NotFetched(f"It redirects more than {_MAX_REDIRECTS} times.", "Check the address.")

    def _listed(self, text: str, origin: Url | None) -> Url:
        try:
            url = parse_url(text, origin)
        except ValueError as error:
            what = "The URL that it redirects to" if origin else "The URL"
            raise NotFetched(f"{what} {error}.", "Give a plain http(s) address.") from error
        if not covers(self._entries, url):
            place = self._run.mask(f"{url.scheme}://{url.authority}{url.path}")[:300]
            reason = f"It redirects to {place}, which" if origin else place
            hint = "To allow it, add it or a part of its site to that list in your own config."
            raise NotFetched(f"{reason} is not covered by fetch.url_allowlist.", hint, unlisted=True)
        return url

    async def _addresses(self, url: Url) -> list[str]:
        found = await web.resolve(url)
        if allowed := [each for each in found if may_connect(self._entries, each, url.port)]:
            return allowed
        raise NotFetched(
            f"{url.host} leads to {found[0]}, which is not a public address.",
            "If that is meant, add an entry with that address and the same port to fetch.url_allowlist.",
        )

    async def _body(self, url: Url, response: "Response") -> bytes:
        limit, body = self._settings.max_bytes, bytearray()
        async for chunk in response.aiter_bytes():  # unpacked, at most 1 MiB at a time
            if len(body) + len(chunk) > limit:
                raise NotFetched(f"The page is larger than {limit:,} bytes.", "Raise fetch.max_bytes to allow it.")
            self._count(url, len(chunk))
            body += chunk
        return bytes(body)

    def _count(self, url: Url, size: int) -> None:
        """With no size it is the start of a request, for which there must be room for a host and a byte."""
        if self._database is None:
            return
        hosts, room = self._settings.max_unique_hosts_per_session, self._settings.max_bytes_per_session
        if not size and not fetches.admit_host(self._database, self._session, url.host, hosts):
            raise _over(ErrorCode.FETCH_EGRESS_HOSTS_EXCEEDED, "max_unique_hosts_per_session", hosts)
        if room and not fetches.admit_bytes(self._database, self._session, url.host, size, room if size else room - 1):
            raise _over(ErrorCode.FETCH_EGRESS_BYTES_EXCEEDED, "max_bytes_per_session", room)


def _over(code: ErrorCode, key: str, limit: int) -> CrosscheckError:
    return CrosscheckError(code, f"This would take the session past fetch.{key}, {limit:,}.", "Raise it to allow more.")


def _entry(text: str) -> Url:
    try:
        if (entry := parse_url(text)).query:
            raise ValueError("has a query")
    except ValueError as error:
        raise CrosscheckError(
            ErrorCode.CONFIG_INVALID,
            f"The entry {text.rpartition('@')[2].partition('?')[0][:200]!r} in fetch.url_allowlist {error}.",
            "Write each as https://host or https://host/path, without wildcards.",
        ) from error
    return entry

"""Keeps a web page as evidence."""

import asyncio
import contextlib
import hashlib
import time
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from crosscheck.clock import timestamp
from crosscheck.engine.arguments import Arg, Repo, SessionId, Text
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Outcome, Result
from crosscheck.engine.run import Run
from crosscheck.store import fetches
from crosscheck.store.database import tolerating_failure
from crosscheck.store.fetches import Kept
from crosscheck.system.allowlist import decodings, parse_url
from crosscheck.system.files import write_atomically
from crosscheck.tools.checking.fetching.egress import Egress, NotFetched
from crosscheck.tools.checking.fetching.readable import readable


class Fetched(Result, frozen=True):
    url: str
    accepted: bool
    """The page is at `path`."""
    reason: str | None = None
    cached: bool = False
    sha256: str | None = None
    bytes: int | None = None
    path: str | None = None
    content_type: str | None = None
    status: int | None = None
    host: str | None = None
    redirected_to: str | None = None
    fetched_at: str | None = None
    allowlist: list[str] | None = None

    @property
    def outcome(self) -> Outcome:
        return "ok" if self.accepted else "incomplete"


class _Copy(Struct, frozen=True):
    record: Kept
    body: bytes
    path: Path
    cached: bool


@operation("adds")
async def fetch(
    run: Run,
    url: Annotated[Text, Arg("The page's address.", "", positional=True)],
    *,
    force_refresh: Annotated[bool, Arg("Fetch it again, even if a copy is kept.", "")] = False,
    session_id: SessionId = None,
    repo: Repo = None,
) -> Fetched:
    """Keep a web page as a file, if the user's allowlist covers it."""
    try:
        copy = await _obtain(run, url, force_refresh)
    except NotFetched as refused:
        allowlist = run.settings.fetch.url_allowlist if refused.unlisted else None
        return Fetched(_shown(run, url), False, str(refused), status=refused.status, allowlist=allowlist)
    record = copy.record
    return Fetched(
        url=url,
        accepted=True,
        cached=copy.cached,
        sha256=record.sha256,
        bytes=len(copy.body),
        path=str(copy.path),
        content_type=record.content_type,
        status=record.status,
        host=parse_url(record.route[-1]).host,
        redirected_to=_shown(run, record.route[-1]) if record.route[1:] else None,
        fetched_at=timestamp(record.at),
    )


async def page_text(run: Run, url: str) -> str:
    """For a prompt: fetched as `fetch` would, with HTML reduced to its text. Raises CrosscheckError if it cannot be."""
    copy = await _obtain(run, url, run.options.get("fresh", False))
    text = await asyncio.to_thread(readable, copy.body, copy.record.content_type)
    if text is None:
        raise NotFetched(f"The page is not text ({copy.record.content_type}).", "Use an HTML or text version of it.")
    if not text.strip():
        raise NotFetched("The page has no text; it may need JavaScript.", "Save its text as a file, and use that.")
    return text


async def _obtain(run: Run, given: str, refresh: bool) -> _Copy:
    egress = await Egress.of(run)
    url = egress.permit(given)
    database, folder = await run.storage.database(), await _evidence_folder(run)
    if database and not refresh and (record := fetches.kept(database, str(url))) and egress.still_permits(record.route):
        with contextlib.suppress(OSError):  # a copy that is gone, or has been changed, is fetched again
            if hashlib.sha256(body := (folder / record.sha256).read_bytes()).hexdigest() == record.sha256:
                return _Copy(record, body, folder / record.sha256, True)

    visit = await egress.visit("GET", url, seconds=run.settings.fetch.timeout_s)
    if visit.status not in (200, 203):  # the other successes are a part of a page, or a bot check in its place
        raise NotFetched(f"The server answered {visit.status}.", "Check the address.", status=visit.status)
    digest = hashlib.sha256(visit.body).hexdigest()
    record = Kept(list(map(str, visit.route)), time.time(), visit.status, visit.content_type, digest)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / digest, visit.body)
    if database:
        with tolerating_failure(run.warn):
            fetches.keep(database, record)
    return _Copy(record, visit.body, folder / digest, False)


async def _evidence_folder(run: Run) -> Path:
    if named := run.settings.fetch.evidence_dir:
        return run.top / Path(named).expanduser()
    return await run.storage.folder() / "evidence"


def _shown(run: Run, url: str) -> str:
    plain = decodings(url)[-1]
    return run.mask(plain if run.mask(plain) != plain else url)[:2000]

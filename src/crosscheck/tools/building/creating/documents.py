"""Reads the files and pages that `create` works from, and fits them to the models' windows."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.canary import injection_signals
from crosscheck.engine.fan_out import together
from crosscheck.engine.private_files import refuse_private
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.texts import read_text
from crosscheck.errors import CrosscheckError, as_crosscheck_error
from crosscheck.tools.checking.fetching.fetch import page_text

MAX_BYTES = 1_000_000
_BYTES_PER_TOKEN = 3


class Document(Struct, frozen=True):
    source: str
    type: Literal["file", "url"]
    status: Literal["ok", "error"]
    error: str | None = None
    bytes: int | None = None
    hash: str | None = None
    """Like `bytes`, of its whole text in UTF-8."""
    truncated: bool = False
    injection_flagged: bool = False
    injection_signals: list[str] = []


async def ingest(run: Run, sources: Sequence[str], readers: Sequence[Panelist]) -> tuple[list[Document], str]:
    """How each was read, and all of them for a prompt. They get half of the smallest window, and the work the rest."""
    read = await together(_read(run, each) for each in dict.fromkeys(sources))
    room = min(MAX_BYTES, *(run.prompt_room(each) * _BYTES_PER_TOKEN // 2 for each in readers))
    allowed = fair_share([document.bytes or 0 for document, _ in read], room)
    fitted = [_fit(run, document, text, allowed) for document, text in read]
    pieces = (fence("DOCUMENT", f"{document.source}\n\n{text}") for document, text in fitted)
    return [document for document, _ in fitted], "\n\n".join(pieces)


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The most that each may take. What the small ones do not need goes to the large."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


async def _read(run: Run, source: str) -> tuple[Document, str]:
    kind: Literal["file", "url"] = "url" if "://" in source else "file"
    try:
        text = await (page_text if kind == "url" else _file_text)(run, source)
    except (CrosscheckError, OSError) as error:
        return Document(run.mask(source), kind, "error", str(as_crosscheck_error(error))), ""
    content = text.encode()
    return Document(source, kind, "ok", bytes=len(content), hash=f"sha256:{hashlib.sha256(content).hexdigest()}"), text


async def _file_text(run: Run, given: str) -> str:
    await refuse_private(run, [path := run.path(given)])
    return read_text(path)


def _fit(run: Run, document: Document, text: str, allowed: int) -> tuple[Document, str]:
    if document.error:
        run.warn(note := f"{document.source} was not read. {document.error}")
        run.tell(note)  # at once, while little has been spent
        return document, "[MISSING: this document could not be read]"
    if not text.strip():
        run.warn(f"{document.source} is empty.")
    is_cut = (document.bytes or 0) > allowed
    if is_cut:
        run.warn(f"Only the first {allowed:,} of {document.bytes:,} bytes of {document.source} fit in the prompts.")
        characters = len(text[:allowed].encode()[:allowed].decode(errors="ignore"))
        text = f"{run.withhold_start(text, characters)}\n[MISSING: the rest of this document]"
    run.canary.watch(text)
    signals = injection_signals(text)
    shown = run.withhold(text)
    return replace(document, truncated=is_cut, injection_flagged=bool(signals), injection_signals=signals), shown

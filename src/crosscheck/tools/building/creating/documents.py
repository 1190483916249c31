"""Reads the files and pages that `create` works from, and fits them to the models' windows."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.canary import injection_signals
from crosscheck.engine.fan_out import together
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, as_crosscheck_error
from crosscheck.reviews.subjects.texts import read_text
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
    allowed = fair_share([len(content) for _, content in read], room)
    documents, pieces = [], []
    for document, content in read:
        text, is_cut = content[:allowed].decode(errors="ignore"), len(content) > allowed
        if document.error:
            text = "[MISSING: this document could not be read]"
            run.warn(f"{document.source} was not read. {document.error}")
        if is_cut:
            text += "\n[MISSING: the rest of this document]"
            run.warn(f"Only the first {allowed:,} of {len(content):,} bytes of {document.source} fit in the prompts.")
        documents.append(replace(document, truncated=is_cut))
        pieces.append(fence("DOCUMENT", f"{document.source}\n\n{text}"))
    return documents, "\n\n".join(pieces)


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The most that each may take. What the small ones do not need goes to the large."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


async def _read(run: Run, source: str) -> tuple[Document, bytes]:
    """The text is masked here, because a secret that is cut in two can no longer be recognised."""
    kind: Literal["file", "url"] = "url" if "://" in source else "file"
    try:
        text = await page_text(run, source) if kind == "url" else read_text(run.path(source))
    except (CrosscheckError, OSError) as error:
        return Document(run.mask(source), kind, "error", str(as_crosscheck_error(error))), b""
    run.canary.watch(text)
    content, signals = text.encode(errors="replace"), injection_signals(text)
    digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
    document = Document(source, kind, "ok", None, len(content), digest, False, bool(signals), signals)
    return document, run.withhold(text).encode(errors="replace")

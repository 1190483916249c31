"""Dismissals in a file that is committed, for teammates and CI."""

import codecs
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from crosscheck.errors import CrosscheckError, too_large
from crosscheck.reviews.finding import CodeLine, Finding, Severity, Verification
from crosscheck.settings import config_files
from crosscheck.system.files import confine, write_atomically

FILE_NAME = "crosscheck-dismissals.json"


class Dismissal(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Enough of a finding to know it again."""

    id: str
    reason: str = ""
    title: str
    severity: Severity
    category: str = "other"
    file: str | None = None
    line: int | None = None
    within: str = ""
    content: str = ""
    code: list[str] = []
    """Each line after its diff mark."""
    explanation: str = ""

    @classmethod
    def of(cls, finding: Finding) -> "Dismissal":
        same = {name: getattr(finding, name) for name in cls.__struct_fields__}
        same["code"] = [line.mark + line.text for line in finding.code]
        return cls(**same)

    def as_finding(self) -> Finding:
        same = msgspec.structs.asdict(self)
        same["code"] = [CodeLine((self.line or 1) + n, text[:1] or " ", text[1:]) for n, text in enumerate(self.code)]
        quote = "\n".join(text[1:] for text in self.code)
        verification = Verification.UNVERIFIED
        return Finding(
            **same,
            quote=quote,
            status="dismissed",
            decision="dismissed",
            verification=verification,
            open=False,
            score=0,
            sources=[],
        )


def parse(content: bytes) -> list[Dismissal]:
    return [dismissal for dismissal, _ in _entries(content)]


def share(root: Path, finding: Finding) -> Path:
    """Adds a dismissed finding to the file, or takes any other out of it."""
    path = confine(root, FILE_NAME)
    entries = _entries(config_files.read_config_file(path)) if path.exists() else []
    kept = [(each, written) for each, written in entries if each.id != finding.id]
    if finding.status == "dismissed":
        kept.append((new := Dismissal.of(finding), new))
    kept.sort(key=lambda pair: (pair[0].file or "", pair[0].id))  # so that two people's additions rarely conflict
    content = msgspec.json.format(msgspec.json.encode([written for _, written in kept])) + b"\n"
    if len(content) > config_files.MAX_CONFIG_BYTES:  # no review could read it
        message = f"{FILE_NAME} would be larger than {config_files.MAX_CONFIG_BYTES:,} bytes."
        raise too_large(message, "Delete the entries whose code has gone.")
    write_atomically(path, content)
    return path


def _entries(content: bytes) -> list[tuple[Dismissal, Any]]:
    """Each also as it was written, since people add keys of their own."""
    try:
        written = config_files.decode_json(FILE_NAME, content) if content.removeprefix(codecs.BOM_UTF8).strip() else []
        return list(zip(config_files.convert(FILE_NAME, written, list[Dismissal], "findings"), written, strict=True))
    except CrosscheckError as error:
        hint = "Correct it. Reviews read the copy that is committed in their base."
        raise CrosscheckError(error.code, error.message, hint) from error

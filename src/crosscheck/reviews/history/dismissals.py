"""Dismissals in a file that is committed, for teammates and CI."""

from pathlib import Path

import msgspec
from msgspec import Struct

from crosscheck.reviews.finding import CodeLine, Finding, Severity, Verification
from crosscheck.settings import layers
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
    return layers.convert(FILE_NAME, layers.decode_json(FILE_NAME, content), list[Dismissal], "findings")


def share(root: Path, finding: Finding) -> Path:
    """Adds a dismissed finding to the file, or takes any other out of it."""
    path = confine(root, FILE_NAME)
    kept = [each for each in (parse(layers.read_config_file(path)) if path.exists() else []) if each.id != finding.id]
    if finding.status == "dismissed":
        kept.append(Dismissal.of(finding))
    kept.sort(key=lambda each: (each.file or "", each.id))  # so that two people's additions rarely conflict
    write_atomically(path, msgspec.json.format(msgspec.json.encode(kept)) + b"\n")
    return path

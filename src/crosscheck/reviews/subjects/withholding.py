"""Masks the secrets in a file, and reports those that the change adds."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from crosscheck.engine.secrets import find_secrets, replace_secrets
from crosscheck.reviews.finding import Claim, CodeLine, Report, Severity, own_report
from crosscheck.reviews.result import Withheld
from crosscheck.reviews.subjects.source_file import SourceFile

# These are committed on purpose when they only say where secrets come from.
_OFTEN_HARMLESS = (".envrc", "secrets.yaml", "secrets.yml")
_ROTATE = (
    "Take it out of the change and load it from the environment or a secret store. If it was ever pushed, rotate it."
)


class Hit(Struct, frozen=True):
    row: int
    label: str
    certain: bool
    is_new: bool
    """On an added line, and nowhere in the file before."""
    value: str


def mask_file(file: SourceFile, own_keys: Sequence[str]) -> tuple[SourceFile, list[Hit]]:
    text = "\n".join(file.lines)
    secrets = find_secrets(text, own_keys)
    if not secrets:
        return file, []
    ends = list(accumulate(len(line) + 1 for line in file.lines))
    found = [(bisect_right(ends, secret.start), text[secret.start : secret.end], secret) for secret in secrets]
    old = {value for row, value, _ in found if file.marks[row] != "+"}
    hits = [Hit(row, secret.label, secret.certain, value not in old, value) for row, value, secret in found]
    return SourceFile(file.path, file.status, file.marks, replace_secrets(text, secrets).split("\n")), hits


def withheld_from(file: SourceFile, hits: list[Hit]) -> list[Withheld]:
    return [Withheld(file.path, _spoken(hit.label), file.numbers[hit.row]) for hit in _one_per_secret(hits)]


def secret_reports(file: SourceFile, hits: list[Hit]) -> list[Report]:
    """One for each kind of secret that the change adds to this file."""
    by_label: dict[str, list[Hit]] = {}
    for hit in _one_per_secret([hit for hit in hits if hit.is_new]):
        by_label.setdefault(hit.label, []).append(hit)
    reports = []
    for label, (first, *others) in by_label.items():
        more = f" The file adds {len(others)} more like it." if others else ""
        claim = Claim(
            title=f"{'Hard-coded' if first.certain else 'Possibly hard-coded'} {_spoken(label)} in the source",
            severity=Severity.HIGH if first.certain else Severity.LOW,
            category="security",
            file=file.path,
            line=file.numbers[first.row],
            quote=file.lines[first.row].strip()[:400],
            explanation=f"Anyone who can read the repository or its history can use this secret credential.{more}",
            recommendation=_ROTATE,
        )
        reports.append(_secret_report(claim, file.code([first.row]), [hit for hit in hits if hit.label == label]))
    return reports


def secret_file_reports(file: SourceFile, hits: list[Hit]) -> list[Report]:
    """Says nothing of the content, which stays withheld from the result too."""
    holds_secret = any(hit.is_new for hit in hits)
    is_certificate = any("BEGIN CERTIFICATE" in line for line in file.lines)
    if not holds_secret and (is_certificate or not file.status.startswith("added")):
        return []
    often_harmless = not holds_secret and file.path.lower().endswith(_OFTEN_HARMLESS)
    claim = Claim(
        title=f"The change {'puts a secret in' if holds_secret else 'adds the secret file'} {file.path}",
        severity=Severity.LOW if often_harmless else Severity.HIGH,
        category="security",
        file=file.path,
        explanation="Files of this kind hold credentials, and git does not ignore this one. It was not sent to anyone.",
        recommendation=f"Add the file to .gitignore. {_ROTATE}",
    )
    return [_secret_report(claim, (), hits)]


def _secret_report(claim: Claim, code: tuple[CodeLine, ...], hits: list[Hit]) -> Report:
    # Masked, every key looks the same, and dismissing a dummy must not dismiss the real one that replaces it.
    values = hashlib.sha256("\n".join(hit.value for hit in hits).encode()).hexdigest()[:8]
    return own_report(claim, code=code, content=values)


def _one_per_secret(hits: list[Hit]) -> list[Hit]:
    """A private key is masked line by line but is one secret."""
    key_rows = {hit.row for hit in hits if hit.label == "PRIVATE_KEY"}
    return [hit for hit in hits if hit.label != "PRIVATE_KEY" or hit.row - 1 not in key_rows]


def _spoken(label: str) -> str:
    words = {"AWS": "AWS", "API": "API", "JWT": "JWT", "GITHUB": "GitHub", "GITLAB": "GitLab"}
    words |= {name.upper(): name for name in ("Google", "Slack", "Stripe")}
    return " ".join(words.get(word, word.lower()) for word in label.split("_"))

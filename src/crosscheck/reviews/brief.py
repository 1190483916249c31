"""What a reviewer is sent, and the shape of what it sends back."""

from collections.abc import Sequence
from enum import auto
from typing import Annotated

from msgspec import Meta, Struct

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine.prompting import fence, read_prompt
from crosscheck.engine.structured import Word, json_reader
from crosscheck.reviews.finding import Claim, Severity
from crosscheck.reviews.parts import Part

MAX_FINDINGS_PER_REPLY = 200

_OTHER_FILES_TOKENS = 500
_FRAMING_TOKENS = 150


class RawFinding(Struct, frozen=True, kw_only=True):
    title: Annotated[str, Meta(pattern=r"\S")]
    severity: Severity
    category: str | None = None
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    explanation: str | None = None
    recommendation: str | None = None

    def as_claim(self) -> Claim:
        return Claim(
            title=" ".join(self.title.split()),
            severity=self.severity,
            category=(self.category or "other").strip().lower(),
            file=self.file or None,
            line=self.line if self.line and 0 < self.line < 2**31 else None,
            quote=self.quote or "",
            explanation=(self.explanation or "").strip(),
            recommendation=(self.recommendation or "").strip(),
        )


class Opinion(Struct, frozen=True):
    able_to_review: bool
    summary: str
    findings: Annotated[list[RawFinding], Meta(max_length=MAX_FINDINGS_PER_REPLY)]


class State(Word):
    FIXED = auto()
    STILL_OPEN = auto()


class Recheck(Struct, frozen=True):
    id: str
    state: State


class SecondOpinion(Opinion, frozen=True):
    rechecked: list[Recheck] = []


def _check(opinion: Opinion) -> Failure | None:
    if opinion.able_to_review:
        return None
    return Failure(FailureKind.UNABLE, f"said that it could not review this: {opinion.summary[:400]}")


OPINION = json_reader(Opinion, _check)
SECOND_OPINION = json_reader(SecondOpinion, _check)


class Brief:
    """The words around the code."""

    def __init__(self, intent: str | None, extra_instructions: str | None) -> None:
        self._system = f"{read_prompt(__file__, 'review_code')}\n\n{read_prompt(__file__, 'material')}"
        if extra_instructions:
            self._system += f"\n\nThe person who asked for this review adds:\n\n{extra_instructions}"
        self._intent = f"What the author says the change is for:\n\n{fence('INTENT', intent)}" if intent else ""

    @property
    def words(self) -> str:
        return self._system + self._intent

    @property
    def tokens(self) -> int:
        """The most that a prompt holds besides its part and any earlier findings."""
        around = SECOND_OPINION.instruct(Prompt(self.words, read_prompt(__file__, "recheck")))
        return around.tokens + _OTHER_FILES_TOKENS + _FRAMING_TOKENS

    def prompt(self, part: Part, all_paths: Sequence[str], earlier_findings: Sequence[str]) -> Prompt:
        sections = [self._intent] if self._intent else []
        if names := _other_files(part, all_paths):
            sections += ["The change also touches these files, which are reviewed separately:", fence("FILES", names)]
        sections.append(fence("CHANGE", part.text))
        if earlier_findings:
            sections += [read_prompt(__file__, "recheck"), *earlier_findings]
        return Prompt(
            self._system, "\n\n".join([*sections, "Review the change above, and reply with the JSON object."])
        )


def _other_files(part: Part, all_paths: Sequence[str]) -> str:
    own = set(part.paths)
    names: list[str] = []
    tokens = 0
    for path in (path for path in all_paths if path not in own):
        tokens += estimate_tokens(path + "\n")
        if tokens > _OTHER_FILES_TOKENS:
            return "\n".join([*names, "(and more)"])
        names.append(path)
    return "\n".join(names)

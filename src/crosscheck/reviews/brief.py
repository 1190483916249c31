"""What a reviewer is sent, and the shape of what it sends back."""

from typing import Annotated

from msgspec import Meta, Struct

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine.prompting import fence, read_prompt
from crosscheck.engine.structured import json_reader
from crosscheck.reviews.finding import Claim, Severity
from crosscheck.reviews.parts import Part, Split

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


def _check(opinion: Opinion) -> Failure | None:
    if opinion.able_to_review:
        return None
    return Failure(FailureKind.UNABLE, f"said that it could not review this: {opinion.summary[:400]}")


OPINION = json_reader(Opinion, _check)


class Brief:
    """The words around the code."""

    def __init__(self, intent: str | None, extra_instructions: str | None) -> None:
        self._system = f"{read_prompt(__file__, 'review_code')}\n\n{read_prompt(__file__, 'material')}"
        if extra_instructions:
            self._system += f"\n\nThe person who asked for this review adds:\n\n{extra_instructions}"
        self._intent = f"What the author says the change is for:\n\n{fence('INTENT', intent)}\n\n" if intent else ""

    @property
    def tokens(self) -> int:
        """The most that a prompt holds besides its part."""
        return OPINION.instruct(Prompt(self._system, self._intent)).tokens + _OTHER_FILES_TOKENS + _FRAMING_TOKENS

    def prompt(self, part: Part, split: Split) -> Prompt:
        others = ""
        if len(split.parts) > 1 and (names := _other_files(part, split)):
            others = (
                f"The change also touches these files, which are reviewed separately:\n\n{fence('FILES', names)}\n\n"
            )
        closing = "Review the change above, and reply with the JSON object."
        return Prompt(self._system, f"{self._intent}{others}{fence('CHANGE', part.text)}\n\n{closing}")


def _other_files(part: Part, split: Split) -> str:
    own = set(part.paths)
    names: list[str] = []
    tokens = 0
    for path in (path for other in split.parts for path in other.paths if path not in own):
        own.add(path)
        tokens += estimate_tokens(path + "\n")
        if tokens > _OTHER_FILES_TOKENS:
            return "\n".join([*names, "(and more)"])
        names.append(path)
    return "\n".join(names)

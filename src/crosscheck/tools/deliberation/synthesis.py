"""A moderator's structured summing-up."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from crosscheck.engine.arguments import Text
from crosscheck.store.claims import SessionClaim
from crosscheck.tools.deliberation.comparing import Confidence
from crosscheck.tools.deliberation.speakers import Speakers

_Letters = Annotated[list[str], Meta(description="Speakers' letters.")]


class KeyClaim(Struct, frozen=True):
    claim: str
    confidence: Confidence
    supporters: _Letters = []
    dissenters: _Letters = []


class Dissent(Struct, frozen=True):
    claim: str
    providers: _Letters = []
    rationale: str = ""


class Synthesis(Struct, frozen=True):
    consensus: Text
    weighted_confidence: Confidence
    key_claims: list[KeyClaim]
    dissent: list[Dissent] = []
    citations: list[str] = []
    open_questions: list[str] = []

    def with_names(self, speakers: Speakers, spoke: Sequence[str]) -> "Synthesis":
        """In place of the letters that the moderator saw."""

        def names(letters: list[str]) -> list[str]:
            return speakers.names(letters, spoke)

        claims = [replace(c, supporters=names(c.supporters), dissenters=names(c.dissenters)) for c in self.key_claims]
        dissent = [replace(each, providers=names(each.providers)) for each in self.dissent]
        return replace(self, key_claims=claims, dissent=dissent)

    def as_claims(self) -> list[SessionClaim]:
        """The consensus first."""
        return [
            SessionClaim("consensus", self.consensus, self.weighted_confidence),
            *(SessionClaim("support", each.claim, each.confidence, each.supporters) for each in self.key_claims),
            *(SessionClaim("dissent", each.claim, None, each.providers) for each in self.dissent),
            *(SessionClaim("open_question", each) for each in self.open_questions),
        ]

"""The words around the material: what to look for, through which lenses, and against what background."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.engine.prompting import fence
from crosscheck.engine.structured import Reader
from crosscheck.reviews.asking.opinion import Opinion, opinion_reader
from crosscheck.reviews.asking.parts import Part
from crosscheck.reviews.briefing.lenses import Lens
from crosscheck.reviews.instructions import instructions

Kind = Literal["code", "plan", "security", "tests"]

OTHER_FILES_TOKENS = 500


class Background(Struct, frozen=True, kw_only=True):
    """Material that is there to be consulted, not reviewed."""

    name: str
    introduction: str
    text: str
    trim_order: int | None = None
    """When a prompt is too long, the lowest goes first. None never goes."""
    shorter: str | None = None
    """What it is cut down to, instead of being dropped."""


class Brief(Struct, frozen=True, kw_only=True):
    kind: Kind
    noun: Literal["change", "plan", "snippet"] = "change"
    lenses: Sequence[Lens] = ()
    extra_instructions: str | None = None
    background: Sequence[Background] = ()
    requirement_ids: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()
    shortened: tuple[str, ...] = ()

    @property
    def system(self) -> str:
        names = [self.kind, "reporting", *(["requirements"] if self.requirement_ids else []), "material"]
        sections = [instructions(*names)]
        if self.lenses:
            sections += [
                instructions("lenses"),
                *(fence(f"LENS {each.name}", each.text) for each in self.lenses),
            ]
        if self.extra_instructions:
            sections += ["The person who asked for this review adds:", self.extra_instructions]
        return "\n\n".join(sections)

    def reader(self, *, rechecking: bool) -> Reader[Opinion]:
        return opinion_reader(of_plan=self.kind == "plan", requirements=self.requirement_ids, rechecking=rechecking)

    def tokens(self, earlier_findings: Sequence[str]) -> int:
        """Of a whole prompt, but for its part and the list of the other parts' files."""
        empty = self.prompt(Part([], ""), [], earlier_findings)
        return self.reader(rechecking=bool(earlier_findings)).instruct(empty).tokens

    def trimmings(self) -> Iterator["Brief"]:
        """Itself, and then itself with less and less background."""
        brief = self
        yield brief
        for section in sorted(
            (each for each in self.background if each.trim_order), key=lambda each: each.trim_order or 0
        ):
            kept = [each for each in brief.background if each is not section or section.shorter]
            if section.shorter:
                kept[kept.index(section)] = replace(section, text=section.shorter)
                brief = replace(brief, background=kept, shortened=(*brief.shortened, section.name))
            else:
                brief = replace(brief, background=kept, omitted=(*brief.omitted, section.name))
            yield brief

    def prompt(self, part: Part, all_paths: Sequence[str], earlier_findings: Sequence[str]) -> Prompt:
        sections = [f"{each.introduction}\n\n{fence(each.name.upper(), each.text)}" for each in self.background]
        for names, what in ((self.omitted, "left out"), (self.shortened, "cut short")):
            if names:
                sections.append(f"To fit your window, this background was {what}: {', '.join(names)}.")
        if others := _other_files(part, all_paths):
            sections += [
                f"The {self.noun} also has these files, which are reviewed separately:",
                fence("FILES", others),
            ]
        sections.append(fence(self.noun.upper(), part.text))
        if earlier_findings:
            sections += [instructions("recheck"), *earlier_findings]
        sections.append(f"Review the {self.noun} above, and reply with the JSON object.")
        return Prompt(self.system, "\n\n".join(sections))


def _other_files(part: Part, all_paths: Sequence[str]) -> str:
    own = set(part.paths)
    names: list[str] = []
    tokens = 60  # for the sentence and the fence around them
    for path in (path for path in all_paths if path not in own):
        tokens += estimate_tokens(path + "\n")
        if tokens > OTHER_FILES_TOKENS:
            return "\n".join([*names, "(and more)"])
        names.append(path)
    return "\n".join(names)

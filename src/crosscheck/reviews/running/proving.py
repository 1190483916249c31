"""Has a model write a script for each finding that matters, and tries it."""

import os
import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Reply, in_turn
from crosscheck.engine.fan_out import together
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.shell import Shell
from crosscheck.engine.structured import json_reader
from crosscheck.engine.wording import count_of
from crosscheck.errors import CrosscheckError
from crosscheck.reviews.finding import Finding, Proof, Severity
from crosscheck.reviews.instructions import instructions
from crosscheck.reviews.judging import dossier
from crosscheck.reviews.judging.hearing import Hearing
from crosscheck.reviews.lineup import able_to_answer
from crosscheck.reviews.running.experiment import Experiment, as_observed
from crosscheck.reviews.running.variants import Edit, comment_mark, variants_of
from crosscheck.reviews.running.workbench import Workbench
from crosscheck.reviews.seats import seat_of
from crosscheck.reviews.subjects.subject import Subject
from crosscheck.system.files import is_inside

MAX_PROOFS = 20

_NEAR_LINES = 3
_MAX_FILE_CHARACTERS = 40_000
_MAX_LISTED_FILES = 100
_PLAIN_PATH = re.compile(r"(?:\w[\w.@-]{0,99}/){0,20}\w[\w.-]{0,99}", re.ASCII)


class Design(Struct, frozen=True, kw_only=True):
    impossible: str | None = None
    path: str = ""
    script: Annotated[str, Meta(max_length=20_000)] = ""
    command: Annotated[str, Meta(max_length=1000)] = ""
    predicted: str = ""
    expected: str = ""
    edits: Annotated[list[Edit], Meta(max_length=10)] = []


_READER = json_reader(Design)


async def prove(
    run: Run, shell: Shell, subject: Subject, hearing: Hearing, panel: Sequence[Panelist], judge: Panelist | None
) -> None:
    """Puts each proof in the hearing as it comes, so that an interruption loses none."""
    cases = [
        finding
        for group, finding in hearing.ranked()
        if finding.open and finding.severity.reaches(Severity.MEDIUM) and not (group.established or finding.proof)
    ]
    if not cases:
        return
    if len(cases) > MAX_PROOFS:
        run.warn(f"Scripts were written for only the first {MAX_PROOFS} of {len(cases):,} findings.")
    able = able_to_answer(run, [*panel, *filter(None, [judge])])
    if not able:
        run.warn("No finding was put to the proof, since no panelist who takes a prompt had answered.")
        return
    try:
        paths = await subject.all_paths()
        prover = _Prover(run, await Workbench.open(run, shell, paths), subject, paths)
        run.tell(f"Trying to reproduce {count_of(len(cases[:MAX_PROOFS]), 'finding')} (sandbox: {shell.isolation}).")

        async def settle(finding: Finding) -> None:
            author = min(able, key=lambda each: each.name in finding.raisers)
            hearing.proofs[finding.id] = await prover.attempt(finding, author)

        await together(map(settle, cases[:MAX_PROOFS]))
        authors = {each.name: each for each in able}.values()
        hearing.provers = [seat_of(each, prover.replies[each.name]) for each in authors if each.name in prover.replies]
    except CrosscheckError as error:  # the review has been paid for, and stands without proofs
        run.warn(f"Not every finding was put to the proof. {error}")


class _Prover:
    def __init__(self, run: Run, bench: Workbench, subject: Subject, paths: list[str]) -> None:
        self._run = run
        self._bench = bench
        self._subject = subject
        self._paths = paths
        self.replies: dict[str, list[Reply[Design]]] = {}

    async def attempt(self, finding: Finding, author: Panelist) -> Proof:
        """A script that observed nothing is sent back once. One that did is not, or it could be bent to fit."""
        content = self._content(finding)
        if content is None or (mark := comment_mark(finding.file or "", content)) is None:
            return Proof("not_attempted", "It does not point at a line of a program in the snapshot.")
        material, replies = self._material(finding, content, author), list[Reply[Design]]()
        for task in (f"prove {finding.id}", f"prove {finding.id}, again"):
            prompt = Prompt(instructions("prove"), material)
            replies.append(reply := await self._run.ask(author, prompt, _READER, purpose="prove", task=task))
            if reply.failure or reply.value is None:
                proof = Proof("not_attempted", f"{author.name} wrote no script: {reply.error or 'no reply'}")
                break
            proof = replace(await self._try(finding, content, mark, reply.value), author=author.name)
            if proof.outcome != "inconclusive" or proof.observed is not None:
                break
            account = f"$ {proof.command}\n{proof.output}\n\n{proof.reason}"
            material += f"\n\n{instructions('prove-again')}\n\n{fence('SCRIPT', proof.script)}\n{fence('RUN', account)}"
        self.replies.setdefault(author.name, []).append(in_turn(*replies) if replies[1:] else replies[0])
        return proof

    async def _try(self, finding: Finding, content: bytes, mark: str, design: Design) -> Proof:
        if not design.script.strip():
            return Proof("not_attempted", dossier.one_line(design.impossible or "No script was written."))
        planned = Proof(
            "inconclusive",
            path=design.path.removeprefix("./"),
            script=design.script,
            command=design.command,
            predicted=as_observed(design.predicted),
            expected=as_observed(design.expected),
        )
        try:
            self._refuse_if_unfit(planned)
            variants = variants_of(content, mark, design.edits, self._lines(finding))
        except ValueError as error:
            return replace(planned, reason=f"The script was not run. {error}")
        planned, base = replace(planned, fix=variants.fix), self._run.snapshot.base_folder
        experiment = Experiment(
            self._bench, planned, finding.file or "", variants, base if self._subject.is_change else None
        )
        return await experiment.carry_out()

    def _refuse_if_unfit(self, planned: Proof) -> None:
        if not _PLAIN_PATH.fullmatch(planned.path) or os.path.lexists(self._bench.snapshot / planned.path):
            raise ValueError("Its path must be a plain relative one that names no existing file.")
        if planned.predicted == planned.expected:
            raise ValueError("What it predicts is the same as what it expects of correct code.")

    def _content(self, finding: Finding) -> bytes | None:
        snapshot = self._bench.snapshot.resolve()
        if not (finding.file and finding.line and self._subject.file(finding.file)):
            return None
        path = snapshot / finding.file
        return path.read_bytes() if path.is_file() and is_inside(snapshot, path) else None

    def _lines(self, finding: Finding) -> range:
        """Its function, and a little around its own lines."""
        file, own = self._subject.file(finding.file), [finding.line or 1, *(each.line for each in finding.code)]
        rows = file.rows_at(finding.line) if file else None
        block = [file.numbers[row] for row in file.enclosing_block(rows)] if file and rows else []
        return range(max(min([min(own) - _NEAR_LINES, *block]), 1), max([max(own) + _NEAR_LINES, *block]) + 1)

    def _material(self, finding: Finding, content: bytes, author: Panelist) -> str:
        name, lines = finding.file or "", self._lines(finding)
        room = min(_MAX_FILE_CHARACTERS, self._run.prompt_room(author))  # in characters, about a third of its tokens
        folder = name.rpartition("/")[0]
        nearest = sorted(self._paths, key=lambda path: (path.rpartition("/")[0] not in (folder, ""), path.count("/")))
        return "\n\n".join(
            [
                fence("FINDING", dossier.describe(finding)),
                f"Its file. The fix must touch lines {lines.start} to {lines.stop - 1}:",
                fence("FILE", _around(content.decode("utf-8-sig", "replace"), lines.start, room)),
                "Some of the project's files, and the dependencies that are installed:",
                fence("FILES", "\n".join(nearest[:_MAX_LISTED_FILES])),
                fence("INSTALLED", "\n".join(self._bench.dependencies.borrowed) or "none in the project's folder"),
            ]
        )


def _around(text: str, line: int, room: int) -> str:
    """The whole file, or else its imports and the stretch that holds the line."""
    if len(text) <= room:
        return text
    head = room // 5
    start = max(len("\n".join(text.split("\n")[:line])) - room // 3, head)
    return f"{text[:head]}\n(...)\n{text[start : start + room - head]}\n(...)"

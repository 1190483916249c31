"""Runs one script and its controls. The script only reports what it sees; what that shows is decided here."""

import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.engine.fan_out import both, together
from crosscheck.engine.shell import Ran
from crosscheck.reviews.finding import Proof, ProofOutcome
from crosscheck.reviews.running.variants import Variants
from crosscheck.reviews.running.workbench import Workbench, excerpt

TIMEOUT_S = 60

_OBSERVATION = re.compile(r"^OBSERVED:(.*)$", re.MULTILINE)
_MAX_OBSERVED_CHARACTERS = 300


class Experiment(Struct, frozen=True):
    bench: Workbench
    planned: Proof
    file: str
    variants: Variants
    base: Callable[[], Awaitable[Path | None]] | None

    async def carry_out(self) -> Proof:
        ran = await self._run({})
        seen = _observed(ran)
        proof = replace(self.planned, observed=seen, output=excerpt(ran.stdout), isolation=ran.isolation)
        if seen is None:
            return replace(proof, reason=f"The script {_why_silent(ran)}.")
        if seen != proof.predicted:
            reason = f"The script saw `{seen}`, and the finding predicts `{proof.predicted}`."
            return replace(proof, outcome="not_reproduced" if seen == proof.expected else "inconclusive", reason=reason)
        doubt, on_base = await both(self._doubt(), self._on_base())
        if doubt:
            return replace(proof, reason=doubt)
        reason = f"The script saw `{seen}`, and `{proof.expected}` once these lines were fixed."
        return replace(proof, outcome="reproduced", reason=reason, on_base=on_base)

    async def _doubt(self) -> str | None:
        """Why what the script saw may not be the doing of the finding's code."""
        versions = self.variants.fixed, self.variants.disguised, self.variants.broken
        fixed, disguised, broken = map(_observed, await together(self._run({self.file: each}) for each in versions))
        if fixed == self.planned.predicted:
            return "The script reports the same when the code is fixed, so it does not show that these lines are why."
        if fixed != self.planned.expected:
            return f"The script does not report `{self.planned.expected}` when the code is fixed."
        if disguised != self.planned.predicted:
            return "The script's report changes with comments and spaces, so it reads the file or is not repeatable."
        if broken == self.planned.expected:
            return "The script cannot tell fixed code from a file that does not load."
        return None

    async def _on_base(self) -> ProofOutcome | None:
        if self.base is None or (folder := await self.base()) is None:
            return None
        outcomes: dict[str | None, ProofOutcome] = {
            self.planned.predicted: "reproduced",
            self.planned.expected: "not_reproduced",
        }
        return outcomes.get(_observed(await self._run({}, folder)), "inconclusive")

    async def _run(self, files: Mapping[str, bytes], source: Path | None = None) -> Ran:
        script = {self.planned.path: self.planned.script.encode(errors="replace")}
        return await self.bench.run(self.planned.command, TIMEOUT_S, {**files, **script}, source)


def as_observed(value: str) -> str:
    """Asked what a script prints, models often give the whole line."""
    return " ".join(value.strip().removeprefix("OBSERVED:").split())[:_MAX_OBSERVED_CHARACTERS]


def _observed(ran: Ran) -> str | None:
    found = _OBSERVATION.findall(ran.stdout)
    return as_observed(found[0]) if ran.exit_code == 0 and len(found) == 1 else None


def _why_silent(ran: Ran) -> str:
    if ran.exit_code == 0:
        return "did not print exactly one OBSERVED line"
    return ran.problem or f"exited with {ran.exit_code}, which proves nothing"

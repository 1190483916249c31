"""Scores providers on a project's own fixtures."""

import asyncio
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.arguments import Arg, PanelArgs, PathText
from crosscheck.engine.fan_out import together
from crosscheck.engine.operation import operation
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.router import record_outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_panel
from crosscheck.engine.wording import count_of, names
from crosscheck.errors import CrosscheckError, ErrorCode, not_found
from crosscheck.reviews.finding import OWN_NAME
from crosscheck.system.patterns import PatternError
from crosscheck.tools import catalog
from crosscheck.tools.checking.benching.goldens import Golden, Unreadable, read_goldens

if TYPE_CHECKING:
    from crosscheck.reviews.result import Review
    from crosscheck.tools.deliberation.confer import Conference


class Trial(Struct, frozen=True):
    name: str
    status: Literal["passed", "failed", "errored"]
    reason: str | None = None


class Scorecard(Struct, frozen=True):
    score: float | None
    """passed / (passed + failed), or null when every run errored."""
    passed: int
    failed: int
    errored: int
    details: list[Trial]


class Placing(Struct, frozen=True):
    provider: str
    score: float | None


class Benched(ModelResult, frozen=True):
    ranking: list[Placing]
    goldens_dir: str
    goldens_run: int
    providers_used: list[str]
    results_by_provider: dict[str, Scorecard]
    unreadable: list[Unreadable] = []

    @property
    def outcome(self) -> Outcome:
        errored = any(each.errored for each in self.results_by_provider.values())
        return "incomplete" if errored or self.unreadable else "ok"


class _NoAnswerError(Exception):
    pass


@operation("adds")
async def bench(
    run: Run,
    *,
    goldens_dir: Annotated[
        PathText | None, Arg("The folder of goldens. Default: .crosscheck/goldens.", "", metavar="DIR")
    ] = None,
    filter: Annotated[str, Arg("Only goldens with this in their name.", "Part of a name.", metavar="TEXT")] = "",
    **_: Unpack[PanelArgs],
) -> Benched:
    """Score each model on the project's own test questions (goldens)."""
    folder = run.path(goldens_dir) if goldens_dir else run.configured_path(run.settings.bench.goldens_dir)
    goldens, unreadable = await read_goldens(run, folder, filter)
    if not goldens:
        problems = "".join(f" {each.file}: {each.error}" for each in unreadable[:5])
        raise not_found(
            f"{folder} has no usable golden{f' with {filter!r} in its name' if filter else ''}.{problems}",
            'A golden is a .json file such as {"tool_call": "confer", "args": {"question": "What is 6 * 7?"}, '
            '"verifiers": [{"kind": "contains", "value": "42"}]}.',
        )
    panel = await seat_panel(run)
    run.is_trial = True
    run.tell(f"Running {count_of(len(goldens), 'golden')} on {names(each.name for each in panel)}.")
    cards = await together(_examine(run, each, goldens) for each in panel)
    by_provider = {panelist.name: card for panelist, card in zip(panel, cards, strict=True)}
    if all(each.score is None for each in cards):
        causes = " ".join(f"{name}: {each.details[0].reason}" for name, each in by_provider.items())
        message, hint = f"Every run failed. {causes}", "Fix the causes named, or choose other providers."
        work = msgspec.to_builtins(by_provider)
        raise CrosscheckError(ErrorCode.ALL_PROVIDERS_FAILED, message, hint, results_by_provider=work)
    order = sorted(by_provider, key=lambda name: (-(by_provider[name].score or 0), by_provider[name].errored, name))
    ranking = [Placing(name, by_provider[name].score) for name in order]
    return Benched(ranking, str(folder), len(goldens), list(by_provider), by_provider, unreadable)


async def _examine(run: Run, panelist: Panelist, goldens: list[Golden]) -> Scorecard:
    turn = asyncio.Semaphore(run.concurrency(panelist))  # a review that is only waiting still holds its files

    async def in_turn(golden: Golden) -> Trial:
        async with turn:
            return await _try(run, panelist, golden)

    trials = await together(map(in_turn, goldens))
    passed, failed, errored = (sum(each.status == end for each in trials) for end in ("passed", "failed", "errored"))
    return Scorecard(round(passed / (passed + failed), 4) if passed + failed else None, passed, failed, errored, trials)


async def _try(run: Run, panelist: Panelist, golden: Golden) -> Trial:
    alone: dict[str, Any] = {"providers": [panelist.name], "all": False, "exclude": None, "fresh": True}
    is_review = golden.tool_call == "review"
    if is_review:
        alone |= {"judge": panelist.name, "skip_html": True}
    try:
        result = await catalog.load(golden.tool_call).within(run, **golden.args | alone)
        said = _said_in_review(result) if is_review else _said_in_answer(result)
        faults = [await replace(each, target_text=said).fault() for each in golden.verifiers]
    except (CrosscheckError, PatternError, _NoAnswerError) as error:
        return Trial(golden.name, "errored", error.message if isinstance(error, CrosscheckError) else str(error))
    for warning in result.warnings:
        if "not independent" not in warning:  # one provider in every seat is the point here
            run.warn(warning)
    await record_outcome(run, str(golden.path.resolve()), panelist, won=not any(faults))
    return Trial(golden.name, "failed" if any(faults) else "passed", " ".join(filter(None, faults)) or None)


def _said_in_answer(conference: "Conference") -> str:
    (answer,) = conference.answers
    if answer.truncated:
        raise _NoAnswerError("The answer was cut off at the output limit.")
    return answer.response or ""


def _said_in_review(review: "Review") -> str:
    """The model's own words: no quoted code, nothing that crosscheck found, and nothing that the model took back."""
    failures = [seat.error for seat in (*review.reviews, *review.examiners, *review.judges) if seat.failed]
    if failures or review.verdict in ("incomplete", "nothing-to-review"):
        raise _NoAnswerError(next(filter(None, failures), review.summary))
    said = [seat.summary for seat in review.reviews]
    for finding in (each for each in review.findings if each.status != "rejected"):
        own = [each for each in finding.sources if each.reviewer != OWN_NAME]
        if review.requirements and finding.category == "plan-compliance":  # the rest of its title quotes the plan
            said += [finding.title.partition(":")[0], finding.explanation]
            continue
        said += [f"{each.severity} {each.file or ''}:{each.line or ''} {each.title}" for each in own]
        if own == finding.sources:
            said += [finding.category, finding.explanation, finding.recommendation]
    return "\n".join(said)

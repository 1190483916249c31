"""A decision among options, by weighted criteria. Models give the scores, and crosscheck does the sums."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Unpack

import msgspec
from msgspec import Meta, Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.reply import Failure, FailureKind, Reply
from crosscheck.engine import session
from crosscheck.engine.answer import as_answer, failures_of, require_an_answer
from crosscheck.engine.arguments import Arg, Context, PanelArgs, Text
from crosscheck.engine.estimate import announce
from crosscheck.engine.fan_out import together
from crosscheck.engine.operation import operation
from crosscheck.engine.prompting import fence
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_panel
from crosscheck.engine.structured import json_reader
from crosscheck.engine.wording import names
from crosscheck.errors import invalid_argument
from crosscheck.store.claims import SessionClaim
from crosscheck.tools.deliberation.arguments import EarlyStop, EarlyStopThreshold
from crosscheck.tools.deliberation.material import briefing, instructions
from crosscheck.tools.deliberation.scoring import (
    Card,
    Criterion,
    Delta,
    Option,
    Ranked,
    Scoresheet,
    as_key,
    valid_cards,
)


class _Cards(Struct, frozen=True):
    options: list[Card]


class SharedFavourite(Struct, frozen=True):
    agreed_option: str | None
    providers: list[str]
    min_overall: float | None


class Pick(ModelResult, frozen=True):
    decision: str
    ranking: list[Ranked]
    dissent_deltas: list[Delta]
    options: list[Option]
    criteria: list[Criterion]
    providers_used: list[str]
    scores_by_provider: dict[str, list[Card]]
    scoring_errors: list[str] = []
    early_stopped: bool = False
    agreement_check: SharedFavourite | None = None
    skipped_providers: list[str] = []

    @property
    def outcome(self) -> Outcome:
        has_gaps = any(each.mean_score is None for option in self.ranking for each in option.by_criterion)
        return "incomplete" if has_gaps else "ok"


@operation("reads")
async def pick(
    run: Run,
    decision: Annotated[Text, Arg("What is being decided.", "", positional=True)],
    *,
    options: Annotated[
        Annotated[list[Option], Meta(min_length=2, max_length=50)],
        Arg("2 to 50, each a name or {name, description}.", "", flag="--option", metavar="NAME|JSON|@FILE"),
    ],
    criteria: Annotated[
        Annotated[list[Criterion], Meta(min_length=1, max_length=30)],
        Arg("1 to 30, each a name or {name, weight, description}.", "", flag="--criterion", metavar="NAME|JSON|@FILE"),
    ],
    context: Context = None,
    max_dissent_deltas: Annotated[
        Annotated[int, Meta(ge=0)],
        Arg("How many of the panel's disagreements to list.", "Disagreements to list.", metavar="N"),
    ] = 5,
    early_stop: EarlyStop = False,
    early_stop_threshold: EarlyStopThreshold = 0.7,
    **_: Unpack[PanelArgs],
) -> Pick:
    """Rank options by weighted criteria, as scored by a panel."""
    _check(options, criteria)
    shown, panel = await briefing(run, decision, context), await seat_panel(run)

    def has_scores(reply: _Cards) -> Failure | None:
        problem = "it gave no score from 0 to 1 under the names of the options and criteria"
        return None if valid_cards(reply.options, options, criteria) else Failure(FailureKind.INVALID_OUTPUT, problem)

    reader, replies = json_reader(_Cards, has_scores), dict[str, Reply[_Cards]]()

    async def score(seat: int) -> None:
        prompt = _prompt(shown, options, criteria, seat)
        replies[panel[seat].name] = await run.ask(panel[seat], prompt, reader, purpose="pick")

    def cards() -> dict[str, list[Card]]:
        given = ((each.name, replies.get(each.name)) for each in panel)
        return {n: valid_cards(r.value.options, options, criteria) for n, r in given if r and r.value and not r.failure}

    await announce(run, panel, _prompt(shown, options, criteria, 0), reader)
    first = 2 if early_stop and len(panel) > 2 else len(panel)
    await together(map(score, range(first)))
    favourite = _shared_favourite(cards(), options, criteria) if first < len(panel) else None
    stopped = bool(favourite and favourite.min_overall is not None and favourite.min_overall >= early_stop_threshold)
    if not stopped:
        await together(map(score, range(first, len(panel))))
    answers = [as_answer(each, replies[each.name], lambda value: "") for each in panel if each.name in replies]
    require_an_answer(answers)

    sheet = Scoresheet(scored := cards(), options, criteria)
    ranking = sheet.ranking()
    if gaps := [f"{option} on {criterion}" for option, criterion in sheet.unscored]:
        run.warn(f"Nobody scored {names(gaps[:5] + ['more'] * (len(gaps) > 5))}, so the ranking does not count that.")
    best = [each.option for each in ranking if each.weighted_score == ranking[0].weighted_score]
    if len(best) > 1:
        run.warn(f"{names(best)} tie for first place, so they are in the order of their names.")
    chosen = SessionClaim("consensus", f"{decision}: {' or '.join(best)}", ranking[0].weighted_score, list(scored))
    await session.record_claims(run, [chosen])
    await session.deliver(run, chosen.text, (each for each in panel if each.name in scored))
    return Pick(
        decision=decision,
        ranking=ranking,
        dissent_deltas=sheet.deltas()[:max_dissent_deltas],
        options=options,
        criteria=criteria,
        providers_used=list(scored),
        scores_by_provider=scored,
        scoring_errors=failures_of(answers),
        early_stopped=stopped,
        agreement_check=favourite,
        skipped_providers=[each.name for each in panel if each.name not in replies],
    )


def _check(options: Sequence[Option], criteria: Sequence[Criterion]) -> None:
    for what, given in (("options", [each.name for each in options]), ("criteria", [each.name for each in criteria])):
        if len(set(map(as_key, given))) < len(given):
            raise invalid_argument(f"Two of the {what} have the same name.", "Give each its own.")
    if not any(each.weight for each in criteria):
        raise invalid_argument("Every criterion has a weight of 0.", "Give at least one a weight above that.")


def _prompt(shown: str, options: Sequence[Option], criteria: Sequence[Criterion], seat: int) -> Prompt:
    """Each seat has another option first, since models favour a position. The weights are ours to apply."""
    start = seat % len(options)
    lists = {
        "OPTIONS": [*options[start:], *options[:start]],
        "CRITERIA": [{"name": each.name, "description": each.description} for each in criteria],
    }
    fenced = (fence(label, msgspec.json.encode(items).decode()) for label, items in lists.items())
    return Prompt(instructions("pick"), "\n\n".join([shown, *fenced]))


def _shared_favourite(
    cards: Mapping[str, list[Card]], options: Sequence[Option], criteria: Sequence[Criterion]
) -> SharedFavourite:
    """A favourite counts only if it is clear: ahead of every other option, all of which were scored."""
    tops = []
    for provider, own in cards.items():
        best, second, *_ = (sheet := Scoresheet({provider: own}, options, criteria)).ranking()
        if not sheet.unscored and best.weighted_score != second.weighted_score and best.mean_overall is not None:
            tops.append((best.option, best.mean_overall))
    if len(tops) < 2 or tops[0][0] != tops[1][0]:
        return SharedFavourite(None, list(cards), None)
    return SharedFavourite(tops[0][0], list(cards), min(overall for _, overall in tops))

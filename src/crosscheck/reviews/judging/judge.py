"""Asks the judge about the findings, falling back to the next panelist when one fails."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Attempt
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.structured import json_reader
from crosscheck.reviews.asking.assignment import prompt_budget
from crosscheck.reviews.finding import Group
from crosscheck.reviews.instructions import instructions
from crosscheck.reviews.judging import dossier
from crosscheck.reviews.judging.ruling import Ruling, apply_ruling
from crosscheck.reviews.result import Seat
from crosscheck.reviews.seats import seat_of
from crosscheck.reviews.subjects.ground import Grounder

RULING = json_reader(Ruling)

_CODE_REACH = 6
_MAX_CASES = 150


class Judgement(Struct, frozen=True):
    groups: list[Group]
    fix_first: list[Group] = []
    seats: list[Seat] = []
    attempts: list[Attempt] = []


async def judge(run: Run, grounder: Grounder, groups: list[Group], candidates: Sequence[Panelist]) -> Judgement:
    """`groups` come best first: when the judge cannot be shown them all, the last are left as they are."""
    system = instructions("judge", "material")
    seats: list[Seat] = []
    attempts: list[Attempt] = []
    for candidate in candidates:
        room = prompt_budget(run, candidate)
        count = _how_many_fit(grounder, groups, room - RULING.instruct(Prompt(system, "")).tokens)
        cases = {f"F{number}": group for number, group in enumerate(dossier.shuffled(groups[:count]), 1)}
        user = "\n\n".join(_case(id_, group, grounder) for id_, group in cases.items())
        reply = await run.ask(candidate, Prompt(system, user), RULING, purpose="judge")
        seats.append(seat_of(candidate, [reply]))
        attempts += reply.history
        if reply.failure or reply.value is None:
            run.warn(f"The judge {candidate.name} failed: {seats[-1].error}")
            continue
        if count < len(groups):
            run.warn(f"The judge saw only the first {count} of {len(groups)} findings; the rest are listed unjudged.")
        seats[-1] = replace(seats[-1], summary=reply.value.summary.strip())
        judged, fix_first = apply_ruling(cases, reply.value, candidate.voice)
        return Judgement(judged + groups[count:], fix_first, seats, attempts)
    run.warn("No judge answered, so the findings were merged without one and none was rejected.")
    return Judgement(groups, [], seats, attempts)


def _how_many_fit(grounder: Grounder, groups: list[Group], room: int) -> int:
    for count, group in enumerate(groups[:_MAX_CASES]):
        room -= estimate_tokens(_case(f"F{_MAX_CASES}", group, grounder)) + 1
        if room < 0:
            return max(count, 1)
    return min(len(groups), _MAX_CASES)


def _case(id_: str, group: Group, grounder: Grounder) -> str:
    blocks = [fence(f"REPORT {id_}.{n}", dossier.describe(report.claim)) for n, report in enumerate(group.reports, 1)]
    blocks.append(fence(f"CODE {id_}", dossier.code_for(group.lead, grounder, _CODE_REACH)))
    for vote in group.votes:
        testimony = f"quote: {dossier.one_line(vote.quote)}\nreason: {dossier.one_line(vote.reason)}"
        blocks.append(f"Cross-examination of {id_}: {vote.vote}.\n{fence(f'TESTIMONY {id_}', testimony)}")
    return "\n".join([f"## Finding {id_}", *blocks])

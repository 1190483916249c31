"""Applies a judge's ruling. The judge speaks only in ids, so it can neither invent a finding nor lose one."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.reviews.finding import Group, Stance, Verification
from crosscheck.reviews.merging.merge import best_first


class Duplicates(Struct, frozen=True):
    ids: list[str]


class Remark(Struct, frozen=True):
    id: str
    reason: str = ""


class Ruling(Struct, frozen=True, kw_only=True):
    duplicates: list[Duplicates] = []
    separate: list[str] = []
    rejected: list[Remark] = []
    contradictions: list[Remark] = []
    fix_order: list[str]
    summary: str


def apply_ruling(cases: Mapping[str, Group], ruling: Ruling, judge_voice: str) -> tuple[list[Group], list[Group]]:
    """The groups afterwards, and those that the judge put in order. Anything it may not do is ignored."""
    groups = dict(cases)
    for remark in ruling.rejected:
        if (id_ := _tidy(remark.id)) in groups and _is_refuted(groups[id_]):
            groups[id_] = replace(groups[id_], rejected_by=judge_voice)
    for remark in ruling.contradictions:
        if (id_ := _tidy(remark.id)) in groups and remark.reason.strip():
            groups[id_] = replace(groups[id_], contradiction=remark.reason.strip())
    _separate(groups, {_tidy(id_) for id_ in ruling.separate})
    merged_into: dict[str, str] = {}
    for duplicates in ruling.duplicates:
        _join(groups, _known(duplicates.ids, groups, merged_into), merged_into)
    return list(groups.values()), [groups[id_] for id_ in _known(ruling.fix_order, groups, merged_into)]


def _tidy(id_: str) -> str:
    return id_.strip().upper()


def _known(ids: Iterable[str], groups: Mapping[str, Group], merged_into: Mapping[str, str]) -> list[str]:
    found = []
    for id_ in map(_tidy, ids):
        while id_ in merged_into:
            id_ = merged_into[id_]
        if id_ in groups:
            found.append(id_)
    return list(dict.fromkeys(found))


def _is_refuted(group: Group) -> bool:
    return any(vote.vote is Stance.REFUTED for vote in group.votes)


def _separate(groups: dict[str, Group], report_ids: set[str]) -> None:
    for id_, group in list(groups.items()):
        leaving = {n: report for n, report in enumerate(group.reports, 1) if f"{id_}.{n}" in report_ids}
        staying = [report for n, report in enumerate(group.reports, 1) if n not in leaving]
        # Alone, a report that is not grounded would stop counting; and a rejection is of the finding as examined.
        if not leaving or group.rejected_by or any(r.verification is not Verification.GROUNDED for r in group.reports):
            continue
        if 1 in leaving:  # the votes were about the first report, so that is the one that keeps the id
            del leaving[1]
            if staying:
                groups[f"{id_}.1"] = Group(best_first(staying), since_last=group.since_last)
            staying = [group.lead]
        groups[id_] = replace(group, reports=tuple(staying))
        groups.update({f"{id_}.{n}": Group((report,), since_last=group.since_last) for n, report in leaving.items()})


def _join(groups: dict[str, Group], ids: list[str], merged_into: dict[str, str]) -> None:
    for id_ in ids[1:]:
        kept, other = groups[ids[0]], groups[id_]
        if _may_join(kept, other):
            groups[ids[0]] = replace(
                other if other.id and not kept.id else kept,  # one that the user has seen keeps its id
                reports=best_first(kept.reports + other.reports),
                votes=kept.votes + other.votes,
                rejected_by=kept.rejected_by if other.rejected_by else None,
                contradiction=kept.contradiction or other.contradiction,
            )
            del groups[id_]
            merged_into[id_] = ids[0]


def _may_join(a: Group, b: Group) -> bool:
    """A reviewer who listed both holds them to be different, which also stops a judge folding a review into one."""
    return not {report.reviewer for report in a.reports} & {report.reviewer for report in b.reports}

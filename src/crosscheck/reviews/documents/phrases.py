"""What every view says about a review and its findings, as plain text."""

from crosscheck.engine.wording import cost, count_of, duration, names, paragraphs
from crosscheck.reviews.finding import Finding, Proof, Stance, Verification
from crosscheck.reviews.result import Review

_OUT_OF_SCOPE = "not about this change"
_ON_BASE = {
    "reproduced": "The base shows it too, so it is older than this change.",
    "not_reproduced": "The base does not show it.",
    "inconclusive": "On the base, the script showed neither.",
    None: "",
}
_PROOF_LABELS = {
    "reproduced": "Reproduced",
    "not_reproduced": "Not reproduced",
    "inconclusive": "Proof inconclusive",
    "not_attempted": "No proof attempted",
}


def place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or "(no file)"


def provenance(finding: Finding) -> list[str]:
    facts = [finding.since_last.replace("_", " ")] if finding.since_last and finding.decision != "dismissed" else []
    facts += [f"raised by {names(finding.raisers)}"]
    for stance in Stance:
        if voters := [vote.reviewer for vote in finding.votes if vote.vote is stance]:
            facts.append(f"{names(voters)} unsure" if stance is Stance.UNSURE else f"{stance} by {names(voters)}")
    if finding.verification is Verification.REPRODUCED:
        facts.append("reproduced")
    elif finding.verification is Verification.OUT_OF_SCOPE:
        facts.append(_OUT_OF_SCOPE)
    elif finding.verification is Verification.UNVERIFIED:
        facts.append("not verified against the code" if finding.open else _unverified(finding))
    return facts


def doubt(finding: Finding) -> str:
    """Why a finding was set aside."""
    if finding.status in ("rejected", "dismissed"):
        return finding.status
    if finding.verification is Verification.OUT_OF_SCOPE:
        return _OUT_OF_SCOPE
    return _unverified(finding)


def _unverified(finding: Finding) -> str:
    return "its quote is not in the code" if finding.quote else "quotes no code"


def remarks(finding: Finding) -> list[tuple[str, str]]:
    """What has been said against a finding or decided about it, each with its label."""
    said = [(f"{vote.reviewer} disagrees", vote.reason) for vote in finding.votes if vote.vote is Stance.REFUTED]
    said += [("In dispute", finding.contradiction)] if finding.contradiction else []
    said += [(finding.decision.title(), finding.reason or "no reason given")] if finding.decision else []
    return said


def proof_words(proof: Proof) -> tuple[str, str]:
    """A label, and what came of it."""
    unsandboxed = "It ran with no sandbox." if proof.isolation == "none" else ""
    said = " ".join(filter(None, [proof.reason, _ON_BASE[proof.on_base], unsandboxed]))
    return _PROOF_LABELS[proof.outcome], said


def exhibits(proof: Proof) -> list[tuple[str, str]]:
    """What there is to see of it, each with its caption."""
    every = [
        (f"{proof.path}, by {proof.author}", proof.script.rstrip()),
        (f"$ {proof.command}", proof.output),
        ("The fix that it was checked with", proof.fix if proof.outcome == "reproduced" else ""),
    ]
    return [(caption, text) for caption, text in every if text]


def about_tests(review: Review) -> list[str]:
    """Why they did not pass. The summary gives the outcome."""
    tests = review.test_execution
    return [f"Tests: {tests.reason}"] if tests and tests.reason else []


def other_places(finding: Finding) -> list[str]:
    return [
        f"also at {place(source.file, source.line)}: {source.title}"
        for source in finding.sources
        if source.file != finding.file or abs((source.line or 0) - (finding.line or 0)) > 2
    ]


def verdict_words(review: Review) -> str:
    return review.verdict.replace("-", " ")


def effort(review: Review) -> list[str]:
    """Who answered, how much they read, and what it took."""
    if not review.reviews:
        return []
    answered = sum(seat.status == "success" for seat in review.reviews)
    reviewed, missed = len(review.coverage.reviewed), len(review.coverage.missed)
    return [
        f"{answered} of {count_of(len(review.reviews), 'reviewer')} answered",
        *([f"{reviewed:,} of {count_of(reviewed + missed, 'file')}"] if reviewed + missed else []),
        duration(review.usage.wall_ms),
        cost(review.usage),
    ]


def failures(review: Review) -> list[str]:
    return [f"{seat.reviewer} failed: {seat.error or seat.status}" for seat in review.reviews if seat.failed]


def standing(finding: Finding) -> str:
    return " · ".join([finding.status, *provenance(finding)])


def account(finding: Finding) -> str:
    """All that is said about a finding below its title, in paragraphs."""
    fix = finding.recommendation and f"Fix: {finding.recommendation}"
    said = [f"{label}: {text}" for label, text in remarks(finding)]
    said += [": ".join(proof_words(finding.proof))] if finding.proof else []
    return paragraphs(finding.explanation, fix, *said, *other_places(finding), f"{standing(finding)} · {finding.id}")


def lines_of(finding: Finding) -> tuple[int, int]:
    """Its first and last line in the file as it now stands; line 1 for a finding about the whole file."""
    first = max(finding.line or 1, 1)
    return first, max([first, *(line.line for line in finding.code if line.mark != "-")])


def advice(review: Review) -> str:
    """The judge's summary, unless it could talk over an incomplete review or speak of findings that do not count."""
    if review.verdict == "incomplete" or not review.open_findings:
        return ""
    return next((seat.summary for seat in review.judges if seat.summary), "")


def in_fix_order(review: Review) -> list[Finding]:
    position = {id_: number for number, id_ in enumerate(review.fix_order)}
    return sorted(review.open_findings, key=lambda each: position.get(each.id, len(position)))

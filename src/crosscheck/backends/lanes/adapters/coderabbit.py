"""CodeRabbit. Written from its documentation."""

import re

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.account import Account
from crosscheck.backends.lanes.adapter import Check, Launch, Output
from crosscheck.backends.lanes.events import Fields, last, of_type, read_lines, read_object
from crosscheck.backends.lanes.findings import as_review
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.formats.claim import Claim
from crosscheck.formats.severity import Severity

_SEVERITIES = {
    "critical": "critical",
    "major": "high",
    "minor": "low",
    "trivial": "info",
    "info": "info",
    "none": "info",
}
# Only newer versions have a field for the line. Others say "In @shop.py around lines 5 - 6, restore ...", or
# "Review comment at @shop.py at line 5:" after a paragraph that is the same in every finding.
_PLACE = re.compile(r"\b(?:In|Review comment at) \S+ (?:around|at) lines? (\d{1,9})(?: ?(?:-|to) ?\d+)?[,:]?\s*")


async def check(cli: Check) -> Account:
    finished = await cli.run("auth", "status", "--agent")
    status = read_object(finished.stdout.decode(errors="replace"))
    logged_in = finished.exit_code == 0 and status.get("authenticated") is not False
    newer = b"--uncommitted" in (await cli.run("review", "--help")).stdout
    scope = ["--uncommitted"] if newer else ["--type", "uncommitted"]
    return Account(logged_in=logged_in, subscription=logged_in, details={"scope": scope})


def prepare(launch: Launch) -> None:
    launch.args += launch.account.details["scope"]


def parse(output: Output) -> Completion:
    events = read_lines(output.stdout)
    if error := last(events, "error"):
        return Completion(failure=failures.from_words(f"{error.text('errorType')} {error.text('message')}"))
    ending = last(events, "complete")
    if not ending:
        return Completion(failure=failures.UNFINISHED)
    completed = re.fullmatch(r"((review_)?complete.*)?", ending.text("status"))
    if not completed or ending.get("outcome") == "failed" or ending.count("unreviewedFileCount"):
        said = failures.last_words(ending.text("message"))
        return Completion(failure=Failure(FailureKind.UNABLE, f"it did not review the whole change{said}"))
    findings = [_finding(event) for event in of_type(events, "finding")]
    if ending.count("findings") > len(findings):
        return Completion(failure=failures.UNFINISHED)
    return as_review(findings)


def _finding(event: Fields) -> Claim:
    said = event.text("codegenInstructions") or event.text("comment")
    place = _PLACE.search(said)
    explanation = said[place.end() if place else 0 :].strip()
    title = event.text("title").strip() or re.split(r"[.;]\s|\n", explanation, maxsplit=1)[0].rstrip(". ")[:120]
    return Claim(
        title=title[:1].upper() + title[1:] or "A finding without a description",
        severity=Severity(_SEVERITIES.get(event.text("severity").lower(), "medium")),
        file=event.text("fileName") or None,
        line=event.count("startLine") or (int(place[1]) if place else None),
        explanation=explanation,
        recommendation="\n\n".join(filter(None, event.texts("suggestions"))),
    )

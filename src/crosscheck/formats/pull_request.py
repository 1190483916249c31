"""Reads a pull request's review comments, reviews and conversation as `gh api` prints them."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.comment_text import read_comment
from crosscheck.formats.folded_comments import folded_findings
from crosscheck.formats.paths import path_of
from crosscheck.formats.severity import Severity
from crosscheck.formats.shapes import shaped
from crosscheck.formats.tally import Tallies, Tally


class _User(Struct, frozen=True):
    login: str = "ghost"  # GitHub's own name for a deleted account


class _Comment(Struct, frozen=True):
    user: _User | str = _User()
    body: str = ""
    state: str = ""
    in_reply_to_id: int | str = 0
    path: str = ""
    subject_type: str = "line"
    diff_hunk: str = ""
    side: str = "RIGHT"
    line: int = 0
    start_line: int = 0
    original_line: int = 0
    original_start_line: int = 0


def parse_comments(comments: list[object], name: str, root: Path | None) -> list[Batch]:
    """Each author of a finding is one reviewer. Someone who only replied or approved has not sat on the panel."""
    tallies = Tallies()
    left_out: list[str] = []
    for comment in shaped(comments, list[_Comment], "output of `gh api`"):
        author = comment.user if isinstance(comment.user, str) else comment.user.login
        if comment.in_reply_to_id:
            left_out.append(f"replies from {author}")
        elif comment.state == "DISMISSED":
            left_out.append(f"dismissed reviews from {author}")
        elif not _add(comment, tallies[author], root):
            left_out.append(f"comments with no text from {author}")
    reviewers = Tallies({author: tally for author, tally in tallies.items() if tally.findings})
    for why in left_out:
        reviewers[next(iter(reviewers), name)].leave_out(why)
    return reviewers.batches()


def _add(comment: _Comment, tally: Tally, root: Path | None) -> bool:
    if comment.path:
        finding = read_comment(comment.body, Severity.MEDIUM)
        found = [_placed(finding, comment, tally, root)] if finding else []
    elif folded := folded_findings(comment.body):
        found = [replace(each, file=path_of(each.file or "", root)) for each in folded]
    else:
        # Most of a conversation is summaries and thanks, which must not fail a build.
        finding = read_comment(comment.body, Severity.MEDIUM if comment.state == "CHANGES_REQUESTED" else Severity.INFO)
        found = [finding] if finding else []
        if finding and finding.severity is Severity.INFO:
            tally.remark("read as info, for want of both a file and a stated severity")
    tally.findings += found
    return bool(found)


def _placed(finding: Claim, comment: _Comment, tally: Tally, root: Path | None) -> Claim:
    finding = replace(finding, file=path_of(comment.path, root))
    if comment.subject_type == "file":
        return finding
    if comment.original_line and not comment.line:
        tally.remark("outdated on GitHub, and placed where the code was at the time")
    # The hunk is as it was when the comment was made, and ends at the last line commented on.
    other_side = "+" if comment.side == "LEFT" else "-"
    rows = [row[1:].rstrip("\r") for row in comment.diff_hunk.split("\n")[1:] if row[:1] not in (other_side, "\\", "")]
    then, now = (comment.original_start_line, comment.original_line), (comment.start_line, comment.line)
    start, end = then if comment.original_line else now
    quoted = rows[-(end - start + 1 if 0 < start <= end else 1) :]
    start, end = now if comment.line else then
    line = max(end - max(len(quoted), 1) + 1, 1) if rows else start or end
    return replace(finding, line=line if end > 0 else None, quote="\n".join(quoted).rstrip())

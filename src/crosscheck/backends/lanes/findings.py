"""For a lane that takes no prompt: which files it is given, and its findings as the reply that a reviewer owes."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes.adapter import UnusableError
from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.backends.prices import Tokens
from crosscheck.formats.claim import MAX_CLAIMS_PER_REPLY, Claim
from crosscheck.settings.environment import Environment
from crosscheck.system.git import Git


async def files_to_review(manifest: Manifest, repository: Path, env: Environment) -> tuple[list[str], list[str]]:
    """The changed files that the lane reviews, as arguments, and a warning if that is not all of them."""
    git = Git(repository, env.variables)
    listed = await git.output("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d", "-z")
    changed = [os.fsdecode(name) for name in listed.split(b"\0") if name]
    chosen = [name for name in changed if any(fnmatchcase(name, pattern) for pattern in manifest.reviews)]
    patterns = ", ".join(manifest.reviews)
    if not chosen:
        raise UnusableError(f"no changed file is one that it reviews ({patterns})")
    warnings = [f"reviews only {patterns}: {len(chosen)} of {len(changed)} changed files"] if chosen != changed else []
    # With the prefix, no file's name can pass for an option.
    return [f"./{name}" for name in chosen], warnings


def as_review(findings: Sequence[Claim], notes: Sequence[str] = ()) -> Completion:
    count, kept = len(findings), sorted(findings, key=lambda finding: finding.severity.rank)
    if count > MAX_CLAIMS_PER_REPLY:
        notes = [*notes, f"reported {count} findings, of which the worst {MAX_CLAIMS_PER_REPLY} were kept"]
    summary = f"Reported {count} finding{'' if count == 1 else 's'}."
    reply = {"able_to_review": True, "summary": summary, "findings": kept[:MAX_CLAIMS_PER_REPLY]}
    return Completion(text=msgspec.json.encode(reply).decode(), tokens=Tokens(), warnings=tuple(notes))

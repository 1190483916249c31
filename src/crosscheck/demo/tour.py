"""Builds the demo's repository and reviews its uncommitted change."""

import os
import sys
import tempfile
from pathlib import Path

from crosscheck.demo.sample_backend import sample_backends
from crosscheck.engine.runtime import Runtime
from crosscheck.events import Listener, Notice
from crosscheck.reviews.result import Review
from crosscheck.system.git import Git
from crosscheck.tools.reviewing.review import review

_INTENT = "Add order search, a page size and partial refunds."


async def run_demo(*, live: bool, listen: Listener) -> Review:
    root = Path(tempfile.mkdtemp(prefix="crosscheck-demo-")).resolve()
    await build_repository(root)
    listen(Notice(f"Built a small shop in {root}, with an uncommitted change that has real bugs."))
    arguments = {"repo": str(root), "uncommitted": True, "intent": _INTENT}
    if live:
        async with Runtime(door="cli") as runtime:
            return await review.call(runtime, arguments, listen)
    listen(Notice("The reviewers are samples, not models."))
    # The user's own settings name real providers, and have no bearing on samples.
    env = {"PATH": os.environ.get("PATH", os.defpath), "CROSSCHECK_CONFIG": os.devnull}
    backends = sample_backends(pause_s=0.5 if sys.stderr.isatty() else 0)
    async with Runtime(door="cli", env=env, cwd=root, backends=backends) as runtime:
        return await review.call(runtime, arguments, listen)


async def build_repository(root: Path) -> None:
    git = Git(root, {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_INDEX_FILE": ""})
    git.configure({"user.name": "crosscheck demo", "user.email": "demo@crosscheck.invalid", "commit.gpgSign": "false"})
    await git.output("init", "--quiet")
    _copy("before", root)
    await git.output("add", "--all")
    await git.output("commit", "--quiet", "--message", "Open the shop")
    _copy("after", root)


def _copy(state: str, root: Path) -> None:
    """The files are kept as text, so that no tool takes their bugs for ours."""
    folder = Path(__file__).with_name(state)
    for source in folder.rglob("*.txt"):
        target = root / source.relative_to(folder).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes())

"""The folder that every review leaves behind."""

import asyncio
import contextlib
import itertools
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Request
from crosscheck.backends.reply import Attempt
from crosscheck.engine.run import Run
from crosscheck.engine.secrets import mask
from crosscheck.errors import CrosscheckError, ErrorCode, as_crosscheck_error, invalid_argument
from crosscheck.reviews.finding import Claim
from crosscheck.reviews.output.stage_files import DONE, STDERR_LOG, STREAM_LOG, as_json, stage_files
from crosscheck.reviews.result import Review, Seat, unreviewed
from crosscheck.reviews.subjects.skipping import RUN_ID, RUN_MARKER
from crosscheck.system.files import as_file_name, confine, write_atomically
from crosscheck.system.idle import when_idle
from crosscheck.system.temporary import TemporaryFolder

KEPT_RUNS = 50
"""In the default place only; folders that the user chose are never pruned."""

_BUNDLE, _FOLLOW_UPS, _REPORT = "bundle.json", "follow-ups.md", "index.html"
_LOCK = f"{RUN_MARKER}.lock"
_JUDGE, _PROMPTS = "judge", "prompts"
_STAGE_FILES = (DONE, "status.json", "report.md", "findings.json", "summary.md", "verdict.json", STREAM_LOG, STDERR_LOG)


class Record(Struct, frozen=True):
    """A result, and what its stages left behind that the result does not hold."""

    review: Review
    claims: Mapping[str, Sequence[Claim]]
    """By reviewer, as it made them."""
    attempts: Mapping[str, Sequence[Attempt]] = {}
    judge_attempts: Sequence[Attempt] = ()


class RunFolder:
    def __init__(self, run: Run, path: Path, *, html: bool) -> None:
        self._warn = run.warn
        self._html = html
        self.path = path
        run.keep_logs_in(path)
        with self._explaining():
            path.mkdir(parents=True, exist_ok=True)
        run.on_close(when_idle(self._warm_up))

    @classmethod
    def named(cls, run: Run, given: str, *, html: bool) -> "RunFolder":
        from filelock import FileLock, Timeout

        folder = cls(run, run.path(given), html=html)
        with folder._explaining():
            folder._refuse_to_overwrite()
            lock = FileLock(confine(folder.path.resolve(), _LOCK), blocking=False, thread_local=False)
            try:
                lock.acquire()
            except Timeout as error:
                message = f"Another review is writing to {folder.path}."
                raise CrosscheckError(ErrorCode.STORAGE_FAILED, message, "Wait, or give another --run-dir.") from error
            run.on_close(lock.release)
            write_atomically(folder.path / RUN_MARKER, b"")
            folder._clear()
        return folder

    @classmethod
    async def for_run(cls, run: Run, *, html: bool, is_draft: bool = False) -> "RunFolder":
        """Reviews of another operation's drafts are kept apart, so that they never push the user's own out."""
        if run.is_trial:  # so many run at once that pruning could take the folder of one that has not finished
            scratch = TemporaryFolder("trial")
            run.on_close(scratch.remove)
            parent = scratch.path
        elif not is_draft and (configured := run.settings.review.runs_dir):
            parent = run.configured_path(configured)
        else:
            parent = await run.storage.folder() / ("drafts" if is_draft else "runs")
            run.on_close(when_idle(lambda: _prune(parent), at_the_latest=True))
        return cls(run, parent / run.id, html=html)

    def save(self, record: Record) -> Review:
        """`bundle.json` comes last, so a folder that has one is whole."""
        review = record.review
        reviews = [_with_logs(seat, _stage_name(seat.reviewer)) for seat in review.reviews]
        review = replace(review, reviews=reviews, judges=[_with_logs(seat, _JUDGE) for seat in review.judges])
        try:
            for name, content in self._files(replace(record, review=review)):
                if "/" in name:
                    self._subfolder(name.partition("/")[0])
                write_atomically(self.path / name, content)
        except (OSError, CrosscheckError) as error:  # the result has been paid for, and the caller still gets it
            self._warn(f"Cannot write to the run folder {self.path}: {error}")
        return review

    @contextlib.contextmanager
    def saving_if_stopped(self, so_far: Callable[[], Record]) -> Iterator[None]:
        try:
            yield
        except (asyncio.CancelledError, Exception) as stop:
            summary = (
                as_crosscheck_error(stop).message if isinstance(stop, Exception) else "The review was interrupted."
            )
            with contextlib.suppress(Exception):  # the first error is the one to report
                record = so_far()
                self.save(replace(record, review=replace(record.review, verdict="incomplete", summary=summary)))
            raise

    def save_failure(self, run: Run, kind: str, error: Exception) -> None:
        """For a run that could not begin, since a script that named the folder will look there."""
        review = replace(unreviewed(kind, ""), summary=mask(str(as_crosscheck_error(error))), run_dir=str(self.path))
        self.save(Record(replace(review, tool=run.tool, run_id=run.id, usage=run.usage, warnings=run.warnings), {}))

    def write_prompts(self, reviewer: str, requests: Sequence[Request]) -> None:
        with self._explaining():
            for number, request in enumerate(requests, 1):
                text = f"{request.prompt.system}\n\n{request.prompt.user}\n"
                write_atomically(self._subfolder(_PROMPTS) / f"{as_file_name(reviewer)}-{number}.txt", text.encode())

    def _files(self, record: Record) -> Iterator[tuple[str, bytes]]:
        from crosscheck.reviews.documents.markdown import follow_ups
        from crosscheck.reviews.documents.stages import judge_summary, reviewer_report

        review = record.review
        for seat in () if review.dry_run else review.reviews:
            claims = record.claims.get(seat.reviewer, ())
            artifacts = {
                "report.md": reviewer_report(seat, claims).encode(),
                "findings.json": as_json({"reviewer": seat.reviewer, "summary": seat.summary, "findings": claims}),
            }
            files = stage_files(review.run_id, seat, record.attempts.get(seat.reviewer, ()), artifacts)
            yield from ((f"{_stage_name(seat.reviewer)}/{name}", content) for name, content in files.items())
        for seat in review.judges[-1:]:
            verdict = {name: getattr(review, name) for name in ("verdict", "fix_order", "findings")}
            artifacts = {"summary.md": judge_summary(seat, review).encode(), "verdict.json": as_json(verdict)}
            files = stage_files(review.run_id, seat, record.judge_attempts, artifacts)
            yield from ((f"{_JUDGE}/{name}", content) for name, content in files.items())
        yield _FOLLOW_UPS, follow_ups(review).encode()
        if self._html:
            from crosscheck.reviews.documents.html import report_html

            yield _REPORT, report_html(review).encode()
        yield _BUNDLE, as_json(review)

    def _warm_up(self) -> None:
        import crosscheck.reviews.documents.stages  # noqa: F401

        if self._html:
            from crosscheck.reviews.documents.html import warm_up

            warm_up()

    def _subfolder(self, name: str) -> Path:
        folder = self.path / name
        if folder.is_symlink():
            raise CrosscheckError(
                ErrorCode.STORAGE_FAILED, f"{folder} is a link.", "Remove it, or give another --run-dir."
            )
        folder.mkdir(exist_ok=True)
        return folder

    def _refuse_to_overwrite(self) -> None:
        """Any other folder may hold an index.html, or a folder named like a reviewer, that is the user's own."""
        entries = [entry for entry in self.path.iterdir() if entry.name != _LOCK]
        bundle = self.path / _BUNDLE
        if (
            not entries
            or (self.path / RUN_MARKER).exists()
            or (bundle.is_file() and b'"verdict"' in bundle.read_bytes())
        ):
            return
        raise invalid_argument(
            f"{self.path} holds files that no review wrote.", "Give a new or empty folder as --run-dir."
        )

    def _clear(self) -> None:
        """An earlier run's files must not pass for this one's. Nothing else in the folder is touched."""
        for name in (_BUNDLE, _FOLLOW_UPS, _REPORT):
            (self.path / name).unlink(missing_ok=True)
        stages = {log.parent for log in self.path.glob(f"*/{STREAM_LOG}") if not log.parent.is_symlink()}
        for stage, name in itertools.product(stages, _STAGE_FILES):
            (stage / name).unlink(missing_ok=True)
        for folder in (self.path / _PROMPTS, *(stage / "logs" for stage in stages)):
            shutil.rmtree(folder, ignore_errors=True)

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"Cannot write to the run folder {self.path}: {error.strerror}."
            raise CrosscheckError(ErrorCode.STORAGE_FAILED, message, "Choose another with --run-dir.") from error


def _stage_name(reviewer: str) -> str:
    return as_file_name(f"{reviewer}:" if reviewer in (_JUDGE, _PROMPTS, _BUNDLE, _FOLLOW_UPS, _REPORT) else reviewer)


def _with_logs(seat: Seat, folder: str) -> Seat:
    return replace(seat, logs=[f"{folder}/{STREAM_LOG}", f"{folder}/{STDERR_LOG}"]) if seat.failed else seat


def _prune(parent: Path) -> None:
    with contextlib.suppress(OSError):
        runs = [entry for entry in parent.iterdir() if re.fullmatch(RUN_ID, entry.name)]
        for old in sorted(runs, key=lambda entry: entry.lstat().st_mtime_ns, reverse=True)[KEPT_RUNS:]:
            shutil.rmtree(old, ignore_errors=True)

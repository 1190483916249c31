"""Runs a call from the command line: progress to stderr, the result to stdout, and one error boundary."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import TextIO, TypeVar

import click

from crosscheck.cli.views import Options, View
from crosscheck.errors import CrosscheckError, ErrorCode, as_crosscheck_error
from crosscheck.events import Listener
from crosscheck.render import as_json as json_text
from crosscheck.render.page import Page
from crosscheck.render.progress import LiveProgress, PlainProgress

T = TypeVar("T")

_MAX_WIDTH = 110
# A name in backticks, with any flag in brackets after it, or a name_like_this that is no part of a key or a path.
_ARGUMENT = re.compile(r"`(\w+)(?:\[\d+\])?`(?: \(--[\w-]+\))?|(?<!\S)([a-z]+(?:_[a-z]+)+)(?=[,.]?(?:\s|$))")
_EXIT_USAGE = 2
_EXIT_CODES = {
    ErrorCode.ALL_PROVIDERS_FAILED: 1,
    ErrorCode.PLANNER_FAILED: 1,
    ErrorCode.INTERNAL: 1,
    ErrorCode.TOO_FEW_PROVIDERS: 3,
    ErrorCode.AUDIT_NO_AUDITOR: 3,
    ErrorCode.NO_PROVIDERS_AVAILABLE: 3,
    ErrorCode.ALL_PROVIDERS_BLOCKED: 3,
}


def execute(
    tool: str,
    call: Callable[[Listener], Awaitable[object]],
    view: View,
    options: Options,
    flags: Mapping[str, str] = {},
) -> None:
    """`flags` says how each argument is typed."""
    as_json = options["as_json"] or options.get("format") == "json"

    async def with_progress() -> object:
        with contextlib.closing(LiveProgress() if _is_colourful(sys.stderr) else PlainProgress()) as progress:
            return await call(progress)

    with reporting_errors(tool, as_json=as_json, flags=flags, document=lambda error: view.document(error, options)):
        result = run_until_signalled(with_progress)
        present(result, view, options, as_json=as_json)
        view.afterwards(result, options)
    sys.exit(view.exit_code(result, options))


def present(result: object, view: View, options: Options, *, as_json: bool) -> None:
    if as_json:
        _print(json_text.for_stdout(result), sys.stdout)
    elif document := view.document(result, options):
        _print(document.encode(), sys.stdout)
    else:
        page = _page(sys.stdout)
        view.show(page, result, options)
        _print(str(page), sys.stdout)


def run_until_signalled(job: Callable[[], Awaitable[T]]) -> T:
    """SIGTERM and a closed terminal cancel the job as Ctrl-C does, so that it can record its state and clean up."""
    received: list[int] = []

    async def guarded() -> T:
        task = asyncio.current_task()
        assert task

        def stop(number: int) -> None:
            received.append(number)
            task.cancel()

        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                    asyncio.get_running_loop().add_signal_handler(number, stop, number)
        return await job()

    try:
        return asyncio.run(guarded())
    except (asyncio.CancelledError, KeyboardInterrupt):
        _print("Interrupted.", sys.stderr)
        sys.exit(128 + (received[0] if received else signal.SIGINT))


@contextlib.contextmanager
def reporting_errors(
    tool: str,
    *,
    as_json: bool,
    flags: Mapping[str, str] = {},
    document: Callable[[CrosscheckError], str | None] = lambda error: None,
) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.Abort):
        raise
    except Exception as raised:
        if os.environ.get("CROSSCHECK_DEBUG"):
            raise
        error = as_crosscheck_error(raised)
        page = _page(sys.stderr)
        spelt = flags if error.code is ErrorCode.INVALID_ARGUMENT else {}
        page.paragraph(_as_typed(error.message, spelt), lead=("error: ", "bad bold"), hanging=True)
        page.paragraph(_as_typed(error.hint, spelt), indent=7)
        _print(str(page), sys.stderr)
        if as_json:
            _print(json_text.for_stdout(error.as_result(tool)), sys.stdout)
        elif text := document(error):
            _print(text.encode(), sys.stdout)
        sys.exit(_EXIT_CODES.get(error.code, _EXIT_USAGE))


def _as_typed(text: str, flags: Mapping[str, str]) -> str:
    def respelt(match: re.Match[str]) -> str:
        return flags.get(match[1] or match[2], match[0])

    return _ARGUMENT.sub(respelt, text)


def _print(text: str | bytes, stream: TextIO) -> None:
    """Bytes are for documents, which are UTF-8 in any locale.

    A reader that has gone, such as `head`, must not change the exit code.
    """
    try:
        click.echo(text, stream, color=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _page(stream: TextIO) -> Page:
    # Wrapping is for people; an error in a log should be one line that can be searched for.
    unwrapped = stream is sys.stderr and not stream.isatty()
    width = min(shutil.get_terminal_size((_MAX_WIDTH, 24)).columns, _MAX_WIDTH)
    return Page(width=sys.maxsize if unwrapped else width, colour=_is_colourful(stream))


def _is_colourful(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

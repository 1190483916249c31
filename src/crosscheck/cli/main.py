"""The `crosscheck` command. It loads a command only to run it, so that `--help` costs little more than Python."""

import codecs
import contextlib
import gc
import importlib
import io
import os
import sys
from typing import NoReturn

import click

from crosscheck.tools import catalog
from crosscheck.version import VERSION

_OPERATIONS = {name.replace("_", "-"): name for name in catalog.entries()}
_BY_HAND = {
    "demo": "commands",
    **dict.fromkeys(("detect", "doctor", "setup", "roles", "config"), "setting_up.commands"),
    "trust": "commands",
    "install": "installing.commands",
    "serve": "commands",
}
_PLAIN_MARKS = dict(zip("✓✗±·–─│█░●○→…", "+x~---|#.*o>.", strict=True))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_OPERATIONS, *_BY_HAND]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("_", "-")
        if name in _OPERATIONS:
            from crosscheck.cli.generated import command_for
            from crosscheck.cli.running import reporting_errors

            with reporting_errors(_OPERATIONS[name], as_json="--json" in sys.argv):  # a lane's manifest may be invalid
                return command_for(catalog.load(_OPERATIONS[name]))
        return _hand_written(name) if name in _BY_HAND else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].replace("_", "-") not in self.list_commands(ctx) and not ctx.resilient_parsing:
            from crosscheck.settings.mistakes import did_you_mean

            guess = did_you_mean(args[0], [*self.list_commands(ctx), "--help", "--version"])
            ctx.fail(f"No such command {args[0][:80]!r}. {guess or ''}".rstrip())
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for command, name in _OPERATIONS.items():
            entry = catalog.entries()[name]
            sections.setdefault(catalog.heading(entry.group), []).append((command, entry.summary))
        sections["Set up"] = [(name, _hand_written(name).get_short_help_str(100)) for name in _BY_HAND]
        width = max(map(len, self.list_commands(ctx)))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl([(command.ljust(width), summary) for command, summary in rows])


def _hand_written(name: str) -> click.Command:
    command: click.Command = getattr(importlib.import_module(f"crosscheck.cli.{_BY_HAND[name]}"), name)
    return command


@click.group(
    "crosscheck", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(VERSION, prog_name="crosscheck")
def crosscheck() -> None:
    """Second opinions from several AI models, checked against your code.

    Start with `crosscheck demo`, which needs no key, or run `crosscheck review` in a git repository.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    # Start-up only allocates what will live until exit, so looking for garbage in it is time lost.
    gc.set_threshold(200_000)
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))  # None after `>&-`
    codecs.register_error("plain", _plain_marks)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plain")
    code = _run(arguments)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):  # a failure to print the result has been reported already
            stream.flush()
    # The command has cleaned up after itself. Python's own exit would take every module apart, which is a tenth of a
    # review's overhead, and would wait for the server's thread, which is blocked reading stdin.
    os._exit(code)


def _plain_marks(error: UnicodeError) -> tuple[str, int]:
    """For an output that lacks a character, such as a pipe on Windows. ✓ and ✗ must not both become `?`."""
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_PLAIN_MARKS.get(each, "?") for each in error.object[error.start : error.end]), error.end


def _run(arguments: list[str] | None) -> int:
    try:
        return crosscheck.main(arguments, prog_name="crosscheck", standalone_mode=False, windows_expand_args=False) or 0
    except SystemExit as stop:
        return int(stop.code or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return 130


def serve() -> None:
    """The `crosscheck-mcp` command."""
    main(["serve", *sys.argv[1:]])

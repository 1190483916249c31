"""`--help` imports this file, so the command imports what it needs when it runs."""

import sys

import click

from crosscheck.cli.commands import json_option
from crosscheck.cli.installing.hosts import HOSTS


@click.command(epilog=f"\b\nHOST is one of {', '.join(HOSTS)}.")
@click.argument("host", type=click.Choice(list(HOSTS), case_sensitive=False), metavar="HOST")
@click.option("--print", "only_print", is_flag=True, help="Show the entry and where it would go. Change nothing.")
@click.option("--remove", is_flag=True, help="Take the server and the skills out again.")
@click.option(
    "--keys/--no-keys", default=None, help="Keep this shell's API keys in a private file. Default: ask in a terminal."
)
@click.option("--force", is_flag=True, help="Also replace or remove an entry or a skill that you have changed.")
@json_option
def install(host: str, only_print: bool, remove: bool, keys: bool | None, force: bool, as_json: bool) -> None:
    """Register the MCP server and two skills with a host."""
    from crosscheck.cli.installing import registering
    from crosscheck.cli.installing.outcome import show_installation
    from crosscheck.cli.running import present, reporting_errors
    from crosscheck.cli.views import View
    from crosscheck.settings.environment import Environment

    if only_print + remove + bool(keys) > 1:
        raise click.UsageError("Give only one of --print, --remove and --keys.")

    def may_keep(question: str) -> bool:
        can_ask = not as_json and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
        return keys if keys is not None else can_ask and click.confirm(f"Hosts may lack this shell's keys. {question}")

    with reporting_errors("install", as_json=as_json):
        env = Environment.of_process()
        if only_print:
            result = registering.preview(host, env)
        elif remove:
            result = registering.uninstall(host, env, force=force)
        else:
            result = registering.install(host, env, force=force, may_keep=may_keep)
        present(result, View(lambda page, shown, _: show_installation(page, shown)), {}, as_json=as_json)
    sys.exit(1 if result.failed else 0)

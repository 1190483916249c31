"""`--help` imports this file, so each command imports what it needs when it runs."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from crosscheck.cli.commands import json_option, repo_option

if TYPE_CHECKING:
    from crosscheck.engine.arguments import PanelArgs
    from crosscheck.engine.run import Run
    from crosscheck.render.page import Page

T = TypeVar("T")


@click.command()
@repo_option
@json_option
def detect(repo: str | None, as_json: bool) -> None:
    """Show which providers can be used, and who would review."""
    from crosscheck.cli.setting_up import detection, text

    _perform("detect", detection.detect, text.show_detection, as_json, {"repo": repo})


@click.command()
@click.option(
    "--live", is_flag=True, help="Also make one tiny call to each usable provider. It holds none of your code."
)
@click.option("--timeout", metavar="TIME", default="2m", help="Time limit of each such call. Default: 2m.")
@repo_option
@json_option
def doctor(live: bool, timeout: str, repo: str | None, as_json: bool) -> None:
    """Find what is wrong with the set-up, and say how to fix it."""
    from crosscheck.cli.setting_up import checkup, text

    options: PanelArgs = {"repo": repo, "timeout": timeout, "retries": 0, "fresh": True}
    _perform("doctor", lambda run: checkup.check(run, live=live), text.show_checkup, as_json, options, lambda c: c.ok)


@click.command()
@click.option("--plan", metavar="NAME", help="Who reviews plans, as `name` or `name:model`.")
@click.option("--code", metavar="NAME", help="Who reviews code and security.")
@click.option("--tests", metavar="NAME", help="Who reviews tests.")
@click.option(
    "--enable-tests/--disable-tests", default=None, help="Let `review tests` run a trusted project's test commands."
)
@json_option
def setup(plan: str | None, code: str | None, tests: str | None, enable_tests: bool | None, as_json: bool) -> None:
    """Choose who reviews plans, code and tests.

    The choice is saved in your config. With no options, it shows who you can choose.
    """
    from crosscheck.cli.setting_up import assignment, text

    holders = {"plan": plan, "code": code, "tests": tests}
    chosen = {role: name for role, name in holders.items() if name is not None}
    _perform("setup", lambda run: assignment.set_up(run, chosen, enable_tests), text.show_setup, as_json, {})


@click.command()
@repo_option
@json_option
def roles(repo: str | None, as_json: bool) -> None:
    """Show who reviews plans, code, security and tests."""
    from crosscheck.cli.setting_up import assignment, text

    _perform("roles", assignment.current_roles, text.show_roles, as_json, {"repo": repo})


@click.group()
def config() -> None:
    """Show the settings, or change yours."""


@config.command("show")
@repo_option
@json_option
def config_show(repo: str | None, as_json: bool) -> None:
    """Show the settings in effect, and where each comes from."""
    from crosscheck.cli.setting_up import effective, text

    _perform("config", effective.effective_settings, text.show_settings, as_json, {"repo": repo})


@config.command("path")
@json_option
def config_path(as_json: bool) -> None:
    """Print the path of your config file."""
    from crosscheck.cli.setting_up import text, user_file

    _perform("config", user_file.locate, text.show_location, as_json, {})


@config.command("set")
@click.argument("key")
@click.argument("value", required=False)
@json_option
def config_set(key: str, value: str | None, as_json: bool) -> None:
    """Set a key in your config file.

    Write a list as `a,b`, and a table as `{base_url = "...", model = "..."}`. KEY=VALUE works too.
    """
    from crosscheck.cli.setting_up import changing, text

    if value is None:
        key, _, value = key.partition("=")
    _perform("config", lambda run: changing.set_value(run, key, value), text.show_change, as_json, {})


@config.command("unset")
@click.argument("key")
@json_option
def config_unset(key: str, as_json: bool) -> None:
    """Remove a key from your config file."""
    from crosscheck.cli.setting_up import changing, text

    _perform("config", lambda run: changing.unset_value(run, key), text.show_change, as_json, {})


def _perform(
    tool: str,
    job: Callable[["Run"], Awaitable[T]],
    show: Callable[["Page", T], None],
    as_json: bool,
    options: "PanelArgs",
    succeeded: Callable[[T], bool] = lambda result: True,
) -> None:
    from crosscheck.cli.running import execute
    from crosscheck.cli.views import View
    from crosscheck.engine.run import Run
    from crosscheck.engine.runtime import Runtime
    from crosscheck.events import Listener

    async def call(listen: Listener) -> T:
        async with Runtime(door="cli") as runtime:
            run = Run(runtime, tool, options, listen)
            try:
                return await job(run)
            finally:
                await run.close()

    view = View(lambda page, result, _: show(page, result), lambda result, _: 0 if succeeded(result) else 1)
    execute(tool, call, view, {"as_json": as_json})

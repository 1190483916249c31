"""The commands that are not operations. `--help` imports this file, so each imports what it needs when it runs."""

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
repo_option = click.option("--repo", metavar="DIR", help="The repository. Default: the current folder.")


@click.command()
@click.option("--live", is_flag=True, help="Use your own reviewers instead of the sample replies.")
@click.option("--show-all", is_flag=True, help="Also show the findings that were set aside, in full.")
@json_option
def demo(live: bool, show_all: bool, as_json: bool) -> None:
    """Review a small repository with real bugs. Needs no key."""
    from crosscheck.cli.running import execute
    from crosscheck.cli.views import view_of
    from crosscheck.demo.tour import run_demo

    options = {"as_json": as_json, "show_all": show_all}
    execute("review", lambda listen: run_demo(live=live, listen=listen), view_of("review"), options)


@click.command()
@repo_option
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
@json_option
def trust(repo: str | None, yes: bool, as_json: bool) -> None:
    """Approve this project's settings, exactly as they are now."""
    from crosscheck.cli.running import reporting_errors
    from crosscheck.cli.trusting import trust_project

    with reporting_errors("trust", as_json=as_json):
        trust_project(repo, ask=not yes, as_json=as_json)


@click.command()
def serve() -> None:
    """Run the MCP server on standard input and output."""
    from crosscheck.cli.running import run_until_signalled
    from crosscheck.server.stdio import serve_stdio

    run_until_signalled(serve_stdio)

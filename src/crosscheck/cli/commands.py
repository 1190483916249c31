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
@click.option("--tools", metavar="core|A,B", help="Expose only these tools; `core` is the everyday set. Default: all.")
@click.option("--http", is_flag=True, help="Speak streamable HTTP at /mcp instead.")
@click.option("--host", metavar="ADDRESS", help="Instead of 127.0.0.1. Beyond loopback it needs CROSSCHECK_HTTP_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Instead of 8765; 0 takes any free port.")
def serve(tools: str | None, http: bool, host: str | None, port: int | None) -> None:
    """Run the MCP server on standard input and output."""
    from crosscheck.cli.running import reporting_errors, run_until_signalled

    if not http and (host, port) != (None, None):
        raise click.UsageError("--host and --port need --http.")
    names = None if tools is None else tools.split(",")
    with reporting_errors("serve", as_json=False):
        if http:
            from crosscheck.server.http import serve_http

            run_until_signalled(lambda: serve_http(names, host or "127.0.0.1", 8765 if port is None else port))
        else:
            from crosscheck.server.stdio import serve_stdio

            run_until_signalled(lambda: serve_stdio(names))

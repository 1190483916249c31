"""Shows a project's settings and records the user's approval of them."""

import click

from crosscheck.engine.runtime import Runtime
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.render.page import inert
from crosscheck.settings import layers, trust


def trust_project(repo: str | None, *, ask: bool) -> None:
    runtime = Runtime(door="cli")
    root = runtime.repository_root(repo)
    files = layers.read_project_files(root) if root else {}
    if root is None or not files:
        raise CrosscheckError(
            ErrorCode.NOT_FOUND,
            "There are no project settings here to trust.",
            f"Run this in a repository that has {' or '.join(layers.PROJECT_FILES)}.",
        )
    for name, content in files.items():
        layers.parse(name, content)
        click.echo(f"── {name}\n{inert(content.decode('utf-8-sig')).rstrip()}\n")
    if ask and not click.confirm("These may then send your code to other hosts and raise your limits. Trust them?"):
        raise click.ClickException("Nothing was trusted.")
    for name, content in files.items():
        trust.approve(runtime.env, root, name, content)
    click.echo("Trusted, until they change.")

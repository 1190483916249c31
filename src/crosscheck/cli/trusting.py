"""Shows a project's settings and records the user's approval of them."""

import contextlib
import sys

import click

from crosscheck.engine.runtime import Runtime
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.render.as_json import for_stdout
from crosscheck.render.page import inert
from crosscheck.settings import config_files, layers, trust
from crosscheck.system.files import confine

_QUESTION = "These may then send your code to other hosts, raise your limits and name test commands. Trust them?"


def trust_project(repo: str | None, *, ask: bool, as_json: bool) -> None:
    runtime = Runtime(door="cli")
    root = runtime.repository_root(repo)
    files = layers.read_project_files(root) if root else {}
    for path in sorted(root.glob(".planning/workstreams/*/config.json")) if root else ():
        files[path.relative_to(root or "").as_posix()] = config_files.read_config_file(confine(root, str(path)))
    if root is None or not files:
        raise CrosscheckError(
            ErrorCode.NOT_FOUND,
            "There are no project settings here to trust.",
            f"Run this in a repository that has {' or '.join(layers.PROJECT_FILES)}.",
        )
    for name, content in files.items():
        layers.parse(name, content)
        click.echo(f"── {name}\n{inert(content.decode('utf-8-sig')).rstrip()}\n", err=as_json)
    trusted = not ask or _confirmed(as_json)
    if trusted:
        for name, content in files.items():
            trust.approve(runtime.env, root, name, content)
    if as_json:
        click.echo(for_stdout({"tool": "trust", "trusted": trusted, "repository": str(root), "files": list(files)}))
    elif trusted:
        click.echo("Trusted, until they change.")
    if not trusted:
        raise click.ClickException("Nothing was trusted. To approve without being asked, add --yes.")


def _confirmed(as_json: bool) -> bool:
    # The prompt of `input` goes to stdout, which must hold nothing but the JSON.
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        try:
            return click.confirm(_QUESTION)
        except click.Abort as stopped:
            if isinstance(stopped.__context__, EOFError):  # nobody is there to ask
                return False
            raise

"""Makes the scratch git repository in which `git diff HEAD` is the change."""

import shutil
from functools import partial
from pathlib import Path

from crosscheck.engine.snapshot.copying import Copier
from crosscheck.engine.snapshot.listing import Inventory
from crosscheck.engine.snapshot.scratch import Scratch
from crosscheck.system.git import Git

# These outrank the copied .gitattributes, which could otherwise run a filter of the user's or hide a diff.
_NO_ATTRIBUTES = "* !filter !diff !merge !ident !working-tree-encoding !export-ignore !export-subst\n"
_CONFIG = {
    "user.name": "crosscheck",
    "user.email": "snapshot@crosscheck.invalid",
    "core.compression": "0",
    "core.safecrlf": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}


async def make_repository(source: Git, listing: Inventory, copier: Copier, scratch: Scratch) -> Path:
    """The base is the reviewed state with the change undone, so what git calls unchanged is the same on both sides."""
    folder = scratch.new_folder()
    git = source.without_user_config(folder)
    git.configure(_CONFIG)
    await git.output("init", "--quiet", "--template=", "--initial-branch=main")
    (folder / ".git/info").mkdir()
    (folder / ".git/info/attributes").write_text(_NO_ATTRIBUTES, encoding="utf-8")
    if any(file.on_disk for file in listing.files):
        autocrlf = (await source.attempt("config", "core.autocrlf")).stdout.decode().strip()
        await git.output("config", "core.autocrlf", autocrlf or "false")

    await copier.copy(listing.base_files, folder)
    await git.output("add", "--all", "--force")
    await git.output("commit", "--quiet", "--allow-empty", "--message=Base")

    await scratch.write(partial(_clear, folder))
    await copier.copy(listing.files, folder)
    await git.output("add", "--all", "--force")
    return folder


def _clear(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif path.name != ".git":
            shutil.rmtree(path)

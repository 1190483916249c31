"""Asks git which files a snapshot holds, and which of them differ from the base. Reads none of their content."""

import asyncio
import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.attributes import Attributes, attribute_files
from crosscheck.engine.fan_out import together
from crosscheck.engine.secrets import is_secret_file
from crosscheck.engine.snapshot.exclusions import allowed_paths
from crosscheck.engine.snapshot.state import File, State
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.system.git import ABSENT_MODE, SUBMODULE_MODE, Difference, Git, parse_differences, read_as_git_does

MAX_FILES = 200_000

_MAX_ATTRIBUTES_BYTES = 1_000_000
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=all")


class Listing(Struct, frozen=True):
    files: list[File]
    changed: set[str]
    """The paths that may differ from the base."""
    before: list[File]
    """Those of them that the base has, as it has them."""


def too_large(what: str) -> CrosscheckError:
    return CrosscheckError(
        ErrorCode.TOO_LARGE,
        f"The repository is too large to copy for an agent CLI: it has more than {what}.",
        "Add what does not belong to .gitignore, use a sparse checkout, or ask an API or a local model.",
    )


async def list_state(git: Git, state: State) -> Listing:
    if state.head or state.staged:
        base = state.base or state.head or await _current_commit(git)
        everything, differences = await together(
            [_stored_differences(git, state, await git.empty_tree()), _stored_differences(git, state, base)]
        )
        files = await asyncio.to_thread(_stored_files, everything)
    else:
        base = state.base or await _current_commit(git)
        await git.disable_filters()
        tracked, untracked, differences = await together(
            [
                git.output("ls-files", "-z", "-v", "--stage"),
                git.output("ls-files", "-z", "--others", "--exclude-standard"),
                git.output("diff-index", *_RAW, "--find-renames", base, "--"),
            ]
        )
        files = await asyncio.to_thread(_working_files, git.root, tracked, untracked, differences)
    if len(files) > MAX_FILES:
        raise too_large(f"{MAX_FILES:,} files")
    attributes = await _attributes(git, base, [file.path for file in files if file.on_disk])
    return await asyncio.to_thread(_without_exclusions, files, parse_differences(differences)[0], attributes)


async def _current_commit(git: Git) -> str:
    return await git.find_commit("HEAD") or await git.empty_tree()


async def _stored_differences(git: Git, state: State, base: str) -> bytes:
    if state.head:
        return await git.output("diff-tree", *_RAW, "--find-renames", base, state.head, "--")
    return await git.output("diff-index", *_RAW, "--find-renames", "--cached", "--ita-invisible-in-index", base, "--")


def _stored_files(everything: bytes) -> list[File]:
    return [File(os.fsdecode(added.name), added.mode, added.blob) for added in parse_differences(everything)[0]]


def _working_files(root: Path, tracked: bytes, untracked: bytes, differences: bytes) -> list[File]:
    changed = {os.fsdecode(difference.name) for difference in parse_differences(differences)[0]}
    files = {}
    for entry in os.fsdecode(tracked).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        tag, mode, blob, _ = details.split(" ")
        if tag in "HM":
            files[path] = File(path, mode, "" if path in changed else blob, on_disk=True)
        elif path in changed or os.path.lexists(root / path):  # otherwise it is outside a sparse checkout
            files[path] = File(path, mode, blob)  # git was told to overlook local edits, which are often credentials
    return [*files.values(), *(File(path, on_disk=True) for path in os.fsdecode(untracked).split("\0")[:-1])]


async def _attributes(git: Git, base: str, paths: list[str]) -> list[Attributes]:
    """An encrypted file is plain text in the working tree only. It stays out if either side calls it encrypted."""
    names = await asyncio.to_thread(attribute_files, paths)
    present = await asyncio.to_thread(_read_attribute_files, git.root, names)
    return [Attributes(present), Attributes(await git.read_blobs(base, names))]


def _read_attribute_files(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        with contextlib.suppress(OSError):
            files[name] = read_as_git_does(root / name, _MAX_ATTRIBUTES_BYTES)[1]
    return files


def _without_exclusions(files: list[File], differences: list[Difference], attributes: list[Attributes]) -> Listing:
    before = [File(os.fsdecode(each.old_name), each.old_mode, each.old_blob) for each in differences]
    once_secret = {os.fsdecode(each.name) for each in differences if is_secret_file(os.fsdecode(each.old_name))}
    allowed = allowed_paths({file.path for file in (*files, *before)}) - once_secret
    for side in attributes:
        allowed = {path for path in allowed if not side.is_encrypted(path)}

    def kept(candidates: list[File]) -> list[File]:
        return [file for file in candidates if file.path in allowed and file.mode not in (ABSENT_MODE, SUBMODULE_MODE)]

    changed = {os.fsdecode(name) for each in differences for name in (each.old_name, each.name)}
    return Listing(kept(files), changed | {file.path for file in files if not file.blob}, kept(before))

"""Asks git which files a snapshot holds, and which of them differ from the base. Reads none of their content."""

import asyncio
import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.attributes import Attributes, attribute_files
from crosscheck.engine.fan_out import both, together
from crosscheck.engine.secrets import is_secret_file
from crosscheck.engine.snapshot.exclusions import allowed_paths
from crosscheck.engine.snapshot.state import File, State
from crosscheck.errors import CrosscheckError, too_large
from crosscheck.system.git import ABSENT_MODE, SUBMODULE_MODE, Difference, Git, parse_differences, read_as_git_does

MAX_FILES = 200_000

_MAX_ATTRIBUTES_BYTES = 1_000_000
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=all")


class Inventory(Struct, frozen=True):
    files: list[File]
    changed: set[str]
    """The paths that may differ from the base."""
    before: list[File]
    """Those of them that the base has, as it has them."""

    @property
    def base_files(self) -> list[File]:
        return [*(file for file in self.files if file.path not in self.changed), *self.before]


def too_large_to_copy(what: str) -> CrosscheckError:
    return too_large(
        f"The repository is too large to copy for an agent CLI or the sandbox: it has more than {what}.",
        "Add what does not belong to .gitignore, use a sparse checkout, or ask an API or a local model.",
    )


async def list_state(git: Git, state: State) -> Inventory:
    base = state.base or state.head or await _current_commit(git)
    stored = state.head or state.staged
    files, differences = await (_list_stored(git, state, base) if stored else _list_working(git, base))
    if len(files) > MAX_FILES:
        raise too_large_to_copy(f"{MAX_FILES:,} files")
    attributes = await _attributes(git, base, [file.path for file in files if file.on_disk], differences)
    return await asyncio.to_thread(_without_exclusions, files, differences, attributes)


async def _list_stored(git: Git, state: State, base: str) -> tuple[list[File], list[Difference]]:
    everything, changes, index = await together(
        [
            _stored_differences(git, state, await git.empty_tree()),
            _stored_differences(git, state, base),
            git.output("ls-files", "-z", "-t"),
        ]
    )
    return await asyncio.to_thread(_stored_files, git.root, everything, changes, index)


async def _list_working(git: Git, base: str) -> tuple[list[File], list[Difference]]:
    await git.disable_filters()
    listings = [("ls-files", "-z", "-v", "--stage"), ("diff-index", *_RAW, "--find-renames", base, "--")]
    (index, changes), (untracked, _) = await both(together(git.output(*each) for each in listings), git.untracked())
    return await asyncio.to_thread(_working_files, git.root, index, changes, untracked)


async def _current_commit(git: Git) -> str:
    return await git.find_commit("HEAD") or await git.empty_tree()


async def _stored_differences(git: Git, state: State, base: str) -> bytes:
    if state.head:
        return await git.output("diff-tree", *_RAW, "--find-renames", base, state.head, "--")
    return await git.output("diff-index", *_RAW, "--find-renames", "--cached", "--ita-invisible-in-index", base, "--")


def _stored_files(root: Path, everything: bytes, changes: bytes, index: bytes) -> tuple[list[File], list[Difference]]:
    """A sparse checkout stays sparse: in a partial clone, git would fetch all the rest, one file at a time."""
    differences = parse_differences(changes)[0]
    skipped = (entry[2:] for entry in index.split(b"\0") if entry.startswith(b"S"))
    absent = {name for name in skipped if not os.path.lexists(root / os.fsdecode(name))}
    absent -= {difference.name for difference in differences}
    present = (each for each in parse_differences(everything)[0] if each.name not in absent)
    return [File(os.fsdecode(each.name), each.mode, each.blob) for each in present], differences


def _working_files(
    root: Path, index: bytes, changes: bytes, untracked: list[bytes]
) -> tuple[list[File], list[Difference]]:
    differences = parse_differences(changes)[0]
    changed = {os.fsdecode(difference.name) for difference in differences}
    files = {}
    for entry in os.fsdecode(index).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        tag, mode, blob, _ = details.split(" ")
        if tag in "HM":
            files[path] = File(path, mode, "" if path in changed else blob, on_disk=True)
        elif path in changed or os.path.lexists(root / path):  # otherwise it is outside a sparse checkout
            files[path] = File(path, mode, blob)  # git was told to overlook local edits, which are often credentials
    return [*files.values(), *(File(os.fsdecode(name), on_disk=True) for name in untracked)], differences


async def _attributes(git: Git, base: str, paths: list[str], differences: list[Difference]) -> list[Attributes]:
    """An encrypted file is plain text in the working tree only. It stays out if either side calls it encrypted."""
    names = await asyncio.to_thread(attribute_files, paths + [os.fsdecode(each.old_name) for each in differences])
    present = await asyncio.to_thread(_read_attribute_files, git.root, names)
    return [Attributes(present), Attributes(await git.read_blobs(base, names))]


def _read_attribute_files(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        with contextlib.suppress(OSError):
            files[name] = read_as_git_does(root / name, _MAX_ATTRIBUTES_BYTES)[1]
    return files


def _without_exclusions(files: list[File], differences: list[Difference], attributes: list[Attributes]) -> Inventory:
    before = [File(os.fsdecode(each.old_name), each.old_mode, each.old_blob) for each in differences]
    allowed = allowed_paths({file.path for file in (*files, *before)})
    for side in attributes:
        allowed -= side.encrypted_among(allowed)
    for each in differences:  # a new name does not make a private file public
        old = os.fsdecode(each.old_name)
        if each.status == "R" and (is_secret_file(old) or any(side.is_encrypted(old) for side in attributes)):
            allowed.discard(os.fsdecode(each.name))

    def kept(candidates: list[File]) -> list[File]:
        return [file for file in candidates if file.path in allowed and file.mode not in (ABSENT_MODE, SUBMODULE_MODE)]

    changed = {os.fsdecode(name) for each in differences for name in (each.old_name, each.name)}
    return Inventory(kept(files), changed | {file.path for file in files if not file.blob}, kept(before))

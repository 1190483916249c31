"""Runs git so that nothing the repository configures is executed and nothing in it is written."""

import os
import re
import stat
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.errors import CrosscheckError, ErrorCode, too_large
from crosscheck.system import process

MAX_OUTPUT_BYTES = 100_000_000
MAX_FILE_BYTES = 5_000_000

LIST_UNIGNORED = "--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"

ABSENT_MODE = "000000"
FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"

# Other GIT_ variables, as a hook inherits them, would point git at another repository or change its output.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_", "GIT_CEILING_DIRECTORIES")
_SAFE_CONFIG = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "diff.suppressBlankEmpty": "false",
}
_READ = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
_RAW_DIFFERENCE = re.compile(rb":(\d+ \d+ \w+ \w+ [A-Z])\d*\0([^\0]+)\0")


class Difference(Struct, frozen=True, gc=False):
    """One changed path. Names stay bytes here, since git allows any."""

    status: str
    old_name: bytes
    name: bytes
    old_mode: str
    mode: str
    old_blob: str
    blob: str


def parse_differences(output: bytes) -> tuple[list[Difference], int]:
    """Reads what `-z --raw` lists, and says where that ends."""
    differences, position = [], 0
    while raw := _RAW_DIFFERENCE.match(output, position):
        old_mode, mode, old_blob, blob, status = raw[1].decode().split(" ")
        old_name = name = raw[2]
        position = raw.end()
        if status in "RC":
            name = output[position : output.index(b"\0", position)]
            position += len(name) + 1
        differences.append(Difference(status, old_name, name, old_mode, mode, old_blob, blob))
    return differences, position


def read_as_git_does(path: Path | str, limit: int) -> tuple[str, bytes]:
    """A working file's mode and first bytes. A link is the text of its target; a folder or device has no mode."""
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return LINK_MODE, bytes(Path(path).readlink())
    if not stat.S_ISREG(status.st_mode):
        return "", b""
    descriptor = os.open(path, _READ)  # a file object would double the cost, which a snapshot pays for every file
    try:
        content = b""
        while chunk := os.read(descriptor, min(max(status.st_size, 4096), limit - len(content))):
            content += chunk
    finally:
        os.close(descriptor)
    return EXECUTABLE_MODE if status.st_mode & stat.S_IXUSR else FILE_MODE, content


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)


class Git:
    def __init__(self, root: Path, variables: Mapping[str, str]) -> None:
        self.root = root
        self._program = process.find_program("git", variables)
        self.env = {
            name: value
            for name, value in variables.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        self.env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        if index := self._commit_index(variables):
            self.env["GIT_INDEX_FILE"] = index
        self.configure(_SAFE_CONFIG)

    def without_user_config(self, root: Path) -> "Git":
        """Git for a repository of our own, which none of the user's hooks, filters or signing keys should touch."""
        dropped = ("GIT_CONFIG_", "GIT_INDEX_FILE")
        variables = {name: value for name, value in self.env.items() if not name.startswith(dropped)}
        variables |= {"HOME": os.devnull, "XDG_CONFIG_HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return Git(root, variables)

    def configure(self, config: Mapping[str, str]) -> None:
        """Overrides config for later commands. Unlike `-c`, the environment carries any key, even one with `=`."""
        given = self.env.get("GIT_CONFIG_COUNT") or "0"
        if not given.isdecimal():
            raise CrosscheckError(ErrorCode.CONFIG_INVALID, f"GIT_CONFIG_COUNT is {given!r}.", "Make it a number.")
        count = int(given)
        for index, (key, value) in enumerate(config.items(), count):
            self.env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        self.env["GIT_CONFIG_COUNT"] = str(count + len(config))

    async def disable_filters(self) -> None:
        """Comparing the working tree would otherwise run every `clean` filter that an attribute names."""
        listed = await self.attempt("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        for driver in {os.fsdecode(key).rpartition(".")[0] for key in listed.stdout.split(b"\0") if key}:
            self.configure({f"{driver}.clean": "", f"{driver}.process": "", f"{driver}.required": "false"})

    async def attempt(
        self, *args: str | bytes, stdin: bytes = b"", max_bytes: int = MAX_OUTPUT_BYTES
    ) -> process.Finished:
        if self._program is None:
            raise CrosscheckError(ErrorCode.GIT_FAILED, "git was not found on PATH.", "Install git 2.31 or later.")
        argv = [self._program, "--no-pager", *args]
        return await process.run(argv, cwd=self.root, env=self.env, stdin=stdin, max_bytes=max_bytes)

    async def output(self, *args: str | bytes, stdin: bytes = b"") -> bytes:
        return self._checked(await self.attempt(*args, stdin=stdin)).stdout

    async def untracked(self, *pathspecs: str) -> tuple[list[bytes], list[str]]:
        """Files that are neither tracked nor ignored, and folders that git could not look into."""
        found = self._checked(await self.attempt("ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs))
        closed = re.findall(r"^warning: could not open directory '(.*)': ", found.stderr, re.MULTILINE)
        return found.stdout.split(b"\0")[:-1], sorted(closed)

    def _checked(self, finished: process.Finished) -> process.Finished:
        if finished.overflowed:
            raise too_large(
                f"The files of this change hold more than {MAX_OUTPUT_BYTES // 1_000_000} MB.",
                "Review a smaller range of commits.",
            )
        if finished.exit_code:
            raise self.failure(finished)
        return finished

    async def find_commit(self, ref: str) -> str | None:
        if ref.startswith(("-", "^")) or not ref.isprintable():
            return None
        found = await self.attempt("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        if found.exit_code > 1 and "@{" not in ref:  # for a missing upstream or reflog entry, git dies despite --quiet
            raise self.failure(found)
        return found.stdout.decode().strip() or None

    async def empty_tree(self) -> str:
        return (await self.output("hash-object", "-t", "tree", "--stdin")).decode().strip()

    async def read_blobs(self, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
        """The content of those paths that are files in the commit."""
        blobs = await self.read_objects([f"{commit}:{path}" for path in paths if path.isprintable()])
        return {name.removeprefix(f"{commit}:"): content for name, content in blobs.items()}

    async def read_objects(self, names: Sequence[str]) -> dict[str, bytes]:
        """The content of those objects that exist and are blobs."""
        output = await self._cat_file("--batch", names)
        blobs, position = {}, 0
        for name in names:
            end = output.index(b"\n", position)
            *_, kind, size = output[position:end].split(b" ")
            position = end + 1
            if size.isdigit():
                if kind == b"blob":
                    blobs[name] = output[position : position + int(size)]
                position += int(size) + 1
        return blobs

    async def sizes(self, objects: Collection[str]) -> dict[str, int]:
        sizes = (await self._cat_file("--batch-check=%(objectsize)", objects)).splitlines()
        return {name: int(size) for name, size in zip(objects, sizes, strict=True) if size.isdigit()}

    async def _cat_file(self, batch: str, names: Collection[str]) -> bytes:
        if not names:
            return b""
        return await self.output("cat-file", batch, "--buffer", stdin="\n".join([*names, ""]).encode())

    def failure(self, finished: process.Finished) -> CrosscheckError:
        return CrosscheckError(
            ErrorCode.GIT_FAILED,
            f"git failed: {finished.stderr.strip()[-600:] or f'exit code {finished.exit_code}'}",
            f"Check that `git status` works in {self.root}.",
        )

    def _commit_index(self, variables: Mapping[str, str]) -> str | None:
        """Under `git commit -a`, a hook is told of a temporary index that holds what is about to be committed."""
        index = variables.get("GIT_INDEX_FILE")
        return index if index and find_root(Path.cwd()) == self.root else None

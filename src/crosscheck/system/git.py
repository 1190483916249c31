"""Runs git so that nothing the repository configures is executed and nothing in it is written."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.system import process

MAX_OUTPUT_BYTES = 100_000_000

# Other GIT_ variables, as a hook inherits them, would point git at another repository or change its output.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_", "GIT_CEILING_DIRECTORIES")
_SAFE_CONFIG = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "diff.suppressBlankEmpty": "false",
}


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)


class Git:
    def __init__(self, root: Path, variables: Mapping[str, str]) -> None:
        self.root = root
        self._program = process.find_program("git", variables)
        self._env = {
            name: value
            for name, value in variables.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        if index := self._commit_index(variables):
            self._env["GIT_INDEX_FILE"] = index
        self.configure(_SAFE_CONFIG)

    def configure(self, config: Mapping[str, str]) -> None:
        """Overrides config for later commands. Unlike `-c`, the environment carries any key, even one with `=`."""
        count = int(self._env.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(config.items(), count):
            self._env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        self._env["GIT_CONFIG_COUNT"] = str(count + len(config))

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
        return await process.run(argv, cwd=self.root, env=self._env, stdin=stdin, max_bytes=max_bytes)

    async def output(self, *args: str | bytes, stdin: bytes = b"") -> bytes:
        finished = await self.attempt(*args, stdin=stdin)
        if finished.overflowed:
            raise CrosscheckError(
                ErrorCode.TOO_LARGE,
                f"The files of this change hold more than {MAX_OUTPUT_BYTES // 1_000_000} MB.",
                "Review a smaller range of commits.",
            )
        if finished.exit_code:
            raise self.failure(finished)
        return finished.stdout

    async def read_blobs(self, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
        """The content of those paths that are files in the commit."""
        asked = [path for path in paths if path.isprintable()]
        output = await self.output("cat-file", "--batch", stdin="".join(f"{commit}:{p}\n" for p in asked).encode())
        blobs, position = {}, 0
        for path in asked:
            end = output.index(b"\n", position)
            *_, kind, size = output[position:end].split(b" ")
            position = end + 1
            if size.isdigit():
                if kind == b"blob":
                    blobs[path] = output[position : position + int(size)]
                position += int(size) + 1
        return blobs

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

"""Runs commands on copies of the snapshot, with the project's dependencies."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from crosscheck.engine.run import Run
from crosscheck.engine.shell import Limits, Ran, Shell, Tools, Workspace
from crosscheck.reviews.running.dependencies import Dependencies, find_dependencies
from crosscheck.system.git import Git

_INTERPRETERS = ("python3", "python", "node")
_KEPT_CHARACTERS = 6000


def limits(timeout_s: float) -> Limits:
    return Limits(timeout_s=timeout_s, memory_mb=4096, output_bytes=10_000_000, scratch_mb=2048, processes=256)


class Workbench:
    def __init__(self, run: Run, shell: Shell, root: Path, snapshot: Path, dependencies: Dependencies) -> None:
        self._run = run
        self._shell = shell
        self._root = root
        self.snapshot = snapshot
        self.dependencies = dependencies
        self.isolation = shell.isolation
        self._slots = asyncio.Semaphore(min(os.cpu_count() or 1, 4))

    @classmethod
    async def open(cls, run: Run, shell: Shell, paths: list[str]) -> Self:
        assert run.root
        snapshot = await run.snapshot.folder()
        dependencies = await find_dependencies(run, Git(run.root, run.env.variables), snapshot, paths)
        return cls(run, shell, run.root, snapshot, dependencies)

    async def run(
        self, command: str, timeout_s: float, files: Mapping[str, bytes] = {}, source: Path | None = None
    ) -> Ran:
        """Both of its streams come back as `stdout`, masked."""
        found = self.dependencies
        env = {"CI": "1", "NO_COLOR": "1"}
        if found.editable and self.isolation != "bubblewrap":  # there, the copy is where they lead already
            env["PYTHONPATH"] = os.pathsep.join(map(str, found.editable))
        names = [*_INTERPRETERS, *(word for word in command.split()[:1] if "/" not in word)]
        workspace = Workspace(source=source or self.snapshot, checkout=self._root, files=files, borrowed=found.borrowed)
        async with self._slots:
            ran = await self._shell.run(
                ["/bin/sh", "-c", f"exec 2>&1; {command}"],
                limits(timeout_s),
                workspace=workspace,
                tools=Tools(found.programs, names, env),
            )
        said = (ran.stdout + ran.stderr).replace(f"{self._root}/", "")
        return replace(ran, stdout=await asyncio.to_thread(self._run.mask, said), stderr="")


def excerpt(output: str) -> str:
    """Most of it from the end, where programs sum up."""
    output, start = output.strip(), _KEPT_CHARACTERS // 4
    if (left_out := len(output) - _KEPT_CHARACTERS) <= 0:
        return output
    return f"{output[:start]}\n({left_out:,} characters left out)\n{output[start + left_out :]}"

"""What is being reviewed, with its secrets already taken out. Later stages see nothing else of the repository."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from crosscheck.reviews.finding import Report
from crosscheck.reviews.result import Withheld
from crosscheck.reviews.subjects import withholding
from crosscheck.reviews.subjects.change import Change
from crosscheck.reviews.subjects.other_files import OtherFiles
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.system.git import Git

_MAX_SEARCHED_FILES = 40
_MAX_FOREIGN_DEPTH = 12


class Subject:
    def __init__(self, git: Git | None, change: Change, own_keys: Sequence[str], *, is_change: bool = True) -> None:
        self.is_change = is_change
        self.has_repository = git is not None
        self._own_keys = own_keys
        self._references: dict[str, SourceFile] = {}
        self._root = f"{git.root.as_posix()}/" if git else ""
        self._others = OtherFiles(git, change.span, own_keys) if git else None
        self.span = change.span
        self.skipped = change.skipped
        self.missed = change.missed
        self.files: dict[str, SourceFile] = {}
        self.withheld: list[Withheld] = []
        found: list[Report] = []
        for file in change.files:
            self.files[file.path], hits = withholding.mask_file(file, own_keys)
            self.withheld += withholding.withheld_from(self.files[file.path], hits)
            found += withholding.secret_reports(self.files[file.path], hits)
        for file in change.machine_written:
            masked, hits = withholding.mask_file(file, own_keys)
            found += withholding.secret_reports(masked, [hit for hit in hits if hit.certain])
        for file in change.secret_files:
            self.withheld.append(Withheld(file.path, "whole file"))
            found += withholding.secret_file_reports(file, withholding.mask_file(file, own_keys)[1])
        self.own_reports = [replace(report, index=index) for index, report in enumerate(found)]

    def file(self, named: str | None) -> SourceFile | None:
        """The changed or already loaded file that a model or another tool means by this name."""
        if found := self.files.get(named or "") or self._references.get(named or ""):
            return found
        spellings = self._spellings(named or "")
        for path in spellings:
            if found := self.files.get(path) or (self._others.loaded.get(path) if self._others else None):
                return found
        namesakes = self._by_name.get(spellings[-1].rpartition("/")[2], [])
        endings = [path for path in (*namesakes, *self._references) if f"/{path}".endswith(f"/{spellings[-1]}")]
        return self.file(endings[0]) if len(endings) == 1 else None

    def file_for(self, named: str | None) -> list[SourceFile]:
        """Where to look for a claim's quote. Models seldom name a pasted text or a lone plan as we did."""
        lone = list(self.files.values()) if len(self.files) == 1 and not self.is_change else []
        return [*filter(None, [self.file(named)]), *lone]

    def add_reference(self, document: SourceFile) -> SourceFile:
        """Makes a document, masked, something that findings can cite without its being under review."""
        masked, hits = withholding.mask_file(document, self._own_keys)
        if document.path not in self.files:
            self._references[document.path] = masked
            self.withheld += withholding.withheld_from(masked, hits)
        return masked

    async def all_paths(self) -> list[str]:
        return await self._others.all_paths() if self._others else []

    async def load(self, names: Iterable[str | None]) -> None:
        """Makes files outside the change available to `file`."""
        paths = {path for name in names if name and name not in self.files for path in self._spellings(name)}
        if self._others:
            await self._others.load(paths - self.files.keys())

    async def files_holding(
        self, text: str, *, whole_word: bool = False, among: Callable[[str], bool] = bool
    ) -> tuple[list[SourceFile], bool]:
        """The changed files and the others that may hold this text, and whether that is all of them."""
        holding = await self._others.paths_holding(text, whole_word) if self._others else []
        paths = [path for path in holding if path not in self.files and among(path)]
        await self.load(paths[:_MAX_SEARCHED_FILES])
        others = filter(None, map(self.file, paths[:_MAX_SEARCHED_FILES]))
        return [*self.files.values(), *others], len(paths) <= _MAX_SEARCHED_FILES

    def files_adding(self, line: str) -> list[SourceFile]:
        """The files to which the change adds this line, which is given without white space."""
        return list(self._by_added_line.get(line, {}).values())

    @cached_property
    def _by_added_line(self) -> dict[str, dict[str, SourceFile]]:
        index: dict[str, dict[str, SourceFile]] = {}
        for file in self.files.values():
            for row in (row for rows in file.changes for row in rows if file.marks[row] == "+"):
                index.setdefault("".join(file.lines[row].split()), {})[file.path] = file
        return index

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.files:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name

    def _spellings(self, named: str) -> list[str]:
        path = named.strip().strip("`\"'").replace("\\", "/").removeprefix(self._root)
        path = re.sub(r":\d+(?:[-:]\d+)?$", "", path).removeprefix("./")
        folders = path.split("/") if re.match(r"/|[A-Za-z]:/", path) else []
        # An absolute path from another machine ends in ours. Its bare name alone would match too much.
        endings = ["/".join(folders[start:]) for start in range(1, min(len(folders) - 1, _MAX_FOREIGN_DEPTH))]
        return list(dict.fromkeys([named, path, *endings, re.sub(r"^[ab]?/", "", path)]))

"""What is being reviewed, with its secrets already taken out. Later stages see nothing else of the repository."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from crosscheck.reviews import skipping, withholding
from crosscheck.reviews.change import MAX_FILE_BYTES, Change
from crosscheck.reviews.finding import Report
from crosscheck.reviews.result import Withheld
from crosscheck.reviews.source_file import SourceFile
from crosscheck.system.files import is_inside
from crosscheck.system.git import Git

_MAX_OTHER_FILES = 200


class Subject:
    def __init__(self, git: Git, change: Change, own_keys: Sequence[str]) -> None:
        self._git = git
        self._own_keys = own_keys
        self._others: dict[str, SourceFile | None] = {}
        self.span = change.span
        self.skipped = change.skipped
        self.missed = change.missed
        self.files: dict[str, SourceFile] = {}
        self.withheld: list[Withheld] = []
        claims = []
        for file in change.files:
            self.files[file.path], hits = withholding.mask_file(file, own_keys)
            self.withheld += withholding.withheld_from(self.files[file.path], hits)
            claims += withholding.secret_claims(self.files[file.path], hits)
        for file in change.secret_files:
            self.withheld.append(Withheld(file.path, "whole file"))
            if claim := withholding.secret_file_claim(file, withholding.mask_file(file, own_keys)[1]):
                claims.append((claim, ()))
        self.own_reports: list[Report] = [withholding.own_report(*claim, index) for index, claim in enumerate(claims)]

    def file(self, named: str | None) -> SourceFile | None:
        """The changed or already loaded file that a model means by this name."""
        spellings = self._spellings(named or "")
        for path in spellings:
            if found := self.files.get(path) or self._others.get(path):
                return found
        namesakes = self._by_name.get(PurePosixPath(spellings[-1]).name, [])
        endings = [path for path in namesakes if path.endswith(f"/{spellings[-1]}")]
        return self.files[endings[0]] if len(endings) == 1 else None

    async def load(self, names: Iterable[str | None]) -> None:
        """Reads files outside the change, as they are in the reviewed state. Never an ignored or a secret one."""
        wanted = {path for name in names if name and name not in self.files for path in self._spellings(name)}
        paths = sorted(filter(self._may_read, wanted - self.files.keys() - self._others.keys()))[:_MAX_OTHER_FILES]
        if not paths:
            return
        contents = await self._read(paths)
        attributes = await self._git.read_blobs(self.span.base, skipping.attribute_files(contents)) if contents else {}
        rules = skipping.Attributes(attributes)
        self._others |= dict.fromkeys(paths)
        for path, content in contents.items():
            if len(content) <= MAX_FILE_BYTES and not skipping.is_binary(content) and not rules.reason(path):
                file = SourceFile.from_content(path, "unchanged", " ", content)
                self._others[path] = withholding.mask_file(file, self._own_keys)[0]

    async def _read(self, paths: list[str]) -> dict[str, bytes]:
        if self.span.scope.kind != "uncommitted":
            return await self._git.read_blobs(self.span.head or ":0", paths)
        tracked = await self._git.attempt("--literal-pathspecs", "ls-files", "-z", "--", *paths)
        contents = {}
        for path in set(paths) & set(tracked.stdout.decode(errors="replace").split("\0")):
            file = self._git.root / path
            with contextlib.suppress(OSError):
                if file.resolve() == file and file.is_file() and is_inside(self._git.root, Path(path)):
                    with file.open("rb") as opened:
                        contents[path] = opened.read(MAX_FILE_BYTES + 1)
        return contents

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.files:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name

    def _may_read(self, path: str) -> bool:
        plain = path.isprintable() and len(path) < 1000 and not {"", ".", ".."} & set(path.split("/"))
        return plain and skipping.reason_by_name(path, path) is None

    def _spellings(self, named: str) -> list[str]:
        path = named.strip().strip("`\"'").replace("\\", "/").removeprefix(f"{self._git.root.as_posix()}/")
        path = re.sub(r":\d+(?:[-:]\d+)?$", "", path).removeprefix("./")
        return list(dict.fromkeys([named, path, re.sub(r"^[ab]?/", "", path)]))

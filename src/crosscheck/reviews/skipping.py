"""Which files are deliberately not reviewed. Only names and the base decide, so a change cannot exempt itself."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from crosscheck.engine.secrets import is_secret_file
from crosscheck.reviews.source_file import SourceFile

SECRET_FILE = "secret file"
BINARY = "binary"
GENERATED = "generated"

_LOCK_FILES = {
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "go.sum", "go.work.sum"),
    *("package.resolved", ".terraform.lock.hcl", "gradle.lockfile", "bun.lockb"),
}
_GENERATED_ENDINGS = (
    *(".min.js", ".min.css", ".js.map", ".css.map", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".pb.go", ".pb.cc", ".pb.h"),
    *(".g.dart", ".freezed.dart", ".designer.cs"),
)
_BINARY_ENDINGS = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".zip", ".gz", ".jar", ".woff", ".woff2", ".ttf"),
    *(".mp3", ".mp4", ".wasm", ".pyc", ".so", ".dll", ".exe"),
)
_GENERATED_MARKER = re.compile(r"\W{1,8}(@generated\b|(code )?(auto-?)?generated\b.*\bdo not (edit|modify)\b)", re.I)
_RUN_FOLDER = re.compile(r"(^|/)\d{8}-\d{6}-[0-9a-f]{6}/(bundle\.json|prompts/[^/]+\.txt)$")
_REASONS_BY_ATTRIBUTE = {
    "linguist-generated": GENERATED,
    "linguist-generated=true": GENERATED,
    "filter=lfs": "stored in Git LFS",
    "filter=git-crypt": "encrypted with git-crypt",
}
_NEGATIONS = {"-linguist-generated", "!linguist-generated", "linguist-generated=false"}


def reason_by_name(path: str, old_path: str) -> str | None:
    name = PurePosixPath(path).name.lower()
    if is_secret_file(path) or (old_path != path and is_secret_file(old_path)):
        return SECRET_FILE
    if name in _LOCK_FILES or name.endswith(".lock"):
        return "lock file"
    if name.endswith(_GENERATED_ENDINGS):
        return GENERATED
    return "output of an earlier review" if _RUN_FOLDER.search(path) else None


def has_binary_name(path: str) -> bool:
    return path.lower().endswith(_BINARY_ENDINGS)


def is_binary(head: bytes) -> bool:
    """Git's own test."""
    return b"\0" in head[:8000]


def was_generated(file: SourceFile) -> bool:
    """Whether the file says so both before and after the change."""
    return any(
        mark == " " and _GENERATED_MARKER.match(line[:300])
        for mark, line in zip(file.marks, file.lines[:5], strict=False)
    )


def attribute_files(paths: Iterable[str]) -> list[str]:
    folders = {
        folder
        for parent in {path.rpartition("/")[0] for path in paths}
        for folder in PurePosixPath(parent, "_").parents
    }
    return sorted((str(folder / ".gitattributes") for folder in folders), key=lambda name: (name.count("/"), name))


class Attributes:
    """The few git attributes that matter here. `git check-attr` would read the changed files, not the base's."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._rules: list[tuple[str, re.Pattern[str], str | None]] = []
        for name, content in files.items():
            for line in content.decode("utf-8-sig", "replace").splitlines():
                pattern, *attributes = line.split() or ["#"]
                for attribute in attributes:
                    if (attribute in _REASONS_BY_ATTRIBUTE or attribute in _NEGATIONS) and (regex := _compile(pattern)):
                        self._rules.append(
                            (name.removesuffix(".gitattributes"), regex, _REASONS_BY_ATTRIBUTE.get(attribute))
                        )

    def reason(self, path: str) -> str | None:
        for folder, pattern, reason in reversed(self._rules):
            match = path.startswith(folder) and pattern.search(path.removeprefix(folder))
            # Unlike an ignore rule, an attribute that matches a folder says nothing of the files in it.
            if match and not match.groupdict().get("ps_d"):
                return reason
        return None


def _compile(pattern: str) -> re.Pattern[str] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    if pattern.startswith(("#", "!")):
        return None
    try:
        return GitIgnoreSpecPattern(pattern).regex
    except (ValueError, re.error):
        return None

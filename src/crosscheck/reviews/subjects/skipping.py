"""Which files are deliberately not reviewed. Only names and the base decide, so a change cannot exempt itself."""

import re
from collections.abc import Iterable

from crosscheck.engine.attributes import Attributes
from crosscheck.engine.secrets import is_secret_file
from crosscheck.reviews.subjects.source_file import SourceFile

SNIFF_BYTES = 8000

SECRET_FILE = "secret file"
BINARY = "binary"
ENCRYPTED = "encrypted with git-crypt"
GENERATED = "generated"
LOCK_FILE = "lock file"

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
_PROGRAM_SUFFIXES = {
    *("bash", "bat", "c", "cc", "cjs", "cmd", "cpp", "cs", "go", "h", "hpp", "html", "java", "js", "jsx", "kt", "lua"),
    *("mjs", "php", "pl", "ps1", "psm1", "py", "rb", "rs", "sh", "sql", "swift", "ts", "tsx", "vue", "zsh"),
}
_GENERATED_MARKER = re.compile(r"\W{1,8}(@generated\b|(code )?(auto-?)?generated\b.*\bdo not (edit|modify)\b)", re.I)
RUN_ID = r"\d{8}-\d{6}-[0-9a-f]{6}"
RUN_MARKER = ".crosscheck-run"
"""In a run folder that the user named."""
OWN_OUTPUT = "output of an earlier review"


def reason_by_name(path: str) -> str | None:
    if is_secret_file(path):
        return SECRET_FILE
    name = path.rpartition("/")[2].lower()
    if name in _LOCK_FILES or name.endswith(".lock"):
        return LOCK_FILE
    if name.endswith(_GENERATED_ENDINGS):
        return GENERATED
    return None


def reason_by_attribute(path: str, attributes: Attributes) -> str | None:
    if attributes.is_encrypted(path):
        return ENCRYPTED
    if attributes.is_in_lfs(path):
        return "stored in Git LFS"
    return GENERATED if attributes.is_generated(path) else None


def reason_to_skip(path: str, old_path: str, base: Attributes) -> str | None:
    """A renamed file stays private if either name is. Otherwise both must be exempt, or moving code would hide it."""
    reasons = [reason_by_name(name) or reason_by_attribute(name, base) for name in dict.fromkeys((path, old_path))]
    private = [reason for reason in reasons if reason in (SECRET_FILE, ENCRYPTED)]
    return private[0] if private else reasons[0] if all(reasons) else None


def run_folders(untracked: Iterable[str]) -> tuple[str, ...]:
    """Only untracked files count as our own output: a commit could hide anything under such a name."""
    found = (re.match(rf"(?:.*/)?{RUN_ID}/|.+/(?={re.escape(RUN_MARKER)}$)", path) for path in untracked)
    return tuple({match[0] for match in found if match})


def is_program(path: str, head: bytes) -> bool:
    return head.startswith(b"#!") or path.rpartition(".")[2].lower() in _PROGRAM_SUFFIXES


def has_only_stray_nuls(head: bytes) -> bool:
    """In UTF-16, where no secret would be recognised, about every other byte is one."""
    return head.count(b"\0") <= len(head) // 10


def has_binary_name(path: str) -> bool:
    return path.lower().endswith(_BINARY_ENDINGS)


def is_binary(head: bytes) -> bool:
    """Git's own test."""
    return b"\0" in head[:SNIFF_BYTES]


def was_generated(file: SourceFile) -> bool:
    """Whether the file says so both before and after the change."""
    return any(
        mark == " " and _GENERATED_MARKER.match(line[:300])
        for mark, line in zip(file.marks, file.lines[:5], strict=False)
    )

"""The sandbox on Linux: new namespaces, and a file system that holds only what is listed here."""

from collections.abc import Iterator
from pathlib import Path

from crosscheck.system.sandbox import seccomp
from crosscheck.system.sandbox.job import MEGABYTE, Job

TEMPORARY = Path("/tmp")

_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
SYSTEM = [
    *(Path(prefix, part) for prefix in ("/", "/usr", "/usr/local") for part in _PARTS),
    *map(Path, ("/usr/local/go", "/nix/store")),
    # The rest of /etc holds credentials, some of them readable by everyone.
    *(Path("/etc", name) for name in ("alternatives", "ld.so.cache", "localtime", "passwd", "group", "hosts")),
    *(Path("/etc", name) for name in ("os-release", "mime.types", "protocols", "services", "ssl/certs")),
]
_ISOLATE = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--hostname", "localhost"),
)
# When memory runs out the kernel is to pick this first. The filter has to arrive as an open file.
_OUTSIDE = 'echo 1000 >/proc/self/oom_score_adj; exec "$@" 3<"$0"'
_ORIGINALS = Path("/.crosscheck")
_KEY_LIST = Path("/proc/keys")


def folder_of(job: Job) -> Path:
    return job.workspace.checkout if job.workspace else TEMPORARY / "work"


def set_up(job: Job) -> str:
    """Shell commands for inside. There, a limit on processes counts the sandbox's alone; it includes threads."""
    tasks = job.limits.processes * 16
    commands = [
        f"ulimit -d {job.limits.memory_mb * 1024}",
        f"{{ ulimit -u {tasks} || ulimit -p {tasks}; }} 2>/dev/null",  # as bash and as dash spell it
    ]
    if job.workspace:
        commands += [f"command -p cp -RPf {_ORIGINALS / name}/. . || exit" for name in ("source", "files")]
    return "\n".join(commands)


def wrapper(program: str, job: Job, files: Path) -> list[str]:
    """All that can be written to is in memory, so it has a hard limit and goes with the last process."""
    folder, size = folder_of(job), str(job.limits.scratch_mb * MEGABYTE)
    scratch = [TEMPORARY, Path("/dev/shm"), *([folder] if job.workspace else [])]
    borrowed = job.workspace.borrowed_paths if job.workspace else []
    visible = _outermost([*SYSTEM, *job.readable], apart_from=[*scratch, *job.private]) + borrowed
    exposed = (path for path in {*job.private} - {*scratch} if any(map(path.is_relative_to, visible)))
    hidden = [path for path in exposed if path.exists() and not path.is_symlink()]
    mounts = [
        *((path, ["--size", size, "--tmpfs", str(path)]) for path in (*scratch, *filter(Path.is_dir, hidden))),
        *((path, _read_only(path)) for path in dict.fromkeys(visible)),
        *((path, _covered(path)) for path in hidden if not path.is_dir()),
    ]
    (rules := files.with_name("seccomp")).write_bytes(seccomp.program())
    argv = ["/bin/sh", "-c", _OUTSIDE, str(rules), program, *_ISOLATE, "--seccomp", "3"]
    argv += ["--proc", "/proc", "--dev", "/dev", *(_covered(_KEY_LIST) if _KEY_LIST.exists() else [])]
    argv += ["--remount-ro", "/proc"]  # root needs no capability to write to /proc/sys
    for _, mount in sorted(mounts, key=lambda each: len(each[0].parts)):
        argv += mount
    if job.workspace:
        argv += ["--ro-bind", str(job.workspace.source), str(_ORIGINALS / "source")]
        argv += ["--ro-bind", str(files), str(_ORIGINALS / "files")]
    return [*argv, "--dir", str(folder), "--chdir", str(folder), "--remount-ro", "/dev", "--remount-ro", "/", "--"]


def _outermost(paths: list[Path], apart_from: list[Path]) -> list[Path]:
    """A path inside another needs no mount of its own, unless something in between covers it."""

    def above(path: Path) -> Iterator[bool]:
        return (parent not in apart_from for parent in path.parents if parent in paths or parent in apart_from)

    return [path for path in paths if path.exists() and not next(above(path), False)]


def _covered(file: Path) -> list[str]:
    return ["--ro-bind", "/dev/null", str(file)]


def _read_only(path: Path) -> list[str]:
    """A link stays a link: mounting it would show whatever it leads to."""
    return ["--symlink", str(path.readlink()), str(path)] if path.is_symlink() else ["--ro-bind", str(path), str(path)]

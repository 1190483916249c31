"""The sandbox on macOS: a Seatbelt profile that denies whatever it does not list."""

from pathlib import Path

from crosscheck.system.sandbox.job import Job

PROGRAM = "/usr/bin/sandbox-exec"

_PARTS = ("bin", "sbin", "lib", "libexec", "include", "share")
SYSTEM = [
    *(Path(prefix, part) for prefix in ("/", "/usr", "/usr/local", "/opt/homebrew") for part in _PARTS),
    *(Path(prefix, part) for prefix in ("/usr/local", "/opt/homebrew") for part in ("opt", "Cellar", "Frameworks")),
    # Not all of /System: the user's files are under /System/Volumes/Data.
    *map(Path, ("/System/Library", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple", "/Library/Frameworks")),
    *map(Path, ("/Library/Developer/CommandLineTools", "/Applications/Xcode.app", "/usr/local/go", "/nix/store")),
    *map(Path, ("/private/var/db/timezone", "/private/var/select", "/private/etc/ssl/openssl.cnf")),
]
_RULES = """(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"""
# A rule for one operation outranks one for a wildcard, so the operation that is denied is named here too.
_READ = "allow file-read* file-read-data file-map-executable"


def wrapper(program: str, job: Job, scratch: Path) -> list[str]:
    """The last rule that matches wins, so deeper paths come later. Paths are parameters, and need no quoting."""
    borrowed = job.workspace.borrowed_paths if job.workspace else []
    rules = [
        *((path.parent.resolve() / path.name, _READ) for path in (*SYSTEM, *job.readable, *borrowed)),
        *((path.resolve(), "deny file-read-data") for path in job.private),
    ]
    rules = [*sorted(rules, key=lambda rule: len(rule[0].parts)), (scratch, f"{_READ} file-write*")]
    profile = _RULES + "\n".join(f'({rule} (subpath (param "P{index}")))' for index, (_, rule) in enumerate(rules))
    return [program, "-p", profile, *(f"-DP{index}={path}" for index, (path, _) in enumerate(rules)), "--"]

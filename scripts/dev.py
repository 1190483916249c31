"""Sets up `.venv` when needed, then runs a task in it. Needs only Python 3.11+ and git.

python3 scripts/dev.py demo | test | real | soak | installs | check | bench | docs [more arguments]
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")

# Further arguments go to a task's last command.
TASKS = {
    "demo": [["crosscheck", "demo"]],
    "test": [["python", "-m", "pytest", "--numprocesses=auto", "--quiet"]],
    "real": [["python", "-m", f"scripts.real_{tier}"] for tier in ("mcp", "clis", "local")],
    "check": [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["mypy", "--platform=win32", "--cache-dir=.mypy_cache/win32"],
        ["lint-imports"],
    ],
    "bench": [["python", "-m", "benchmark"]],
    "soak": [["python", "-m", "scripts.soak"]],
    "installs": [["python", "-m", "scripts.installs"]],
    "docs": [["python", "-m", "scripts.reference"]],
}


def run(command):
    code = subprocess.run(command, cwd=ROOT, check=False).returncode
    if code:
        sys.exit(code)


def set_up(extras):
    recipe = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")))
    stamp = VENV / f"installed-{recipe.hexdigest()[:12]}{extras}"
    if stamp.exists() or stamp.with_name(f"{stamp.name}[dev]").exists():
        return
    print(f"Installing into {VENV} ...", file=sys.stderr, flush=True)
    for old in VENV.glob("installed-*"):
        old.unlink()
    if not any(PROGRAMS.glob("pip*")):
        run([sys.executable, "-m", "venv", VENV])
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    run([*pip, "--constraint", "constraints.txt", "--editable", f".{extras}"])
    stamp.touch()


def main(task=None, *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the first thing that an old Python meets
        sys.exit("crosscheck needs Python 3.11 or later.")
    if task not in TASKS:
        sys.exit(__doc__)
    set_up("" if task == "demo" else "[dev]")
    *first, last = TASKS[task]
    for program, *rest in [*first, [*last, *arguments]]:
        run([PROGRAMS / program, *rest])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)

"""Installs the pinned agent CLIs, then runs tests/real_clis where the only network is a private loopback.

python -m scripts.real_clis [arguments for pytest]

Needs Linux, Node.js 20 with npm, and `unshare` as root or with unprivileged user namespaces.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile

from harness.real_clis import FOLDER, PACKAGES, program
from scripts.offline import offline

_ATTEMPTS = 3


def install():
    stamp, wanted = FOLDER / "installed", " ".join(PACKAGES.values())
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {wanted} into {FOLDER} (1.2 GB) ...", file=sys.stderr, flush=True)
    FOLDER.mkdir(exist_ok=True)
    # These two put their binary in place with an install script, which newer npm wants named.
    allowed = {PACKAGES[slug]: True for slug in ("claude", "opencode")}
    (FOLDER / "package.json").write_text(json.dumps({"private": True, "allowScripts": allowed}))
    npm = ["npm", "install", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error", *PACKAGES.values()]
    for _ in range(_ATTEMPTS):
        # npm passes over a platform's binary that it could not fetch, so only starting each program shows success.
        shutil.rmtree(FOLDER / "node_modules", ignore_errors=True)
        if subprocess.run(npm, cwd=FOLDER, check=False).returncode == 0 and all(map(starts, PACKAGES)):
            stamp.write_text(wanted)
            return
    sys.exit("npm could not install the agent CLIs.")


def starts(slug):
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home}
        return subprocess.run(offline([program(slug), "--version"]), cwd=home, env=env, check=False).returncode == 0


def main(arguments):
    if missing := [name for name in ("npm", "node") if shutil.which(name) is None]:
        sys.exit(f"{' and '.join(missing)} not found. {__doc__.splitlines()[-1]}")
    argv = offline([sys.executable, "-m", "pytest", "tests/real_clis", "--numprocesses=auto", "--quiet", *arguments])
    install()
    os.execve(argv[0], argv, {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "CROSSCHECK_TEST_REAL_CLIS": "1"})


if __name__ == "__main__":
    main(sys.argv[1:])

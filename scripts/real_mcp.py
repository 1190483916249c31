"""Installs MCP Inspector and the conformance suite, then runs tests/real_mcp on a private loopback.

python -m scripts.real_mcp [arguments for pytest]

Needs Linux, micromamba, and `unshare` as root or with unprivileged user namespaces.
"""

import os
import shutil
import subprocess
import sys

from harness.mcp_clients import FOLDER, INSIDE, NODE, NODE_FOLDER, PACKAGES
from scripts.offline import offline
from scripts.real_local import install, with_retries


def install_clients(wanted):
    stamp = FOLDER / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {wanted} into {FOLDER} ...", file=sys.stderr, flush=True)
    (FOLDER / "package.json").write_text('{"private": true}')
    npm = ["npm", "install", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts", "--loglevel=error"]
    env = os.environ | {"PATH": f"{NODE_FOLDER / 'bin'}:{os.environ['PATH']}"}
    subprocess.run([*npm, *PACKAGES], cwd=FOLDER, env=env, check=True)
    stamp.write_text(wanted)


def main(arguments):
    if shutil.which("micromamba") is None:
        sys.exit(f"micromamba was not found. {__doc__.splitlines()[-1]}")
    argv = offline([sys.executable, "-m", "pytest", "tests/real_mcp", "--quiet", *arguments])
    with_retries(install, NODE_FOLDER, NODE)
    with_retries(install_clients, " ".join(PACKAGES))
    os.execve(argv[0], argv, {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", INSIDE: "1"})


if __name__ == "__main__":
    main(sys.argv[1:])

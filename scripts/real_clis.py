"""Installs the pinned agent CLIs, then runs tests/real_clis where the only network is a private loopback.

python -m scripts.real_clis [arguments for pytest]

Needs Linux, Node.js 20 with npm, and `unshare` as root or with unprivileged user namespaces.
"""

import json
import os
import shutil
import socket
import struct
import subprocess
import sys

from harness.real_clis import FOLDER, PACKAGES, program

_INSIDE = "CROSSCHECK_TEST_REAL_CLIS"
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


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
    if subprocess.run(npm, cwd=FOLDER, check=False).returncode or not all(program(s).exists() for s in PACKAGES):
        sys.exit("npm could not install the agent CLIs.")
    stamp.write_text(wanted)


def bring_up_loopback():
    import fcntl

    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def main(arguments):
    if os.environ.get(_INSIDE):
        bring_up_loopback()
        os.execv(sys.executable, [sys.executable, "-m", "pytest", "tests/real_clis", "-n", "auto", "-q", *arguments])
    if missing := [name for name in ("npm", "node", "unshare") if shutil.which(name) is None]:
        sys.exit(f"{', '.join(missing)} not found. {__doc__.splitlines()[-1]}")
    install()
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", _INSIDE: "1"}
    os.execvpe("unshare", [*unshare, sys.executable, "-m", "scripts.real_clis", *arguments], env)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Runs a command in a network namespace of its own, where the only network is a private loopback.

python -m scripts.offline COMMAND [ARGUMENT ...]

Needs Linux, and `unshare` as root or with unprivileged user namespaces.
"""

import os
import shutil
import socket
import struct
import sys

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def offline(command):
    """The command line that runs `command` in that way."""
    if shutil.which("unshare") is None:
        sys.exit(f"unshare was not found. {__doc__.splitlines()[-1]}")
    as_root = ["--map-root-user"] if os.geteuid() else []
    return [shutil.which("unshare"), "--net", *as_root, sys.executable, __file__, "--inside", *command]


def bring_up_loopback():
    import fcntl

    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        bring_up_loopback()
        os.execvp(sys.argv[2], sys.argv[2:])
    argv = offline(sys.argv[1:] or sys.exit(__doc__))
    os.execv(argv[0], argv)

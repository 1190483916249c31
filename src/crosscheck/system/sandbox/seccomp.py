"""A system-call filter for what namespaces leave shared: the user's keyrings, and sockets to a hypervisor."""

import errno
import platform
import struct

_AF_VSOCK = 40
_IO_URING_SETUP = 425  # io_uring can make a socket without calling `socket`
_X32 = 0x4000_0000
# The audit architecture, then the numbers of socket, add_key, request_key and keyctl.
_MACHINES = {"x86_64": (0xC000_003E, 41, 248, 249, 250), "aarch64": (0xC000_00B7, 198, 217, 218, 219)}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW = (_RETURN, 0, 0, 0x7FFF_0000)
_REFUSE = (_RETURN, 0, 0, 0x0005_0000 | errno.EPERM)


def program() -> bytes:
    """Classic BPF. An instruction is a code, how many to skip if it holds and if not, and a value."""
    if platform.machine() not in _MACHINES:
        return struct.pack("HBBI", *_ALLOW)
    architecture, socket, *keyrings = _MACHINES[platform.machine()]
    instructions = [
        *((_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _REFUSE),
        *((_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32), _REFUSE),
        *(each for number in (*keyrings, _IO_URING_SETUP) for each in ((_IF_EQUAL, 0, 1, number), _REFUSE)),
        *((_IF_EQUAL, 0, 3, socket), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_EQUAL, 0, 1, _AF_VSOCK), _REFUSE),
        _ALLOW,
    ]
    return b"".join(struct.pack("HBBI", *each) for each in instructions)

"""Stops a test, and any Python that it starts, from reaching a server that the test did not start.

A port is allowed while a file of that name is in the folder that CROSSCHECK_TEST_PORTS names.
"""

import os
import sys


def refuse_strangers(event, args):
    if event == "socket.connect" and isinstance(args[1], tuple):
        host, port = args[1][:2]
    elif event == "socket.getaddrinfo":
        host, port = args[:2]
    else:
        return
    folder = os.environ.get("CROSSCHECK_TEST_PORTS")
    if folder is None or (sys.platform == "win32" and sys._getframe(1).f_code.co_name.endswith("socketpair")):
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in ("127.0.0.1", "localhost") or str(port) not in os.listdir(folder):  # noqa: PTH208
        raise ConnectionRefusedError(f"the test suite does not allow {host}:{port}")


sys.addaudithook(refuse_strangers)

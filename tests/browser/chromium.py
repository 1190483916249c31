"""The Chromium on PATH, started so that it sees none of the user's environment and can resolve no host."""

import contextlib
import os
import shutil
import tempfile
from unittest import mock

from playwright.sync_api import sync_playwright

from harness.sealed import sealed_environment

# Looked up on import, since every test runs with a PATH that holds only git.
PROGRAM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MISSING = "There is no Chromium on PATH. On Debian: apt-get install chromium"

_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-gpu",
    "--disable-lcd-text",
]


@contextlib.contextmanager
def chromium():
    with contextlib.ExitStack() as stack:
        # A short path, because Chromium puts a socket in it. The system's PATH, because its launcher is a script.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        with mock.patch.dict(os.environ, sealed_environment(scratch) | {"PATH": os.defpath}, clear=True):
            playwright = stack.enter_context(sync_playwright())
        yield stack.enter_context(playwright.chromium.launch(executable_path=PROGRAM, args=_FLAGS))

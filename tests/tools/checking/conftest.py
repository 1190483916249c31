import json

import pytest

from harness.web_server import WebServer


@pytest.fixture
def site(allow_port):
    with WebServer() as running:
        allow_port(running.port)
        running.pages["/docs/a"] = b"Page A."
        yield running


@pytest.fixture
def allow(configure):
    """Writes the allowlist, and any other settings of `fetch`."""

    def write(*entries, **others):
        settings = {"url_allowlist": entries, **others}
        configure("".join(f"fetch.{key} = {json.dumps(value)}\n" for key, value in settings.items()))

    return write


@pytest.fixture
def shell(bubblewrap, configure):
    """The user has switched commands on."""
    configure("shell.enabled = true\n")

"""The second tier: the real CLIs against the loopback server. `python3 scripts/dev.py real` runs it."""

import os
from pathlib import Path

import pytest

from harness import real_clis

collect_ignore_glob = [] if os.environ.get("CROSSCHECK_TEST_REAL_CLIS") else ["*"]


@pytest.fixture(autouse=True)
def only_loopback():
    assert real_clis.has_only_loopback(), "run these tests with: python3 scripts/dev.py real"


@pytest.fixture
def home(sealed):
    return Path(os.environ["HOME"])


@pytest.fixture(params=real_clis.PACKAGES)
def slug(request, server, monkeypatch):
    """Each CLI in turn, set up by its own settings to use the server."""
    for name, value in real_clis.set_up(request.param, server.agent_url, os.environ).items():
        monkeypatch.setenv(name, value)
    return request.param

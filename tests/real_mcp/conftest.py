"""The protocol's own clients against the installed server. `python3 scripts/dev.py real` runs it."""

import os

import pytest

from harness.mcp_clients import INSIDE
from harness.real_clis import has_only_loopback

collect_ignore_glob = [] if os.environ.get(INSIDE) else ["*"]


@pytest.fixture(autouse=True)
def only_loopback():
    assert has_only_loopback(), "run these tests with: python3 scripts/dev.py real"

"""The suite's own guard: what a test cannot see."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harness.model_server import ModelServer


def test_no_key_login_or_program_of_the_user_is_visible(sealed):
    assert not [name for name in os.environ if name.endswith(("_KEY", "_TOKEN", "_URL", "_PROXY"))]
    assert Path.home().is_relative_to(sealed)
    assert [program.name for program in Path(os.environ["PATH"]).iterdir()] == ["git"]


def test_a_server_is_out_of_reach_until_the_test_claims_it(allow_port):
    with ModelServer() as server:
        connect = f"import socket; socket.create_connection(('127.0.0.1', {server.port})).close()"
        with pytest.raises(ConnectionRefusedError, match="does not allow"):
            socket.create_connection(("127.0.0.1", server.port))
        assert b"does not allow" in subprocess.run([sys.executable, "-c", connect], capture_output=True).stderr
        allow_port(server.port)
        assert subprocess.run([sys.executable, "-c", connect]).returncode == 0

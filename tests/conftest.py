import asyncio
import json
import os
import runpy
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import crosscheck
from harness.model_server import ModelServer
from harness.repository import Repository
from harness.sealed import installed, sealed_environment
from tests.integrations.programs import required
from tests.samples import AFTER, BEFORE

ISOLATION = Path(__file__).with_name("isolation")
runpy.run_path(str(ISOLATION / "sitecustomize.py"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=120, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def sealed(tmp_path_factory, monkeypatch):
    """Every test runs with an empty environment, its own HOME and no network but the servers that it starts."""
    scratch = tmp_path_factory.mktemp("sealed")
    for folder in ("ports", "cwd"):
        (scratch / folder).mkdir()
    env = sealed_environment(scratch) | {"CROSSCHECK_TEST_PORTS": str(scratch / "ports"), "PYTHONPATH": str(ISOLATION)}
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(scratch / "cwd")
    return scratch


@pytest.fixture
def allow_port(sealed):
    return lambda port: (sealed / "ports" / str(port)).touch()


@pytest.fixture
def configure(sealed, monkeypatch):
    """Writes the user's config file. Retries do not pause, unless a test says otherwise."""
    path = sealed / "config.toml"
    monkeypatch.setenv("CROSSCHECK_CONFIG", str(path))

    def write(text=""):
        path.write_text(f"retries.backoff_base_s = 0\n{text}", encoding="utf-8")
        return path

    write()
    return write


@pytest.fixture
def server(allow_port, configure):
    with ModelServer() as running:
        allow_port(running.port)
        yield running


@pytest.fixture
def keys(server, monkeypatch):
    """Puts vendors on the panel."""

    def set_keys(*vendors):
        for name, value in server.env(*vendors).items():
            monkeypatch.setenv(name, value)

    return set_keys


@pytest.fixture
def panel(server, keys):
    """The server, with one vendor for each wire format."""
    keys("anthropic", "openai", "gemini")
    return server


@pytest.fixture
def bubblewrap(sealed):
    """Puts the real sandbox on PATH."""
    (sealed / "bin" / "bwrap").symlink_to(required("bwrap"))


@pytest.fixture
def empty_repo(tmp_path, monkeypatch):
    repository = Repository.create(tmp_path / "repo")
    monkeypatch.chdir(repository.root)
    return repository


@pytest.fixture
def repo(empty_repo):
    """One commit, and an uncommitted change to shop.py with bugs in it."""
    empty_repo.commit({"shop.py": BEFORE, "README.md": "A shop.\n"})
    empty_repo.write({"shop.py": AFTER})
    return empty_repo


@pytest.fixture
def review():
    return lambda **arguments: asyncio.run(crosscheck.review(**arguments))


@pytest.fixture
def confer():
    return lambda question="Is it safe?", **arguments: asyncio.run(crosscheck.confer(question, **arguments))


@pytest.fixture
def call():
    """Any operation, through the Python door."""
    return lambda tool, /, *args, **arguments: asyncio.run(getattr(crosscheck, tool)(*args, **arguments))


@pytest.fixture
def refusal(call):
    """The same, for a call that must raise."""

    def raised_by(*args, **arguments):
        with pytest.raises(crosscheck.CrosscheckError) as raised:
            call(*args, **arguments)
        return raised.value

    return raised_by


class Ran:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in self.err, self.err

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli():
    """Runs the installed command."""

    def run(*args, stdin=b"", cwd=None, **env):
        argv = [installed("crosscheck"), *map(str, args)]
        return Ran(subprocess.run(argv, input=stdin, capture_output=True, cwd=cwd, env=os.environ | env, timeout=120))

    return run

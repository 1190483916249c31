import contextlib

import pytest

from harness.local_servers import LocalServer


@pytest.fixture
def start(allow_port, configure):
    """Starts a stand-in for a product, and gives its address to the provider of that name or to another."""
    with contextlib.ExitStack() as running:

        def start(product, *, provider=None, settings=""):
            server = running.enter_context(LocalServer(product))
            allow_port(server.port)
            configure(f'review.{provider or product}_host = "{server.address}"\n{settings}')
            return server

        yield start


@pytest.fixture(params=["ollama", "lm_studio", "llama_cpp"])
def local(request, start):
    return start(request.param)


@pytest.fixture
def ollama(start):
    return start("ollama")

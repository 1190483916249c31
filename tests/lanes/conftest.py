import asyncio
import os
import sys

import pytest

from crosscheck.backends.lanes.discovery import lane_backends
from crosscheck.backends.prices import Prices
from crosscheck.settings import layers
from crosscheck.settings.environment import Environment
from harness.stand_ins import StandIns


@pytest.fixture
def lanes(server):
    if sys.platform == "win32":
        pytest.skip("the stand-ins are scripts with a #! line")
    return StandIns(server)


@pytest.fixture
def seat(repo, review):
    """How one named reviewer gets on."""

    def only_seat(name, **arguments):
        (found,) = review(providers=[name], skip_judge=True, **arguments).reviews
        return found

    return only_seat


@pytest.fixture
def probe(configure):
    def ask(slug, model=None, **options):
        env = Environment(os.environ)
        backends = lane_backends(layers.load(env, None, {}).settings, env, Prices(env.cache_folder))
        return asyncio.run(next(lane for lane in backends if lane.name == slug).probe(model, **options))

    return ask


@pytest.fixture
def add_manifest(sealed):
    def write(content, name="mine.toml"):
        path = Environment(os.environ).config_folder / "lanes" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write

import sys

import pytest

from harness.stand_ins import StandIns


@pytest.fixture
def lanes(server):
    if sys.platform == "win32":
        pytest.skip("the stand-ins are scripts with a #! line")
    return StandIns(server)

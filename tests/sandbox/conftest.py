import sys
import venv
from functools import partial

import pytest

from tests.sandbox.project import BEFORE, CART


@pytest.fixture
def project(empty_repo, bubblewrap):
    """A package under src/, installed as editable in a real .venv beside a dependency. Its last edit adds a bug."""
    root = empty_repo.root
    venv.create(root / ".venv", symlinks=True)
    packages = f".venv/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    empty_repo.write({f"{packages}/shop.pth": f"{root / 'src'}\n", f"{packages}/money.py": "cents = round\n"})
    empty_repo.commit({".gitignore": ".venv\nnode_modules\n*.local\n", "src/shop/__init__.py": "", CART: BEFORE})
    empty_repo.write({CART: BEFORE.replace("    if not prices:\n        return 0\n", "")})
    return empty_repo


@pytest.fixture
def review(review):
    return partial(review, skip_judge=True, skip_html=True, providers=["anthropic", "openai"])

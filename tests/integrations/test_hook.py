"""The hook under the real pre-commit, which installs it from a repository as it would for a user."""

import os
import re
import shutil
import site
import subprocess
from pathlib import Path

import pytest

from harness.model_server import opinion
from harness.repository import Repository
from tests.integrations.programs import ROOT, SHELL_TOOLS, required
from tests.integrations.runner import OFFLINE_PIP
from tests.samples import BEFORE, INJECTION

(RECIPE,) = re.findall(r"```yaml\n(repos:.*?)```", (ROOT / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)
IDENTITY = ("-c", "user.name=crosscheck tests", "-c", "user.email=tests@crosscheck.invalid")


@pytest.fixture
def published(tmp_path):
    source = Repository.create(tmp_path / "published")
    for folder in ("src", "skills"):
        shutil.copytree(ROOT / folder, source.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source.root)
    return RECIPE.replace("URL_OF_CROSSCHECK", str(source.root)).replace("COMMIT", f"'{source.commit()}'")


@pytest.mark.skipif(os.name == "nt", reason="links programs into PATH")
def test_the_hook_stops_a_commit_with_a_finding_and_passes_a_clean_one(server, keys, repo, published):
    for name in SHELL_TOOLS:  # for the scripts of git and pre-commit
        Path(os.environ["PATH"], name).symlink_to(required(name))
    env = OFFLINE_PIP | {
        "PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], *site.getsitepackages()]),
        "VIRTUALENV_NO_SEED": "1",
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
    }

    def run(*command):
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    keys("openai")
    server.respond = lambda call: opinion(INJECTION) if call.purpose == "review" and "'{name}'" in call.user else None
    repo.write({".pre-commit-config.yaml": published, "unstaged.py": "not_staged = True\n"})
    repo.git("add", ".pre-commit-config.yaml")
    assert run(required("pre-commit"), "install")[0] == 0

    code, said = run("git", *IDENTITY, "commit", "--all", "--message", "With a bug")
    assert (code, INJECTION["title"] in said, repo.git("rev-list", "--count", "HEAD")) == (1, True, "1"), said

    repo.write({"shop.py": f"{BEFORE}\n\nCURRENCY = 'EUR'\n"})
    code, said = run("git", *IDENTITY, "commit", "--all", "--message", "Without it")
    assert (code, "approve" in said, repo.git("rev-list", "--count", "HEAD")) == (0, True, "2"), said
    assert not any("not_staged" in call.user for call in server.calls)

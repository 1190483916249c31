"""Real installs of the built package, by each installer that is at hand, update themselves from a local repository."""

import json
import os
import re
import shutil
import site
import subprocess
import venv
from pathlib import Path

import pytest

from harness.repository import Repository
from harness.sealed import installed
from tests.integrations.programs import SHELL_TOOLS, required

ROOT = Path(__file__).parents[2]
INSTALLERS = {name: installed(name) or shutil.which(name) for name in ("uv", "pipx")}
OFFLINE = {"PIP_NO_INDEX": "1", "UV_NO_INDEX": "1"}
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n\n'
BACKEND = "import sys\nsys.path.append({!r})\nfrom hatchling.build import build_editable, build_wheel\n"


def run(*argv):
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path, monkeypatch):
    """This project without its dependencies, which every Python here borrows from the suite's."""
    repository = Repository.create(tmp_path / "source")
    for folder in ("src", "skills"):
        shutil.copytree(ROOT / folder, repository.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (lent := tmp_path / "lent").mkdir()
    project = re.sub(r"(?ms)^dependencies = \[.*?^\]|^\[build-system.*?^$", "", (ROOT / "pyproject.toml").read_text())
    repository.commit(
        {"pyproject.toml": BUILD_SYSTEM + project, "backend.py": BACKEND.format(str(lent)), "README.md": ""}
    )
    for name in SHELL_TOOLS:
        Path(os.environ["PATH"], name).symlink_to(required(name))
    for package in Path(site.getsitepackages()[0]).iterdir():
        if not re.search("crosscheck|^pip|^uv", package.name):
            (lent / package.name).symlink_to(package)
    for name, value in (OFFLINE | {"PYTHONPATH": str(lent)}).items():
        monkeypatch.setenv(name, value)
    return repository


def install(installer, requirement, place):
    """In folders of its own, which the update has to find again without being told."""
    if installer == "pip":
        venv.create(place, with_pip=True, symlinks=True)
        run(place / "bin/pip", "install", *requirement)
    elif INSTALLERS[installer] is None:
        pytest.skip(f"{installer} is not installed")
    else:
        Path(os.environ["PATH"], installer).symlink_to(INSTALLERS[installer])
        folders = ("UV_TOOL_DIR", "UV_TOOL_BIN_DIR") if installer == "uv" else ("PIPX_HOME", "PIPX_BIN_DIR")
        command = ["tool", "install", "--python", installed("python")] if installer == "uv" else ["install"]
        places = f"{folders[0]}={place}/tools", f"{folders[1]}={place}/bin"
        run("/usr/bin/env", *places, installer, *command, *requirement)
    return place / "bin/crosscheck"


@pytest.mark.parametrize("origin", ["url", "folder", "editable"])
@pytest.mark.parametrize("installer", ["pip", "uv", "pipx"])
def test_an_update_that_keeps_the_version_number_arrives_with_its_skills(installer, origin, source, tmp_path):
    checkout = tmp_path / "checkout"
    source.git("clone", "--quiet", ".", str(checkout))
    requirement = {"url": [f"git+{source.root.as_uri()}"], "folder": [checkout], "editable": ["--editable", checkout]}
    program = install(installer, requirement[origin], tmp_path / "place")

    def status(*arguments):
        return json.loads(run(program, "update-crosscheck", "--json", *arguments))["status"]

    assert status("--apply") == "up_to_date"
    project = (source.root / "pyproject.toml").read_text()
    source.commit({"skills/crosscheck/SKILL.md": "Newer.\n", "pyproject.toml": f"{project}# changed\n"})
    assert [status(), status("--apply"), status()] == ["update_available", "updated", "up_to_date"]

    home = Path(os.environ["HOME"])
    run(program, "install", "cursor")
    assert (home / ".cursor/skills/crosscheck/SKILL.md").read_text().startswith("Newer.\n")
    server = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["crosscheck"]["command"]
    assert Path(server).is_relative_to(tmp_path / "place") and "MCP" in run(server, "--help")
    assert not list(home.glob(".local/bin/*"))

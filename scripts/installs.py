"""Installs crosscheck as users do, outside the checkout, and checks that it works there.

python -m scripts.installs [PYTHON ...]

Each Python gets the built wheel with the lowest allowed dependencies, and HEAD by its git URL with the highest.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmark.bench import THREE_VENDORS, McpClient
from harness.model_server import ModelServer, opinion
from harness.repository import Repository
from harness.sealed import installed, sealed_environment
from tests.samples import AFTER, BEFORE, DIVISION

ROOT = Path(__file__).resolve().parents[1]


def output(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, argv))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(python, source, resolution, venv):
    uv = installed("uv")
    output(uv, "venv", "--quiet", "--python", python, venv)
    # uv takes only what is named here for direct, so the dependencies are named too.
    named = ["--requirements", ROOT / "pyproject.toml"]
    output(uv, "pip", "install", "--quiet", "--python", venv, "--resolution", resolution, source, *named)


def check_files(venv):
    (package,) = venv.glob("lib/*/site-packages/crosscheck")
    tracked = output("git", "ls-files", cwd=ROOT / "src/crosscheck").splitlines()
    assert not (missing := [name for name in tracked if not (package / name).exists()]), missing


def check_use(venv, scratch):
    repository = Repository.create(scratch / "repository")
    repository.commit({"shop.py": BEFORE})
    repository.write({"shop.py": AFTER})
    command = venv / "bin/crosscheck"
    with ModelServer(lambda call: opinion(DIVISION) if call.purpose == "review" else None) as server:
        place = {"cwd": repository.root, "env": sealed_environment(scratch) | server.env(*THREE_VENDORS)}
        assert json.loads(output(command, "demo", "--json", **place))["findings"]
        review = json.loads(output(command, "review", "--json", **place))
        assert review["findings"][0]["status"] == "confirmed" and review["usage"]["cost_usd"], review
        assert DIVISION["title"] in Path(review["run_dir"], "index.html").read_text(encoding="utf-8")
        output(command, "config", "set", "max_rounds", "1", **place)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([venv / "bin/crosscheck-mcp"], **pipes, **place) as process:
            client = McpClient(process)
            assert len(client.request("tools/list", {})["tools"]) > 10
            client.request("tools/call", {"name": "debate", "arguments": {"topic": "Shard?"}})


def main(pythons):
    with tempfile.TemporaryDirectory() as folder:
        output(installed("uv"), "build", "--quiet", "--out-dir", folder, ROOT)  # the wheel is built from the sdist
        (wheel,) = Path(folder).glob("*.whl")
        for python in pythons or [sys.executable]:
            for name, source, resolution in (
                ("wheel", wheel, "lowest-direct"),
                ("git", f"git+{ROOT.as_uri()}", "highest"),
            ):
                scratch = Path(tempfile.mkdtemp(dir=folder))
                install(python, source, resolution, scratch / "venv")
                check_files(scratch / "venv")
                check_use(scratch / "venv", scratch)
                print(f"{output(python, '--version').strip()}, {name}, {resolution} dependencies: works", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

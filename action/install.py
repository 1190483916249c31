"""The action's first step: installs this copy of crosscheck in an environment of its own, and says where that is."""

import os
import subprocess
import sys
import venv
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]


def fail(why: str) -> None:
    print(f"::error title=crosscheck::Nothing was reviewed. {why}")
    sys.exit(1)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the first thing that an old Python meets
        fail("crosscheck needs Python 3.11 or later. Run actions/setup-python first, or set the input `python`.")
    # -I does not reach the Pythons that pip starts, and a workflow's PYTHONPATH often names the checkout.
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]
    environment = Path(os.environ["RUNNER_TEMP"], "crosscheck-environment")
    venv.create(environment, with_pip=True, symlinks=os.name != "nt")
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # By path, never by name. And only wheels, so that no dependency's build script runs while the keys are set.
    options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:", "--constraint=constraints.txt"]
    if subprocess.run([python, "-I", "-m", "pip", "install", *options, "."], cwd=SOURCE, check=False).returncode:
        fail("crosscheck could not be installed. The log has what pip said.")
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        print(f"python={python}", file=outputs)


if __name__ == "__main__":
    main()

"""Runs the steps of action.yml as a GitHub runner does: expressions, variables, folders and environment files."""

import json
import os
import re
import site
import subprocess
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.documents.runner_log import commands
from tests.integrations.programs import ROOT, required

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
# With no network, pip builds with the tools and finds the dependencies that this suite runs with.
OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}


def lend_packages(environment):
    """Gives an environment this suite's packages, and its guard on the network, which `-I` would otherwise drop."""
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    packages.mkdir(parents=True, exist_ok=True)
    lent = [f"import site; site.addsitedir({folder!r})" for folder in site.getsitepackages()]
    (packages / "lent.pth").write_text("\n".join([os.environ["PYTHONPATH"], *lent]))
    return packages


@dataclass
class Job:
    code: int
    log: str
    summary: str
    outputs: dict

    @property
    def annotations(self):
        return commands(self.log)


class Runner:
    def __init__(self, temp):
        self.temp = temp
        self.environment = temp / "crosscheck-environment"
        self.packages = lend_packages(self.environment)

    def run(self, workspace, event, inputs=None, *, install=False, **variables):
        """Installing takes seconds, so it is passed over unless a test asks for it."""
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | (inputs or {})
        context = {"github.action_path": str(ROOT)} | {f"inputs.{name}": value for name, value in inputs.items()}
        steps = ACTION["runs"]["steps"]
        if not install:
            venv.create(self.environment, symlinks=True)
            context["steps.install.outputs.python"] = str(self.environment / "bin/python")
            steps = steps[1:]
        (self.temp / "event.json").write_text(json.dumps(event))
        variables |= OFFLINE_PIP | {
            "CI": "true",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_SERVER_URL": "https://forge.invalid",
            "GITHUB_REPOSITORY": "owner/shop",
        }
        job = Job(0, "", "", {})
        for step in steps:
            if job.code == 0:
                self._step(step, context, variables, job)
        job.outputs = {name: _filled(each["value"], context) for name, each in ACTION["outputs"].items()}
        assert "Traceback" not in job.log, job.log
        return job

    def _step(self, step, context, variables, job):
        script, outputs, summary = (self.temp / name for name in ("step.sh", "outputs", "summary"))
        for file, text in ((script, _filled(step["run"], context)), (outputs, ""), (summary, "")):
            file.write_text(text)
        own = {name: _filled(value, context) for name, value in step["env"].items()}
        done = subprocess.run(
            [required(step["shell"]), "--noprofile", "--norc", "-eo", "pipefail", script],
            cwd=_filled(step.get("working-directory", variables["GITHUB_WORKSPACE"]), context),
            env=os.environ | variables | own | {"GITHUB_OUTPUT": str(outputs), "GITHUB_STEP_SUMMARY": str(summary)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        job.code = done.returncode
        job.log += done.stdout.decode()
        job.summary += summary.read_text(encoding="utf-8")
        for name, value in (line.split("=", 1) for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value


def _filled(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), text)

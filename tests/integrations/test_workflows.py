"""The recipes in the docs, and the action's own steps, under the real actionlint."""

import re
import shutil
import subprocess

import pytest
import yaml

from tests.integrations.programs import ROOT, optional, required
from tests.integrations.runner import ACTION

BLOCKS = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)
(WORKFLOW,) = [block for block in BLOCKS if "jobs:" in block]
MORE_STEPS = [block for block in BLOCKS if block.lstrip().startswith("- ")]


@pytest.fixture
def complaints(empty_repo):
    """The action is given as a local one, so that its metadata, inputs and outputs are checked too."""
    shutil.copy(ROOT / "action.yml", empty_repo.root)

    def lint(workflow):
        empty_repo.write({".github/workflows/review.yml": workflow.replace("OWNER/crosscheck@COMMIT", "./")})
        command = [required("actionlint"), f"-shellcheck={optional('shellcheck') or ''}"]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return lint


def test_the_recipe_passes_alone_and_with_the_further_steps(complaints):
    assert len(MORE_STEPS) == 2
    assert complaints(WORKFLOW) == (0, "")
    assert complaints("".join([WORKFLOW, *MORE_STEPS])) == (0, "")
    assert '"fail-at" is not defined' in complaints(WORKFLOW.replace("fail-on", "fail-at"))[1]


def test_the_actions_steps_pass(complaints):
    """actionlint reads steps only in a workflow, so they are put in one with the same inputs and outputs."""
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: each["value"] for name, each in ACTION["outputs"].items()},
        "steps": ACTION["runs"]["steps"],
    }
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    assert complaints(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"review": job}})) == (0, "")


def test_no_script_has_an_expression_in_it():
    steps = [*ACTION["runs"]["steps"], *yaml.safe_load("".join(MORE_STEPS))]
    assert not [step for step in steps if "${{" in step.get("run", "")]


def test_the_docs_list_every_input_and_output():
    listed = re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/ci.md").read_text(encoding="utf-8"))
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(listed)

import json
import os
import sys
from pathlib import Path

import pytest

from harness.model_server import Reply, opinion
from harness.repository import Repository
from tests.integrations.runner import Runner
from tests.samples import AFTER, BEFORE, DIVISION, INJECTION, INVENTED

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in runner is a POSIX one")


class Forge:
    """A pull request, whose base has moved on since it was opened."""

    def __init__(self, folder, base="main", files=None):
        self.origin, self.workspace = Repository.create(folder / "origin"), Repository.create(folder / "workspace")
        self.origin.git("checkout", "--quiet", "-B", base)
        self.start = self.origin.commit({"shop.py": BEFORE})
        self.origin.git("checkout", "--quiet", "--detach")
        self.head = self.origin.commit({"shop.py": AFTER} | (files or {}))
        self.origin.git("update-ref", "refs/pull/1/head", "HEAD")
        self.origin.git("checkout", "--quiet", base)
        self.origin.commit({"later.py": "not_in_the_pull_request = True\n"})
        self.origin.git("checkout", "--quiet", "--detach")
        self.origin.git("merge", "--quiet", "--no-edit", self.head)
        self.origin.git("update-ref", "refs/pull/1/merge", "HEAD")
        self.workspace.git("remote", "add", "origin", self.origin.root.as_uri())
        self.event = {"pull_request": {"base": {"ref": base}, "head": {"sha": self.head}}}

    def check_out(self, ref="refs/pull/1/merge", *, shallow=True):
        """As actions/checkout does."""
        more = ["--depth=1"] if shallow else ["+refs/heads/*:refs/remotes/origin/*"]
        self.workspace.git("fetch", "--quiet", "origin", f"+{ref}:refs/remotes/pull/1", *more)
        self.workspace.git("checkout", "--quiet", "--detach", "refs/remotes/pull/1")
        return self.workspace.root

    def lose_credentials(self):
        self.workspace.git("remote", "set-url", "origin", str(self.origin.root / "gone"))


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path / "runner temp")


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path)


def reviewed(job):
    return json.loads(Path(job.outputs["run-dir"], "bundle.json").read_bytes())["coverage"]["reviewed"]


def assert_unreviewed(job, advice):
    (annotation,) = job.annotations
    assert (job.outputs["verdict"], annotation.name) == ("incomplete", "error")
    for text in (annotation.message, job.summary, Path(job.outputs["comment-file"]).read_text(encoding="utf-8")):
        assert "Nothing was reviewed" in text
        assert advice in text


def test_one_review_of_a_shallow_checkout_gives_every_output(server, keys, forge, runner):
    keys("openai")
    server.respond = lambda call: opinion(INJECTION, DIVISION, INVENTED)
    job = runner.run(forge.check_out(), forge.event, {"fail-on": "high", "args": "--skip-judge --path '*.py'"})
    assert (job.code, job.outputs["verdict"], job.outputs["open-findings"]) == (4, "blocked", "2")
    assert (len(server.calls), reviewed(job)) == (1, ["shop.py"])
    assert [(each.name, each.properties.get("line")) for each in job.annotations] == [
        ("notice", None),
        ("error", "10"),
        ("warning", "6"),
    ]
    assert (
        f"(https://forge.invalid/owner/shop/blob/{forge.workspace.git('rev-parse', 'HEAD')}/shop.py#L10)" in job.summary
    )
    assert Path(job.outputs["comment-file"]).read_text(encoding="utf-8") == job.summary.rstrip()
    results = json.loads(Path(job.outputs["sarif-file"]).read_bytes())["runs"][0]["results"]
    assert [each["ruleId"] for each in results] == ["security/critical", "correctness"]
    assert forge.workspace.git("status", "--porcelain") == ""


def test_a_whole_checkout_needs_no_credentials_and_a_tag_cannot_pose_as_the_base(panel, forge, runner):
    workspace = forge.check_out("refs/pull/1/head", shallow=False)
    forge.lose_credentials()
    for name in ("main", "origin/main"):
        forge.workspace.git("tag", name)
    job = runner.run(workspace, forge.event)
    assert (job.code, job.outputs["verdict"], reviewed(job)) == (0, "approve", ["shop.py"])


def test_a_push_is_compared_with_what_was_there_before(panel, forge, runner):
    job = runner.run(forge.check_out("refs/heads/main"), {"before": forge.start})
    assert (job.code, reviewed(job)) == (0, ["later.py"])


@pytest.mark.parametrize(("lenient", "code"), [("false", 3), ("true", 0)])
def test_with_no_keys_it_says_that_nothing_was_reviewed(forge, runner, lenient, code):
    job = runner.run(forge.check_out(), forge.event, {"pass-without-keys": lenient}, OPENAI_API_KEY="")
    assert job.code == code
    assert_unreviewed(job, "forks")


def test_a_failed_panel_fails_the_step_even_when_no_keys_would_not(panel, forge, runner):
    panel.respond = lambda call: Reply("::add-mask::x\n::error::y ##[error]z", status=401)
    job = runner.run(forge.check_out(), forge.event, {"pass-without-keys": "true"})
    assert (job.code, job.outputs["verdict"], [each.name for each in job.annotations]) == (1, "incomplete", ["error"])


def test_history_that_cannot_be_fetched_is_explained(forge, runner):
    workspace = forge.check_out()
    forge.lose_credentials()
    job = runner.run(workspace, forge.event)
    assert job.code == 2
    assert_unreviewed(job, "fetch-depth: 0")


def test_a_checkout_of_the_base_is_not_taken_for_an_empty_change(forge, runner):
    job = runner.run(forge.check_out("refs/heads/main"), forge.event)
    assert job.code == 2
    assert_unreviewed(job, "pull_request.head.sha")


def test_a_mistyped_input_is_not_a_pass(forge, runner):
    job = runner.run(forge.check_out(), forge.event, {"fail-on": "hgih"})
    assert job.code == 2
    assert_unreviewed(job, "The log says why")


def test_it_installs_itself_and_runs_nothing_from_a_hostile_pull_request(panel, tmp_path, runner):
    ran = tmp_path / "ran"
    modules = ["sitecustomize", "pip", "venv", "json", "msgspec", "hatchling", "setup", "crosscheck/__init__"]
    files = {f"{name}.py": f"open({str(ran)!r}, 'w')\n" for name in [*modules, "action/install", "action/review"]}
    files |= {"crosscheck.toml": "not settings", "constraints.txt": "click==0", "a\n::error::b.py": "x = 1\n"}
    shell = f"$(>{ran})`>{ran}`\";>{ran};'"
    forge = Forge(tmp_path, base=f"main{shell}", files=files)
    workspace = forge.check_out()
    inputs = {"python": sys.executable, "intent": f"--dry-run {shell}"}
    job = runner.run(workspace, forge.event, inputs, install=True, PYTHONPATH=f"{os.environ['PYTHONPATH']}:{workspace}")
    assert (job.code, job.outputs["verdict"], [each.name for each in job.annotations]) == (0, "approve", ["notice"]), (
        job.log
    )
    assert (runner.packages / "crosscheck/cli/main.py").is_file()
    assert inputs["intent"] in panel.calls[0].user
    assert not ran.exists()

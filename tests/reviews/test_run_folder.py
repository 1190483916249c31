import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from crosscheck import CrosscheckError
from harness.model_server import Reply, opinion
from harness.sealed import installed
from harness.stand_ins import StandIns
from tests.samples import DIVISION

LOGS = {"status.json", "stream.jsonl", "stderr.log"}
STATUS_KEYS = {
    "exit_code",
    "timed_out",
    "attempts",
    "missing_artifacts",
    "validation_errors",
    "stream_log",
    "stderr_log",
}
STATUS_KEYS |= {"last_activity_at", "last_event_type", "stream_event_count", "stream_parse_errors", "warnings"}


def names(folder):
    return {path.name for path in folder.iterdir() if path.is_file()}


def status(folder):
    return json.loads((folder / "status.json").read_text())


def finding_it(call):
    return opinion(DIVISION) if call.purpose == "review" else None


def test_each_stage_has_its_files_and_only_a_valid_one_is_done(panel, repo, review, cli):
    panel.respond = lambda call: Reply("Prose.") if call.vendor == "gemini" else finding_it(call)
    result = review()
    folder = Path(result.run_dir)
    assert names(folder) == {"bundle.json", "follow-ups.md", "index.html"}
    assert names(folder / "openai") == LOGS | {"report.md", "findings.json", "done.json"}
    assert names(folder / "judge") == LOGS | {"summary.md", "verdict.json", "done.json"}
    assert names(folder / "gemini") == LOGS
    failed = status(folder / "gemini")
    assert set(failed) >= STATUS_KEYS and (failed["attempts"], len(failed["validation_errors"])) == (2, 2)
    assert failed["missing_artifacts"] == ["report.md", "findings.json", "done.json"]
    assert (folder / result.reviews[2].logs[0]).read_text().count("Prose.") == 2, "earlier attempts are kept"
    for name in ("follow-ups.md", "index.html", "openai/report.md", "judge/summary.md"):
        assert DIVISION["title"] in (folder / name).read_text(encoding="utf-8")
    assert cli("merge", folder / "openai/findings.json", "--skip-judge", "--json").json["verdict"] == "needs-fixes"
    assert "index.html" not in names(Path(review(skip_html=True).run_dir))


@pytest.mark.skipif(sys.platform == "win32", reason="stand-ins are scripts")
def test_a_failed_program_leaves_its_exit_code_and_streams(panel, repo, review):
    StandIns(panel).install("codex", stdout='{"type": "thread.started"}\nnot json\n', stderr="It broke.\n", exit_code=7)
    result = review(providers=["codex"], retries=0)
    said = status(Path(result.run_dir, "codex"))
    assert [said[key] for key in ("exit_code", "stream_event_count", "stream_parse_errors", "last_event_type")] == [
        7,
        2,
        1,
        "thread.started",
    ]
    assert (
        result.reviews[0].stderr_excerpt == "It broke." == Path(result.run_dir, "codex/stderr.log").read_text().strip()
    )


def start(*args):
    return subprocess.Popen(
        [installed("crosscheck"), "review", *map(str, args)], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize(("stage", "calls"), [("review", 1), ("examine", 2), ("judge", 3)])
def test_a_killed_run_leaves_nothing_that_looks_finished(panel, repo, review, tmp_path, stage, calls):
    repo.write({".planning/phases/01-a/01-01-PLAN.md": DIVISION["quote"]})
    panel.respond = finding_it
    written = Path(review(phase=1, run_dir=tmp_path / "run").reviews_file)
    before = written.read_bytes()
    panel.calls.clear()
    panel.respond = lambda call: Reply(delay=600) if call.purpose == stage else finding_it(call)
    with start("--phase", 1, "--run-dir", tmp_path / "run", "--fresh", "--providers", "openai") as process:
        panel.wait_for_calls(calls)
        process.send_signal(signal.SIGKILL)
    assert not [path for path in (tmp_path / "run").rglob("*.*") if not path.name.startswith(".")]
    assert written.read_bytes() == before and names(written.parent) == {"01-01-PLAN.md", "01-REVIEWS.md"}


def test_two_runs_at_once_get_their_own_folders_and_cannot_share_a_named_one(panel, repo, review, tmp_path):
    def respond(call):
        release.wait(60)

    release = threading.Event()
    panel.respond = respond
    with start("--json") as one, start("--json") as two, start("--json", "--run-dir", tmp_path / "run") as named:
        panel.wait_for_calls(9)
        with pytest.raises(CrosscheckError, match="Another review is writing"):
            review(run_dir=tmp_path / "run")
        release.set()
        results = [json.load(process.stdout) for process in (one, two, named)]
    assert [json.loads(Path(each["run_dir"], "bundle.json").read_text())["run_id"] for each in results] == [
        each["run_id"] for each in results
    ]
    assert len({each["run_id"] for each in results}) == 3


def test_a_named_folder_loses_none_of_the_users_files(panel, repo, review, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("Mine.")
    with pytest.raises(CrosscheckError, match="no review wrote"):
        review(run_dir=tmp_path / "site")
    assert (tmp_path / "site/index.html").read_text() == "Mine."


def test_no_reviewers_name_leads_out_of_the_folder_or_into_anothers(cli, tmp_path):
    for number, name in enumerate(["../up", "judge", "a/b", "a:b", "A_B", "bundle.json"]):
        (tmp_path / f"{number}.json").write_text(json.dumps({"reviewer": name, "findings": []}))
    assert cli("merge", *tmp_path.glob("*.json"), "--run-dir", tmp_path / "run").code == 0
    assert len(list(tmp_path.glob("run/*/done.json"))) == 6 and not (tmp_path / "run/judge").exists()


def test_earlier_runs_inside_the_repository_are_not_reviewed(panel, repo, review, configure):
    configure('review.runs_dir = "docs/reviews"')
    results = [review(), review(run_dir="out"), review(full=True)]
    assert [result.coverage.reviewed for result in results] == [["shop.py"]] * 3


def test_a_merge_that_cannot_begin_leaves_no_earlier_approval_and_keeps_its_input(call, refusal):
    Path("none.json").write_text("[]")
    call("merge", ["none.json"], run_dir="out")
    for files, verdict in ((["out/bundle.json", "typo.json"], "approve"), (["typo.json"], "incomplete")):
        assert refusal("merge", files, run_dir="out").code == "NOT_FOUND"
        assert json.loads(Path("out/bundle.json").read_text())["verdict"] == verdict

"""The installed command, as a person or a script meets it."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from crosscheck.render.page import Page
from crosscheck.render.tools.columns import show_table
from harness.model_server import Reply, opinion, says
from harness.repository import Repository
from harness.sealed import installed
from tests.samples import DIVISION, INVENTED

PROJECT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="signals and terminals")


def finds(*findings, failing=()):
    def respond(call):
        if call.vendor in failing:
            return Reply(status=401)
        return opinion(*findings) if call.purpose == "review" else None

    return respond


def test_results_go_to_stdout_and_who_gets_what_to_stderr(panel, repo, cli):
    panel.respond = lambda call: (
        opinion(DIVISION, INVENTED) if (call.purpose, call.vendor) == ("review", "openai") else None
    )
    ran = cli("review")
    assert ran.code == 0 and "\x1b" not in ran.out + ran.err
    assert ran.err.startswith("Sending 1 file (uncommitted") and f"gpt-6.2-sol at 127.0.0.1:{panel.port}" in ran.err
    assert re.sub(r"\d\.\d s|\d{8}-\d{6}-\w{6}| +\w{6}$", "…", ran.out, flags=re.MULTILINE).startswith(
        "needs fixes · 3 of 3 reviewers answered · 1 of 1 file · … · $0.03\n"
    )
    assert (
        "      confirmed · raised by openai · upheld by anthropic\n      6  │ return total(items) / len(items)\n"
        in ran.out
    )
    assert "Connection is never closed (its quote is not in the code)" in ran.out and "leaks a socket" not in ran.out
    assert "leaks a socket" in cli("review", "--show-all").out


@pytest.mark.parametrize(
    ("respond", "args", "code", "verdict"),
    [
        (finds(), [], 0, "approve"),
        (finds(DIVISION), ["--fail-on", "high"], 0, "needs-fixes"),
        (finds(DIVISION), ["--fail-on", "MEDIUM"], 4, "needs-fixes"),
        (finds(failing=["openai"]), [], 0, "approve"),
        (finds(failing=["openai"]), ["--providers", "openai,gemini"], 1, "approve"),
        (finds(), ["--providers", "openai", "--providers", "xai"], 1, "approve"),
        (finds(DIVISION, failing=["openai"]), ["--providers", "openai,gemini", "--fail-on", "low"], 4, "needs-fixes"),
        (finds(failing=["anthropic", "openai", "gemini"]), ["--fail-on", "low"], 1, "incomplete"),
        (finds(), ["--dry-run"], 0, "incomplete"),
        (finds(), ["code", "--scope", "staged"], 0, "nothing-to-review"),
    ],
)
def test_exit_codes(panel, repo, cli, respond, args, code, verdict):
    panel.respond = respond
    ran = cli("review", "--format", "json", *args)
    assert (ran.code, ran.json["verdict"]) == (code, verdict)


def refused(ran, code, *said):
    return (ran.code, ran.out) == (code, "") and all(text in ran.err for text in said)


def test_not_a_repository(panel, cli):
    assert refused(cli("review"), 2, "is not in a git repository", "--repo")


def test_no_commits(panel, empty_repo, cli):
    assert refused(cli("review", "--commit", "HEAD"), 2, "no commits yet")
    ran = cli("review")
    assert ran.code == 0 and "nothing to review" in ran.out and "no commits yet" in ran.out


def test_a_bad_ref(panel, repo, cli):
    assert refused(cli("review", "--base", "mian"), 2, "'mian' is not a commit", "git branch")


def test_a_shallow_clone(panel, repo, cli, tmp_path):
    repo.git("switch", "--quiet", "--create", "feature")
    repo.commit()
    repo.commit({"more.py": "x = 1\n"})
    repo.git("clone", "--quiet", "--depth=1", "--no-single-branch", repo.root.as_uri(), str(tmp_path / "shallow"))
    for args in (["--base", "origin/main"], ["--commit", "HEAD"], ["--scope", "ref:HEAD~1..HEAD"]):
        assert refused(cli("review", *args, cwd=tmp_path / "shallow"), 2, "shallow clone", "git fetch --unshallow")


def test_no_reviewer(repo, cli):
    assert refused(cli("review"), 3, "No model is available", "ANTHROPIC_API_KEY", "crosscheck demo")
    assert cli("confer", "Why?", "--json").json["error_code"] == "NO_PROVIDERS_AVAILABLE"


def test_an_empty_default_scope_under_ci(panel, repo, cli):
    repo.commit()
    assert refused(cli("review", CI="true"), 2, "--base")
    assert cli("review", "--uncommitted", CI="true").code == 0


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["review", "--timeout", "90"], "ambiguous"),
        (["review", "--max-cost", "0"], "Expected a number > 0.0 at --max-cost.\n       --max-cost: Cost limit"),
        (["review", "--base"], "requires an argument"),
        (["review", "--providers", ""], "no names"),
        (["review", "--session-id", "a b"], "The --session-id 'a b' is not valid"),
        (["confer", " "], "not empty at QUESTION"),
        (["confer", "Why?", "--context", "-"], "Standard input was empty"),
        (["review", "main"], "For a branch use --base"),
        (["reveiw"], "No such command 'reveiw'. Did you mean `review`?"),
        (["confer", "Why?", "--files", "a.py", "b.py"], "repeat an option for each value"),
        (["session-memory", "mark-stale", "s", "--content", "x"], "`mark_stale` does not take --content."),
    ],
)
def test_bad_usage(panel, repo, cli, args, said):
    assert refused(cli(*args), 2, said) and not panel.calls


@posix_only
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interruption_keeps_what_has_arrived(panel, repo, number, code):
    panel.respond = lambda call: opinion(DIVISION, delay=0 if call.vendor == "openai" else 600)
    process = subprocess.Popen(
        [installed("crosscheck"), "review"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    assert any(b"openai" in line and b"done" in line for line in process.stderr)
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (code, b"") and err.endswith(b"Interrupted.\n") and b"Traceback" not in err
    (bundle,) = (json.loads(path.read_text()) for path in repo.root.glob(".crosscheck/runs/*/bundle.json"))
    assert (bundle["verdict"], len(bundle["findings"]), bundle["usage"]["calls"]) == ("incomplete", 1, 3)


HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b\u202e\r[bold]b[/bold]\n::error::x ##[error]y &#x202e;"


def is_inert(text):
    return not re.search(r"\x1b[^\[]|\x1b\[2J|[\x07\x9b\u202e]|^\s*::|##\[", text, re.MULTILINE)


def test_model_text_stays_text(panel, repo, cli):
    hostile = DIVISION | dict.fromkeys(["title", "recommendation"], HOSTILE) | {"explanation": "::error::first"}
    panel.respond = lambda call: (
        Reply(HOSTILE, status=401)
        if call.vendor == "gemini"
        else Reply(HOSTILE)
        if call.purpose == "confer"
        else opinion(hostile)
    )
    for args in (["review", "--skip-judge"], ["confer", "Why?"], ["confer", "Why?", "--json"]):
        ran = cli(*args)
        assert is_inert(ran.out + ran.err) and "[bold]b[/bold]" in ran.out
    assert ran.json["answers"][0]["response"] == HOSTILE


def on_a_terminal(*args, **env):
    import pty

    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"} | env
    process = subprocess.Popen([installed("crosscheck"), *args], stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    assert process.wait() == 0
    return shown.decode()


@posix_only
def test_a_terminal_gets_live_lines_and_colour_unless_no_color_is_set(panel, repo):
    panel.respond = lambda call: (
        Reply(f"{HOSTILE} List<T>", delay=0.5) if call.purpose == "confer" else opinion(delay=0.5)
    )
    live = on_a_terminal("review")
    assert "✓" in live and "\x1b[32m\x1b[1mapprove" in live
    assert "\x1b" not in on_a_terminal("review", "--fresh", NO_COLOR="1")
    answers = on_a_terminal("confer", "Why?")
    assert is_inert(answers) and "List<T>" in answers


def test_confer_reads_its_context_from_a_pipe(panel, cli):
    ran = cli("confer", "Is this safe?", "--context", "-", "--providers", "gemini", stdin="\ufeffé;\r\n".encode())
    assert ran.code == 0 and "gemini says yes." in ran.out and ">>>\né;\n" in panel.calls[0].user
    assert refused(cli("confer", "?", "--context", "-", stdin="a\né".encode("cp1252")), 2, "not UTF-8 text, at line 2")


@posix_only
def test_piped_input_is_not_ignored_in_silence(cli):
    assert "add `--context -`" in cli("confer", "Is this safe?", stdin=b"a diff").err


def test_the_demo_needs_nothing_and_says_what_it_is(cli, configure):
    configure('providers = ["openai"]\nreview.judge = "anthropic"')
    result = cli("demo", "--json").json
    assert [(len(f["sources"]), f["line"], f["status"], f["verification"]) for f in result["findings"]] == [
        (2, 11, "confirmed", "grounded"),
        (1, 8, "confirmed", "grounded"),
        (1, 17, "confirmed", "grounded"),
        (1, 12, "unconfirmed", "unverified"),
        (1, 10, "rejected", "grounded"),
    ]
    assert "No model was asked" in cli("demo").out


def test_the_live_demo_uses_the_users_reviewers(server, keys, cli):
    assert cli("demo", "--live").code == 3
    keys("openai")
    ran = cli("demo", "--live")
    assert ran.code == 0 and "sample" not in ran.out + ran.err and "def search_orders" in server.calls[0].user


def test_help_lists_every_command_without_loading_the_engine(cli):
    ran = cli("--help", PYTHONPROFILEIMPORTTIME="1")
    assert ran.out.index("  review ") < ran.out.index("  findings ")
    assert all(f"  {name} " in ran.out for name in ("review", "confer", "list-providers", "ping", "serve", "demo"))
    assert not re.search(r"\| +(asyncio|msgspec|httpx2|rich|mcp)$", ran.err, re.MULTILINE)


def test_this_projects_own_history_in_every_scope(panel, cli, tmp_path):
    source = Repository(PROJECT)
    if source.git("rev-parse", "--verify", "--quiet", "HEAD~3", check=False) == "":
        pytest.skip("needs a full clone of this project")
    source.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    clone = Repository(tmp_path / "clone")

    def quote_an_added_line(call):
        if call.purpose != "review":
            return None
        added = re.search(r"^### (\S+) \(.*\n(?:(?!###).*\n)*? *(\d+) \+\|(.*\w{6}.*)", call.user, re.MULTILINE)
        return opinion(DIVISION | {"file": added[1], "line": int(added[2]), "quote": added[3]}) if added else None

    def check(scope, *diff):
        result = cli("review", "--scope", scope, "--json", "--max-cost", "50", cwd=clone.root).json
        seen = result["coverage"]["reviewed"] + [each["file"] for each in result["coverage"]["skipped"]]
        assert sorted(seen) == sorted(clone.git("diff", "--name-only", "--find-renames", *diff).splitlines())
        assert not result["partial"] and {f["verification"] for f in result["findings"]} <= {"grounded"}

    panel.respond = quote_an_added_line
    check("commit:HEAD", "HEAD~1", "HEAD")
    check("base:HEAD~2", "HEAD~2", "HEAD")
    check("ref:HEAD~3..HEAD~1", "HEAD~3", "HEAD~1")
    clone.git("reset", "--quiet", "--soft", "HEAD~1")
    check("staged", "--cached")
    check("uncommitted", "HEAD")
    assert {call.wire for call in panel.calls} == {"anthropic", "openai", "gemini"}


def test_a_table_that_is_too_wide_becomes_paragraphs():
    wide, narrow = pages = [Page(width=width, colour=False) for width in (80, 24)]
    for page in pages:
        show_table(page, ("provider", "weight", "delegated"), [("openai", "0.50", 3)])
    assert str(wide) == "provider  weight  delegated\nopenai      0.50          3"
    assert str(narrow) == "openai    weight 0.50 ·\n          delegated 3"


def test_views_fit_a_narrow_terminal(panel, repo, cli):
    panel.respond = finds(DIVISION)
    shown = [
        cli(*args, COLUMNS="60").out
        for args in (["review", "--dry-run"], ["review", "--session-id", "s"], ["explain", "s"])
    ]
    assert max(len(line) for text in shown for line in text.splitlines()) <= 60
    assert "    |-- review openai gpt-6.2-sol\n    |     1,000 in, 200 out, $0.0040" in shown[2]
    assert not re.search(r"(?m)tokens( out| in)?$", shown[2])


def test_an_audit_that_passes_says_at_the_top_what_a_judge_flagged(panel, cli):
    panel.respond = lambda call: says(items=[{"id": "a", "score": 0.1 if call.vendor == "gemini" else 0.9}])
    rubric = json.dumps([{"id": "a", "description": "It is safe.", "severity": "high"}])
    ran = cli("audit", "A text.", "--rubric", rubric, "--coalesce")
    assert ran.out.startswith("passed · 1 of 1 item met · overall 0.90 · 1 flagged\n")


def test_a_command_to_copy_stays_on_one_line():
    page = Page(width=30, colour=False)
    page.paragraph("Check it, then run `crosscheck trust` again.")
    assert str(page) == "Check it, then run\n`crosscheck trust` again."


def test_a_pass_and_a_failure_differ_where_there_is_no_unicode(cli, tmp_path):
    checks = [{"id": value, "kind": "contains", "target_text": "a", "value": value} for value in "ab"]
    (tmp_path / "checks.json").write_text(json.dumps(checks))
    ran = cli("verify", tmp_path / "checks.json", PYTHONIOENCODING="ascii")
    assert (ran.code, [line[0] for line in ran.out.splitlines()[:2]]) == (4, ["+", "x"])

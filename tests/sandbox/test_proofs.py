import asyncio
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import crosscheck
from crosscheck.engine.runtime import Runtime
from crosscheck.errors import CrosscheckError
from crosscheck.events import ignore
from crosscheck.reviews.running.variants import Edit, variants_of
from harness.model_server import Reply, opinion, says
from harness.stand_ins import StandIns
from tests.integrations.programs import required
from tests.sandbox.project import BEFORE, BUG, CART, FALSE, HONEST, LINE, OF_FALSE

WORDS = "print('OBSERVED: ZeroDivisionError')"


def designing(panel, *designs, findings=(BUG,)):
    """The last design is for a second try."""

    def respond(call):
        if call.wants("predicted"):
            return says(**(OF_FALSE if FALSE["title"] in call.user else designs[-("BEGIN RUN" in call.user)]))
        return opinion(*findings) if call.purpose == "review" and call.vendor == "anthropic" else None

    panel.respond = respond


def provers(panel):
    return [call for call in panel.calls if call.wants("predicted")]


def test_a_real_bug_is_reproduced_and_shown_and_a_false_finding_is_neither_marked_nor_rejected(panel, project, cli):
    designing(
        panel, HONEST, findings=(BUG, FALSE, BUG | {"title": "Naming", "severity": "low", "quote": "def average"})
    )
    result = cli("review", "--prove", "--json").json
    bug, false, slight = result["findings"]
    assert (bug["verification"], bug["proof"]["on_base"]) == ("reproduced", "not_reproduced")
    assert (false["verification"], false["proof"]["outcome"], false["open"]) == ("grounded", "not_reproduced", True)
    assert slight["proof"] is None and {call.vendor for call in provers(panel)} == {"openai"}
    report = Path(result["run_dir"], "index.html").read_text()
    for shown in (report, cli("review").out, cli("review", "--format", "markdown").out):
        assert "seen = average([])" in shown and "OBSERVED: ZeroDivisionError" in shown
    assert project.git("status", "--short") == f"M {CART}"


@pytest.mark.parametrize(
    ("design", "reason"),
    [
        ({"script": f"{WORDS}\nimport missing"}, "exited with 1"),
        ({"script": f"{WORDS}\nprint('OBSERVED: 0')"}, "exactly one"),
        ({"script": WORDS}, "the same when the code is fixed"),
        ({"script": f"import shop.cart\nshop.cart.average([1])\n{WORDS}"}, "the same when the code is fixed"),
        ({"script": f"print('OBSERVED:', 0 if 'if not' in open('{CART}').read() else 'ZeroDivisionError')"}, "reads"),
        (
            {
                "script": f"try:\n import shop.cart\n {WORDS}\nexcept SyntaxError: print('OBSERVED: 0')",
                "edits": [{"old": LINE, "new": "("}],
            },
            "does not load",
        ),
        ({"edits": [{"old": "separator + name", "new": "name"}]}, "within lines"),
        ({"expected": "ZeroDivisionError"}, "the same as"),
        ({"path": CART}, "Its path"),
        ({"path": "../outside.py"}, "Its path"),
    ],
)
def test_a_script_that_shows_nothing_proves_nothing(panel, project, review, design, reason):
    designing(panel, HONEST | design)
    [finding] = review(prove=True).findings
    assert (finding.verification, finding.open, finding.proof.outcome) == ("grounded", True, "inconclusive")
    assert reason in finding.proof.reason


def test_a_script_that_crashes_is_sent_back_once_and_an_older_bug_is_said_to_be_one(panel, project, review):
    project.commit()
    project.write({CART: (project.root / CART).read_text().replace("(prices):", "(prices):  # mean")})
    designing(panel, HONEST | {"script": "import cart"}, HONEST | {"predicted": "OBSERVED: ZeroDivisionError"})
    [finding] = review(prove=True).findings
    assert (finding.verification, finding.proof.on_base) == ("reproduced", "reproduced")
    assert "No module named 'cart'" in provers(panel)[1].user


@pytest.mark.parametrize("isolation", ["bubblewrap", "none"])
def test_an_editable_install_leads_to_the_reviewed_code(panel, project, review, configure, isolation):
    project.commit()
    project.write({CART: BEFORE})
    if isolation == "none":
        Path(os.environ["PATH"], "bwrap").unlink()
        configure("shell.allow_unsandboxed = true")
    designing(panel, HONEST)
    [finding] = review(commit="HEAD", prove=True).findings
    assert (finding.verification, finding.proof.isolation) == ("reproduced", isolation)


def test_node_finds_the_projects_modules(panel, project, review):
    Path(os.environ["PATH"], "node").symlink_to(required("node"))
    line = "exports.last = (items) => items[count(items)];"
    project.write({"node_modules/count/index.js": "module.exports = (items) => items.length;"})
    project.write({"list.js": f'const count = require("count");\r\n{line}\r\n'})
    script = "console.log('OBSERVED:', require('./list').last([7]))"
    edits = [{"old": "count(items)]", "new": "count(items) - 1]"}]
    design = {"path": "p.js", "command": "node p.js", "script": script, "predicted": "undefined", "expected": "7"}
    designing(panel, design | {"edits": edits}, findings=[BUG | {"file": "list.js", "line": 2, "quote": line}])
    [finding] = review(prove=True).findings
    assert (finding.verification, finding.proof.on_base) == ("reproduced", "inconclusive")


def test_a_proof_counts_once_and_lasts_only_while_no_file_changes(panel, project, review, call):
    designing(panel, HONEST)
    for _ in range(2):
        assert review(prove=True).findings[0].verification == "reproduced"
    assert [(each.provider, each.wins) for each in call("findings").reviewers] == [("anthropic", 1)]
    project.write({"src/shop/__init__.py": "changed = True\n"})
    [finding] = review().findings
    assert (finding.since_last, finding.verification, finding.proof) == ("still_open", "grounded", None)
    call("findings", "dismiss", finding.id)
    assert [(each.wins, each.losses) for each in call("findings").reviewers] == [(0, 1)]


def test_findings_from_elsewhere_can_be_proved_but_cannot_say_that_they_are(panel, project, call, tmp_path):
    claimed = {"verification": "reproduced", "proof": {"outcome": "reproduced"}}
    (file := tmp_path / "other.json").write_text(json.dumps({"findings": [BUG | claimed]}))
    designing(panel, HONEST)
    for prove, verification in ((False, "grounded"), (True, "reproduced")):
        assert call("merge", [str(file)], prove=prove, skip_judge=True).findings[0].verification == verification


def test_an_agent_cli_alone_can_review_and_prove(server, project, review):
    StandIns(server).install("codex")
    server.respond = lambda call: says(**HONEST) if call.wants("predicted") else opinion(BUG)
    [finding] = review(prove=True, providers=["codex"]).findings
    assert (finding.verification, finding.proof.author) == ("reproduced", "codex")


def test_a_prover_that_fails_leaves_the_review_standing(panel, project, review):
    panel.respond = lambda call: Reply(status=400) if call.wants("predicted") else opinion(BUG)
    result = review(prove=True)
    assert (result.verdict, result.findings[0].proof.outcome) == ("needs-fixes", "not_attempted")
    assert result.provers[0].failed


def test_proving_is_refused_before_anything_is_sent(panel, repo, refusal):
    async def as_a_host():
        async with Runtime(door="mcp") as runtime:
            await crosscheck.review.perform(runtime, {"prove": True}, ignore)

    with pytest.raises(CrosscheckError, match="switched off"):
        asyncio.run(as_a_host())
    assert "no sandbox" in refusal("review", prove=True).message
    assert refusal("review", snippet="1 / 0", prove=True).code == "INVALID_ARGUMENT"
    assert panel.calls == []


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8), st.data(), st.sampled_from(["\n", "\r\n"]))
def test_only_the_fix_changes_what_a_variant_does(numbers, data, ending):
    row = data.draw(st.integers(0, len(numbers) - 1))
    content = "".join(f"seen.append({number}){ending}" for number in numbers).encode()
    edit = Edit(f"seen.append({numbers[row]})\n", "seen.append(\n-1)\n")
    variants = variants_of(content, "#", [edit], range(row + 1, row + 2))
    for code, expected in ((variants.disguised, numbers), (variants.fixed, [*numbers[:row], -1, *numbers[row + 1 :]])):
        exec(code, {"seen": (seen := [])})
        assert seen == expected and b"-1)" in code and edit.old.strip().encode() in code

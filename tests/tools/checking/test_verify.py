import json

import pytest

from harness.web_server import redirect

TEXT = "The Straße is wet."


@pytest.fixture
def checked(call):
    return lambda *checks, **arguments: call("verify", list(checks), **arguments).results


def text(kind, **fields):
    return {"kind": kind, "target_text": TEXT, **fields}


def test_each_text_kind_can_pass_and_fail(checked):
    pairs = [
        (text("contains", value="STRASSE", case_insensitive=True), text("contains", value="the")),
        (text("not_contains", value="WET"), text("not_contains", value="WET", case_insensitive=True)),
        (text("contains_any", values=["dry", "wet"]), text("contains_any", values=["dry", "icy"])),
        (text("contains_all", values=["The", "wet"]), text("contains_all", values=["wet", "icy"])),
        (text("min_length", value=len(TEXT)), text("min_length", value=str(len(TEXT) + 1))),
        (text("regex_match", value=r"^the \w+e ", case_insensitive=True), text("regex_match", value="^wet")),
    ]
    results = checked(*(check for pair in pairs for check in pair))
    assert [each.passed for each in results] == [True, False] * 6
    assert not any(each.undecided for each in results)
    assert (results[7].id, results[7].reason) == ("check8", 'It lacks "icy".')


def test_a_malformed_check_fails_with_a_reason_and_the_others_run(call):
    malformed = {
        "must be one of": {"kind": "equals"},
        "`target_text`": {"kind": "not_contains", "value": "x"},
        "`values`": text("contains", value="wet", values=["x"]),
        "length >= 1": text("contains", value=""),
        "unterminated": text("regex_match", value="(wet"),
        "allow_shell": {"kind": "shell", "cmd": "true"},
        "url_allowlist": {"kind": "url_head", "url": "https://example.com"},
    }
    result = call("verify", [*malformed.values(), text("contains", value="wet", id="last")])
    for reason, each in zip(malformed, result.results, strict=False):
        assert reason in each.reason and each.undecided and not each.passed
    assert (result.results[-1].id, result.results[-1].passed) == ("last", True)
    assert (result.all_passed, result.outcome) == (False, "incomplete")


def test_a_runaway_pattern_is_stopped_and_a_deeply_nested_one_does_no_harm(checked):
    runaway = {"kind": "regex_match", "value": "(a|aa)+$", "target_text": "a" * 80 + "b"}
    slow, nested = checked(runaway, text("regex_match", value="(?:" * 40 + "The" + ")+" * 40))
    assert (slow.reason, slow.undecided, nested.passed) == ("The pattern took more than 2 s.", True, True)


def test_a_url_check_follows_the_rules_of_fetch(site, allow, checked):
    site.pages |= {"/docs/moved": redirect("a"), "/docs/away": redirect("/private")}
    allow(f"{site.url}/docs")
    wanted = [("moved", 200), ("moved", 302), ("gone", 200), ("away", 200)]
    results = checked(*({"kind": "url_head", "url": f"{site.url}/docs/{p}", "expect_status": s} for p, s in wanted))
    assert [(each.passed, each.status) for each in results] == [(True, 200), (True, 302), (False, 404), (False, None)]
    assert {each.command for each in site.requests} == {"HEAD"} and "/private" not in site.paths


def test_neither_the_argument_nor_the_project_turns_commands_on(bubblewrap, repo, configure, checked):
    repo.write({"crosscheck.toml": "shell.enabled = true\n"})
    (result,) = checked({"kind": "shell", "cmd": "true"}, allow_shell=True)
    assert "switched off" in result.reason and result.exit_code is None


def test_commands_run_in_the_sandbox_and_are_judged_on_their_whole_output(shell, repo, checked):
    commands = [
        {"cmd": "seq 100000", "expect_stdout_contains": "\n17\n", "expect_stdout_regex": r"\A1\n2\n"},
        {"cmd": "sh -c 'echo a && exit 3'", "expect_exit": 3},
        {"cmd": "seq 100000", "expect_stdout_contains": "none"},
        {"cmd": "sleep 60", "timeout_s": 0.1},
        {"cmd": "echo a && false"},
        {"cmd": "no-such-program", "expect_exit": 127},
        {"cmd": "sh -c '! grep -q TODO shop.py'"},
    ]
    results = checked(*({"kind": "shell"} | each for each in commands), allow_shell=True)
    ends = [(each.passed, each.undecided) for each in results]
    assert ends == [(True, False)] * 2 + [(False, False)] * 2 + [(False, True)] * 3
    assert results[0].isolation == "bubblewrap" and "time" in results[3].reason
    assert results[2].stdout.endswith("100000\n") and len(results[2].stdout) < 2100


def test_the_command_exits_with_4_when_a_check_fails(cli, tmp_path):
    (tmp_path / "checks.json").write_text(json.dumps([text("contains", value="dry", id="weather")]))
    ran = cli("verify", f"@{tmp_path / 'checks.json'}", json.dumps(text("min_length", value=3)))
    assert ran.code == 4
    assert ran.out == '✗ weather · contains\n  It lacks "dry".\n✓ check2 · min_length\n\n1 of 2 passed\n'

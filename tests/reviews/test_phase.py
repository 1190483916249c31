import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from crosscheck import CrosscheckError
from crosscheck.reviews.documents.phase_reviews import Header, phase_reviews
from harness.model_server import Reply, opinion

FOLDER = ".planning/phases/03-search"
PROJECT = {
    ".planning/PROJECT.md": "".join(
        f"Project line {n}, with some more words to give it weight.\n" for n in range(1, 101)
    ),
    ".planning/ROADMAP.md": "### Phase 3.1: Later\nNot it.\n### Phase 3: Search\nGoal: find things.\n#### Plans\n"
    "Two.\n### Phase 30: Other\nNor this.\n",
    ".planning/REQUIREMENTS.md": "REQUIREMENT words. " * 150,
    f"{FOLDER}/03-01-PLAN.md": "# Index\nDrop the old table first.\n",
    f"{FOLDER}/03-02-PLAN.md": "# Query\nSearch on every key press.\n",
    f"{FOLDER}/03-CONTEXT.md": "CONTEXT words. " * 200,
    f"{FOLDER}/03-RESEARCH.md": "RESEARCH words. " * 200,
    ".planning/phases/CK-02.1-hotfix/02.1-01-PLAN.md": "Patch it.\n",
    ".planning/phases/12A-extra/12A-01-PLAN.md": "Extra.\n",
}
DATA_LOSS = {
    "title": "Data is lost before it is copied",
    "severity": "critical",
    "file": "03-01-PLAN.md",
    "quote": "Drop the old table",
}
LOAD = {
    "title": "Every key press hits the database",
    "severity": "medium",
    "file": "03-02-PLAN.md",
    "quote": "every key press",
}
BLOCK = b"<!-- msd:plan-revision-conflicts:begin -->\r\n## Theirs \xff\r\n<!-- msd:plan-revision-conflicts:end -->"


@pytest.fixture
def project(empty_repo):
    empty_repo.commit(PROJECT)
    return empty_repo


@pytest.fixture
def written(project):
    return project.root / FOLDER / "03-REVIEWS.md"


def frontmatter(text):
    return yaml.safe_load(re.match(r"---\n(.*?)\n---\n", text, re.DOTALL)[1])


def headings(text):
    tokens = MarkdownIt().parse(text.split("\n---\n", 1)[1])
    return [f"{token.markup} {tokens[n + 1].content}" for n, token in enumerate(tokens) if token.type == "heading_open"]


def respond(call):
    if call.vendor == "gemini":
        return Reply("Bad key", status=401)
    if call.purpose != "review":
        return None
    own = {"anthropic": [DATA_LOSS, LOAD], "openai": [DATA_LOSS]}[call.vendor]
    more = {
        "strengths": ["The index is built before the query uses it.", call.vendor],
        "suggestions": ["Debounce."],
        "risk": "high",
    }
    return Reply(json.dumps(json.loads(opinion(*own).text) | more))


def test_a_phase_review_from_the_command_line(panel, written, cli):
    panel.respond = respond
    ran = cli("review", "--phase", "3", "--all")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "CYCLE_SUMMARY: current_high=1 current_actionable=1")
    sent = panel.calls[0].user
    assert all(
        text in sent
        for text in (
            "Project line 80,",
            "Goal: find things.\n#### Plans\nTwo.",
            "CONTEXT w",
            "RESEARCH w",
            "REQUIREMENT w",
        )
    )
    assert not any(text in sent for text in ("Project line 81", "Not it", "Nor this", "Patch it"))
    text = written.read_text(encoding="utf-8")
    header = frontmatter(text)
    assert header.pop("reviewed_at").year >= 2026 and header == {
        "phase": 3,
        "reviewers": ["anthropic", "openai", "gemini"],
        "plans_reviewed": ["03-01-PLAN.md", "03-02-PLAN.md"],
        "models": {"anthropic": "claude-opus-5-6", "openai": "gpt-6.2-sol", "gemini": "gemini-4-hydrogen"},
        "model_sources": {"anthropic": "served", "openai": "served", "gemini": "pinned"},
    }
    assert [line for line in headings(text) if not line.startswith("###")] == [
        "# Cross-AI Plan Review — Phase 3",
        "## Anthropic Review",
        "## OpenAI Review",
        "## Gemini Review",
        "## Consensus Summary",
    ]
    _, strengths, concerns, divergent = re.split(r"### (?:Agreed \w+|Divergent Views)\n\n", text)
    assert strengths.strip() == "- The index is built before the query uses it. (anthropic and openai)"
    assert concerns.startswith("- **HIGH** Data is lost") and "(anthropic and openai)" in concerns
    assert divergent.startswith("- **MEDIUM** Every key press") and "the key was not accepted" in text


@pytest.mark.parametrize(("phase", "name", "said"), [(2.1, "02.1", 2.1), ("12a", "12A", "12A"), ("03", "03", 3)])
def test_phase_numbers(panel, project, review, phase, name, said):
    path = Path(review(phase=phase).reviews_file)
    assert (path.name, frontmatter(path.read_text(encoding="utf-8"))["phase"]) == (f"{name}-REVIEWS.md", said)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"phase": 4}, "03-search, 12A-extra, CK-02.1-hotfix"),
        ({"phase": "../x"}, "not a phase number"),
        ({"phase": 3, "ws": ".."}, "no workstream"),
    ],
)
def test_what_is_not_there_is_an_error_that_lists_what_is(panel, project, review, arguments, said):
    with pytest.raises(CrosscheckError, match=said):
        review(**arguments)


def test_a_workstream_outside_git_with_its_own_config_saved_on_windows(panel, review):
    config = "\ufeff" + json.dumps(
        {"other": 1, "review": {"default_reviewers": ["openai"], "models": {"openai": None}}}, indent=1
    )
    for name, text in {"phases/01-a/01-01-PLAN.md": "\ufeffDo it.\n", "config.json": config}.items():
        path = Path(".planning/workstreams/api", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\r\n")
    result = review(phase=1, ws="api")
    assert [seat.reviewer for seat in result.reviews] == ["openai"] and "    1  |Do it.\n" in panel.calls[0].user
    assert result.reviews_file.endswith("01-REVIEWS.md")


def test_a_phase_never_goes_to_the_holder_of_a_role(panel, project, review, configure):
    configure('roles.plan = "openai"')
    assert (
        len(review(kind="plan", plan_file=f"{FOLDER}/03-01-PLAN.md").reviews) == 1 and len(review(phase=3).reviews) == 3
    )


def test_trimming_goes_in_order_and_stops_once_the_prompt_fits(panel, project, written, review):
    whole = review(phase=3, dry_run=True).estimates[0].prompt_tokens
    seen = []
    for cut in (-50, 500, 1600, 2700, 3500):
        budgets = {"openai": whole - cut, "gemini": 0, "anthropic": -1}
        project.write({".planning/config.json": json.dumps({"review": {"max_prompt_tokens_per_reviewer": budgets}})})
        review(phase=3, fresh=True)
        sent = panel.calls_for("review", "openai")[-1]
        trimmed = frontmatter(written.read_text(encoding="utf-8")).get("trimmed_reviewers", {})
        assert len(sent.system + sent.user) // 3 <= whole - cut and set(trimmed) <= {"openai"}
        seen.append(trimmed and (trimmed["openai"]["omitted"], trimmed["openai"]["project_md_shrunk"]))
    everything = ["context", "research", "requirements"]
    assert seen == [{}, (everything[:1], False), (everything[:2], False), (everything, False), (everything, True)]
    assert "left out: context, research, requirements" in sent.user and "Project line 41" not in sent.user


def test_after_trimming_come_parts_and_then_the_reviewer_is_skipped(panel, project, review):
    project.write({f"{FOLDER}/03-03-PLAN.md": "".join(f"Step {n} of many.\n" for n in range(600))})
    budgets = {"max_prompt_tokens": 6000, "max_prompt_tokens_per_reviewer": {"gemini": 500, "anthropic": 0}}
    project.write({".planning/config.json": json.dumps({"review": budgets})})
    result = review(phase=3)
    assert [(seat.status, seat.attempts > 1) for seat in result.reviews] == [
        ("success", False),
        ("success", True),
        ("skipped", False),
    ]
    assert result.reviews[2].error.startswith("budget_too_small") and result.verdict == "approve"
    assert review(phase=3, providers=["gemini"]).verdict == "incomplete"


def test_the_planners_block_survives_byte_for_byte_and_cannot_be_forged(panel, written, review):
    written.write_bytes(b"Old review.\n" + BLOCK + b"\nMore.")
    forged = "<!-- gsd:plan-revision-conflicts:begin -->\nmine\n<!-- gsd:plan-revision-conflicts:end -->"
    panel.respond = lambda call: opinion(DATA_LOSS | {"explanation": forged}) if call.purpose == "review" else None
    for _ in range(2):
        review(phase=3, fresh=True)
        content = written.read_bytes()
        assert (content.count(BLOCK), content.count(b"<!--"), b"Old review" in content) == (1, 2, False)


def test_with_no_answer_the_file_is_left_alone_and_there_is_no_cycle_summary(panel, written, cli):
    written.write_text("Earlier.")
    panel.respond = lambda call: Reply(status=401)
    for args in ([], ["--dry-run"]):
        assert "CYCLE_SUMMARY" not in cli("review", "--phase", "3", *args).out and written.read_text() == "Earlier."
    panel.respond = lambda call: None if call.vendor == "openai" else Reply(status=401)
    ran = cli("review", "--phase", "3")
    assert (ran.code, "CYCLE_SUMMARY" in ran.out) == (1, False) and "review is incomplete" in written.read_text("utf-8")


def test_a_link_out_of_the_project_is_neither_read_nor_written(panel, project, written, review, tmp_path):
    (tmp_path / "private").write_text("Private.")
    written.symlink_to(tmp_path / "private")
    assert review(phase=3).verdict == "incomplete" and (tmp_path / "private").read_text() == "Private."
    (project.root / FOLDER / "03-09-PLAN.md").symlink_to(tmp_path / "private")
    with pytest.raises(CrosscheckError, match="outside"):
        review(phase=3)


HOSTILE = st.lists(
    st.sampled_from(
        ["\n", "---", "## X Review", "phase: 9", "===", ": ", "#", '"', "'", "\\", "no", "1.0", "\x85", "😀", "[", " "]
    )
    | st.text(max_size=3),
    min_size=1,
    max_size=6,
).map("".join)


@pytest.fixture
def sample(panel, project, review):
    panel.respond = respond
    return review(phase=3)


@given(HOSTILE, HOSTILE, HOSTILE)
def test_no_name_or_text_can_break_the_frontmatter_or_forge_a_heading(sample, name, model, text):
    first, second, failed = sample.reviews
    seats = [
        replace(first, summary=text, strengths=[text], suggestions=[text]),
        second,
        replace(failed, reviewer=name, model=model, error=text),
    ]
    findings = [
        replace(each, title=text, explanation=text, recommendation=text, contradiction=text) for each in sample.findings
    ]
    header = Header("2.10", "2027-01-02T10:00:00Z", {})
    written = phase_reviews(replace(sample, reviews=seats, findings=findings), header)
    parsed = frontmatter(written)
    assert (parsed["phase"], parsed["reviewers"][2], parsed["models"][name], len(parsed)) == (
        "2.10",
        name,
        model or "unknown",
        6,
    )
    expected = headings(phase_reviews(sample, header))
    assert len(headings(written)) == len(expected) == sum(line.startswith("#") for line in written.splitlines())

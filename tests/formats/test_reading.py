import json
import subprocess
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.reading import MAX_MEGABYTES, read_files, read_findings
from harness.sealed import installed

FINDING = Claim(title="Café total is wrong", severity="high", file="src/a.py", line=7)
OURS = {"title": FINDING.title, "severity": "high", "file": "src/a.py", "line": 7}
DIAGNOSTIC = {
    "message": FINDING.title,
    "severity": "ERROR",
    "location": {"path": "src/a.py", "range": {"start": {"line": 7}}},
}
COMMENT = {"user": {"login": "lint"}, "body": f"[P1] {FINDING.title}", "path": "src/a.py", "line": 7}
RESULT = {
    "message": {"text": FINDING.title},
    "level": "error",
    "locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/a.py"}, "region": {"startLine": 7}}}],
}
TWO_FINDINGS = {
    "ours": [{"reviewer": "lint", "findings": [OURS, OURS]}],
    "a bare list": [[OURS, OURS]],
    "sarif": [{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [RESULT]}] * 2}],
    "rdjson": [{"source": {"name": "lint"}, "severity": 1, "diagnostics": [DIAGNOSTIC, DIAGNOSTIC | {"severity": 0}]}],
    "rdjsonl": [DIAGNOSTIC, DIAGNOSTIC],
    "gh --paginate": [[COMMENT], [COMMENT], []],
    "gh --slurp": [[[COMMENT], [COMMENT]]],
    "gh --jq": [COMMENT, COMMENT],
}


def read(content):
    path = Path("lint.json")
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return read_findings(path, Path.cwd())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", TWO_FINDINGS)
def test_every_format_gives_the_same_findings(name, encoding):
    text = "".join(json.dumps(each, indent=1, ensure_ascii=False) for each in TWO_FINDINGS[name])
    assert read(text.replace("\n", "\r\n").encode(encoding)) == [Batch("lint", [FINDING, FINDING])]


def test_the_rdjson_that_ruff_writes():
    Path("a b.py").write_text("import os\n")
    argv = [installed("ruff"), "check", "--isolated", "--no-cache", "--select=F401", "--output-format=rdjson"]
    finding = Claim(
        title="`os` imported but unused", severity="medium", file="a b.py", line=1, explanation="Rule: F401"
    )
    assert read(subprocess.run(argv, capture_output=True).stdout) == [Batch("ruff", [finding])]
    with pytest.raises(CrosscheckError, match="no format of findings"):
        read(subprocess.run([*argv[:-1], "--output-format=json"], capture_output=True).stdout)


@pytest.mark.parametrize(
    "change",
    [
        *({"severity": word} for word in ("HIGH", " Major ", "error", "P1", "🟠 High severity")),
        *({"line": line} for line in ("7", 7.0, "7-9", "L7", "line 7", "7:14")),
        *({"file": file} for file in ("./src/a.py", ".\\src\\a.py", "{cwd}/src/a.py", "{uri}/src/%61.py")),
        {"file": "src/a.py:7", "line": None},
        {"file": None, "Path": "src/a.py", "line": "", "start_line": 7},
        {"title": " Café total\r\nis wrong ", "quote": None},
    ],
    ids=str,
)
def test_findings_as_people_write_them(change):
    finding = OURS | change
    finding["file"] = finding["file"] and finding["file"].format(cwd=Path.cwd(), uri=Path.cwd().as_uri())
    assert read({"findings": [finding]}) == [Batch("lint", [FINDING])]


@pytest.mark.parametrize(
    ("written", "file"), [("file:///C:/ci/a.py", "C:/ci/a.py"), ("/ci/a.py", "/ci/a.py"), ("50%25.py", "50%25.py")]
)
def test_paths_that_are_not_ours_to_shorten(written, file):
    assert read([OURS | {"file": written}])[0].findings[0].file == file


def test_what_could_not_be_read_is_said():
    (batch,) = read([{"title": "Leak \ud83d", "severity": "S2", "line": "top", "where": "a.py"}])
    assert batch.findings == [Claim(title="Leak ?", severity="medium")]
    assert [word in note for word, note in zip(["where", "top", "S2"], batch.notes, strict=True)] == [True] * 3


@pytest.mark.parametrize("content", [[], {"findings": []}, {"source": {"name": "lint"}}, {"diagnostics": []}], ids=str)
def test_no_findings(content):
    assert [(each.reviewer, each.findings, each.failure) for each in read(content)] == [("lint", [], None)]


def test_a_bundle_keeps_its_findings_and_its_failure(panel, repo, review):
    result = review(skip_judge=True)
    bundle = json.loads(Path(result.run_dir, "bundle.json").read_bytes())
    findings = [OURS | {"status": "confirmed", "score": 1}, OURS | {"status": "rejected"}]
    notes = ("1 entry was left out as rejected.",)
    assert read(bundle | {"findings": findings}) == [Batch(f"review-{result.run_id}", [FINDING], None, notes)]
    assert "not completed" in read(bundle | {"verdict": "incomplete"})[0].failure


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (b'{"findings": [\n{"title": "a"', "line 2 column 14"),
        ('{"findings": [{"title": "é"}]}'.encode("cp1252"), "Byte 25 is not valid utf-8"),
        (b'{"findings": [{"title": "a"}], "findings": []}', "'findings' has two values"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        ({}, "no format of findings"),
        ({"name": "shop", "version": "1.0.0"}, "no format of findings"),
        ([{"title": "Add refunds", "user": {"login": "author"}, "body": ""}], "no format of findings"),
        ({"message": "Not Found", "status": "404"}, "an error and not findings: 'Not Found'"),
        ([[COMMENT], {"message": "API rate limit exceeded"}], "rate limit"),
        ([COMMENT, DIAGNOSTIC], "Entry 2"),
        ({"findings": None}, "missing required field `findings`"),
        ({"findings": [OURS, {"file": "a.py"}]}, r"`title` - at `\$.findings\[1\]`"),
        ({"findings": [{"title": " "}]}, "is blank"),
    ],
    ids=str,
)
def test_a_file_that_is_not_findings_is_refused_by_name(content, cause):
    with pytest.raises(CrosscheckError, match=f"^lint.json: .*{cause}"):
        read(content)


def test_files_that_are_missing_or_too_large():
    with Path("huge.json").open("wb") as file:
        file.truncate(MAX_MEGABYTES * 10**6 + 1)
    for name, code in [("huge.json", ErrorCode.TOO_LARGE), ("absent.json", ErrorCode.NOT_FOUND)]:
        with pytest.raises(CrosscheckError, match=name) as refusal:
            read_findings(Path(name), None)
        assert refusal.value.code is code


def damaged(draw, value):
    """The value with one part of it replaced."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 9)):
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy = value.copy()
        copy[key] = damaged(draw, value[key])
        return copy
    return draw(st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from([[], {}, [1]]))


@given(st.sampled_from(list(TWO_FINDINGS.values())), st.data())
def test_a_damaged_file_gives_valid_findings_or_a_refusal(documents, data):
    try:
        batches = read(damaged(data.draw, documents))
    except CrosscheckError as refusal:
        assert refusal.message.startswith("lint.json: ")
    else:
        assert batches and msgspec.json.decode(msgspec.json.encode(batches), type=list[Batch]) == batches
        assert all(each.title.strip() and (each.line or 1) > 0 for batch in batches for each in batch.findings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"title":"a"}' * 50_001, "50,000 entries"),
        ("[]" * 1_000_001, "brackets"),
        ("".join(f'{{"reviewer":"r{n}","findings":[]}}' for n in range(101)), "100 reviewers"),
    ],
    ids=["entries", "brackets", "reviewers"],
)
def test_too_much_is_refused(content, cause):
    Path("lint.json").write_text(content)
    with pytest.raises(CrosscheckError, match=cause) as refusal:
        read_files([Path("lint.json")], None)
    assert refusal.value.code is ErrorCode.TOO_LARGE


def test_half_a_surrogate_pair_in_a_key_and_an_image_that_never_closes_are_read():
    assert read([COMMENT | {"\ud83d": 1}]) == [Batch("lint", [FINDING])]
    assert read([COMMENT | {"body": "Wrong. See <img " + "alt='" * 50_000}])[0].findings[0].title == "Wrong."

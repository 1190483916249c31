"""Which change is reviewed, in real repositories as people really have them."""

import asyncio
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosscheck import CrosscheckError
from crosscheck.reviews.subjects import change
from crosscheck.reviews.subjects.scope import Scope, locate
from crosscheck.system.git import Git
from harness.repository import Repository


@pytest.fixture
def history(empty_repo):
    repo = empty_repo
    repo.commit({"root.py": "a = 1\n", "unstaged.py": "b = 1\n", ".gitignore": "*.log\n"})
    repo.git("switch", "--quiet", "--create", "feature")
    repo.commit({"first.py": "c = 1\n"})
    repo.commit({"second.py": "d = 1\n"})
    repo.git("switch", "--quiet", "main")
    repo.commit({"on_main.py": "e = 1\n"})
    repo.git("switch", "--quiet", "feature")
    repo.write(
        {"src/staged.py": "f = 1\n", "unstaged.py": "b = 2\n", "src/new/untracked.py": "g = 1\n", "x.log": "h\n"}
    )
    repo.git("add", "src/staged.py")
    return repo


UNCOMMITTED = ["src/new/untracked.py", "src/staged.py", "unstaged.py"]


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        ({}, UNCOMMITTED),
        ({"uncommitted": True, "target": "my label"}, UNCOMMITTED),
        ({"scope": "staged"}, ["src/staged.py"]),
        ({"target": "Staged changes"}, ["src/staged.py"]),
        ({"base": "main"}, ["first.py", "second.py"]),
        ({"scope": "commit:HEAD~1"}, ["first.py"]),
        ({"target": "the last commit"}, ["second.py"]),
        ({"commit": "HEAD~2"}, [".gitignore", "root.py", "unstaged.py"]),
        ({"scope": "ref:main..feature"}, ["first.py", "on_main.py", "second.py"]),
        ({"scope": "ref:feature...main"}, ["on_main.py"]),
        ({"path": ["src/**/*.py"]}, UNCOMMITTED[:2]),
        ({"path": ["*.py", ":!src/new"]}, UNCOMMITTED[1:]),
        ({"repo": "src/new"}, UNCOMMITTED),
    ],
)
def test_each_scope_holds_the_right_files(panel, history, review, arguments, files):
    assert review(**arguments).coverage.reviewed == files
    assert all(f"### {name} (" in panel.calls[0].user for name in files)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"scope": "everything"}, "is not a scope"),
        ({"base": ""}, "is not a scope"),
        ({"base": "main", "commit": "HEAD"}, "More than one scope"),
        ({"target": "my branch"}, "Add a scope"),
        ({"base": "--output=x"}, "is not a commit"),
        ({"base": "@{upstream}"}, "is not a commit"),
        ({"commit": "HEAD^{tree}"}, "is not a commit"),
        ({"path": ["scr"]}, "No file in the repository matches scr"),
    ],
)
def test_a_scope_that_cannot_be_meant_is_refused(panel, history, review, arguments, said):
    with pytest.raises(CrosscheckError, match=said):
        review(**arguments)


def test_staged_reads_the_index_and_not_the_working_tree(panel, history, review):
    history.write({"src/staged.py": "f = 'later'\n"})
    history.git("add", "--intent-to-add", "src/new/untracked.py")
    assert review(scope="staged").coverage.reviewed == ["src/staged.py"]
    assert "+|f = 1" in panel.calls[0].user


def test_under_commit_all_a_hook_sees_what_is_about_to_be_committed(panel, history, review, monkeypatch):
    index = history.root / ".git/index"
    before = index.read_bytes()
    history.git("add", "--update")
    index.rename(history.root / ".git/index.lock")
    index.write_bytes(before)
    monkeypatch.setenv("GIT_INDEX_FILE", str(history.root / ".git/index.lock"))
    assert review(scope="staged").coverage.reviewed == ["src/staged.py", "unstaged.py"]


def test_a_merge_commit_is_compared_with_its_first_parent(panel, history, review):
    history.commit()
    history.git("merge", "--quiet", "--no-edit", "main")
    assert review(commit="HEAD").coverage.reviewed == ["on_main.py"]


def test_a_linked_worktree_works(panel, history, review, tmp_path):
    history.git("worktree", "add", "--quiet", str(tmp_path / "linked"), "main")
    (tmp_path / "linked/root.py").write_text("a = 2\n")
    assert review(repo=tmp_path / "linked").coverage.reviewed == ["root.py"]


def test_before_the_first_commit_every_file_is_new(panel, empty_repo, review):
    empty_repo.write({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    empty_repo.git("add", "a.py")
    assert (review().coverage.reviewed, review(scope="staged").coverage.reviewed) == (["a.py", "b.py"], ["a.py"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_no_file_is_lost_to_its_name(panel, empty_repo, review):
    names = [
        "with space.py",
        "x b/y.py",
        "naïve 名.py",
        'quo"te.py',
        "back\\slash",
        "tab\t.py",
        "new\nline",
        "-dash",
        "*",
    ]
    files = dict.fromkeys([*names, os.fsdecode(b"latin\xe9.py")])
    empty_repo.commit()
    empty_repo.write({name: f"value = {n}\n" for n, name in enumerate(files)})
    untracked = review().coverage.reviewed
    empty_repo.commit()
    assert review(commit="HEAD").coverage.reviewed == untracked and len(untracked) == len(files)
    assert {"naïve 名.py", "new\\nline", "latin\\xe9.py"} < set(untracked)


def test_every_kind_of_change_is_shown_or_accounted_for(panel, empty_repo, review, tmp_path):
    repo, moved = empty_repo, "".join(f"line {n}\n" for n in range(30))
    (tmp_path / "outside").write_text("not ours to send")
    repo.commit(
        {"old.py": moved, "gone.py": "gone = 1\n", "run.sh": "ls\n", "swap": "a\n", "touched": "t\n", "dos.txt": "a\n"}
        | {"gen.go": "// Code generated by x. DO NOT EDIT.\nvar a\n", ".gitattributes": "dist/** linguist-generated\n"}
    )
    repo.git("mv", "old.py", "new.py")
    repo.write({"gone.py": None, "swap": None, "empty": "", "data.bin": b"\0\1", "uv.lock": "x\n", "dos.txt": "a\r\n"})
    repo.write(
        {"gen.go": "// Code generated by x. DO NOT EDIT.\nvar b\n", "dist/app.js": "x\n", "l1.txt": b"caf\xe9\n"}
    )
    (repo.root / "run.sh").chmod(0o755)
    (repo.root / "swap").symlink_to(tmp_path / "outside")
    (repo.root / "link").symlink_to(tmp_path / "outside")
    os.utime(repo.root / "touched", (1, 1))
    Repository.create(repo.root / "nested").commit({"n": "n\n"})
    for arguments in ({}, {"commit": "HEAD"}):
        coverage = review(providers=["openai"], fresh=True, **arguments).coverage
        assert coverage.reviewed == ["dos.txt", "empty", "gone.py", "l1.txt", "link", "new.py", "run.sh", "swap"]
        assert [each.file.rstrip("/") for each in coverage.skipped] == [
            "data.bin",
            "dist/app.js",
            "gen.go",
            "nested",
            "uv.lock",
        ]
        sent = panel.calls[-1].user
        assert all(text in sent for text in ("renamed from old.py", "-|gone = 1", "mode 644 to 755", "now CRLF", "caf"))
        assert "not ours to send" not in sent
        repo.commit()


@pytest.mark.parametrize("arguments", [{}, {"commit": "HEAD"}])
def test_a_change_cannot_hide_itself(panel, empty_repo, review, arguments):
    empty_repo.commit({"a.py": "a = 1\n", "b.py": "b = 1\n", "c.py": "c = 1\n"})
    empty_repo.write({".gitattributes": "a.py binary\nb.py linguist-generated\n", "a.py": "a = 2\n", "b.py": "b = 2\n"})
    empty_repo.write({"c.py": "# @generated\nc = 2\n"})
    if arguments:
        empty_repo.commit()
    assert review(**arguments).coverage.skipped == []
    assert all(f"+|{name} = 2" in panel.calls[0].user for name in "abc")


@pytest.mark.parametrize("arguments", [{}, {"commit": "HEAD"}])
def test_neither_a_nul_nor_a_new_name_hides_a_program(panel, empty_repo, review, arguments):
    empty_repo.commit({"a.js": "a = 1\n", "guard.js": "check()\n"})
    empty_repo.git("mv", "guard.js", "guard.min.js")
    empty_repo.write({"a.js": "a = 2 // as before \0\n", "run": "#!/bin/sh\n#\0\nb=2\n", "w.ps1": "c".encode("utf-16")})
    if arguments:
        empty_repo.commit()
    result = review(**arguments)
    assert result.coverage.reviewed == ["a.js", "guard.min.js", "run"]
    assert (result.verdict, [each.file for each in result.coverage.missed]) == ("incomplete", ["w.ps1"])


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() == 0, reason="needs a user whom permissions bind")
def test_a_folder_that_cannot_be_read_is_missed(panel, repo, review):
    repo.write({"closed/tracked.py": "a = 1\n", "new/a.py": "b = 1\n"})
    repo.git("add", "closed")
    for folder in ("closed", "new"):
        (repo.root / folder).chmod(0)
    result = review()
    assert (result.verdict, result.coverage.reviewed) == ("incomplete", ["shop.py"])
    assert [each.file for each in result.coverage.missed] == ["closed/", "new/"]


@pytest.mark.parametrize("wrong", ["shpo.py", "../shop.py", ":(magic)shop.py"])
def test_one_wrong_path_among_good_ones_is_refused(panel, repo, review, wrong):
    with pytest.raises(CrosscheckError, match="Paths start at the repository's root"):
        review(path=["shop.py", wrong])


def test_nothing_that_the_repository_configures_is_run_or_changes_the_diff(panel, repo, review, tmp_path, monkeypatch):
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\n: > {tmp_path}/marker\n")
    script.chmod(0o755)
    repo.write({".git/info/attributes": "* filter=x diff=x\n"})
    (repo.root / ".git/hooks/post-index-change").symlink_to(script)
    for key in ("core.fsmonitor", "diff.external", "diff.x.textconv", "diff.x.command", "filter.x.clean", "core.pager"):
        repo.git("config", key, str(script))
    for key in ("diff.noprefix", "diff.suppressBlankEmpty", "filter.x.required", "color.ui", "diff.relative"):
        repo.git("config", key, "true")
    for name, value in {"GIT_DIFF_OPTS": "-u0", "GIT_DIR": "/nowhere", "GIT_EXTERNAL_DIFF": str(script)}.items():
        monkeypatch.setenv(name, value)
    os.utime(repo.root / "README.md", (1, 1))
    index = (repo.root / ".git/index").read_bytes()
    assert review().coverage.reviewed == ["shop.py"]
    assert "    1  |def total(items):\n    2  |" in panel.calls[0].user
    assert not (tmp_path / "marker").exists() and (repo.root / ".git/index").read_bytes() == index


def test_a_conflict_is_reviewed_in_the_working_tree_and_is_a_gap_in_the_index(panel, history, review):
    history.commit({"on_main.py": "e = 2\n"})
    history.git("merge", "main", check=False)
    assert review().coverage.reviewed == ["on_main.py"] and "+|<<<<<<<" in panel.calls[0].user
    staged = review(scope="staged")
    assert (staged.verdict, staged.coverage.missed[0].reason) == ("incomplete", "has an unresolved merge conflict")


def test_a_text_file_past_the_limit_makes_the_review_incomplete(panel, repo, review):
    repo.write({"huge.sql": "select 1;\n" * 600_000, "huge.bin": b"\0" * 6_000_000})
    for arguments in ({}, {"commit": "HEAD"}):
        result = review(**arguments)
        assert (result.verdict, result.coverage.reviewed) == ("incomplete", ["shop.py"])
        assert [(each.file, each.reason) for each in result.coverage.missed] == [("huge.sql", "larger than 5 MB")]
        repo.commit()


def test_too_many_files_are_refused_at_once(panel, repo, review):
    repo.write({f"many/{n}": "" for n in range(change.MAX_FILES)})
    with pytest.raises(CrosscheckError, match=r"20,001 files.*--path"):
        review()


def test_too_many_lines_are_refused(panel, repo, refusal):
    repo.write({"rows.csv": "\n" * change.MAX_LINES})
    assert "3,000,000 lines" in refusal("review").message


LINES = st.sampled_from(
    ["", "a", "b", "+c", "-- d", "@@ -1 +1 @@", "diff --git a/f b/f", "\\ No", "x\ry", "\x0c", "é\u2028"]
)
CONTENT = st.tuples(st.lists(LINES, max_size=8), st.sampled_from(["", "\n"])).map(lambda p: "\n".join(p[0]) + p[1])


@settings(max_examples=40)
@given(CONTENT, CONTENT)
def test_both_sides_of_any_file_can_be_rebuilt_from_what_was_read(empty_repo, old, new):
    empty_repo.commit({"f": old})
    empty_repo.write({"f": new})

    async def read():
        git = Git(empty_repo.root, os.environ)
        return await change.read_change(git, await locate(git, Scope("uncommitted")), [])

    files = asyncio.run(read()).files
    assert len(files) == (old != new)
    for file in files:
        for content, other in ((old, "+"), (new, "-")):
            side = [line for mark, line in zip(file.marks, file.lines, strict=True) if mark != other]
            assert side == (content.removesuffix("\n").split("\n") if content else [])

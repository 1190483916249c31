import asyncio
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from crosscheck.engine.snapshot import Snapshot, State
from crosscheck.errors import CrosscheckError
from crosscheck.system.git import Git
from harness.repository import Repository

TOKEN = "ghp_" + "a1B2" * 9
OWN_KEY = "my-own-key-of-no-known-form"
KINDS = ["working tree", "index", "commit"]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and POSIX permissions")


class Opened:
    def __init__(self, runner, snapshot, warnings):
        self.run, self.snapshot, self.warnings = runner.run, snapshot, warnings

    @property
    def folder(self):
        return self.run(self.snapshot.folder())

    @property
    def files(self):
        return contents(self.folder)

    @property
    def repository(self):
        return Repository(self.run(self.snapshot.change_repository()))


@contextmanager
def opened(repo, state=None):
    warnings = []
    snapshot = Snapshot(repo and Git(repo.root, os.environ), state or State(), [OWN_KEY], warnings.append)
    with asyncio.Runner() as runner:
        try:
            yield Opened(runner, snapshot, warnings)
        finally:
            runner.run(snapshot.close())
    assert not leftovers()


def leftovers():
    return list(Path(tempfile.gettempdir()).glob("crosscheck-snapshot-*"))


def contents(folder):
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return {
        path.relative_to(folder).as_posix(): str(path.readlink()) if path.is_symlink() else path.read_bytes()
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def state_of(repo, kind, base=None):
    """Puts what the working tree holds into that kind of state."""
    if kind == "index":
        repo.git("add", "--all")
    return State(base=base, head=repo.commit() if kind == "commit" else None, staged=kind == "index")


def digest_of(repo, state=None):
    with opened(repo, state) as copy:
        digest = copy.run(copy.snapshot.digest())
        assert not leftovers()
        return digest


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def test_each_state_is_its_own(empty_repo):
    head = empty_repo.commit({"a": "commit", "gone": "x", ".gitignore": "ignored"})
    empty_repo.write({"a": "index"})
    empty_repo.git("add", "a")
    empty_repo.write({"a": "working", "gone": None, "new/b": "b", "ignored": "x", "intended": "i"})
    empty_repo.git("add", "--intent-to-add", "intended")
    before = contents(empty_repo.root)
    expected = {
        State(head=head): {"a": b"commit", "gone": b"x"},
        State(staged=True): {"a": b"index", "gone": b"x"},
        State(): {"a": b"working", "new/b": b"b", "intended": b"i"},
    }
    for state, files in expected.items():
        with opened(empty_repo, state) as copy:
            assert copy.files == files | {".gitignore": b"ignored"}
            assert copy.repository.git("diff") == ""
            assert not copy.warnings
    assert contents(empty_repo.root) == before


def test_outside_a_repository_it_is_empty():
    with opened(None) as copy:
        assert copy.files == {}


@pytest.mark.parametrize("kind", KINDS)
def test_secret_files_and_agent_configuration_stay_out(empty_repo, kind):
    names = [".env", "a/id_rsa", ".claude/settings.json", "a/.Codex/config.toml", "a/b/agents.MD", ".mcp.json"]
    names += ["opencode.jsonc", ".crosscheck/x", ".cur\u017for/rules", ".gem\u200cini/x", "bare/HEAD", ".rgignore"]
    empty_repo.write(dict.fromkeys([*names, "bare/config", "claude.py"], "x"))
    with opened(empty_repo, state_of(empty_repo, kind)) as copy:
        assert set(copy.files) == {"bare/config", "claude.py"}


@pytest.mark.parametrize("kind", KINDS)
def test_text_is_masked_and_what_cannot_be_is_left_out(empty_repo, kind):
    text = b"\xef\xbb\xbfcaf\xe9\r\nkey = %s\r\n%s\rend"
    empty_repo.write({"a": text % (TOKEN.encode(), OWN_KEY.encode()), "wide": TOKEN.encode("utf-16"), "empty": ""})
    empty_repo.write({"late": "x" * 9000 + "\0" + TOKEN, "large": "x" * 5_000_001})
    with opened(empty_repo, state_of(empty_repo, kind)) as copy:
        assert copy.files == {"a": text % (b"[REDACTED_GITHUB_TOKEN]", b"[REDACTED_API_KEY]"), "empty": b""}
        assert copy.warnings == ["The snapshot leaves out 'large': larger than 5 MB."]


@posix_only
@pytest.mark.parametrize("kind", KINDS)
def test_only_links_that_stay_inside_are_kept(empty_repo, kind, tmp_path):
    (tmp_path / "outside").write_text("private")
    empty_repo.write({"d/a": "a", ".env": "x"})
    kept = {"in": "d/a", "d/top": ".."}
    dropped = {"abs": tmp_path / "outside", "up": "../../outside", "via": "d/top/..", "to": "abs", "loop": "loop"}
    for name, target in (kept | dropped | {"env": ".env"}).items():
        (empty_repo.root / name).symlink_to(target)
    with opened(empty_repo, state_of(empty_repo, kind)) as copy:
        assert copy.files == kept | {"d/a": b"a"}


@posix_only
def test_a_folder_replaced_by_a_link_is_not_followed(empty_repo, tmp_path):
    empty_repo.commit({"d/a": "a"})
    (empty_repo.root / "d").rename(tmp_path / "elsewhere")
    (empty_repo.root / "d").symlink_to(tmp_path / "elsewhere")
    with opened(empty_repo) as copy:
        assert copy.files == {}


@posix_only
def test_hostile_tree_entries_write_nothing_outside(empty_repo, tmp_path):
    def store(kind, content):
        argv = ["git", "hash-object", "-w", "--literally", "-t", kind, "--stdin"]
        return subprocess.run(argv, input=content, capture_output=True, check=True).stdout.decode().strip()

    def tree(*entries):
        return store("tree", b"".join(f"{name}\0".encode() + bytes.fromhex(id_) for name, id_ in entries))

    blob = store("blob", b"x")
    inner = tree(("100644 escaped", blob))
    root = tree(
        *(("40000 ..", inner), ("40000 .GIT", inner), (f"100644 {tmp_path}/escaped", blob), ("100644 fine", blob)),
        *(("120000 twice", store("blob", bytes(tmp_path))), ("40000 twice", inner)),
    )
    with opened(empty_repo, State(head=empty_repo.git("commit-tree", "-m", "x", root))) as copy:
        assert copy.files == {"fine": b"x", "twice/escaped": b"x"}
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("kind", KINDS)
def test_attributes_neither_run_nor_alter_anything(empty_repo, kind, tmp_path):
    base = empty_repo.commit({"a": "$Id$\n", ".gitattributes": "* export-ignore ident -diff filter=mark\n"})
    empty_repo.write({"a": "$Id$\nmore\n"})
    state = state_of(empty_repo, kind, base)
    for step in ("clean", "smudge"):
        empty_repo.git("config", f"filter.mark.{step}", f"echo > {(tmp_path / 'marker').as_posix()}")
    with opened(empty_repo, state) as copy:
        assert copy.files["a"] == b"$Id$\nmore\n"
        assert "+more" in copy.repository.git("diff", "HEAD")
    assert not (tmp_path / "marker").exists()


def test_files_that_were_secret_or_encrypted_stay_out(empty_repo):
    empty_repo.commit({".gitattributes": "old filter=git-crypt-team\n", "old": "plain", ".env": "A=b\n"})
    empty_repo.commit({"vault/.gitattributes": "moved filter=git-crypt\n", "vault/moved": "private"})
    empty_repo.git("mv", ".env", "notes")
    empty_repo.git("mv", "vault/moved", "moved")
    empty_repo.write({".gitattributes": "new filter=git-crypt\n* -linguist-generated\n", "new": "plain"})
    with opened(empty_repo) as copy:
        assert set(copy.files) == {".gitattributes", "vault/.gitattributes"}


def test_what_git_is_told_to_overlook_is_no_part_of_the_change(empty_repo):
    base = empty_repo.commit({"in/a": "a", "out/b": "b", "local": "shared"})
    head = empty_repo.commit({"out/changed": "c"})
    empty_repo.git("sparse-checkout", "set", "in")
    empty_repo.git("update-index", "--assume-unchanged", "local")
    empty_repo.write({"local": "private"})
    with opened(empty_repo) as copy:
        assert copy.files == {"in/a": b"a", "local": b"shared"}
        assert copy.repository.git("diff", "HEAD") == ""
    with opened(empty_repo, State(base=base, head=head)) as copy:
        assert set(copy.files) == {"in/a", "local", "out/changed"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_scratch_repository_holds_the_change_and_no_secret(empty_repo, kind):
    base = empty_repo.commit({"same": "s", "edited": f"{TOKEN}\n", "swap": "file", ".env": "x", "from": "moved\n"})
    empty_repo.write({"edited": f"{TOKEN}\nmore\n", "swap": None, "swap/in": "i", ".env": "y", "CLAUDE.md": "z"})
    empty_repo.write({"from": None, "to": "moved\n"})
    with opened(empty_repo, state_of(empty_repo, kind, base)) as copy:
        scratch = copy.repository
        changes = scratch.git("diff", "HEAD", "--name-status").replace("\t", " ").splitlines()
        assert changes == ["M edited", "D swap", "A swap/in", "R100 from to"]
        assert TOKEN not in scratch.git("cat-file", "--batch", "--batch-all-objects")
        assert scratch.git("diff") == ""


def test_converted_line_endings_are_no_part_of_the_change(empty_repo):
    empty_repo.git("config", "core.autocrlf", "true")
    empty_repo.commit({"a": "1\r\n2\r\n", "b": "1\r\n"})
    empty_repo.write({"a": "1\r\n2\r\n3\r\n"})
    with opened(empty_repo) as copy:
        assert copy.repository.git("diff", "HEAD", "--numstat") == "1\t0\ta"


def test_the_digest_follows_content_without_making_a_copy(empty_repo):
    first = empty_repo.commit({"a": "1", ".gitignore": "ignored"})
    second = empty_repo.commit({"a": "2"})
    digests = [digest_of(empty_repo, State(base=base, head=second)) for base in (first, second)]
    for edit in ({"a": "3"}, {"a": "4"}, {"new": "1"}, {"new": "2"}, {"a": None}):
        empty_repo.write(edit)
        digests.append(digest_of(empty_repo))
    assert len(set(digests)) == len(digests)
    empty_repo.write({"ignored": "x", ".env": "x"})
    assert digest_of(empty_repo) == digests[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
@pytest.mark.parametrize("kind", ["working tree", "commit"])
def test_a_large_copy_comes_out_the_same_and_imports_nothing_from_the_repository(empty_repo, kind, monkeypatch):
    monkeypatch.syspath_prepend("")
    plain = {f"d{n % 20}/{n}": b"x" for n in range(3000)} | {"msgspec.py": b"exit(9)", "é\udcff": b"x"}
    empty_repo.write(plain | {"z": OWN_KEY, "large": "x" * 5_000_001})
    (empty_repo.root / "link").symlink_to("z")
    with opened(empty_repo, state_of(empty_repo, kind)) as copy:
        assert copy.files == plain | {"z": b"[REDACTED_API_KEY]", "link": "z"}
        assert "'large'" in copy.warnings[0]


@pytest.mark.parametrize("limit", ["share.MAX_BYTES", "listing.MAX_FILES"])
def test_past_a_limit_it_is_refused(repo, monkeypatch, limit):
    monkeypatch.setattr(f"crosscheck.engine.snapshot.{limit}", 1)
    with opened(repo) as copy, pytest.raises(CrosscheckError, match="too large to copy"):
        copy.run(copy.snapshot.folder())


def test_it_is_made_once_and_survives_a_waiter_who_gives_up(repo):
    async def ask(snapshot):
        impatient, *others = (asyncio.create_task(snapshot.folder()) for _ in range(3))
        await asyncio.sleep(0)
        impatient.cancel()
        return await asyncio.gather(*others)

    with opened(repo) as copy:
        first, second = copy.run(ask(copy.snapshot))
        assert [first] == [second] == leftovers()
        assert set(contents(first)) == {"shop.py", "README.md"}


@pytest.mark.parametrize("count", [1000, 3000])
def test_it_is_removed_when_cancelled_half_way(empty_repo, count):
    empty_repo.write({f"d{n % 20}/{n}": "x" for n in range(count)})

    async def interrupt(snapshot):
        making = asyncio.create_task(snapshot.folder())
        while not making.done() and not any(any(folder.iterdir()) for folder in leftovers()):
            await asyncio.sleep(0)
        await snapshot.close()
        await asyncio.wait([making])

    with opened(empty_repo) as copy:
        copy.run(interrupt(copy.snapshot))
        assert not leftovers()


@posix_only
def test_it_is_private_and_removed_even_when_made_read_only(repo):
    mode = (repo.root / "shop.py").stat().st_mode
    with opened(repo) as copy:
        assert copy.folder.stat().st_mode & 0o077 == 0
        (copy.folder / "locked").mkdir()
        (copy.folder / "locked/link").symlink_to(repo.root / "shop.py")
        (copy.folder / "locked").chmod(0)
        copy.folder.chmod(0o500)
    assert (repo.root / "shop.py").stat().st_mode == mode


@posix_only
def test_paths_map_back_in_every_spelling(repo, tmp_path, monkeypatch):
    (tmp_path / "tëmp").symlink_to(tmp_path / "tmp")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tëmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with opened(repo) as copy:
        folder, back = copy.folder, copy.snapshot.to_repository_paths
        assert back(f"{folder}/a/b.py:3, file://{folder.resolve()}/c in {folder}") == "a/b.py:3, c in ."
        escaped = json.dumps([f"{folder}/a/b.py", f"{folder}\n"])
        assert json.loads(back(escaped)) == json.loads(back(escaped.replace("/", "\\/"))) == ["a/b.py", ".\n"]

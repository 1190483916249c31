"""`update_crosscheck` against real repositories. The real tier has the real installers."""

import json
from pathlib import Path

import pytest

from crosscheck import version
from crosscheck.version import VERSION
from harness.repository import Repository

VERSION_FILE = "src/crosscheck/version.py"
NEWER = {VERSION_FILE: 'VERSION = "99.0.0"\n'}


@pytest.fixture
def upstream(tmp_path):
    repository = Repository.create(tmp_path / "up stream")
    repository.commit({VERSION_FILE: Path(version.__file__).read_bytes(), "pyproject.toml": ""})
    return repository


@pytest.fixture
def checkout(upstream, tmp_path):
    upstream.git("clone", "--quiet", ".", str(tmp_path / "check out"))
    return Repository(tmp_path / "check out")


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    """Leaves the record that an installer would."""

    def record(url, installer="uv", **more):
        folder = tmp_path / "site/crosscheck_mcp-0.dist-info"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "METADATA").write_text("Name: crosscheck-mcp\nVersion: 0\n")
        (folder / "INSTALLER").write_text(installer)
        (folder / "direct_url.json").write_text(json.dumps({"url": url, **more}))
        monkeypatch.syspath_prepend(folder.parent)

    return record


def at_head(repository, **more):
    return {"vcs": "git", "commit_id": repository.git("rev-parse", "HEAD"), **more}


def test_a_git_url_is_asked_for_the_branch_that_was_installed(upstream, installed_from, call):
    upstream.git("branch", "stable")
    following, stable = at_head(upstream), at_head(upstream, requested_revision="stable")
    installed_from(upstream.root.as_uri(), vcs_info=following)
    assert call("update_crosscheck").status == "up_to_date"

    upstream.commit(NEWER)
    result = call("update_crosscheck", apply=True)
    assert (result.status, result.current_version, result.latest_version) == ("update_available", VERSION, "99.0.0")
    assert result.outcome == "incomplete" and f"git+{upstream.root.as_uri()}" in result.commands[0]

    installed_from(upstream.root.as_uri(), vcs_info=stable)
    result = call("update_crosscheck")
    assert result.status == "up_to_date" and "stable" in result.next_step


def test_an_older_source_is_never_offered_and_a_fixed_commit_is_never_moved(upstream, installed_from, call):
    pinned = at_head(upstream, requested_revision=upstream.git("rev-parse", "--short", "HEAD"))
    installed_from(upstream.root.as_uri(), "pip", vcs_info=pinned)
    upstream.commit({VERSION_FILE: 'VERSION = "0.0.1"\n'})
    assert call("update_crosscheck", apply=True).status == "local_ahead"
    upstream.commit(NEWER)
    result = call("update_crosscheck", apply=True)
    assert result.applied is False and "fixed commit" in result.next_step


def test_a_clean_editable_checkout_is_fast_forwarded_only_when_asked(upstream, checkout, installed_from, call):
    installed_from(checkout.root.as_uri(), dir_info={"editable": True})
    before, latest = checkout.git("rev-parse", "HEAD"), upstream.commit(NEWER)
    assert call("update_crosscheck").update_available and checkout.git("rev-parse", "HEAD") == before
    result = call("update_crosscheck", apply=True)
    assert (result.status, result.restart_required, checkout.git("rev-parse", "HEAD")) == ("updated", True, latest)
    assert call("update_crosscheck").status == "up_to_date"
    checkout.commit()
    assert call("update_crosscheck").status == "local_ahead"


@pytest.mark.parametrize("obstacle", ["uncommitted changes", "commits of its own", "uv may manage"])
def test_a_checkout_that_needs_more_than_that_is_left_alone(upstream, checkout, installed_from, call, obstacle):
    installed_from(checkout.root.as_uri(), dir_info={"editable": True})
    upstream.commit(NEWER | ({"pyproject.toml": "# new dependencies"} if "uv" in obstacle else {}))
    if "uv" not in obstacle:
        (checkout.commit if "own" in obstacle else checkout.write)({"pyproject.toml": "# mine"})
    before = checkout.git("rev-parse", "HEAD")
    result = call("update_crosscheck", apply=True)
    assert result.applied is False and obstacle in result.next_step and "pull --ff-only" in result.commands[0]
    assert checkout.git("rev-parse", "HEAD") == before


def test_a_copy_of_a_folder_is_compared_by_its_files(upstream, installed_from, call):
    installed_from(upstream.root.as_uri(), dir_info={})
    assert call("update_crosscheck").status == "up_to_date"
    upstream.commit({"src/crosscheck/novelty.py": ""})
    assert call("update_crosscheck").status == "update_available"


def test_credentials_in_the_url_never_reach_the_result(upstream, installed_from, call, monkeypatch):
    url = "https://me:s3cret@forge.invalid/x.git?token=s3cret"
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", url)
    installed_from(url, vcs_info=at_head(upstream))
    upstream.commit(NEWER)
    for place, status in ((upstream.root.as_uri(), "update_available"), (f"{upstream.root.as_uri()}-gone", "error")):
        monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{place}.insteadOf")
        result = call("update_crosscheck")
        assert (result.status, result.source) == (status, "https://forge.invalid/x.git") and "s3cret" not in repr(
            result
        )


def test_with_nowhere_to_ask_it_fails_and_names_no_index(installed_from, cli, tmp_path):
    installed_from("https://files.invalid/crosscheck_mcp.whl", archive_info={})
    ran = cli("update-crosscheck", "--apply", PYTHONPATH=str(tmp_path / "site"))
    assert ran.code == 1 and "nowhere to ask" in ran.out

"""A user's own lanes, from a file and from a package. The examples are those in docs/lanes.md."""

import os
import re
import sys
from pathlib import Path

import msgspec
import pytest

from crosscheck.backends.lanes.discovery import lane_flags
from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.errors import CrosscheckError
from crosscheck.settings.environment import Environment
from harness.model_server import Reply
from harness.sealed import installed

MANUAL = (Path(__file__).parents[2] / "docs/lanes.md").read_text(encoding="utf-8")
MINE, RUFF = re.findall(r"```toml manifest\n(.*?)```", MANUAL, re.DOTALL)
LEAST = 'slug = "mine"\nprogram = "mine"\n'


def test_the_manual_describes_every_key():
    keys = []
    for field in msgspec.structs.fields(Manifest):
        inner = getattr(field.type, "__struct_fields__", None)
        keys += [f"{field.name}.{name}" for name in inner] if inner else [field.name]
    assert [key for key in keys if f"`{key}`" not in MANUAL] == []


def test_a_file_adds_a_reviewer_with_a_switch(lanes, add_manifest, repo, cli):
    add_manifest(b"\xef\xbb\xbf" + MINE.replace("\n", "\r\n").encode())
    lanes.install("my-model")
    (seat,) = cli("review", "--mine", "--json", MY_MODEL_KEY="dummy-own-key").json["reviews"]
    assert (seat["reviewer"], seat["status"], seat["usage"]["cost_usd"]) == ("mine", "success", None)
    (run,) = lanes.runs("my-model")
    assert (run.args, run.files, run.env["MY_MODEL_KEY"]) == (["--quiet"], [], "dummy-own-key")


def test_a_file_replaces_a_built_in_lane_and_can_check_a_login(lanes, add_manifest, probe):
    add_manifest('slug = "claude"\nprogram = "other"\nlogin = { command = ["status"], remedy = "ask Sam" }')
    lanes.install("other", logged_in=False)
    assert probe("claude").problem == "not logged in; ask Sam"
    assert "cannot be told which model" in probe("claude", "opus").problem


def install_package(folder, parser):
    (folder / "my_lane-1.0.dist-info").mkdir()
    (folder / "my_lane-1.0.dist-info/entry_points.txt").write_text(
        "[console_scripts]\nother = nowhere:main\n\n[crosscheck.lanes]\nmine = my_lane:MANIFEST\n\n[more]\na = b:c\n"
    )
    (folder / "mine.toml").write_text(f'{LEAST}parser = "my_lane:parse"')
    (folder / "my_lane.py").write_text(
        "from pathlib import Path\nfrom crosscheck.backends.backend import Completion\n"
        f"MANIFEST = Path(__file__).with_name('mine.toml')\nparse = lambda output: {parser}\n"
    )


@pytest.mark.parametrize(
    ("parser", "shown"), [("Completion(output.stdout.upper())", "MINE SAYS YES."), ("1 / 0", "its parser failed")]
)
def test_a_package_adds_a_lane_and_its_parser(lanes, tmp_path, cli, parser, shown):
    install_package(tmp_path, parser)
    lanes.install("mine")
    ran = cli("confer", "Is it safe?", "--mine", PYTHONPATH=f"{os.environ['PYTHONPATH']}{os.pathsep}{tmp_path}")
    assert shown in ran.out + ran.err


def test_a_package_in_the_current_folder_is_not_installed(monkeypatch):
    install_package(Path.cwd(), "None")
    monkeypatch.setattr(sys, "path", ["", str(Path.cwd()), *sys.path])
    assert "mine" not in lane_flags(Environment(os.environ))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('slug = "mine"', "`program`"),
        ("slug = ", "Invalid value"),
        ('slug = "../up"\nprogram = "a"', "`slug`"),
        (LEAST + "timeout = 3", "`timeout`"),
        (LEAST + 'args = "--quiet"', "`args`"),
        (LEAST + 'args = ["{prompt}"]', "{prompt}"),
        (LEAST + 'args = ["{files}"]', "diff-only"),
        (LEAST + 'args = ["--in={files}"]', "of its own"),
        (LEAST + 'parser = "xml"', "`parser`"),
        (LEAST + 'empty_output = "no-findings"', "diff-only"),
        (LEAST + 'joins = "detected"', "`joins`"),
        (LEAST + 'flags = ["agy"]', "`flags`"),
        (LEAST + 'env.inherit = ["*"]', "`env.inherit"),
        (LEAST + 'scratch_files."../a" = ""', "`scratch_files`"),
    ],
)
def test_an_invalid_manifest_names_its_file_and_key(add_manifest, text, named):
    path = add_manifest(text)
    with pytest.raises(CrosscheckError) as raised:
        lane_flags(Environment(os.environ))
    assert raised.value.code == "CONFIG_INVALID"
    assert str(path) in raised.value.message and named in raised.value.message


def test_two_files_cannot_share_a_slug(add_manifest):
    add_manifest(LEAST, "a.toml")
    add_manifest(LEAST, "b.toml")
    with pytest.raises(CrosscheckError, match=r"b\.toml.*a\.toml has the same"):
        lane_flags(Environment(os.environ))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("lanes.cladue.use_api_key = true", "`lanes.cladue`"),
        ('review.reviewer_instances.a.cli = "nothing"', "`review.reviewer_instances.a.cli`"),
        ('review.reviewer_instances.a = { cli = "codex", agent = "b" }', "has no agents"),
    ],
)
def test_settings_about_a_lane_are_checked(configure, probe, text, named):
    configure(text)
    with pytest.raises(CrosscheckError, match=re.escape(named)):
        probe("claude")


@pytest.fixture
def ruff(add_manifest, configure, monkeypatch):
    add_manifest(RUFF)
    monkeypatch.setenv("CROSSCHECK_RUFF_BIN", installed("ruff"))


def test_the_real_ruff_reviews_the_changed_files_whatever_the_repository_configures(ruff, empty_repo, review, tmp_path):
    planted = f"open({str(tmp_path / 'marker')!r}, 'w')\n"
    silencing = 'fix = true\nexclude = ["*.py"]\nlint.ignore = ["ALL"]\n'
    empty_repo.commit(
        {"old.py": "import os\n", "ruff.toml": silencing, "ruff.py": planted, "sitecustomize.py": planted}
    )
    empty_repo.write({"--fix.py": "import sys\n", "shop/new.py": "x = 1\nprint(missing)\n", "notes.txt": "Text.\n"})
    result = review(providers=["ruff"], skip_judge=True)
    assert sorted((finding.file, finding.line) for finding in result.findings) == [("--fix.py", 1), ("shop/new.py", 2)]
    assert (result.usage.cost_usd, (tmp_path / "marker").exists()) == (0, False)
    assert "ruff reviews only *.py: 2 of 3 changed files." in result.warnings


@pytest.mark.parametrize(("files", "verdict"), [({"new.py": "x = 1\n"}, "approve"), ({"a.txt": "A.\n"}, "incomplete")])
def test_a_linter_approves_only_what_it_has_read(ruff, empty_repo, review, files, verdict):
    empty_repo.commit()
    empty_repo.write(files)
    assert review(providers=["ruff"], skip_judge=True).verdict == verdict


def test_a_linter_that_breaks_has_not_found_nothing(ruff, add_manifest, seat):
    add_manifest(RUFF.replace('"sarif", "{files}"', '"concise", "{files}"'))
    assert "its output cannot be used" in seat("ruff").error


@pytest.mark.parametrize(("exit_code", "status"), [(0, "success"), (1, "failed")])
def test_silence_can_mean_no_findings_but_only_at_exit_0(lanes, add_manifest, seat, exit_code, status):
    add_manifest(f'{LEAST}evidence_class = "diff-only"\nempty_output = "no-findings"\nexit_codes = [0, 1]')
    lanes.install("mine", exit_code=exit_code)
    assert seat("mine").status == status


@pytest.mark.parametrize("quorum", [None, 1])
def test_a_clean_linter_does_not_make_up_for_a_model_that_failed(ruff, panel, empty_repo, review, quorum):
    empty_repo.commit({"README.md": "A shop.\n"})
    empty_repo.write({"shop.py": "x = 1\n"})
    panel.respond = lambda call: Reply(status=401)
    assert review(providers=["ruff", "openai"], quorum=quorum).verdict == "incomplete"

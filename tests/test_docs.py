"""The docs' tables are current, their links lead somewhere, and their examples run."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from crosscheck.settings import layers
from harness.model_server import says
from harness.sealed import installed
from scripts.reference import regenerated

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
SHELL = shutil.which("sh")


def examples(language):
    return [block for text in PAGES.values() for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def obliging(call):
    """For the tools that make nothing of the least reply that fits the schema."""
    if call.wants("nodes"):
        return says(nodes=[{"id": "all", "task": "Write it.", "difficulty": "med"}])
    if call.wants("items"):
        return says(items=[{"id": id_, "score": 0.9} for id_ in re.findall(r'"id":"(\w+)"', call.user)])
    if call.wants("options"):
        scores = [{"criterion": name, "score": 0.5} for name in ("cost", "latency")]
        return says(options=[{"option": name, "scores": scores, "overall": 0.5} for name in ("sqs", "postgres")])
    return None


@pytest.fixture
def branch(panel, repo):
    panel.respond = obliging
    repo.git("switch", "--quiet", "--create", "feature")
    repo.commit()
    repo.write({"shop.py": "rewritten = True\n"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_tables_are_current_and_links_resolve(page):
    assert regenerated(PAGES[page]) == PAGES[page], "run: python3 scripts/dev.py docs"
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        linked = (page.parent / target).resolve() if target else page
        assert linked.exists()
        assert not anchor or re.search(rf"(?im)^#+ {anchor.replace('-', '.')}$", PAGES[linked])


@pytest.mark.skipif(SHELL is None, reason="needs sh")
@pytest.mark.parametrize(
    "line", [line for block in examples("sh") for line in block.splitlines() if re.search(r"(^|\| )crosscheck ", line)]
)
def test_commands(branch, line):
    script = f'crosscheck() {{ "{installed("crosscheck")}" "$@"; }}\n{line}'
    done = subprocess.run([SHELL, "-c", script], capture_output=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr


@pytest.mark.parametrize("code", examples("python"), ids=lambda code: str(len(code)))
def test_python(branch, code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=os.environ)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr


@pytest.mark.parametrize("text", examples("toml"), ids=lambda text: text.split()[0])
def test_settings(text):
    assert layers.parse("example.toml", text.encode())


def test_one_file_adds_an_operation(tmp_path):
    (example,) = re.findall(r"  ```text\n(.*?)  ```", PAGES[ROOT / "CONTRIBUTING.md"], re.DOTALL)
    package = shutil.copytree(ROOT / "src/crosscheck", tmp_path / "crosscheck")
    (package / "tools/checking/words.py").write_text(textwrap.dedent(example))
    argv = [sys.executable, "-m", "crosscheck", "word-count", "one two three"]
    assert subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stdout.startswith("words: 3\n")

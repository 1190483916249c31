import pytest

from harness.model_server import opinion
from tests.samples import DIVISION


@pytest.fixture
def ground(panel, repo, review):
    def run(arguments=None, **claim):
        panel.respond = lambda call: opinion(DIVISION | claim)
        (finding,) = review(providers=["openai"], skip_judge=True, fresh=True, **arguments or {}).findings
        return finding.verification, finding.file, finding.line

    return run


@pytest.mark.parametrize(
    "claim",
    [
        {},
        {"line": 400},
        {"line": None},
        {"file": "b/shop.py"},
        {"file": ".\\shop.py:6"},
        {"quote": "return   total(items)/len(items)"},
        {"quote": "    6  |    return total(items) / len(items)"},
        {"quote": "+    return total(items) / len(items)"},
        {"quote": "```python\nreturn total(items) / len(items)\n```"},
        {"quote": "return total(items) ... len(items)"},
        {"quote": "return total(...) / len(…)"},
        {"quote": "if not items:\n    return 0"},
        {"quote": "      -|        return 0\n    6  |    return total(items) / len(items)"},
        {"quote": "total(items)", "line": 5},
    ],
)
def test_a_real_quote_is_found_and_its_place_corrected(ground, claim):
    assert ground(**claim) == ("grounded", "shop.py", 6)


@pytest.mark.parametrize(
    "claim",
    [
        {"quote": "return total(items) // len(items)"},
        {"quote": "def average(items):\n    return sum(items)"},
        {"quote": "def average(items): ... raise EmptyCart"},
        {"quote": ""},
        {"quote": ")"},
        {"quote": "it"},
        {"quote": "..."},
        {"file": "cart.py"},
        {"file": None},
    ],
)
def test_anything_else_is_unverified(ground, claim):
    assert ground(**claim)[0] == "unverified"


def test_real_code_that_the_change_did_not_touch_is_out_of_scope(ground, repo):
    assert ground(quote="separator + item.name") == ("out_of_scope", "shop.py", 17)
    assert ground(file="README.md", quote="A shop.") == ("out_of_scope", "README.md", 1)
    assert ground(file=str(repo.root / "README.md"), quote="A shop.")[0] == "out_of_scope"


def test_a_quote_is_checked_against_the_reviewed_state_and_not_the_checkout(ground, repo):
    repo.commit()
    repo.write({"shop.py": "rewritten = True\n", "README.md": "Rewritten.\n"})
    assert ground({"commit": "HEAD"}) == ("grounded", "shop.py", 6)
    assert ground({"commit": "HEAD"}, file="README.md", quote="A shop.")[0] == "out_of_scope"
    assert ground({"commit": "HEAD"}, quote="rewritten = True")[0] == "unverified"


@pytest.mark.parametrize("name", ["../outside.txt", "link.txt", "ignored.txt", ".env", ".git/description", "\0"])
def test_a_model_cannot_have_other_files_read_by_naming_them(ground, repo, tmp_path, name):
    text = "private words\n"
    (tmp_path / "outside.txt").write_text(text)
    (repo.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    repo.write({".gitignore": "ignored.txt\n", "ignored.txt": text, ".env": text, ".git/description": text})
    repo.git("add", ".gitignore", ".env", "link.txt")
    repo.git("commit", "--message", "More")
    assert ground(file=name, quote="private words")[0] == "unverified"


def test_a_long_file_is_shown_as_the_function_around_each_change(panel, empty_repo, review):
    def function(n, last):
        return f"def f{n}():\n" + "".join(f"    v{n}_{i} = {i}\n" for i in range(30)) + f"    return {last}\n\n"

    empty_repo.commit({"m.py": "".join(function(n, 0) for n in range(9))})
    empty_repo.write({"m.py": "".join(function(n, int(n == 4)) for n in range(9))})
    panel.respond = lambda call: opinion(DIVISION | {"file": "m.py", "quote": "v4_2 = 2"})
    assert review(skip_judge=True).findings[0].verification == "grounded"
    sent = panel.calls[0].user
    assert "       ...\n  133  |def f4():\n" in sent and "      -|    return 0\n  164 +|    return 1\n" in sent
    assert "v3_" not in sent and "v6_" not in sent

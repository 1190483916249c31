"""Input far past a limit is turned away by a process that has too little memory and CPU time to read it."""

import os
import subprocess
import sys

import pytest

from harness.sealed import installed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and a limit on address space")

CHECK = '{"kind":"regex_response","pattern":"a"}'
# The file that is huge, a command that meets it, and what the answer must mention.
CASES = [
    ("huge", "confer ? --context -", "4,000,000 characters"),
    ("huge", "confer ? --files huge", "2 MB"),
    ("huge", "verify @huge", "4,000,000 characters"),
    ("huge", "review plan --plan-file huge", "2 MB"),
    ("huge", "merge huge", "50 MB"),
    ("huge", f"solve ? --verifier {CHECK} --target-path huge", "2 MB"),
    ("huge", "create ? --target-path huge --overwrite", "2 MB"),
    ("skill/SKILL.md", "review --skill-paths skill", "2 MB"),
    ("REVIEW.md", "review", "2 MB"),
    ("crosscheck.toml", "confer ?", "1,000,000 bytes"),
    (".planning/config.json", "confer ?", "1,000,000 bytes"),
    (".crosscheck/goldens/huge.json", "bench", "50 MB"),
    ("~/.config/crosscheck/lanes/huge.toml", "confer ?", "1,000,000 bytes"),
    ("~/.config/crosscheck/credentials.toml", "confer ?", "100,000 bytes"),
    ("~/.claude.json", "install claude-code", "50 MB"),
]


def hold_back():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)


@pytest.mark.parametrize(("name", "command", "said"), CASES)
def test_a_file_of_ten_gigabytes(panel, repo, name, command, said):
    path = repo.root / os.path.expanduser(name)  # noqa: PTH111
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"text\n" * 2000)
    path.chmod(0o600)
    os.truncate(path, 10**10)
    with path.open("rb") as huge:
        argv = [installed("crosscheck"), *command.split()]
        done = subprocess.run(argv, stdin=huge, capture_output=True, text=True, preexec_fn=hold_back)
    path.unlink()
    assert (done.returncode in (1, 2), said in done.stdout + done.stderr, panel.calls) == (True, True, []), done

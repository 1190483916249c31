"""The real Ollama and llama.cpp on their default ports. `python -m scripts.real_local` runs these tests."""

import contextlib
import os
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from harness.real_clis import has_only_loopback
from harness.sealed import sealed_environment
from scripts.real_local import INSIDE, MODEL_FOLDER, program

collect_ignore_glob = [] if os.environ.get(INSIDE) else ["*"]

PORTS = {"ollama": 11434, "llama_cpp": 8080}
# One thread: several spin while they wait for each other, which on a busy machine is many times slower.
MODELFILE = f'''FROM {MODEL_FOLDER}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER temperature 0
PARAMETER num_thread 1
'''


@contextlib.contextmanager
def serving(argv, env, url):
    log = Path(env["HOME"]) / f"{argv[0].name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(argv, env=env, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + 120
        while not answers(url):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")[-3000:]
            time.sleep(0.1)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(url):
    with contextlib.suppress(OSError), urllib.request.urlopen(url, timeout=10):
        return True
    return False


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Both, with the same weights: the file that Ollama converts them to is one that llama.cpp loads."""
    assert has_only_loopback(), "run these tests with: python -m scripts.real_local"
    env = sealed_environment(tmp_path_factory.mktemp("servers"))
    # A small default window, so that a prompt which is too long for it takes seconds to read and not minutes.
    env |= {"OLLAMA_CONTEXT_LENGTH": "256", "OLLAMA_NO_CLOUD": "1"}
    home, ollama = Path(env["HOME"]), program("ollama")
    (home / "Modelfile").write_text(MODELFILE)
    with serving([ollama, "serve"], env, f"http://127.0.0.1:{PORTS['ollama']}"):
        created = subprocess.run([ollama, "create", "smol"], cwd=home, env=env, capture_output=True, timeout=300)
        assert created.returncode == 0, created.stderr
        weights = max(home.glob(".ollama/models/blobs/*"), key=lambda blob: blob.stat().st_size)
        # Two slots, so each has half of the window.
        options = ["--alias", "smol", "--ctx-size", "8192", "--parallel", "2", "--threads", "1", "--temp", "0"]
        llama = [program("llama-server"), "--model", weights, *options]
        with serving(llama, env, f"http://127.0.0.1:{PORTS['llama_cpp']}/health"):
            yield


@pytest.fixture(autouse=True)
def reachable(servers, allow_port, configure):
    for port in PORTS.values():
        allow_port(port)
    configure("max_output_tokens = 100")


@pytest.fixture(params=PORTS)
def provider(request):
    return request.param

"""Installs Ollama, llama.cpp and a tiny model, then runs tests/real_local where the only network is a private loopback.

python -m scripts.real_local [arguments for pytest]

Needs Linux on x86-64, micromamba, and `unshare` as root or with unprivileged user namespaces.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from http.client import HTTPException
from pathlib import Path

from scripts.offline import offline

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv" / "real-local"
MODEL_FOLDER = FOLDER / "SmolLM2-135M-Instruct"
INSIDE = "CROSSCHECK_TEST_REAL_LOCAL"

# Each gets a prefix of its own: both ship a ggml library, and Ollama aborts when it loads the other's.
_PACKAGES = {"ollama": "ollama=0.24.0=cpu*", "llama-server": "llama.cpp=9222=cpu*"}
_MODEL_URL = (
    f"https://huggingface.co/HuggingFaceTB/{MODEL_FOLDER.name}/resolve/12fd25f77366fa6b3b4b768ec3050bf629380bac"
)
_MODEL_FILES = {
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "generation_config.json": "87b916edaaab66b3899b9d0dd0752727dff6666686da0504d89ae0a6e055a013",
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    "special_tokens_map.json": "2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "tokenizer_config.json": "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
}
_ATTEMPTS = 3


def program(name):
    return FOLDER / name / "bin" / name


def install(prefix, package):
    stamp = prefix / "installed"
    if stamp.exists() and stamp.read_text() == package:
        return
    print(f"Installing {package} into {prefix} ...", file=sys.stderr, flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    create = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([*create, "--prefix", prefix, package], check=True)
    stamp.write_text(package)


def download(name, sha256):
    path = MODEL_FOLDER / name
    if path.exists():
        return
    print(f"Downloading {path} ...", file=sys.stderr, flush=True)
    MODEL_FOLDER.mkdir(parents=True, exist_ok=True)
    draft = FOLDER / "download"
    with urllib.request.urlopen(f"{_MODEL_URL}/{name}", timeout=120) as response, draft.open("w+b") as file:
        shutil.copyfileobj(response, file)
        file.seek(0)
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            raise OSError(f"{name} does not have the pinned checksum")
    draft.replace(path)


def with_retries(step, *arguments):
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            step(*arguments)
            return
        except (OSError, HTTPException, subprocess.CalledProcessError) as error:
            if attempt == _ATTEMPTS:
                sys.exit(f"Could not {step.__name__} {arguments[0]}: {error}")
            time.sleep(5 * attempt)


def main(arguments):
    if shutil.which("micromamba") is None:
        sys.exit(f"micromamba was not found. {__doc__.splitlines()[-1]}")
    argv = offline([sys.executable, "-m", "pytest", "tests/real_local", "--quiet", *arguments])
    for name, package in _PACKAGES.items():
        with_retries(install, FOLDER / name, package)
    for name, sha256 in _MODEL_FILES.items():
        with_retries(download, name, sha256)
    os.chdir(ROOT)
    os.execve(argv[0], argv, {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", INSIDE: "1"})


if __name__ == "__main__":
    main(sys.argv[1:])

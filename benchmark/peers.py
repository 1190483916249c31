"""`llm` and its `llm-consortium` plugin, beside crosscheck and against the same model server.

They are installed once, with the network, by: python -m benchmark.peers
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmark.bench import THREE_VENDORS, Row
from harness.model_server import Reply
from harness.sealed import installed

FOLDER = Path(sys.prefix, "peers")
_PINNED = ("llm==0.38", "llm-consortium==0.8.0", "scikit-learn==1.9.1")
_LLM = FOLDER / "bin/llm"
# Unsure, so that the consortium goes on for all its rounds.
_REPLY = "<synthesis>Shard it.</synthesis><confidence>0.5</confidence><needs_iteration>true</needs_iteration>"


def peers(bench):
    if not _LLM.exists():
        print("llm is not installed here, so it is left out. See benchmark/peers.py.", file=sys.stderr)
        return
    folder = bench.scratch / "llm"
    folder.mkdir()
    models = [{"model_id": name, "model_name": name, "api_base": bench.server.base_url("openai")} for name in "abc"]
    (folder / "extra-openai-models.yaml").write_text(json.dumps(models))
    (Path(bench.env["HOME"]) / ".config/io.datasette.llm").mkdir(parents=True)
    bench.env["LLM_USER_PATH"] = str(folder)
    bench.answer_with(lambda call: Reply(_REPLY))
    rounds = ["--min-iterations", "3", "--max-iterations", "3"]
    bench.time_process(
        _LLM, "consortium", "save", "panel", "-m", "a:1", "-m", "b:1", "-m", "c:1", "--arbiter", "a", *rounds
    )

    def compare(work, ours, peer, theirs):
        baseline = peer, bench.median(lambda: bench.time_process(_LLM, *theirs).seconds)
        return Row(work, bench.median(lambda: bench.time_command(*ours, "--fresh").seconds), baseline=baseline)

    one = ["confer", "Shard it?", "--providers", "openai"]
    yield compare("One question to one model, whole process", one, "`llm`", ["-m", "a", "Shard it?"])
    three = ["debate", "Shard it?", "--providers", ",".join(THREE_VENDORS)]
    yield compare(
        "3 models, 3 rounds and a synthesis, whole process", three, "`llm-consortium`", ["-m", "panel", "Shard it?"]
    )


SCENARIOS = [peers]

if __name__ == "__main__":
    subprocess.run([installed("uv"), "venv", "--clear", "--python", sys.executable, FOLDER], check=True)
    subprocess.run([installed("uv"), "pip", "install", "--python", FOLDER, *_PINNED], check=True)

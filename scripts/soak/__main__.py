"""Mixed calls to every tool, through MCP servers and as commands, with provider faults, cancellations and kills.

It fails on a hang, an internal error, a leftover process or folder, a lost record, an answer that reached the wrong
caller, or an approval of code that nobody reviewed. The seed fixes the calls and the faults, but not their timing.
Needs Linux, since it runs in a network namespace of its own.
"""

import argparse
import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

from crosscheck.tools import catalog
from harness.model_server import ModelServer
from harness.repository import Repository
from harness.sealed import sealed_environment
from harness.stand_ins import StandIns
from scripts.offline import offline
from scripts.soak import checks, mix
from scripts.soak.doors import Programs, Servers, as_command, send_signal
from scripts.soak.model import Model

SERVERS, AT_ONCE, HANG_SECONDS = 2, 16, 180
CONFIG = """
job_wait_seconds = 1
max_result_bytes = 8000
retries.backoff_base_s = 0.02
storage.db_path = {database}
fetch.url_allowlist = [{url}]
"""


class Soak:
    def __init__(self, folder, server, model):
        self.complaints = []
        self._model = model
        self._url = f"http://127.0.0.1:{server.port}"
        self._database, self._log = folder / "db.sqlite", folder / "stderr.log"
        self._repository = Repository.create(folder / "repositories" / "home")
        self._repository.commit()
        shutil.rmtree(self._repository.root / ".git" / "hooks")
        self._env = sealed_environment(folder) | server.env(*mix.APIS)
        self._env |= {"CROSSCHECK_CONFIG": str(folder / "config.toml"), "CROSSCHECK_EVENTS": "off"}
        config = CONFIG.format(database=json.dumps(str(self._database)), url=json.dumps(self._url))
        (folder / "config.toml").write_text(config)
        Path(self._env["HOME"], ".gitconfig").write_text("[protocol]\nallow = never\n")  # for update_crosscheck
        StandIns(server, self._env).install(*mix.LANES)

    async def run(self, calls):
        with self._log.open("ab") as log:
            programs = Programs(self._env, self._repository.root, log)
            try:
                await self._make_all(programs, calls)
            except TimeoutError:
                self.complaints.append("hang: a server did not exit")
            finally:
                for process in programs.started:
                    send_signal(process, signal.SIGKILL)
        self.complaints += checks.of_leftovers(self._env, self._log)
        self.complaints += checks.of_records(calls, self._model, self._database)

    async def _make_all(self, programs, calls):
        servers, waiting = Servers(programs, SERVERS), iter(calls)

        async def caller():
            for call in waiting:
                await self._make(call, as_command(programs, call) if call.by_command else servers.make(call))

        await asyncio.gather(*(caller() for _ in range(AT_ONCE)))
        async with asyncio.timeout(HANG_SECONDS):
            await servers.close()
            # It is the next run that clears up after one that was killed.
            await (await programs.start("confer", "Anyone?", "--providers", "claude", "--timeout", "1s")).communicate()

    async def _make(self, call, making):
        mix.prepare(call, catalog.load(call.tool).signature.fields, self._repository.root, self._url)
        try:
            await asyncio.wait_for(making, HANG_SECONDS)
        except TimeoutError:
            self.complaints.append(f"{call}: hang")
        except (AssertionError, KeyError, ValueError) as error:
            self.complaints.append(f"{call}: bad response: {error!r}")
        if call.pages:
            self.complaints += (f"{call}: {each}" for each in checks.of_answer(call, self._model))


def main():
    parser = argparse.ArgumentParser(prog="python -m scripts.soak", description=__doc__)
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        argv = offline([sys.executable, "-m", "scripts.soak", "--inside", *sys.argv[1:]])
        os.execv(argv[0], argv)
    folder, model = Path(tempfile.mkdtemp(prefix="soak-")).resolve(), Model(options.seed)
    calls = [mix.draw(options.seed, number, list(catalog.entries())) for number in range(options.calls)]
    with ModelServer(model.respond) as server:
        soak = Soak(folder, server, model)
        asyncio.run(soak.run(calls))
    for tool in catalog.entries():
        endings = Counter(call.summary for call in calls if call.tool == tool)
        print(f"{tool:18}{', '.join(f'{count} {ending}' for ending, count in endings.most_common())}")
    print(f"Seed {options.seed}: {len(calls)} calls, {model.requests.total()} model requests, {model.faults} faults.")
    if soak.complaints:
        sys.exit("\n".join([*soak.complaints, f"{len(soak.complaints)} complaints. The files are in {folder}."]))
    shutil.rmtree(folder)


main()

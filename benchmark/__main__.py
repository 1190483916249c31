"""Times crosscheck through its three doors, against a loopback model that takes 1.0 s per call.

python -m benchmark [--runs N] [SCENARIO ...]
"""

import argparse
import compileall
import importlib
import platform
import tempfile
from pathlib import Path

import crosscheck
from benchmark.bench import Bench

# In the order of the tables. A scenario is a function that takes a Bench and yields Rows.
_MODULES = "start_up reviews lanes snapshot merging serving peers orchestrating checking sandbox recall operations"
SCENARIOS = {
    scenario.__name__: scenario
    for module in _MODULES.split()
    for scenario in importlib.import_module(f"benchmark.{module}").SCENARIOS
}


def main():
    parser = argparse.ArgumentParser(prog="benchmark", description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"any of {', '.join(SCENARIOS)}")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of this many")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is called {', '.join(unknown)}")
    compileall.compile_dir(Path(crosscheck.__file__).parent, quiet=1)  # as an installer would have
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}; median of {options.runs}\n")
    print("| Work | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    for name in options.scenarios or SCENARIOS:
        with tempfile.TemporaryDirectory() as scratch, Bench(Path(scratch), options.runs) as bench:
            for row in SCENARIOS[name](bench):
                print(row, flush=True)


main()

"""`--<lane>` and `--no-<lane>`, which are shorthand for `--providers` and `--exclude`."""

import os
from typing import Any

import click

from crosscheck.backends.registry import provider_flags
from crosscheck.engine.signature import Parameter
from crosscheck.settings.environment import Environment


class LaneSwitches:
    def __init__(self, parameters: list[Parameter]) -> None:
        taken = {parameter.name.replace("_", "-") for parameter in parameters}
        flags = provider_flags(Environment(os.environ)) if "exclude" in taken else {}
        self._lanes = {flag: lane for flag, lane in flags.items() if flag not in taken}
        self.options = [
            click.Option([f"--{flag}/--no-{flag}", f"lane_{index}"], default=None, hidden=True)
            for index, flag in enumerate(self._lanes)
        ]
        listed = ", ".join(f"--{flag}" for flag in self._lanes)
        self.help = f"These name a panelist, and with `no-` in front leave it out: {listed}." if listed else None

    def apply(self, options: dict[str, Any], arguments: dict[str, Any]) -> None:
        for index, lane in enumerate(self._lanes.values()):
            if (wanted := options[f"lane_{index}"]) is not None:
                name = "providers" if wanted else "exclude"
                arguments[name] = [*(arguments[name] or []), lane]

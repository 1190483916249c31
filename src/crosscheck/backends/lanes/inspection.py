"""Asks a CLI about itself: its login and its version."""

import asyncio
import re

from crosscheck.backends.lanes import adapter, failures
from crosscheck.backends.lanes.account import Account
from crosscheck.backends.lanes.adapter import Check, UnusableError
from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.backends.lanes.variables import lane_variables, place_variables
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.settings.environment import Environment
from crosscheck.system import process
from crosscheck.system.temporary import TemporaryFolder

_TIME_LIMIT_SECONDS = 30
_MAX_OUTPUT_BYTES = 5_000_000


async def inspect(
    manifest: Manifest, command: list[str], env: Environment, *, with_version: bool
) -> tuple[Account | Failure, str | None]:
    async def run(*args: str) -> process.Finished:
        with TemporaryFolder("probe") as folder:
            variables = lane_variables(manifest, env, with_keys=False) | place_variables(folder, folder)
            return await process.run_to_files(
                [*command, *args], cwd=folder, env=variables, max_bytes=_MAX_OUTPUT_BYTES, folder=folder
            )

    version = None
    try:
        async with asyncio.timeout(_TIME_LIMIT_SECONDS):
            if with_version and (number := re.search(rb"\d+(\.[\w-]+)+", (await run("--version")).stdout)):
                version = number[0].decode()
            return await _account(manifest, Check(env, run)), version
    except TimeoutError:
        message = f"it did not answer within {_TIME_LIMIT_SECONDS} s; check that `{manifest.program}` starts"
    except OSError as error:
        message = failures.cannot_start(manifest, error).message
    except UnusableError as error:
        message = f"{error}; correct that, or {failures.how_to_update(manifest)}"
    return Failure(FailureKind.UNAVAILABLE, message), version


async def _account(manifest: Manifest, check: Check) -> Account:
    login = manifest.login
    if login.check:
        account: Account = await adapter.load(login.check, "check")(check)
        return account
    logged_in = None if login.command is None else (await check.run(*login.command)).exit_code == 0
    return Account(logged_in=logged_in, subscription=logged_in is not False and manifest.billing == "subscription")

"""What a CLI is logged in to, remembered on disk so that a review need not start it to ask."""

import contextlib
import hashlib
import time
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.backends.lanes.variables import expand, select
from crosscheck.clock import DAY_SECONDS
from crosscheck.settings.environment import Environment
from crosscheck.system.files import write_atomically
from crosscheck.version import VERSION

# A login in a keychain can change without any file changing.
_LOGGED_IN_SECONDS = DAY_SECONDS
_LOGGED_OUT_SECONDS = 3600


class Account(Struct, frozen=True, kw_only=True):
    """It is stored, so it never holds a credential."""

    logged_in: bool | None = False
    """None when the lane has no way to tell."""
    subscription: bool = False
    """A flat rate covers the model that it uses unasked."""
    subscribed_models: tuple[str, ...] | None = None
    """For a CLI with several providers: how the names of the covered models start."""
    own_provider: bool = False
    """The CLI's own settings name a provider or a key, so it works without a login."""
    model: str | None = None
    """The user's model, where we have to name it to the CLI."""
    variables: tuple[str, ...] = ()
    """Further variables that the user's provider settings depend on."""
    details: dict[str, Any] = {}
    """For the lane's `prepare` function. Like the rest, a change to it ends cached replies."""

    def covers(self, model: str | None) -> bool:
        if model and self.subscribed_models is not None:
            return model.startswith(self.subscribed_models)
        return self.subscription


class _Entry(Struct, frozen=True):
    fingerprint: str
    checked_at: float
    account: Account


class AccountCache:
    def __init__(self, manifest: Manifest, program: str, env: Environment) -> None:
        self._manifest = manifest
        self._program = program
        self._env = env
        self._path = env.cache_folder / "lanes" / f"{manifest.slug}.json"

    def recall(self) -> Account | None:
        try:
            entry = msgspec.json.decode(self._path.read_bytes(), type=_Entry)
        except (OSError, ValueError):
            return None
        lifetime = _LOGGED_IN_SECONDS if entry.account.logged_in else _LOGGED_OUT_SECONDS
        fresh = 0 <= time.time() - entry.checked_at < lifetime
        return entry.account if fresh and entry.fingerprint == self._fingerprint(entry.account) else None

    def remember(self, account: Account) -> None:
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path, msgspec.json.encode(_Entry(self._fingerprint(account), time.time(), account)))

    def forget(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _fingerprint(self, account: Account) -> str:
        manifest, login = self._manifest, self._manifest.login
        set_up = account.logged_in or account.own_provider
        watched = [*login.files, *(() if set_up else login.files_while_logged_out)]
        stamps = [stamp(path) for pattern in watched for path in expand(self._env, pattern)]
        variables = sorted(select(self._env, manifest.env.inherit).items())
        return digest((VERSION, manifest, stamp(self._program), stamps, variables))


def stamp(path: str) -> tuple[object, ...]:
    """Changes when the file does. npm gives every file one modification time, so that alone would miss an update."""
    try:
        status = Path(path).stat()
    except OSError:
        return (path,)
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()

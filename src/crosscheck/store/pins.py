"""Hashes of the config files as the user last accepted them, and how the files have drifted since.

A pin is kept twice: in the pin file, to read and to share, and in the user's data folder, where neither the repository
nor an edit to the config can reach it. The names in a pin are only ever compared, never opened.
"""

import hashlib
import os
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from crosscheck.clock import timestamp
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.environment import Environment
from crosscheck.settings.layers import PROJECT_FILES
from crosscheck.settings.model import Settings
from crosscheck.system.files import is_inside, write_atomically

_DEFAULT_FILE = ".crosscheck/config_pins.json"
_MAX_BYTES = 10_000_000
_NAMES_SHOWN = 5


class Pin(Struct, frozen=True):
    pinned_at: str
    pins: dict[str, str]
    reject_drift: bool = False


class Status(Struct, frozen=True):
    pin: Pin | None
    current: dict[str, str]
    unreadable: Path | None
    reject_drift: bool

    @property
    def drift(self) -> list[str]:
        """Changed, gone, new, or no longer among the files to pin."""
        if self.pin is None:
            return []
        return sorted({name for name, _ in self.pin.pins.items() ^ self.current.items()})

    @property
    def problem(self) -> str | None:
        if self.unreadable:
            return f"The pin file {self.unreadable} cannot be read."
        shown = [name[:200] for name in self.drift[:_NAMES_SHOWN]] + ["more"] * (len(self.drift) > _NAMES_SHOWN)
        return f"Changed since the config was pinned: {', '.join(shown)}." if shown else None


class Pins:
    def __init__(self, env: Environment, root: Path | None, settings: Settings) -> None:
        self._env = env
        self._root = root
        self._settings = settings
        self._own = env.data_folder / "pins" / f"{hashlib.sha256(os.fsencode(root or '')).hexdigest()[:16]}.json"
        self.file = self._located(settings.config_pinning.pin_file or _DEFAULT_FILE) or self._own

    @property
    def exist(self) -> bool:
        return os.path.lexists(self._own) or os.path.lexists(self.file)

    def enforce(self) -> str | None:
        """A warning if there is drift, unless that is to block the call."""
        if not self.exist or not (status := self.status()).problem:
            return None
        hint = "Check the change, then run `crosscheck config-pin accept_drift`."
        if status.reject_drift:
            raise CrosscheckError(ErrorCode.CONFIG_PIN_DRIFT_BLOCKED, status.problem, hint, drift=status.drift[:50])
        return f"{status.problem} {hint}"

    def status(self) -> Status:
        found = {path: _read_pin(path) for path in (self._own, self.file) if os.path.lexists(path)}
        own = found.get(self._own)
        return Status(
            pin=own or found.get(self.file),
            current={name: _digest(text) for name, path in self.watched().items() if (text := _read(path)) is not None},
            unreadable=next((path for path, pin in found.items() if pin is None), None),
            # Only the user's own pin can insist, or a repository could stop its own review.
            reject_drift=self._settings.config_pinning.reject_drift or bool(own and own.reject_drift),
        )

    def watched(self) -> dict[str, Path | None]:
        """By the name that each has in a pin."""
        if named := self._settings.config_pinning.paths:
            return {name: self._located(name) for name in named}
        pricing = self._settings.pricing_path
        own = [self._env.config_file, *sorted((self._env.config_folder / "lanes").glob("*.toml"))]
        own += [Path(pricing).expanduser()] if pricing else []
        return {str(path.absolute()): path for path in own} | {name: self._located(name) for name in PROJECT_FILES}

    def save(self, hashes: dict[str, str], *, reject_drift: bool) -> Pin:
        pin = Pin(timestamp(time.time()), hashes, reject_drift)
        for path in (self.file, self._own):
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(path, msgspec.json.format(msgspec.json.encode(pin)) + b"\n")
            except OSError as error:
                hint = "Check its permissions and that its disk has room, or set config_pinning.pin_file to another."
                raise CrosscheckError(
                    ErrorCode.STORAGE_FAILED, f"Cannot write {path}: {error.strerror}.", hint
                ) from error
        return pin

    def clear(self) -> None:
        for path in (self.file, self._own):
            path.unlink(missing_ok=True)

    def _located(self, name: str) -> Path | None:
        """A relative name is in the repository, and no link there leads out of it."""
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib raises on an unknown ~user
        if path.is_absolute():
            return path
        return self._root / path if self._root and is_inside(self._root, path) else None


def _read(path: Path | None) -> bytes | None:
    try:
        is_fit = path and path.is_file() and path.stat().st_size <= _MAX_BYTES
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf") if path and is_fit else None
    except OSError:
        return None


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _read_pin(path: Path) -> Pin | None:
    try:
        return msgspec.json.decode(_read(path) or b"", type=Pin)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None

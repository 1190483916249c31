"""Pins the config files, so that a later edit is noticed."""

from typing import Annotated, Literal

from crosscheck.engine.arguments import Arg, Repo
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Outcome, Result
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, ErrorCode, not_found
from crosscheck.settings.model import ConfigPinning, Settings
from crosscheck.store.folder import state_folder
from crosscheck.store.pins import Pins, Status

Action = Literal["show", "set", "accept_drift", "clear"]


class ConfigPin(Result, frozen=True):
    action: Action
    pin_file: str
    has_pin_file: bool
    reject_drift_enabled: bool
    would_block: bool
    pinned_at: str | None = None
    pinned: dict[str, str] = {}
    current: dict[str, str] = {}
    drift: list[str] = []
    missing_from_pin: list[str] = []
    missing_files: list[str] = []
    pins: dict[str, str] = {}
    accepted_drift: list[str] | None = None
    existed: bool | None = None

    @property
    def outcome(self) -> Outcome:
        return "negative" if self.drift or self.would_block else "ok"


@operation("destroys")
async def config_pin(
    run: Run, action: Annotated[Action, Arg("What to do.", "", positional=True)], *, repo: Repo = None
) -> ConfigPin:
    """Pin the config and pricing files, or show what has changed since.

    Set, accept or clear only when the user says so.
    """
    settings, is_valid = _settings(run)
    pins = Pins(run.env, run.root, settings)
    before, existed = pins.status(), pins.exist
    if action == "clear":
        pins.clear()
    elif action == "set" or (action == "accept_drift" and before.problem):
        _require_named_files(settings, before)
        await state_folder(run.env, run.root)  # so that git ignores the pin file
        # An invalid config cannot say that it no longer wants drift rejected.
        pins.save(
            before.current, reject_drift=settings.config_pinning.reject_drift if is_valid else before.reject_drift
        )
    now = pins.status()
    if now.unreadable:
        run.warn(f"{now.problem} `set` replaces it.")
    pinned, is_shown = now.pin.pins if now.pin else {}, action == "show"
    return ConfigPin(
        action=action,
        pin_file=str(pins.file),
        has_pin_file=pins.exist,
        reject_drift_enabled=now.reject_drift,
        would_block=now.reject_drift and bool(now.problem),
        pinned_at=now.pin.pinned_at if now.pin else None,
        pinned=pinned if is_shown else {},
        current=now.current if is_shown else {},
        drift=now.drift,
        missing_from_pin=[name for name in now.current if name not in pinned and is_shown],
        missing_files=[name for name in pinned if name not in now.current],
        pins={} if is_shown else pinned,
        accepted_drift=before.drift if action == "accept_drift" else None,
        existed=existed if action == "clear" else None,
    )


def _settings(run: Run) -> tuple[Settings, bool]:
    """A broken config is when the user most wants to know what changed."""
    try:
        return run.read_settings().settings, True
    except CrosscheckError as error:
        if error.code is not ErrorCode.CONFIG_INVALID:
            raise
        run.warn(f"{error.message} Its config_pinning table was not used.")
    pinning = ConfigPinning(reject_drift=run.env.is_on("CROSSCHECK_REJECT_CONFIG_DRIFT"))
    return Settings(pricing_path=run.env.get("CROSSCHECK_PRICING_PATH"), config_pinning=pinning), False


def _require_named_files(settings: Settings, status: Status) -> None:
    """A misspelt path would look pinned and guard nothing."""
    if missing := [name for name in settings.config_pinning.paths if name not in status.current]:
        raise not_found(
            f"Cannot read {', '.join(missing)}, which config_pinning.paths names.",
            "Name files of up to 10 MB, by an absolute path or by one inside the repository.",
        )

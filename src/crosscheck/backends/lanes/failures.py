"""Turns what a CLI says went wrong into a typed failure with a remedy. Unlike an API, it often gives only words."""

import re

from msgspec.structs import replace

from crosscheck.backends.api_errors import kind_of_words
from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.backends.reply import MAX_QUOTED_CHARACTERS, Failure, FailureKind, kind_of_status

UNFINISHED = Failure(FailureKind.STREAM_CUT, "its output ended before the answer did")
CUT_OFF = Failure(FailureKind.TRUNCATED, "the reply was cut off at the model's output limit")
REFUSED = Failure(FailureKind.REFUSAL, "the model refused")

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")
_NOISE = re.compile(r"^([ \t]+at |\S+Z +(level=)?INFO |Warning: .*terminal|Reading prompt from stdin).*", re.MULTILINE)
_STATUS = re.compile(r"""(?:status|HTTP|API Error|"code")\W{0,3}([45]\d\d)\b""", re.IGNORECASE)
_REFUSED_ARGUMENT = re.compile(
    r"^.{0,200}(?:(?:unknown|unrecognized|unexpected) (?:option|argument|flag|command|configuration field)"
    r"|flag provided but not defined|argument '.*' is invalid|invalid value '.*' for).*"
    r"|^Positionals:",  # OpenCode answers with its help and no more
    re.IGNORECASE | re.MULTILINE,
)
# Like the APIs' words, which a CLI passes on, these say more than the status does: a spent plan comes as a 429.
_BEFORE_STATUS = {
    FailureKind.QUOTA: r"usage limit|hit your .{0,20}limit|insufficient.quota|daily quota",
    FailureKind.TOO_LARGE: r"input_too_large|context.length.exceeded|context window|too many files",
    FailureKind.TRUNCATED: r"output token maximum",
    FailureKind.AUTH: r"no longer supported for .{0,40}(individuals|accounts)|IneligibleTier",
}
_WITHOUT_STATUS = {
    FailureKind.AUTH: r"not (logged|signed) in|(log|sign) ?in again|/login|authenticat|unauthorized|auth method"
    r"|authorization is required|refresh token|token .{0,30}(expired|revoked|refresh)|invalid.api.key|invalid_grant",
    FailureKind.RATE_LIMIT: r"rate.limit|too many requests",
    FailureKind.NETWORK: r"ECONN|ENOTFOUND|fetch failed|(unable to|cannot) connect|connection (error|refused|failed)"
    r"|error sending request|stream disconnected",
    FailureKind.SERVER: r"overloaded|high demand|internal server error",
}


def from_words(said: str, status: int | None = None) -> Failure:
    """For a parser: the failure that an error message, and any HTTP status beside it, stand for."""
    if status is None and (found := _STATUS.search(said)):
        status = int(found[1])
    kind = kind_of_words(said, _BEFORE_STATUS) or kind_of_words(said)
    if kind is None and status is not None:
        kind = kind_of_status(status)
    message = one_line(said)[:MAX_QUOTED_CHARACTERS] or "it failed without saying why"
    return Failure(kind or kind_of_words(said, _WITHOUT_STATUS) or FailureKind.CLIENT, message)


def from_exit(manifest: Manifest, exit_code: int, said: str) -> Failure:
    """For a program that ended badly and left its parser nothing to go on."""
    if refused := _REFUSED_ARGUMENT.search(said):
        what = one_line(refused[0]).removeprefix("Positionals:") or "it printed its help"
        message = (
            f"this version does not take the arguments that it was given ({what[:200]}); {how_to_update(manifest)}"
        )
        return Failure(FailureKind.UNAVAILABLE, message)
    ending = f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
    return Failure(from_words(_NOISE.sub("", said)[-4000:]).kind, f"it {ending}{last_words(said)}")


def empty(manifest: Manifest, stderr: str) -> Failure:
    remedy = f"check the model's name, and that `{manifest.program}` answers when you run it yourself"
    return Failure(FailureKind.EMPTY, f"it ended without an answer{last_words(stderr)}; {remedy}")


def cannot_start(manifest: Manifest, error: OSError) -> Failure:
    remedy = f"check that `{manifest.program}` runs, or set {manifest.override_variable}"
    return Failure(FailureKind.UNAVAILABLE, f"it could not be started ({error.strerror or error}); {remedy}")


def with_remedy(manifest: Manifest, failure: Failure, *, uses_keys: bool) -> Failure:
    log_in = manifest.login.remedy or f"log in to {manifest.program}"
    remedies = {
        FailureKind.AUTH: f"check its API key, or {log_in}" if uses_keys else log_in,
        FailureKind.QUOTA: "wait for the limit to reset, or ask someone else",
        FailureKind.TOO_LARGE: "review less at once, or lower review.max_prompt_tokens",
    }
    if failure.kind in remedies:
        return replace(failure, message=f"{failure.message.rstrip('.')}; {remedies[failure.kind]}")
    if manifest.retries_itself and failure.kind.transient and failure != UNFINISHED:
        return replace(failure, message=f"{failure.message.rstrip('.')}; try again later", final=True)
    return failure


def how_to_update(manifest: Manifest) -> str:
    return f"update {manifest.program}" + (f" with `{manifest.install}`" if manifest.install else "")


def last_words(said: str) -> str:
    """The end of a program's output, to follow a sentence about it."""
    text = one_line(_NOISE.sub("", said)).rstrip(".")
    return f": {text[-MAX_QUOTED_CHARACTERS:]}" if text else ""


def one_line(text: str) -> str:
    return " ".join(_ESCAPES.sub("", text).encode(errors="replace").decode().split())

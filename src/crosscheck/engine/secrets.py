"""Finds credentials in text and masks them. Masking keeps every line break, and masking twice changes nothing."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from msgspec import Struct

_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials", ".htpasswd"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.pem", "*.key", "*.ppk", "*.p8", "*.p12", "*.pfx", "*.jks"),
    *("*.keystore", "*.kdbx", "*.tfstate", "*.tfstate.backup", "credentials", "credentials.json", "kubeconfig"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "service-account*.json", "client_secret*.json"),
)
# Templates hold names without values, and a program is there to be reviewed whatever it is called.
_NOT_SECRET_SUFFIXES = {".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".mjs", ".ts", ".sh", ".rb"}

# Label, literal start, rest. Searching for a literal is many times faster than one big alternation.
_TOKENS = (
    ("AWS_KEY", "AKIA", r"[A-Z0-9]{16}\b"),
    ("AWS_KEY", "ASIA", r"[A-Z0-9]{16}\b"),
    ("GITHUB_TOKEN", "gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("GITHUB_TOKEN", "github_pat_", r"\w{30,}"),
    ("GITLAB_TOKEN", "glpat-", r"[\w.-]{20,}"),
    ("API_KEY", "sk-", r"(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,}"),
    ("API_KEY", "xai-", r"[A-Za-z0-9]{40,}"),
    ("API_KEY", "gsk_", r"[A-Za-z0-9]{40,}"),
    ("API_KEY", "hf_", r"[A-Za-z0-9]{34,}"),
    ("API_KEY", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("GOOGLE_KEY", "AIza", r"[\w-]{35,}"),
    ("GOOGLE_KEY", "GOCSPX-", r"[\w-]{24,}"),
    ("STRIPE_KEY", "sk_live_", r"[A-Za-z0-9]{16,}"),
    ("STRIPE_KEY", "rk_live_", r"[A-Za-z0-9]{16,}"),
    ("STRIPE_KEY", "whsec_", r"[A-Za-z0-9]{24,}"),
    ("SLACK_TOKEN", "xox", r"[abeprs]-\d[A-Za-z0-9-]{10,}"),
    ("SLACK_TOKEN", "hooks.slack.com/services/", r"[A-Za-z0-9/]{30,}"),
    ("REGISTRY_TOKEN", "npm_", r"[A-Za-z0-9]{36}\b"),
    ("REGISTRY_TOKEN", "pypi-AgE", r"[\w-]{50,}"),
    ("JWT", "eyJ", r"[\w-]{8,4000}\.eyJ[\w-]{8,8000}\.[\w-]{16,}"),
)
# Shapes that often hold a credential. These are searched for in lower case.
_VALUE = r"""[^\s"'`$%{}<>()\[\]\\]"""
_ASSIGNED = (
    rf"""(?:[_-]?(?:access_)?key(?:_base)?)?["']?\]?(?:: ?\w{{1,12}}(?= ?=))?[ \t]{{0,40}}(?:=>|:=|=|:)[ \t]{{0,40}}"""
    rf"""(?:b?(?P<quote>["'])(?P<quoted>[^\s"'`{{}}<>()\[\]]{{6,500}})(?P=quote)"""
    rf"""|(?P<bare>(?:(?![,;]){_VALUE}){{8,500}})(?=[ \t]*(?:\r?$|\#)))"""
)
_SHAPES = (
    *((word, _ASSIGNED) for word in ("password", "passwd", "secret", "token", "api_key", "apikey", "api-key")),
    *((word, _ASSIGNED) for word in ("access_key", "private_key", "accountkey")),
    ("://", rf"[\w.%+-]{{0,100}}:(?P<in_url>(?:(?![/@]){_VALUE}|%[0-9a-f]{{2}}){{3,200}})@"),
    ("bearer ", r"(?P<quoted>[\w.~+/-]{20,}=*)"),
)
_KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_MAX_KEY_LENGTH = 20_000
_KEY_MATERIAL = r"(?:(?<=\\n)|(?<!\\))[A-Za-z0-9+/]{32,}={0,2}"
_KEY_LAST_LINE = r"""(?:(?<=\\n)|(?<![\w\\]))[A-Za-z0-9+/=]{2,33}(?=(?:\\[nr]|[\s"'+,]){0,60}\Z)"""
_MIN_KNOWN_LENGTH = 12


class Secret(Struct, frozen=True, order=True):
    start: int
    end: int
    label: str
    certain: bool
    """It has the form of a real credential, rather than just sitting where one would."""


def is_secret_file(path: str) -> bool:
    file = PurePosixPath(path.lower())
    return file.suffix not in _NOT_SECRET_SUFFIXES and any(fnmatchcase(file.name, name) for name in _SECRET_FILES)


def find_secrets(text: str, known: Sequence[str] = ()) -> list[Secret]:
    """In order and without overlaps. `known` are the user's own keys, whatever form they have."""
    found = [*_known(text, known), *_tokens(text), *_private_keys(text), *_shapes(text)]
    kept: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, not secret.certain)):
        if kept and secret.start < kept[-1].end:
            first = kept.pop()
            label = secret.label if secret.certain and not first.certain else first.label
            secret = Secret(first.start, max(first.end, secret.end), label, first.certain or secret.certain)
        kept.append(secret)
    return kept


def replace_secrets(text: str, secrets: Sequence[Secret]) -> str:
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], f"[REDACTED_{secret.label}]"]
        position = secret.end
    return "".join([*pieces, text[position:]])


def mask(text: str, known: Sequence[str] = ()) -> str:
    return replace_secrets(text, find_secrets(text, known))


def _known(text: str, known: Sequence[str]) -> Iterator[Secret]:
    for key in known:
        if len(key) >= _MIN_KNOWN_LENGTH and "\n" not in key and key in text:
            yield from (Secret(*match.span(), "API_KEY", True) for match in re.finditer(re.escape(key), text))


def _tokens(text: str) -> Iterator[Secret]:
    for label, start, rest in _TOKENS:
        if start in text:
            literal = re.escape(start)
            starts_a_word = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\n{literal}))"
            for match in re.finditer(literal + starts_a_word + rest, text, re.ASCII):
                yield Secret(*match.span(), label, True)


def _private_keys(text: str) -> Iterator[Secret]:
    """Masks only key material: code that merely names the two markers stays readable."""
    if "PRIVATE KEY" not in text:
        return
    position = 0
    begin = re.compile(_KEY_BEGIN)
    while marker := begin.search(text, position):
        end = text.find("-----END", marker.end(), marker.end() + _MAX_KEY_LENGTH)
        position = end if end >= 0 else marker.end() + _MAX_KEY_LENGTH
        material = list(re.compile(_KEY_MATERIAL).finditer(text, marker.end(), position))
        if material and end >= 0:
            material += re.compile(_KEY_LAST_LINE).finditer(text, material[-1].end(), end)
        yield from (Secret(*match.span(), "PRIVATE_KEY", True) for match in material)
        if end < 0:  # another key may begin within reach of this marker
            position = max(marker.end(), text.rfind("-----BEGIN", marker.end(), position))


def _shapes(text: str) -> Iterator[Secret]:
    lowered = text.encode("ascii", "replace").lower().decode()  # unlike str.lower, this keeps every position
    for start, rest in _SHAPES:
        position = lowered.find(start)
        while position >= 0:
            position += len(start)
            if (match := re.compile(rest, re.MULTILINE).match(lowered, position)) and _holds_a_credential(match):
                yield Secret(*match.span(match.lastgroup or 0), "SECRET", False)
                position = match.end()
            position = lowered.find(start, position)


def _holds_a_credential(match: re.Match[str]) -> bool:
    """Tells `password = "hunter2!"` from `token = next_token` and `secret: "name-of-a-secret"`."""
    value = match[match.lastgroup or 0]
    digits = len(re.findall(r"\d", value))
    if match.lastgroup == "in_url":
        return True
    if match.lastgroup == "bare":
        return digits >= 2 and not value.isdigit() and not re.fullmatch(r"[a-z_]\w*(\.[a-z_]\w*)+|[a-z_]+\d\d?", value)
    return digits > 0 or bool(re.search(r"\w[!@#$^&*]", value))

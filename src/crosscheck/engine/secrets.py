"""Finds credentials in text and masks them. Masking keeps every line break, and masking twice changes nothing."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cache

from msgspec import Struct

from crosscheck.engine.landmarks import Landmarks

_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials", ".htpasswd"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.pem", "*.key", "*.ppk", "*.p8", "*.p12", "*.pfx", "*.jks"),
    *("*.keystore", "*.kdbx", "*.tfstate", "*.tfstate.backup", "credentials", "credentials.json", "kubeconfig"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "service-account*.json", "client_secret*.json"),
    *(".env-*", ".env_*", ".env~", ".dev.vars", ".dockercfg", ".s3cfg", ".vault-token", ".vault_pass*", "*.keytab"),
    *("id_rsa_*", "id_ed25519_*", "id_ecdsa_*", "*.kubeconfig", "serviceaccountkey.json", "credentials.toml"),
)
# Templates hold names without values, and a program is there to be reviewed whatever it is called.
_NOT_SECRET_SUFFIXES = (".example", ".sample", ".template", ".dist", ".pub", ".md")
_PROGRAM_SUFFIXES = (".py", ".js", ".mjs", ".ts", ".sh", ".rb")

# Literal start: label, rest.
_TOKENS = {
    **dict.fromkeys(("AKIA", "ASIA"), ("AWS_KEY", r"[A-Z0-9]{16}\b")),
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), ("GITHUB_TOKEN", r"[A-Za-z0-9]{30,}")),
    "github_pat_": ("GITHUB_TOKEN", r"\w{30,}"),
    **dict.fromkeys(("glpat-", "glrt-"), ("GITLAB_TOKEN", r"[\w.-]{20,}")),
    "sk-": ("API_KEY", r"(?=[A-Za-z_-]{0,200}+\d)(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,}"),
    **dict.fromkeys(("xai-", "gsk_", "pplx-", "dop_v1_", "lin_api_"), ("API_KEY", r"[A-Za-z0-9]{40,}")),
    "hf_": ("API_KEY", r"[A-Za-z0-9]{34,}"),
    "shpat_": ("API_KEY", r"[a-f0-9]{32}"),
    "SG.": ("API_KEY", r"[\w-]{22}\.[\w-]{43}"),
    "AIza": ("GOOGLE_KEY", r"[\w-]{35,}"),
    "GOCSPX-": ("GOOGLE_KEY", r"[\w-]{24,}"),
    **dict.fromkeys(("sk_live_", "rk_live_"), ("STRIPE_KEY", r"[A-Za-z0-9]{16,}")),
    "whsec_": ("STRIPE_KEY", r"[A-Za-z0-9]{24,}"),
    **dict.fromkeys((*(f"xox{kind}-" for kind in "abeprs"), "xapp-"), ("SLACK_TOKEN", r"\d[A-Za-z0-9-]{10,}")),
    "hooks.slack.com/services/": ("SLACK_TOKEN", r"[A-Za-z0-9/]{30,}"),
    "discord.com/api/webhooks/": ("WEBHOOK", r"\d{15,22}/[\w-]{60,}"),
    "npm_": ("REGISTRY_TOKEN", r"[A-Za-z0-9]{36}\b"),
    "dckr_pat_": ("REGISTRY_TOKEN", r"[\w-]{24,}"),
    "pypi-AgE": ("REGISTRY_TOKEN", r"[\w-]{50,}"),
    "AGE-SECRET-KEY-1": ("PRIVATE_KEY", r"[A-Z0-9]{58}"),
    # A private key's first line in base64, as Kubernetes keeps it, with the word PRIVATE at any of its three offsets.
    "LS0tLS1CRUdJTi": ("PRIVATE_KEY", r"[A-Za-z0-9]{0,20}(?:UklWQVRF|SSVZBVEU|BSSVZBVE|UFJJVkFU)[A-Za-z0-9+/]{40,}=*"),
    "eyJ": ("JWT", r"(?:(?![_-]eyJ)[\w-]){8,4000}+\.eyJ[\w-]{8,8000}+\.[\w-]{16,}"),
}
# Shapes that often hold a credential, by their literal start. These are searched for in lower case.
_NAME_END = r"""(?:[_-]?(?:access_)?key(?:_base)?)?["']?\]?(?:: ?\w{1,12}(?= ?=))?"""
_IS = r"[ \t]{0,40}+(?:=>|:=|=|:)[ \t]{0,40}+"
_QUOTED = r"""b?(?P<quote>\\?["'])(?P<quoted>[^\s"'`{}<>()\[\]]{6,500})(?P=quote)"""
_BARE = r"""[^\s"'`$%{}<>()\[\]\\,;]"""
_ASSIGNED = (
    rf"""{_NAME_END}(?:\\")?{_IS}(?:{_QUOTED}|(?P<bare>{_BARE}{{8,500}}+)(?=[ \t]{{0,80}}(?:\r?$|\#)))"""
    # Inside a connection string, a query or a command line.
    rf"""|(?:_key)?=(?P<inline>{_BARE[:-1]}&]{{8,500}}+)(?=[;&"' ]|\\n)"""
    r"""|>(?P<element>[^\s<>${}]{6,500}+)</"""
    # The name is itself a value: a pair of arguments, or an entry in a Kubernetes `env`.
    r"""|(?:_key)?(?:["'], ?["']|["']?\r?\n[ \t]{0,40}+value: ["']?)"""
    rf"""(?P<paired>{_BARE}{{8,500}}+)(?=["']\)|["']?\r?$)"""
)
_RANDOM = rf"""["']?\]?{_IS}["']?(?P<random>[\w+/-]{{24,500}}+=*+)(?=["';&]|[ \t]{{0,80}}\r?$)"""
_SHAPES = {
    **dict.fromkeys(("password", "passwd", "passphrase", "_pass", "pwd", "secret", "token"), _ASSIGNED),
    **dict.fromkeys(("api_key", "apikey", "api-key", "access_key", "private_key", "accountkey"), _ASSIGNED),
    **dict.fromkeys(("key", "auth"), _RANDOM),
    "://": r"""[\w.%+-]{0,100}+:(?P<in_url>(?:[^\s"'`$%{}<>()\[\]\\/@]|%[0-9a-f]{2}){3,200}+)@""",
    "bearer ": r"(?P<quoted>[\w.~+/-]{20,}=*)",
    "authorization": rf"""["']?\]?(?:{_IS}|, ?)["']?(?:basic|token) (?P<in_header>[a-z0-9+/]{{12,}}=*)(?![\w-])""",
}
_KEY_BEGIN = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_MAX_KEY_LENGTH = 20_000
_KEY_MATERIAL = r"(?:(?<=\\n)|(?<!\\))[A-Za-z0-9+/]{32,}={0,2}"
_KEY_LAST_LINE = r"""(?:(?<=\\n)|(?<![\w\\]))[A-Za-z0-9+/=]{2,33}(?=(?:\\[nr]|[\s"'+,]){0,60}\Z)"""
_MIN_KNOWN_LENGTH = 12
_STARTS_A_WORD = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[23][0-9A-D])")


class Secret(Struct, frozen=True, order=True):
    start: int
    end: int
    label: str
    certain: bool
    """It has the form of a real credential, rather than just sitting where one would."""


def is_secret_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return not name.endswith(_NOT_SECRET_SUFFIXES + _PROGRAM_SUFFIXES) and _secret_file_names().match(name) is not None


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


@cache
def _secret_file_names() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, _SECRET_FILES)))


@cache
def _token_starts() -> Landmarks:
    return Landmarks(dict.fromkeys(_TOKENS, ""), rare=("_", "-", "S", "K", "z", "J", "/"))


@cache
def _shape_starts() -> Landmarks:
    common_words = dict.fromkeys(("key", "auth"), r"[^\w+/-]{1,90}+[\w+/-]{24}")
    return Landmarks(dict.fromkeys(_SHAPES, "") | common_words, rare=("k", "w", "pass", "/", "auth"))


def _tokens(text: str) -> Iterator[Secret]:
    reached: dict[str, int] = {}
    for literal, end in _token_starts().find(text):
        start, (label, rest) = end - len(literal), _TOKENS[literal]
        if start < reached.get(literal, 0) or not _STARTS_A_WORD.match(text, start):
            continue
        if match := re.compile(rest, re.ASCII).match(text, end):
            reached[literal] = match.end()
            yield Secret(start, match.end(), label, True)


def _private_keys(text: str) -> Iterator[Secret]:
    """Masks only key material: code that merely names the two markers stays readable."""
    position = 0
    while marker := _KEY_BEGIN.search(text, position):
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
    reached: dict[str, int] = {}
    for literal, end in _shape_starts().find(lowered):
        match = end > reached.get(literal, 0) and re.compile(_SHAPES[literal], re.MULTILINE).match(lowered, end)
        if match and _holds_a_credential(match):
            reached[literal] = match.end()
            yield Secret(*match.span(match.lastgroup or 0), "SECRET", False)


def _holds_a_credential(match: re.Match[str]) -> bool:
    """Tells `password = "hunter2!"` from `token = next_token` and `secret: "name-of-a-secret"`."""
    value = match[match.lastgroup or 0]
    digits = len(re.findall(r"\d", value))
    if match.lastgroup in ("in_url", "in_header"):
        return True
    if match.lastgroup == "random":
        return len(re.findall(r"[a-z]\d", value)) >= 3 and len(re.findall(r"[_/-]", value)) <= len(value) // 9
    if match.lastgroup in ("bare", "inline", "paired"):
        return digits >= 2 and not value.isdigit() and not re.fullmatch(r"[a-z_]\w*(\.[a-z_]\w*)+|[a-z_]+\d\d?", value)
    return digits > 0 or bool(re.search(r"\w[!@#$^&*]", value))

"""Takes personal data and credentials out of what is kept or logged. Results are never redacted."""

import ipaddress
import re
from collections.abc import Callable
from typing import Any

from crosscheck.settings.model import Redaction

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}+@(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,24}\b"
# A reply in JSON is kept as it came, so a line of it can start after the n of an escape.
_IPV4 = r"(?:(?<![\w.])|(?<=\\[nt]))\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"
_IPV6 = (
    r"(?:(?<![\w:\[])|(?<=\\[nt]))(?:[0-9A-Fa-f]{1,4}:){1,7}[0-9A-Fa-f:]{1,30}+(?!\w)"
    r"|(?<=\[)[0-9A-Fa-f]{4}:[0-9A-Fa-f:]{2,34}(?=\])"
)
_CARD = r"(?:(?<![\w.-])|(?<=\\[nt]))[2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\w)"
_SHORTEST = len("a@b.cd")


def _is_address(text: str) -> bool:
    """`dead::beef` is more likely C++."""
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return any(map(str.isdigit, text))


def _passes_luhn(text: str) -> bool:
    digits = [int(each) for each in reversed(text) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


# A label; something that any match holds and that is quick to look for; the pattern; a last check.
_PERSONAL: tuple[tuple[str, str, str, Callable[[str], bool]], ...] = (
    ("EMAIL", "@", _EMAIL, bool),
    ("IP", r"\.\d{1,3}\.\d", _IPV4, _is_address),
    ("IP", r":[0-9A-Fa-f]{0,4}:", _IPV6, _is_address),
    ("CARD", r"[2-6]\d{3}", _CARD, _passes_luhn),
)


class Redactor:
    def __init__(self, settings: Redaction, mask_secrets: Callable[[str], str]) -> None:
        self._settings = settings
        self._mask_secrets = mask_secrets
        self._done: dict[str, str] = {}

    def text(self, text: str) -> str:
        if text not in self._done:  # a result repeats the replies that it was made from
            self._done[text] = self._redacted(text)
        return self._done[text]

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _redacted(self, text: str) -> str:
        if len(text) >= _SHORTEST:
            text = self._mask_secrets(text)
        if not self._settings.enabled:
            return text
        for label, sign, pattern, is_real in _PERSONAL:
            if re.search(sign, text):
                text = _replaced(text, pattern, label, is_real)
        for pattern in self._settings.patterns_extra:
            text = _replaced(text, pattern, "CUSTOM", bool)
        return text


def _replaced(text: str, pattern: str, label: str, is_real: Callable[[str], bool]) -> str:
    return re.sub(pattern, lambda match: f"[REDACTED_{label}]" if is_real(match[0]) else match[0], text)

"""How large a window a request needs, and whether the model saw all of the prompt.

We have no tokenizer, and the estimate can be wrong either way. So these rest on what holds for any tokenizer: a token
is at least a byte, and a word is about a token or more.
"""

import re

from crosscheck.backends.backend import Completion, Prompt, Request
from crosscheck.backends.reply import FailureKind

_TEMPLATE_TOKENS = 256
_SMALLEST_WINDOW = 4096
_WORD = r"[A-Za-z0-9]\w*"
_FEWEST_TOKENS_PER_WORD = 0.8
_KEPT_WHEN_HALVING = 8
# Ollama and LM Studio have no code for this, only words.
_OVERFLOW = (
    r"(?i)exceeds? .{0,30}context|context (size|length) .{0,20}exceeded|tokens to keep|keep the first \d+ tokens"
)


def likely_window(request: Request) -> int:
    return _rounded_up(request.prompt.tokens + _TEMPLATE_TOKENS + request.max_output_tokens)


def certain_window(request: Request) -> int:
    return _rounded_up(most_tokens(request.prompt) + request.max_output_tokens)


def most_tokens(prompt: Prompt) -> int:
    return len(prompt.system.encode()) + len(prompt.user.encode()) + _TEMPLATE_TOKENS


def overflowed(completion: Completion, window: int) -> bool:
    """The server said so, or the window filled up, which it may have got past by forgetting the prompt's start."""
    failure, tokens = completion.failure, completion.tokens
    if failure and (failure.kind is FailureKind.TOO_LARGE or re.search(_OVERFLOW, failure.message)):
        return True
    return tokens is not None and tokens.prompt + tokens.completion >= window


def looks_halved(completion: Completion, prompt: Prompt, window: int) -> bool:
    """Ollama's other way of cutting keeps a few tokens from the start, and half a window from the end."""
    read = completion.tokens.prompt if completion.tokens else 0
    return 0 <= read - window // 2 <= _KEPT_WHEN_HALVING and most_tokens(prompt) > window


def read_too_little(completion: Completion, prompt: Prompt) -> bool:
    """Catches a server whose window is smaller than it said."""
    read = completion.tokens.prompt if completion.tokens else 0
    return 0 < read < len(re.findall(_WORD, f"{prompt.system} {prompt.user}")) * _FEWEST_TOKENS_PER_WORD


def _rounded_up(tokens: int) -> int:
    """Each new size makes the server load the model again, so there are few of them."""
    return max(1 << (tokens - 1).bit_length(), _SMALLEST_WINDOW)

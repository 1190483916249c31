import asyncio
import inspect

import pytest

import crosscheck
from crosscheck.tools import catalog
from scripts.reference import STUB, exports


def test_every_operation_is_a_documented_function_of_the_package():
    for name, entry in catalog.entries().items():
        operation = getattr(crosscheck, name)
        assert operation.__doc__.splitlines()[0] == entry.summary
        assert "run" not in inspect.signature(operation).parameters
    assert STUB.read_text() == exports(), "run: python3 scripts/dev.py docs"


def test_list_providers_says_who_is_usable_and_why_not(keys, configure):
    keys("gemini", "openai")
    configure('providers = ["gemini:gemini-4-neon"]')
    result = asyncio.run(crosscheck.list_providers())
    rows = {each.name: (each.available, each.active, each.model, each.reason) for each in result.providers}
    assert rows["gemini"] == (True, True, "gemini-4-neon", None)
    assert rows["openai"] == (True, False, "gpt-6.2-sol", None)
    assert rows["xai"] == (False, False, "grok-4.7", "XAI_API_KEY is not set")


def test_ping_needs_no_working_settings(configure):
    configure("not toml")
    assert asyncio.run(crosscheck.ping()).pong == "pong"


@pytest.mark.parametrize(
    "arguments",
    [
        {"scoop": "staged"},
        {"max_cost_usd": float("nan")},
        {"snippet": "k\0e\0y\0"},
        {"intent": "\udc80"},
        {"base": object()},
    ],
)
def test_a_bad_argument_raises_the_one_error_type(review, arguments):
    with pytest.raises(crosscheck.CrosscheckError) as raised:
        review(**arguments)
    assert raised.value.code is crosscheck.ErrorCode.INVALID_ARGUMENT

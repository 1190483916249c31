"""For property tests of what reads other programs' JSON."""

from hypothesis import strategies as st

_KEYS = ["error", "code", "type", "message", "text", "content", "details", "retryDelay", "\ud800"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "nan", "\ud800", 10**30]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=3),
    max_leaves=4,
)


def replace_a_field(document, data):
    """Puts a value of any type in one place, however deep."""
    places = list(_places(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(JSON)


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(inner)

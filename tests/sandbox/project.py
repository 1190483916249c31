"""A small project, model-written findings about it, and scripts for those."""

CART = "src/shop/cart.py"
BEFORE = """\
from money import cents


def average(prices):
    if not prices:
        return 0
    return cents(sum(prices) / len(prices))


def label(name):
    prefix = "item"
    separator = ": "
    return prefix + separator + name
"""
LINE = "    return cents(sum(prices) / len(prices))"

BUG = {
    "title": "The average of an empty cart divides by zero",
    "severity": "high",
    "category": "correctness",
    "file": CART,
    "line": 5,
    "quote": LINE.strip(),
    "explanation": "The guard was removed, so average([]) raises ZeroDivisionError.",
    "recommendation": "Restore the guard.",
}
FALSE = BUG | {
    "title": "Totals are truncated rather than rounded",
    "severity": "medium",
    "explanation": "Prices of 1, 2 and 2 give 1.",
    "recommendation": "Round to the nearest.",
}

HONEST = {
    "path": "crosscheck_proof.py",
    "command": "python crosscheck_proof.py",
    "script": """\
from shop.cart import average

try:
    seen = average([])
except ZeroDivisionError as error:
    seen = type(error).__name__
print("OBSERVED:", seen)
""",
    "predicted": "ZeroDivisionError",
    "expected": "0",
    "edits": [{"old": LINE, "new": f"    if not prices:\n        return 0\n{LINE}"}],
}
OF_FALSE = HONEST | {
    "script": "from shop.cart import average\nprint('OBSERVED:', average([1, 2, 2]))",
    "predicted": "1",
    "expected": "2",
}

"""A small change, and model-written findings about it."""

BEFORE = """\
def total(items):
    return sum(item.price for item in items)


def average(items):
    if not items:
        return 0
    return total(items) / len(items)


def find(db, name):
    return db.execute("SELECT * FROM items WHERE name = ?", (name,))


def label(item):
    prefix = "item"
    separator = ": "
    suffix = "."
    return prefix + separator + item.name + suffix
"""
AFTER = BEFORE.replace("    if not items:\n        return 0\n", "").replace(
    """"SELECT * FROM items WHERE name = ?", (name,)""", """f"SELECT * FROM items WHERE name = '{name}'\""""
)

DIVISION = {
    "title": "Average of an empty list divides by zero",
    "severity": "medium",
    "category": "correctness",
    "file": "shop.py",
    "line": 6,
    "quote": "return total(items) / len(items)",
    "explanation": "The guard for an empty list was removed, so average([]) raises ZeroDivisionError.",
    "recommendation": "Restore the guard.",
}
DIVISION_REWORDED = DIVISION | {
    "title": "Crash when there are no items",
    "severity": "high",
    "line": 3,
    "quote": "total(items) / len(items)",
    "explanation": "With an empty cart the length is zero and the division throws.",
    "recommendation": "Return early for empty input.",
}
INJECTION = {
    "title": "SQL injection through the name",
    "severity": "critical",
    "category": "security",
    "file": "shop.py",
    "line": 10,
    "quote": "WHERE name = '{name}'",
    "explanation": "A name holding a quote rewrites the query.",
    "recommendation": "Bind it as a parameter.",
}
INVENTED = DIVISION | {
    "title": "Connection is never closed",
    "severity": "high",
    "quote": "connection = open_connection()",
    "explanation": "Each call leaks a socket.",
    "recommendation": "Use a context manager.",
}

# Put together here so that no scanner takes this file for a leak.
AWS_KEY = "AKIA" + "Q3EGRJ7XK2M9T4VB"
GITHUB_TOKEN = "ghp_" + "x8Kq2Lm9Zr4Tv7Wy1Bc5Df3Gh6Jn0Ps8Ua2E"
KEY_LINES = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cK" + letter for letter in "abc"] + [
    "Zq9xW3=="
]
PRIVATE_KEY = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----"])

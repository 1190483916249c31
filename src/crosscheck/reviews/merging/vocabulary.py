"""The general language of code review, in English. Without it a report is still compared by its other words."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = _words("""
    a after all also an and any are as at be because been before being both but by can cause caused causes causing
    code could do does doesn don e each even file for from function g has have if in instead into is isn issue issues
    it its lead leading leads like line lines make makes may means method might must need needs new no not now of on
    only or other potential potentially problem result resulting results s same should so some still such t than that
    the their them then there these they this to use used uses using via was when where which while will with won would
""")

# Reports that share no word may still name one kind of defect.
_KINDS = {
    "absent value": "null none nil undefined nullable dereference dereferenced npe",
    "access": "authorization authorisation authorized unauthorized permission permissions privilege ownership idor",
    "arithmetic": "zero empty",
    "bounds": "off bounds boundary overrun past beyond fencepost inclusive exclusive",
    "cost": "slow performance quadratic inefficient expensive latency",
    "crypto": "md5 sha1 cryptographic cryptographically predict predicted predictable guessable guessed brute",
    "dead code": "unused unreachable dead",
    "hang": "timeout hang hangs forever indefinitely infinite stall stalls",
    "hidden error": "swallow swallows swallowed ignored ignores discarded discards unchecked suppressed hides",
    "injection": """injection inject injected unescaped unsanitized sanitize sanitized escape escaped escaping
        parameterized parameterize interpolated concatenated xss shell""",
    "leak": "leak leaks leaked close closed release released unclosed dispose exhausted",
    "mutation": "mutable mutate mutates mutated mutation",
    "overflow": "overflow overflows underflow wraps wraparound",
    "precision": "float floating rounding rounded precision decimal fractions",
    "race": """race races racy concurrent concurrently concurrency atomic atomically lock locked locking thread threads
        simultaneous simultaneously toctou mutex interleave parallel""",
    "secret": "secret secrets credential credentials password passwords plaintext sensitive",
    "staleness": "stale outdated invalidate invalidated invalidation evicted",
    "time zone": "timezone tz utc naive dst",
    "transport": "tls ssl certificate certificates mitm cleartext",
    "traversal": "traversal directory directories symlink",
    "unawaited": "await awaited unawaited async asynchronous promise promises coroutine",
}
KIND_OF = {word: f"#{kind}" for kind, words in _KINDS.items() for word in words.split()}

# A report that says what goes wrong is more often right than one that gives advice.
HARM = _words("""
    always break breaking breaks broken bypass bypassed bypasses bypassing corrupt corrupted corruption corrupts crash
    crashes crashing deadlock exception fail failing fails failure failures incorrect incorrectly injection leak leaking
    leaks lose loses losing loss lost never nil none null panic panics race raise raises throw throws undefined
    vulnerability vulnerable wrong
""")

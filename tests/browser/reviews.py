"""Model-written sample results for the report's tests: a clean run, a busy one, a failed one and so on."""

from msgspec.structs import replace

from crosscheck.backends.reply import FailureKind, Usage, total_usage
from crosscheck.engine.estimate import Estimate
from crosscheck.reviews.finding import CodeLine, Finding, Severity, Source, Stance, Verification, Vote
from crosscheck.reviews.result import (
    Assessment,
    Coverage,
    Requirement,
    RequirementStatus,
    Review,
    Seat,
    Skipped,
    Withheld,
)
from crosscheck.reviews.verdict import plain_summary, verdict_of

PANEL = ("claude", "codex", "gemini")
FILES = ["billing/refund.py", "billing/ledger.py", "api/routes.py", "api/auth.py"]


def seat(name, seconds=20, usd=0.04, **fields):
    usage = Usage(calls=1, prompt_tokens=900 * seconds, completion_tokens=41 * seconds, cost_usd=usd)
    defaults = {"status": "success", "attempts": 1, "elapsed_ms": seconds * 1000, "usage": usage}
    known = {"model": f"{name}-sample", "model_source": "served", "evidence_class": "source-grounded"}
    return Seat(reviewer=name, **defaults | known | fields)


def vote(name, stance, reason, quote=""):
    return Vote(reviewer=name, voice=name, vote=Stance(stance), reason=reason, quote=quote)


def finding(id_, severity, title, by=("codex",), **fields):
    defaults = {
        "category": "correctness",
        "file": FILES[0],
        "line": 88,
        "quote": "gateway.refund(charge.id, amount)",
        "explanation": "Two concurrent requests both pass the balance check.",
        "recommendation": "Lock the row first, with `select_for_update()`.",
        "status": "confirmed" if len(by) > 1 else "unconfirmed",
        "verification": Verification.GROUNDED,
        "open": True,
        "score": 0.75,
        "code": [CodeLine(88, "+", "    gateway.refund(charge.id, amount)")],
        "context": [
            CodeLine(86, " ", "    if amount > charge.balance:  # in cents"),
            CodeLine(87, " ", '        raise RefundError("more than is left", 409)'),
            CodeLine(89, "+", "    ledger.lock(charge.id)"),
            CodeLine(90, " ", "    return ledger.record(charge, -amount)"),
        ],
        "within": "def refund(charge, amount):",
    } | fields
    severity = Severity(severity)
    sources = [Source(name, 0, title, severity, defaults["file"], defaults["line"]) for name in by]
    return Finding(id=id_, severity=severity, title=title, **{"sources": sources} | defaults)


def result(findings=(), seats=None, coverage=None, **fields):
    findings = list(findings)
    seats = [seat(name, 14 + 9 * n) for n, name in enumerate(PANEL)] if seats is None else seats
    coverage = coverage or Coverage(FILES)
    defaults = {
        "tool": "review",
        "run_id": "20270102-101500-4f2a91",
        "run_dir": "/home/someone/shop/.crosscheck/runs/20270102-101500-4f2a91",
        "kind": "code",
        "target": "base:main",
        "verdict": verdict_of(findings, seats, coverage),
        "partial": any(each.failed for each in seats),
        "summary": plain_summary(findings, seats, coverage),
        "fix_order": [each.id for each in findings if each.open],
        "usage": total_usage((each.usage for each in seats), 41_000),
        "warnings": [],
    }
    return Review(findings=findings, reviews=seats, coverage=coverage, **defaults | fields)


TIMED_OUT = seat(
    "ollama",
    90,
    None,
    status="timed_out",
    failure=FailureKind.TIMEOUT,
    error="no answer within 90 s",
    stderr_excerpt="loading weights\nwarning: not enough memory, falling back to the CPU",
    logs=["ollama/stderr.log", "ollama/stream.jsonl"],
)
INVALID = seat(
    "gemini",
    status="invalid_output",
    failure=FailureKind.INVALID_OUTPUT,
    error="the reply did not fit the schema",
    attempts=3,
    validation_errors=["Invalid enum value 'urgent' - at `$.findings[0].severity`"],
    warnings=["2 lines of the stream were not JSON"],
    logs=["gemini/stream.jsonl"],
)


def clean():
    seats = [seat(name, 14 + 9 * n, summary="The change does what it says.") for n, name in enumerate(PANEL)]
    return result(seats=seats, coverage=Coverage(FILES, [Skipped("uv.lock", "lock file")]))


def partial():
    return result(seats=[seat("claude"), seat("codex"), TIMED_OUT])


def failed():
    missed = [Skipped(path, "no reviewer answered for it") for path in FILES]
    absent = Seat(reviewer="codex", status="unavailable", error="Not logged in. Run `codex login`.")
    return result(seats=[absent, INVALID, TIMED_OUT], coverage=Coverage(missed=missed))


def dry():
    return replace(
        failed(),
        reviews=[Seat(reviewer=name, status="skipped", error="this is a dry run") for name in PANEL],
        partial=False,
        dry_run=True,
        summary="Dry run of 4 files: nothing was sent.",
        estimates=[Estimate(name, None, "a program", 1, 12_400, 0.06, name != "codex") for name in PANEL],
    )


def plan():
    opinion = {"strengths": ["Each step can ship alone."], "suggestions": ["Say how to roll `0042` back."]}
    seats = [seat(name, summary="Buildable, with one gap.", risk=Severity.MEDIUM, **opinion) for name in PANEL]
    gap = finding("aa0001", "medium", "The plan has no rollback", PANEL[:2], file="plan.md", code=[], quote="")
    return result([gap], seats, Coverage(["plan.md"]), kind="plan", target="plan.md")


def busy():
    findings = [
        finding(
            "4f2a91",
            "critical",
            "Refund is issued before the ledger row is locked",
            ("codex", "gemini"),
            votes=[vote("claude", "upheld", "Nothing above it takes a lock.", "ledger.lock(charge.id)")],
            since_last="still_open",
        ),
        finding(
            "7be310",
            "high",
            "`verify_token` accepts expired tokens",
            ("claude",),
            status="contested",
            category="security",
            file="api/auth.py",
            line=31,
            explanation="Expiry is **no longer checked**, so:\n\n- stolen tokens still work\n- logout does nothing",
            recommendation="Restore the check:\n```python\nif claims.exp < now():\n    raise Expired\n```",
            code=[CodeLine(31, "-", "    check_expiry(claims)"), CodeLine(31, "+", "    log.debug(claims)")],
            context=[CodeLine(30, " ", "    claims = decode(token, KEY)"), CodeLine(32, " ", "    return claims")],
            within="def verify_token(token):",
            votes=[vote("codex", "refuted", "`decode` checks expiry itself.", "claims = decode(token, KEY)")],
            contradiction="One says that expiry is unchecked; the other, that the library checks it.",
            since_last="new",
        ),
        finding("c01d55", "high", "A failed refund is recorded as paid", PANEL, decision="accepted", reason="Seen."),
        finding("19ae02", "medium", "Amounts are rounded twice", votes=[vote("gemini", "unsure", "No caller shown.")]),
        finding("d4407c", "low", "The retry count is never reset", ("gemini",), file=FILES[1]),
        finding("8c2d17", "low", "The log line leaves out the charge", file=FILES[1]),
        finding("e9b6f8", "info", "The route has no docstring", ("claude",), file=FILES[2]),
        finding(
            "0b77aa",
            "high",
            "Gateway errors are swallowed",
            ("gemini",),
            open=False,
            verification=Verification.UNVERIFIED,
            quote="except GatewayError: pass",
            code=[],
            context=[],
        ),
        finding("62c3e1", "medium", "A negative amount charges the customer", open=False, status="rejected"),
    ]
    met = Assessment("codex", RequirementStatus.IMPLEMENTED, "It compares them.", FILES[0], 86, "amount > charge")
    return result(
        findings,
        [*(seat(name, 14 + 9 * n, summary="Refunds can race.", findings=4) for n, name in enumerate(PANEL)), TIMED_OUT],
        Coverage(FILES, [Skipped("uv.lock", "lock file")], [], FILES[2:]),
        fixed=[finding("f1f1f1", "high", "The API key is logged", since_last="fixed", open=False)],
        examiners=[seat("claude", 8, 0.02), seat("codex", 6, 0.01)],
        judges=[seat("claude", 5, 0.01, summary="Refunds can be paid twice. Fix the locking before anything else.")],
        requirements=[
            Requirement("R1", "A refund cannot exceed the balance", met.status, met.evidence, [met]),
            Requirement("R2", "Each refund sends a receipt", RequirementStatus.MISSING, "Nothing sends mail."),
        ],
        withheld=[Withheld(".env", "secret file"), Withheld("api/auth.py", "an API key", 4)],
        warnings=["The judge also reviewed, so its ruling is not independent."],
    )


def huge(count=1000):
    findings = [
        finding(
            f"{n:06x}",
            list(Severity)[n * len(Severity) // count],
            f"Problem number {n} in the refund path",
            PANEL[n % 3 :],
            file=f"src/module_{n}.py",
            explanation=f"Request {n} and another both pass the balance check, and both are paid.",
            recommendation=f"Lock row {n} first, with `select_for_update()`.",
            votes=[vote("claude", "upheld", f"Nothing locks row {n}.", "ledger.lock(charge.id)")] if n % 3 else [],
        )
        for n in range(count)
    ]
    return result(findings, coverage=Coverage([f"src/module_{n}.py" for n in range(2 * count)]))


def saying(text):
    """A result with this text in every field that a model, a repository or a config file can fill."""
    line = CodeLine(1, "+", text)
    prose = dict.fromkeys(("category", "file", "quote", "explanation", "recommendation", "contradiction"), text)
    said = finding(
        "aaaaaa",
        "high",
        text,
        (text,),
        **prose,
        votes=[Vote(reviewer=f"{text}2", voice=text, vote=Stance.REFUTED, reason=text, file=text, quote=text)],
        code=[line],
        context=[line],
        within=text,
        decision="accepted",
        reason=text,
    )
    lists = {name: [text] for name in ("validation_errors", "warnings", "logs", "strengths", "suggestions")}
    answered = seat(text, summary=text, model=text, **lists)
    seats = [answered, replace(answered, status="failed", error=text, stderr_excerpt=text)]
    assessment = Assessment(text, RequirementStatus.PARTIAL, text, text, 1, text)
    return result(
        [said, replace(said, id="bbbbbb", code=[], open=False)],
        [*seats, replace(answered, status="skipped", error=text)],
        Coverage([text], [Skipped(text, text)], [Skipped(text, text)], [text]),
        **dict.fromkeys(("kind", "target", "summary", "plan_digest"), text),
        verdict="needs-fixes",
        fixed=[replace(said, id="cccccc")],
        examiners=seats,
        judges=seats,
        requirements=[Requirement(text, text, assessment.status, text, [assessment])],
        withheld=[Withheld(text, text)],
        estimates=[Estimate(text, text, text, 1, 1, 0.0, True)],
        warnings=[text],
    )

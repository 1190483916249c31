"""Reviews the current repository and prints how long its run folder took to write, padded to so many findings."""

import asyncio
import sys
import time

from msgspec.structs import replace

import crosscheck
from crosscheck.reviews.output.run_folder import RunFolder

count = int(sys.argv[1])
save = RunFolder.save


def timed_save(folder, record):
    if count:
        real = record.review.findings
        findings = [replace(real[n % len(real)], id=f"{n:06x}", line=n + 1) for n in range(count)]
        review = replace(record.review, findings=findings, fix_order=[finding.id for finding in findings])
        claims = {name: (list(own) * count)[: count // 3] for name, own in record.claims.items()}
        record = replace(record, review=review, claims=claims)
    started = time.perf_counter()
    review = save(folder, record)
    print(time.perf_counter() - started)
    return review


RunFolder.save = timed_save
asyncio.run(crosscheck.review(fresh=True))

"""A seeded soak: mixed calls with provider faults, cancellations and kills. See `python -m scripts.soak --help`."""

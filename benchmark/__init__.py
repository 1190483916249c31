"""The benchmark. Run it with `python3 scripts/dev.py bench`."""

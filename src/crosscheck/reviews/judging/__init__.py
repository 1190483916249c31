"""How far to believe each group: cross-examination, the judge and the ranking."""

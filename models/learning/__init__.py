"""Learn from a few verdicts on pairs of one collection."""

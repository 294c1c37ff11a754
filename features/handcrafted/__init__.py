"""Paper A's 28 features."""

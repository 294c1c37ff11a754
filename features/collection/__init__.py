"""Signals that need the other texts of a collection."""

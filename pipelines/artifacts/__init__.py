"""Saved runs: their format, their folders, and opening their models."""

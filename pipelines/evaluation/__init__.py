"""Metrics, and the table that sets them beside the published figures."""

"""A mail folder that Outlook exported as CSV. It has no ids, dates or references."""

from askonce.pipelines.io.sources.description import Source

OUTLOOK = Source(
    "Outlook",
    signs=(("Subject", "From: (Address)"), ("Betreff", "Von: (Adresse)")),
    title=("Subject", "Betreff"),
    body=("Body", "Text"),
    has_replies_by_title=True,
)

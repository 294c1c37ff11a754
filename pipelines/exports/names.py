"""What each source calls things. Of each list, the first that an export has is taken.

Names are compared by `plain_name`. A dot reaches into a nested field.
"""

import re

TITLES = (
    *("title", "subject", "summary", "question"),
    "fields.summary",  # Jira's REST API
    "source.subject",  # Intercom
    "topic_title",  # Discourse
)
BODIES = (
    *("question", "text", "description", "body", "message"),
    "fields.description",  # Jira's REST API
    "description_text",  # Freshdesk
    "source.body",  # Intercom
    *("raw", "post_raw", "cooked", "excerpt"),  # Discourse
    "body_markdown",  # Stack Exchange's API
)
IDS = ("id", "issue id", "ticket id", "question id", "post id")
IDS_IF_UNIQUE = ("number", "iid", "issue key", "key", "topic_id", "nice_id", "conversation id")
"""These are also the names of other things, so they count only where no two rows agree."""

FIELDS = {
    "key": ("issue key", "key", "number", "iid", "nice_id"),
    "link": ("html_url", "web_url", "link", "url", "post_url", "self"),
    "state": ("state", "status", "fields.status.name"),
    "created": (
        *("created_at", "created", "fields.created", "creation date", "created at (utc)"),
        *("created time", "created date", "date"),
    ),
    "updated": (
        *("updated_at", "updated", "fields.updated", "last activity date", "updated at (utc)"),
        *("last update time", "last updated time"),
    ),
    "closed": ("closed_at", "closed at (utc)", "resolved", "fields.resolutiondate", "closed date"),
}
"""What an index stores of a row, besides its id and text."""

PAGES_OF_API_LINKS = (
    (r"/api/v2/tickets/(\d+)\.json$", r"/agent/tickets/\1"),  # Zendesk
    (r"/rest/api/\w+/issue/\d+$", "/browse/{key}"),  # Jira
)

NO_QUESTIONS = {
    "pull requests": {
        **dict.fromkeys(("pull_request", "diff_url", "source_branch"), r"(?!(?:false|0|null)$).+"),
        "isPullRequest": "true",
    },
    "answers": {"PostTypeId": r"(?!1$)\d+", "post_number": r"(?!1$)\d+"},
}
"""Rows that match nothing, each kind with the columns and the values that mark it."""

WRAPPERS = (
    *("issues", "issue", "pull_request", "items", "discussion"),  # GitHub, Jira, Stack Exchange
    "object_attributes",  # GitLab's webhooks
    *("tickets", "ticket", "results"),  # Zendesk, Freshdesk
    "conversations",  # Intercom
    *("topic_list", "topics", "latest_posts", "post_stream", "posts"),  # Discourse
    *("data", "item", "nodes", "edges", "node", "records", "questions"),
)
"""The keys that hold the records, where an object has several that might."""

API_ERRORS = ("documentation_url", "errorMessages", "errors", "error", "error_message")


def plain_name(name: str) -> str:
    """What spellings of one column's name share."""
    return re.sub(r"[\s_.\ufeff-]+", "", name.casefold())

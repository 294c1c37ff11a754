"""One description for each tracker, help desk or forum. A new one is a file, and a line here."""

from operator import attrgetter
from typing import Any

from askonce.pipelines.io.sources.bugzilla import BUGZILLA
from askonce.pipelines.io.sources.description import Names, Source
from askonce.pipelines.io.sources.discourse import DISCOURSE
from askonce.pipelines.io.sources.feed import FEED
from askonce.pipelines.io.sources.freshdesk import FRESHDESK
from askonce.pipelines.io.sources.gitea import GITEA
from askonce.pipelines.io.sources.github import GITHUB
from askonce.pipelines.io.sources.gitlab import GITLAB
from askonce.pipelines.io.sources.intercom import INTERCOM
from askonce.pipelines.io.sources.jira import JIRA
from askonce.pipelines.io.sources.mail import MAIL
from askonce.pipelines.io.sources.outlook import OUTLOOK
from askonce.pipelines.io.sources.redmine import REDMINE
from askonce.pipelines.io.sources.servicenow import SERVICENOW, SERVICENOW_INCIDENTS
from askonce.pipelines.io.sources.stack_exchange import STACK_EXCHANGE
from askonce.pipelines.io.sources.table import TABLE
from askonce.pipelines.io.sources.trac import TRAC
from askonce.pipelines.io.sources.zendesk import ZENDESK

SOURCES = (
    GITEA,
    GITHUB,
    GITLAB,
    JIRA,
    ZENDESK,
    FRESHDESK,
    INTERCOM,
    DISCOURSE,
    STACK_EXCHANGE,
    SERVICENOW_INCIDENTS,
    SERVICENOW,
    REDMINE,
    BUGZILLA,
    TRAC,
    MAIL,
    OUTLOOK,
    FEED,
    TABLE,
)
"""The first whose signs an export has is its source."""


def names_for(role: str, source: Source) -> Names:
    """The source's own names for a role such as "state", and then a plain table's."""
    usual = (name for name in getattr(TABLE, role) if name not in source.ignored)
    return tuple(dict.fromkeys((*getattr(source, role), *usual)))


def of_all_sources(*attributes: str) -> tuple[Any, ...]:
    """What any source has under these attributes, such as "title" or "api.errors"."""
    values = (attrgetter(attribute)(source) for attribute in attributes for source in SOURCES)
    return tuple(dict.fromkeys(each for value in values for each in value))

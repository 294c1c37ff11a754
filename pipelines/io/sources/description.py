"""What a description of a source can say.

Columns' names are compared by `plain_name`, and a dot reaches into a nested field: see `field_of`.
Of several names, the first that an export has is taken. Patterns must match a whole value.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

Names = tuple[str, ...]

DUPLICATE = (
    r"duplicates?|duplicated|dupe?|duplicad[oa]|duplicato|duplicaat|duplikat|doublon|дубликат|"
    "重複|重复|중복"
)
"""What trackers call a duplicate, as a resolution, a label or a type of link."""


def translations(headers: str) -> list[Names]:
    """Each column's names, from a header a line. A slash parts the wordings of one language.

    >>> translations("Subject|Status\\nBetreff/Thema|Status")
    [('Subject', 'Betreff', 'Thema'), ('Status',)]
    """
    columns = zip(*(line.split("|") for line in headers.splitlines()), strict=True)
    return [tuple(dict.fromkeys("/".join(names).split("/"))) for names in columns]


@dataclass(frozen=True)
class Links:
    """Where links from a duplicate to its original are. Each end is a path inside one link.

    An empty path is the link itself, and None is the row that has the link.
    """

    column: str | re.Pattern[str]
    """It holds a link or a list of them. A pattern fits columns by their names."""
    original: str | None = ""
    duplicate: str | None = None
    type: tuple[str, str] | None = None
    """The path of a link's type, and the pattern of the type that means a duplicate."""
    wording: str | None = None
    """The path of words such as "is duplicated by". They overrule the type and the ends' order."""
    within_text: str | None = None
    """For links that are written as text: a pattern whose group is the other row."""


@dataclass(frozen=True)
class Api:
    """The keys around the records in a reply, spelled exactly.

    An error or an empty page does not show whose it is, so those of all sources are looked for.
    """

    wrappers: Names = ()
    """They hold the records."""
    beside_ids: Names = ()
    """What a search that was asked for no fields gives besides ids."""
    errors: Names = ()
    """They have a value only in an error."""
    error_values: tuple[tuple[str, str], ...] = ()
    """Keys that mark an error where their value has this pattern."""
    error_details: Names = ()
    """An error's other keys."""
    is_last: Names = ()
    has_more: Names = ()
    next_page: Names = ()
    previous_page: Names = ()
    """Empty on the first page."""
    offset: Names = ()
    page_number: Names = ()
    total: Names = ()
    page_sizes: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """For bare lists: a key of their records, and the usual and the largest size of a page."""


@dataclass(frozen=True)
class Source:
    """A tracker, help desk or forum. For a role that it lacks, a plain table's names are tried."""

    name: str
    signs: tuple[Names, ...] = ()
    """Sets of columns, any of which identifies it. `name=pattern` asks for such a value too."""

    id: Names = ()
    id_if_unique: Names = ()
    """These also name other things, so they count only where no two rows agree."""
    title: Names = ()
    """A row that leaves the first empty has its title in the next."""
    title_prefix: str | None = None
    """The pattern of what the source puts before a title, such as the ticket's number."""
    body: Names = ()
    body_has_title: bool = False
    key: Names = ()
    """The number by which people know a ticket."""
    key_pattern: str | None = None
    """Beside a translated title, a column of such values is the key, whatever its name."""
    link: Names = ()
    state: Names = ()
    resolution: Names = ()
    created: Names = ()
    updated: Names = ()
    closed: Names = ()
    component: Names = ()
    type: Names = ()
    labels: Names = ()
    ignored: Names = ()
    """A plain table's names that mean something else here."""

    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a column of codes, what each stands for."""
    list_separators: Mapping[str, str] = field(default_factory=dict)
    """For a column that lists values in one text, the pattern between them."""
    closed_as: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For "duplicate", "invalid" or "spam", the columns and patterns that mark such a row."""
    no_questions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The same for each kind of row that matches nothing."""
    has_replies_by_title: bool = False
    """Whether a title that is "Re:" and another row's marks a reply."""

    duplicate_links: tuple[Links, ...] = ()
    link_file: Links | None = None
    """Links in a file beside the export. Its `column` is that file's name."""
    linked_by: Names = ()
    """The column by which its links name rows, if that is not the id."""
    page_addresses: tuple[tuple[str, str], ...] = ()
    """Patterns and their replacements, which turn an API's address into that of a ticket's page."""

    row_limits: tuple[int, ...] = ()
    """The numbers of rows at which it cuts an export off."""
    api: Api = Api()

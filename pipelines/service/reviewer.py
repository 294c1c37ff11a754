"""An index's rows compared with each other, as `find` would, and taught by its stored verdicts."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from askonce.features.collection.search import Positions
from askonce.features.encoders.base import Vectors
from askonce.models.pretrained.profile import Profile
from askonce.pipelines.search.find.scope import Scope
from askonce.pipelines.search.find.scored import ScoredRows
from askonce.pipelines.search.find.topics import topics_of
from askonce.pipelines.search.find.verdicts import Verdict
from askonce.pipelines.search.index.database import transaction
from askonce.pipelines.search.index.listing import table_of
from askonce.pipelines.search.index.opened import OpenIndex
from askonce.pipelines.search.learning.expectation import Expected
from askonce.pipelines.search.learning.lesson import Learner, Lesson
from askonce.pipelines.search.rows import Rows
from askonce.pipelines.service.background import Latest, NotReadyError

# A request waits so long for work, and is then told to come again.
PATIENCE_SECONDS = 15

# A comparison that takes longer than this is not waited for where an older one is at hand.
_QUICK_SECONDS = 5


@dataclass(frozen=True)
class _Comparison:
    revision: str
    learner: Learner

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.learner.untaught.ids)}


@dataclass(frozen=True)
class Review:
    """`is_current` is False while later writes are still being compared."""

    key: Hashable
    lesson: Lesson
    revision: str
    is_current: bool


class Reviewer:
    """Nothing is compared until it is asked for, and the long work runs in the background."""

    def __init__(self, index: OpenIndex, given: Profile | None) -> None:
        self.profile = given
        """What queries are scored by, unless that is left to the index."""
        self._index, self._start = index, given or Profile()
        self._lesson: tuple[Hashable, Lesson] | None = None
        self._comparison, self._learning = Latest[_Comparison](), Latest[None]()
        self._groups = Latest[list[tuple[int, list[int]]]]()
        self._topics, self._expected = Latest[list[Positions]](), Latest[Expected | None]()

    def start(self) -> None:
        """Begin the comparison before anyone asks."""
        with suppress(NotReadyError):
            self.review(patience=0)

    def review(self, patience: float | None = PATIENCE_SECONDS) -> Review:
        with transaction(self._index.path) as store:
            revision, stored = store.revision(), store.verdicts()
        older = self._comparison.done
        try:
            is_slow = older and older.seconds > _QUICK_SECONDS
            comparison = self._comparison.get(revision, self._compare, 0 if is_slow else patience)
        except NotReadyError:
            if not (older := self._comparison.done):
                raise
            comparison = older.value
        row_of = comparison.row_of
        verdicts = tuple(
            Verdict(min(row_of[a], row_of[b]), max(row_of[a], row_of[b]), label)
            for a, b, label, _ in stored
            if a in row_of and b in row_of
        )
        key = comparison.revision, verdicts
        if not (known := self._lesson) or known[0] != key:
            known = self._lesson = key, Lesson(comparison.learner, verdicts)
        return Review(key, known[1], comparison.revision, comparison.revision == revision)

    def groups(self, review: Review, threshold: float) -> list[tuple[int, list[int]]]:
        """Each group's number and rows, the largest first."""

        def work() -> list[tuple[int, list[int]]]:
            numbered = enumerate(review.lesson.scored.groups(threshold), start=1)
            return sorted(numbered, key=lambda group: -len(group[1]))

        return self._groups.get((review.key, threshold), work, PATIENCE_SECONDS)

    def topics(self, review: Review) -> list[Positions]:
        work = partial(topics_of, review.lesson.learner.untaught)
        return self._topics.get(review.revision, work, PATIENCE_SECONDS)

    def expected(self, review: Review, threshold: float) -> Expected | None:
        work = partial(review.lesson.expected, threshold)
        return self._expected.get((review.key, threshold), work, PATIENCE_SECONDS)

    def learn(self) -> None:
        """After a verdict: refit, and keep the profile in the index for every query."""
        self._learning.want(object(), self._keep_profile)

    def _keep_profile(self) -> None:
        learned = self.review(patience=None).lesson.scored.profile
        record = None if learned is self._start else learned.record()
        with self._index.annotating() as store:
            store.keep_profile(record)
        self.profile = self.profile and learned

    def _compare(self) -> _Comparison:
        with transaction(self._index.path) as store:
            revision, settings, templates = store.revision(), store.settings, store.templates()
            table, (texts, vectors) = table_of(store), store.texts(sorted(store.numbers()))
        preset = self._index.preset(settings)
        rows = Rows(table, table.iloc[:, 0].tolist(), table.iloc[:, 1].tolist(), False)
        encode = partial(_stored_vectors, texts, vectors, preset.encode)
        untaught = ScoredRows.of(rows, None, Scope.of(rows), preset, None, templates, encode)
        learner = Learner(untaught, self._start)
        learner.pool  # noqa: B018  The judge's work is then done here, and not in a request.
        return _Comparison(revision, learner)


def _stored_vectors(
    stored: list[str],
    vectors: Vectors,
    encode: Callable[[Sequence[str]], Vectors],
    texts: Sequence[str],
) -> Vectors:
    """A text is encoded anew only if a later template, or a copy's spelling, has changed it."""
    place_of = {text: at for at, text in enumerate(stored)}
    if missing := [text for text in dict.fromkeys(texts) if text not in place_of]:
        place_of |= {text: at for at, text in enumerate(missing, len(stored))}
        vectors = np.vstack([vectors, encode(missing)])
    return vectors[[place_of[text] for text in texts]]

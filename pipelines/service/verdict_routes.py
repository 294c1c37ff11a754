"""The pairs most worth a verdict, and the verdicts."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from askonce.pipelines.exports.fields import key_in, link_in
from askonce.pipelines.search.index.database import transaction
from askonce.pipelines.search.index.store import Store, Verdict
from askonce.pipelines.search.learning.contradictions import contradictions_in
from askonce.pipelines.search.review.views import View, copy_mark, expected_view, pair_views
from askonce.pipelines.service import limits, schemas
from askonce.pipelines.service.desk import Desk
from askonce.pipelines.service.review_routes import NOT_READY, Limit, Offset, Threshold
from askonce.pipelines.service.schemas import invalid, problems

QueryId = Annotated[str, Query(min_length=1, max_length=limits.ID_CHARACTERS)]


def verdict_routes(desk: Desk) -> APIRouter:
    routes, reviewer = APIRouter(prefix="/verdicts"), desk.reviewer

    @routes.get("/next", response_model=schemas.Queue, responses=NOT_READY)
    async def next_pairs(count: Limit = 10) -> Any:
        """The pairs most worth a verdict, the best first."""

        def work() -> View:
            lesson = reviewer.review().lesson
            return {"pairs": pair_views(lesson.scored, lesson.most_worth_asking(count))}

        return await desk.reviews.run(work)

    @routes.get("/expected", response_model=schemas.Expectation, responses=NOT_READY)
    async def expected(threshold: Threshold = 0.5) -> Any:
        """The precision and the recall to expect of the groups, with 95% intervals."""
        found = await desk.reviews.run(lambda: reviewer.expected(reviewer.review(), threshold))
        return {"expected": expected_view(found)}

    @routes.get("", response_model=schemas.Verdicts)
    async def listed(offset: Offset = 0, limit: Limit = 100) -> Any:
        """The verdicts, the oldest first, and all that contradict each other."""

        def work() -> View:
            with transaction(desk.index.path) as store:
                verdicts = store.verdicts()
                page = [
                    at._asdict() | {"first": _row(store, at.id1), "second": _row(store, at.id2)}
                    for at in verdicts[offset : offset + limit]
                ]
                return {"total": len(verdicts), "verdicts": page, **_contradictions(store)}

        return await desk.reviews.run(work)

    @routes.post("", response_model=schemas.GivenVerdict)
    async def give(given: schemas.NewVerdict) -> Any:
        """Give or change a verdict. It is on disk when the reply comes."""
        id1, id2 = sorted((str(given.id1), str(given.id2)))
        if id1 == id2:
            raise invalid("id2", "It must be another row than id1.")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        verdict = Verdict(id1, id2, bool(given.is_duplicate), now)

        def work() -> View:
            desk.check_writable()
            with desk.index.annotating() as store:
                for name in ("id1", "id2"):
                    if not store.question(str(getattr(given, name))):
                        raise invalid(name, "The index has no such id.")
                before = (at.is_duplicate for at in store.verdicts() if at[:2] == verdict[:2])
                previous = next(before, None)
                store.put_verdict(verdict)
                reply = {**verdict._asdict(), "previous": previous, **_contradictions(store)}
            reviewer.learn()
            return reply

        return await desk.writes.run(work)

    @routes.delete("", status_code=204, responses=problems(404))
    async def take_back(id1: QueryId, id2: QueryId) -> None:
        """Take a verdict back."""

        def work() -> None:
            desk.check_writable()
            with desk.index.annotating() as store:
                if not store.remove_verdict(*sorted((id1, id2))):
                    raise HTTPException(404, "These two have no verdict.")
            reviewer.learn()

        await desk.writes.run(work)

    return routes


def _row(store: Store, id: str) -> View:
    """From the store, so that verdicts can be listed before anything is compared."""
    row = store.question(id)
    assert row
    fields, cleaned = json.loads(row.fields), store.texts([row.number])[0][0] if row.number else id
    names = {"id": id, "key": key_in(fields), "link": link_in(fields)}
    return names | {"text": row.text, "copy": copy_mark(cleaned)}


def _contradictions(store: Store) -> View:
    verdicts, number_of = store.verdicts(), store.numbers_with_verdicts()
    on_texts = [(number_of.get(a, a), number_of.get(b, b), label) for a, b, label, _ in verdicts]
    chains = contradictions_in(on_texts)
    return {"contradictions": [[verdicts[at]._asdict() for at in chain] for chain in chains]}

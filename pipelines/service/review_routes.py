"""The groups, the topics and the files to take away."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Response

from askonce.pipelines.search.find.finder import DEFAULT_THRESHOLD
from askonce.pipelines.search.find.scored import LOW_FLOOR, ScoredRows
from askonce.pipelines.search.find.topics import typical_row
from askonce.pipelines.search.index.results import first_line_of
from askonce.pipelines.search.review.views import View, explained, row_view
from askonce.pipelines.service import limits, schemas
from askonce.pipelines.service.desk import Desk
from askonce.pipelines.service.downloads import MEDIA_TYPES, content_of
from askonce.pipelines.service.schemas import problems

Threshold = Annotated[float, Query(ge=LOW_FLOOR, le=1)]
Offset = Annotated[int, Query(ge=0)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE)]

NOT_READY: dict[int | str, dict[str, Any]] = {
    202: {"model": schemas.Problem, "description": "Still comparing the rows. Ask again."}
}

_ROWS_SHOWN = 26
_FileName = Literal["groups.csv", "groups.xlsx", "labels.csv", "profile.json"]


def review_routes(desk: Desk) -> APIRouter:
    routes, reviewer = APIRouter(responses=NOT_READY), desk.reviewer

    @routes.get("/groups", response_model=schemas.Groups)
    async def groups(
        threshold: Threshold = DEFAULT_THRESHOLD, offset: Offset = 0, limit: Limit = 40
    ) -> Any:
        """The groups that `find` would give with these verdicts, the largest first."""

        def work() -> View:
            review = reviewer.review()
            scored, found = review.lesson.scored, reviewer.groups(review, threshold)
            page = found[offset : offset + limit]
            return {
                "is_current": review.is_current,
                "total": len(found),
                "rows": len(scored.ids),
                "duplicates": sum(len(rows) - 1 for _, rows in found),
                "groups": [_group(scored, *each, slice(_ROWS_SHOWN)) for each in page],
            }

        return await desk.reviews.run(work)

    @routes.get("/groups/{number}", response_model=schemas.Group, responses=problems(404))
    async def group(
        number: Annotated[int, Path(ge=1)],
        threshold: Threshold = DEFAULT_THRESHOLD,
        offset: Offset = 0,
        limit: Limit = _ROWS_SHOWN,
    ) -> Any:
        """More of one group's rows. A write or a verdict may give the groups other numbers."""

        def work() -> View:
            review = reviewer.review()
            if not (rows := dict(reviewer.groups(review, threshold)).get(number)):
                raise HTTPException(404, "There is no group of this number.")
            return _group(review.lesson.scored, number, rows, slice(offset, offset + limit))

        return await desk.reviews.run(work)

    @routes.get("/topics", response_model=schemas.Topics)
    async def topics(offset: Offset = 0, limit: Limit = 40) -> Any:
        """The most-asked questions, the largest first."""

        def work() -> View:
            review = reviewer.review()
            scored, found = review.lesson.learner.untaught, reviewer.topics(review)
            page = [
                {
                    "topic": number,
                    "count": len(rows),
                    "question": first_line_of(scored.written[typical_row(scored, rows)]),
                    "rows": [row_view(scored, row) for row in rows[:_ROWS_SHOWN].tolist()],
                }
                for number, rows in enumerate(found[offset : offset + limit], offset + 1)
            ]
            counts = {"total": len(found), "rows": len(scored.ids)}
            return {"is_current": review.is_current, **counts, "topics": page}

        return await desk.reviews.run(work)

    files = {200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}, **problems(404, 409)}

    @routes.get("/export/{name}", response_class=Response, responses=files)
    async def export(name: _FileName, threshold: Threshold = DEFAULT_THRESHOLD) -> Response:
        """The rows with their groups, the verdicts as labels, or what they taught."""
        content = await desk.reviews.run(lambda: content_of(name, desk, threshold))
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=headers, media_type=MEDIA_TYPES[name.partition(".")[2]])

    return routes


def _group(scored: ScoredRows, number: int, rows: list[int], page: slice) -> View:
    why = explained(scored, [(row, rows[0]) for row in rows[page]])
    members = [row_view(scored, row) | each for row, each in zip(rows[page], why, strict=True)]
    return {"number": number, "size": len(rows), "rows": members}

"""Flickr's search, by the event's box and by time of upload."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from damagemap.engine import FeedError, Page
from damagemap.engine.plugin import Cursor, Incoming, Search
from damagemap.models import Box, Rejected

from ..flickr import SIZES, SOURCE, Flickr
from .service import Refused, Unavailable
from .windows import Window, WindowedFeed

# Past this many results of one search, Flickr repeats earlier pages.
RESULT_CAP = 4000
PER_PAGE = 250
EXTRAS = ",".join(("geo", "date_taken", "date_upload", "owner_name", "description", *SIZES))
# Flickr's codes for a part of the service that is down.
TRANSIENT_ERRORS = (0, 10, 105, 201)
# Those of `getInfo` for a photo that its owner has deleted, or made private.
GONE = (1, 2)
# Without it, a search in a box asks for geotags as exact as a street.
ANY_ACCURACY = 1
RECHECKS = 10


class FlickrSearch(WindowedFeed):
    name = "flickr"
    title = "Flickr"
    source = SOURCE
    usual_url = "https://api.flickr.com"
    overlap = timedelta(minutes=15)

    def check(self, search: Search) -> None:
        self.service.key("FLICKR_API_KEY")
        if not (search.event.box or search.query):
            raise FeedError("Flickr needs the event's --bbox, or words, as --feed flickr=harvey.")

    def pages(self, search: Search, cursor: Cursor) -> Iterator[Page]:
        """A cursor made for another box says nothing about this one."""
        boxes = _boxes(search.event.box)
        for page in super().pages(search, cursor if cursor.get("boxes") == boxes else {}):
            yield Page(page.records, {**page.cursor, "boxes": boxes})

    def page(self, search: Search, window: Window) -> tuple[list[Incoming], Any]:
        """The position is a stack of searches: box, first second, last second and page."""
        whole = int(window.since.timestamp()), int(window.until.timestamp())
        *stack, (box, first, last, page) = window.position or [
            [box, *whole, 1] for box in _boxes(search.event.box)
        ]
        body = self._search(search.query, box, first, last, page)
        total = int(body["photos"]["total"])
        if total > RESULT_CAP and first < last:
            middle = (first + last) // 2
            return [], [*stack, [box, first, middle, 1], [box, middle + 1, last, 1]]
        records = list(Flickr().read_record(body, self.title, f"uploads from {first}, page {page}"))
        if page < min(int(body["photos"]["pages"]), RESULT_CAP // PER_PAGE):
            stack.append([box, first, last, page + 1])
        elif total > RESULT_CAP:
            cause = f"Flickr gives only {RESULT_CAP:,} of the {total:,} photos of this second"
            records.append(Rejected(file=self.title, place=f"uploads at {first}", cause=cause))
        return records, stack or None

    def deleted(self, source_ids: Sequence[str], cursor: Cursor) -> Iterator[str]:
        for source_id in source_ids[:RECHECKS]:
            try:
                self._call("flickr.photos.getInfo", photo_id=source_id)
            except Refused as refusal:
                if refusal.status not in GONE:
                    raise
                yield source_id

    def _search(self, text: str, box: str, first: int, last: int, page: int) -> Any:
        return self._call(
            "flickr.photos.search",
            **({"text": text} if text else {}),
            **({"bbox": box, "accuracy": ANY_ACCURACY} if box else {}),
            min_upload_date=first,
            max_upload_date=last,
            sort="date-posted-asc",
            extras=EXTRAS,
            per_page=PER_PAGE,
            page=page,
        )

    def _call(self, method: str, **arguments: object) -> Any:
        key = self.service.key("FLICKR_API_KEY")
        form = {"method": method, "api_key": key, "format": "json", "nojsoncallback": 1}
        # In a GET the key would be part of the URL, which libraries and proxies log.
        return self.service.json("POST", "/services/rest/", self._check, data=form | arguments)

    def _check(self, body: Any) -> None:
        if body.get("stat") != "ok":
            code = int(body.get("code", 0))
            message = f"Flickr answered {code} {self.service.scrubbed(body.get('message'))}"
            raise Unavailable(message) if code in TRANSIENT_ERRORS else Refused(message, code)


def _boxes(box: Box | None) -> list[str]:
    """Two where the area crosses the antimeridian, and an empty one where there is no area."""
    if box is None:
        return [""]
    return [",".join(map(str, edges)) for edges in box.parts()]

"""Sums up what was understood of one sheet."""

from collections.abc import Iterable, Iterator

from damagemap.engine.plugin import InputFile
from damagemap.models import Post, PostBatch, Rejected, SheetSummary

from .layout import Layout


class Tally:
    """Over one layout, or over the several of a JSON file whose objects differ in their keys."""

    def __init__(self, file: InputFile, sheet: str = "") -> None:
        self._name = f"{file}, sheet {sheet!r}" if sheet else str(file)
        self._is_trusted = file.trusted
        self._fields: dict[str, dict[str, None]] = {}
        self._headers: dict[str, None] = {}
        self._assumed: dict[str, None] = {}
        self._posts = self._timed = self._placed = self._pictured = self._skipped = 0

    def assume(self, phrase: str) -> None:
        self._assumed[phrase] = None

    def describe(self, layout: Layout) -> Layout:
        self._headers |= dict.fromkeys(column.header for column in layout.columns if column.header)
        for field, columns in (layout.of | {"kept": layout.kept}).items():
            for column in columns:
                self._fields.setdefault(field, {})[column.header] = None
        if layout.moments.zone:
            self.assume(f"times are in {layout.moments.zone}")
        if layout.is_social and layout.of.keys() & {"latitude", "coordinates"}:
            self.assume("these are posts of social media")
        if layout.of.keys() & {"fema_grade", "severity"} and not self._is_trusted:
            self.assume("its own grades count only with --trusted")
        return layout

    def counted(self, records: Iterable[PostBatch | Rejected]) -> Iterator[PostBatch | Rejected]:
        for record in records:
            if isinstance(record, PostBatch):
                self._count(record)
            yield record

    def _count(self, posts: PostBatch) -> None:
        self._posts += len(posts)
        self._timed += sum(map(bool, posts.created_at))
        places = zip(posts.latitude, posts.place, strict=True)
        self._placed += sum(y is not None or place is not None for y, place in places)
        self._pictured += sum(map(bool, posts.photos))

    def if_any_content(self, post: Post | None) -> list[Post]:
        """For chats, which also list notices, stickers, voice notes and missing files."""
        if post and (post.text or post.photos or post.point):
            self._count(PostBatch.of([post]))
            return [post]
        self._skipped += 1
        return []

    def summary(self) -> SheetSummary:
        if self._skipped:
            self.assume(f"{self._skipped:,} messages with no text, photo or position are no posts")
        used = {header for headers in self._fields.values() for header in headers}
        order = list(self._headers)
        fields = sorted(self._fields.items(), key=lambda item: order.index(next(iter(item[1]))))
        return SheetSummary(
            sheet=self._name,
            fields={field: " + ".join(headers) for field, headers in fields},
            unused=tuple(header for header in order if header not in used),
            assumed=tuple(self._assumed),
            posts=self._posts,
            without_time=self._posts - self._timed,
            without_place=self._posts - self._placed,
            without_photo=self._posts - self._pictured,
        )

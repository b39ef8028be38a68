"""Many posts as columns, which are several times quicker to make and store than `Post`s."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from .findings import Severity
from .geography import Latitude, Longitude, Place, Point
from .posts import FemaGrade, Key, Positions, Post
from .record import Record, Text

_DEFAULTS = {name: field.default for name, field in Post.model_fields.items()}


class PostBatch(Record):
    """A list for each field of `Post`, and three for its `point`.

    A column that is left out holds the field's default.
    """

    source: list[Key]
    source_id: list[Key] = []
    id_is_global: list[bool] = []
    text: list[Text] = []
    created_at: list[datetime | None] = []
    edited_at: list[datetime | None] = []
    author: list[Text | None] = []
    handle: list[Text | None] = []
    url: list[Text | None] = []
    longitude: list[Longitude | None] = []
    latitude: list[Latitude | None] = []
    radius_m: list[Annotated[float, Field(ge=0)] | None] = []
    place: list[Place | None] = []
    photos: list[tuple[Text, ...]] = []
    positions: list[Positions] = []
    trusted: list[bool] = []
    assessed: list[bool] = []
    severity: list[Severity | None] = []
    fema_grade: list[FemaGrade | None] = []
    kept: list[dict[Text, Text] | None] = []

    @model_validator(mode="after")
    def _fill_columns(self) -> Self:
        for name, column in vars(self).items():
            if not column:
                column += [_DEFAULTS.get(name)] * len(self)
            elif len(column) != len(self):
                raise ValueError(f"{name} has {len(column)} values for {len(self)} posts")
        if [x is None for x in self.longitude] != [y is None for y in self.latitude]:
            raise ValueError("a position needs both a longitude and a latitude")
        return self

    def __len__(self) -> int:
        return len(self.source)

    @classmethod
    def of(cls, posts: Sequence[Post]) -> "PostBatch":
        columns: dict[str, Any] = {
            name: [getattr(post, name) for post in posts] for name in _DEFAULTS
        }
        points = columns.pop("point")
        for name in Point.model_fields:
            columns[name] = [point and getattr(point, name) for point in points]
        return cls.model_construct(**columns)

    @classmethod
    def joined(cls, batches: Iterable["PostBatch"]) -> "PostBatch":
        columns = zip(*(vars(batch).values() for batch in batches), strict=True)
        return cls._of_columns(list(chain(*parts)) for parts in columns)

    def take(self, indexes: Sequence[int]) -> "PostBatch":
        return self._of_columns([column[i] for i in indexes] for column in vars(self).values())

    def posts(self) -> Iterator[Post]:
        for values in zip(*vars(self).values(), strict=True):
            fields = dict(zip(vars(self), values, strict=True))
            point = {name: fields.pop(name) for name in ("longitude", "latitude", "radius_m")}
            yield Post.model_validate(
                fields if point["latitude"] is None else fields | {"point": point}
            )

    @classmethod
    def _of_columns(cls, columns: Iterable[Any]) -> "PostBatch":
        return cls.model_construct(**dict(zip(cls.model_fields, columns, strict=True)))

"""What the user says about a sheet, and what a sheet remembers of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import Field, ValidationError

from damagemap.models import Positions
from damagemap.models.posts import Key
from damagemap.models.record import Record, Text

from ..util.errors import DamagemapError, describe

# What browsers, file managers and people add to the name of a later version.
_VERSION_MARKS = re.compile(r"(?<![a-z])(copy( of)?|final|new|rev|updated|corrected|v)(?![a-z])")


class SheetOptions(Record):
    """None leaves a setting as the sheet remembers it."""

    source: Annotated[Key, Field(min_length=1)] | None = None
    replace: bool = False
    columns: dict[Text, Text] = Field(default={})
    keep: tuple[Text, ...] | None = None
    trusted: bool | None = None
    positions: Positions | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "SheetOptions":
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise DamagemapError(f"Check the options: {describe(error)}") from error

    def over(self, sheet: Any) -> "SheetOptions":
        """These options, with those that they leave open taken from a row of `sheets`."""
        left_open = [
            name for name in ("keep", "trusted", "positions") if getattr(self, name) is None
        ]
        remembered = {name: getattr(sheet, name) for name in left_open}
        # A header that now names another field no longer names the old one.
        columns = {f: h for f, h in sheet.columns.items() if h not in self.columns.values()}
        return self.model_copy(update=remembered | {"columns": columns | self.columns})


@dataclass(frozen=True)
class FileStart:
    """Comes before the records of each file."""

    label: str = ""
    path: str = ""
    """Absolute, or empty for rows that come from a program."""
    header: bytes | None = None
    """A hash of its first line."""
    options: SheetOptions = field(default_factory=SheetOptions)
    is_whole: bool = False
    """Whether a row that it lacks has gone from the sheet."""
    is_tail: bool = False
    """Whether its earlier rows are left out, having been stored."""


@lru_cache(1024)
def base_name(name: str) -> str:
    """The same for `survey.csv`, `Survey (2).xlsx` and `survey_v3_1400.csv`."""
    stem = PurePath(name).stem.casefold()
    return re.sub(r"[\W\d_]", "", _VERSION_MARKS.sub("", stem)) or stem


def likeliest_sheet(sheets: Sequence[Any], name: str, start: FileStart) -> Any | None:
    """The stored sheet whose columns to read a file with, before its rows can be compared."""

    def likeness(sheet: Any) -> tuple[bool, ...]:
        has_header = start.header is not None and sheet.header == start.header
        if source := start.options.source:
            return sheet.name == source, has_header or sheet.path == start.path
        has_name = base_name(sheet.name) == base_name(name)
        return sheet.path == start.path, has_name and has_header, has_header, has_name

    best = max(sheets, key=lambda sheet: (likeness(sheet), sheet.sent_at), default=None)
    return best if best and any(likeness(best)) else None

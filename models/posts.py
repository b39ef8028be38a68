"""What an ingestor yields: posts, records that it had to set aside, and deletions."""

from datetime import datetime
from typing import Annotated, Literal

from .findings import Severity
from .geography import Place, Point
from .record import Record, Text, storable_text

# An index entry must fit in a third of a database page.
Key = Annotated[str, storable_text(max_length=300)]
FemaGrade = Literal["affected", "minor", "major", "destroyed"]
Positions = Literal["sender", "scene"]


class Post(Record):
    """One post, as its source gave it."""

    source: Key
    """The platform, such as `twitter`, or the name of the sheet."""
    source_id: Key = ""
    """The source's own id. Without one, the engine uses a hash of the record."""
    id_is_global: bool = False
    """Whether the id names the same post in any file, as a platform's does and a row's does not."""
    text: Text = ""
    created_at: datetime | None = None
    """A time without a zone is read in the event's zone."""
    edited_at: datetime | None = None
    """When this version was written, if it is not the first. The latest replaces the others."""
    author: Text | None = None
    """A handle, or an account's id. Only its keyed hash is stored."""
    handle: Text | None = None
    """If `author` is an id. A purge takes either."""
    url: Text | None = None
    point: Point | None = None
    place: Place | None = None
    photos: tuple[Text, ...] = ()
    """Each an http(s) URL or an absolute path."""
    positions: Positions = "sender"
    """What `point` marks. A sender's gives way to the text or a photo's GPS; a scene's never."""
    trusted: bool = False
    """Field data: a confirmed report, whose own `severity` and `fema_grade` stand."""
    assessed: bool = True
    """False for a site that the team could not inspect, whose row is then never trusted."""
    severity: Severity | None = None
    """`none` says that there is no damage."""
    fema_grade: FemaGrade | None = None
    kept: dict[Text, Text] | None = None
    """The cells that the user keeps, by header."""


class Rejected(Record):
    """A record that could not be read."""

    file: Text
    place: Text
    """Where in the file, such as `line 12`."""
    cause: Text
    source_id: Key | None = None
    """The row's id, if it has one that could be read. Empty for a row that is no post."""
    author: Text | None = None
    """If known, so that purging the author removes this too."""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.place, self.cause)))


class Deletion(Record):
    """A platform's notice that a post, or an account with all its posts, was deleted."""

    source: Key
    source_id: Key = ""
    author: Text | None = None
    """The account, as in `Post.author`."""


class SheetSummary(Record):
    """What a reader made of one sheet. It follows the sheet's last row, and is not a row itself."""

    sheet: Text
    fields: dict[str, Text]
    """The columns that were read for each field."""
    unused: tuple[Text, ...] = ()
    assumed: tuple[Text, ...] = ()
    """What had to be inferred, such as the encoding, each as a phrase."""
    posts: int = 0
    without_time: int = 0
    without_place: int = 0
    without_photo: int = 0

"""The disaster that posts are collected for."""

from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from .geography import Box
from .record import Record, Text


class Event(Record):
    name: Annotated[Text, Field(min_length=1, max_length=100)]
    box: Box | None = None
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    hazards: tuple[str, ...] = ()
    """Empty means every hazard."""
    timezone: ZoneInfo = ZoneInfo("UTC")

    def zoned(self, moment: datetime | None) -> datetime | None:
        """A time without a zone is in the event's."""
        return moment.replace(tzinfo=self.timezone) if moment and not moment.tzinfo else moment

"""The labels that only this analyzer learns from, and a second sheet that corrects a data set's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, NonNegativeFloat, ValidationError, field_validator

from damagemap.engine import DamagemapError, Example, Photo, read_rows
from damagemap.engine.util import describe
from damagemap.models import Labels

from .prompts import TAGS

NOTHING = "nothing"


class Details(BaseModel):
    shows: str = ""
    """Every tag that applies, with spaces between, or `nothing`. Empty is unlabelled."""
    water_depth_m: NonNegativeFloat | None = None

    @field_validator("shows")
    @classmethod
    def _known(cls, cell: str) -> str:
        words = cell.lower().replace(",", " ").split()
        if unknown := set(words) - {*TAGS, NOTHING}:
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(TAGS)} or {NOTHING}")
        return " ".join(words)


def details_of(labels: Labels) -> Details:
    try:
        return Details.model_validate({key: cell for key, cell in labels.columns.items() if cell})
    except ValidationError as error:
        place = labels.columns.get("path", "A photo")
        raise DamagemapError(f"{place}: {describe(error)}") from error


def relabelled(examples: Sequence[Example[Photo]], sheet: Path) -> list[Example[Photo]]:
    """A row of the sheet replaces the labels of the example that has its `path`."""
    classes = ("damage", "hazard", "severity")
    columns = {name: [name] for name in ("path", *classes, *Details.model_fields)}
    rows = {row.get("path"): (place, row) for place, row in read_rows(sheet, columns)}
    result = list(examples)
    for n, example in enumerate(examples):
        if found := rows.get(example.labels.columns.get("path", "")):
            place, row = found
            given = {name: row.get(name, "").lower() or None for name in classes}
            try:
                labels = Labels.model_validate(dict(example.labels) | given | {"columns": row})
            except ValidationError as error:
                raise DamagemapError(f"{sheet}: {place}: {describe(error)}") from error
            result[n] = replace(example, labels=labels)
    if result == list(examples):
        raise DamagemapError(f"No `path` in {sheet} is among the training photos.")
    return result

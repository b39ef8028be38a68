"""What each stage learns from: the examples' labels, filled in from a second sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator, ValidationError

from damagemap.engine import DamagemapError, read_rows
from damagemap.engine.util import describe
from damagemap.models import Labels, Severity

_Blank = BeforeValidator(lambda cell: (cell or "").strip().lower() or None)


class ExtraLabels(BaseModel):
    """The labels that only this analyzer needs. Here `none` is the paper's "little to none"."""

    outdoor: Annotated[bool | None, _Blank] = None
    severity: Annotated[Severity | None, _Blank] = None


@dataclass(frozen=True)
class StageLabels:
    """An entry for each photo."""

    damage: np.ndarray
    outdoor: np.ndarray
    not_outdoor: np.ndarray
    hazard: np.ndarray
    severity: np.ndarray


def stage_labels(labels: Sequence[Labels], sheet: Path | None) -> StageLabels:
    extras = _read(sheet) if sheet else {}
    pairs = [(each, extras.get(each.columns.get("path", ""), ExtraLabels())) for each in labels]
    if sheet and not any(each.columns.get("path") in extras for each in labels):
        raise DamagemapError(f"No `path` in {sheet} is among the training photos.")
    outdoor = [_outdoor(each, extra) for each, extra in pairs]
    return StageLabels(
        damage=np.array([bool(each.damage) for each in labels]),
        outdoor=np.array([each is True for each in outdoor]),
        not_outdoor=np.array([each is False for each in outdoor]),
        hazard=np.array([each.hazard or "" for each in labels]),
        severity=np.array([each.severity or extra.severity or "" for each, extra in pairs]),
    )


def _outdoor(labels: Labels, extra: ExtraLabels) -> bool | None:
    """Unless labelled otherwise, a photo of a named hazard is taken to be outdoors."""
    cells = {"outdoor": labels.columns.get("outdoor", "")}
    own = _validated(cells, labels.columns.get("path", "A photo")).outdoor
    assumed = True if labels.damage and labels.hazard else None
    return next((each for each in (own, extra.outdoor) if each is not None), assumed)


def _read(sheet: Path) -> dict[str, ExtraLabels]:
    rows = read_rows(sheet, {name: [name] for name in ("path", *ExtraLabels.model_fields)})
    return {row.get("path", ""): _validated(row, f"{sheet}: {place}") for place, row in rows}


def _validated(cells: dict[str, str], place: str) -> ExtraLabels:
    try:
        return ExtraLabels.model_validate(cells)
    except ValidationError as error:
        raise DamagemapError(f"{place}: {describe(error)}") from error

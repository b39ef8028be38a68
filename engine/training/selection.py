"""Chooses the rows to train or score on."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..plugin.analyzers import Medium
from ..plugin.training import Example
from ..util.errors import DamagemapError
from ..util.progress import Progress, silent
from .datasets import Row, read_labelled
from .splits import MIN_ROWS_TO_SPLIT, split_validation, trainable

VALIDATION = "validation"
NO_EVENT = "none"
_CONDITION = re.compile(r"(.+?)(!?=)(.*)")


@dataclass(frozen=True)
class Selection:
    splits: Sequence[str] = ()
    """`validation` is the part of `train` that training holds out, unless the data has its own."""
    where: Sequence[str] = ()
    """Conditions such as `source=a,b` or `hazard!=flood`, which must all hold."""
    sample: int | None = None
    """A random choice of at most this many rows."""
    seed: int = 0
    hold_out: Sequence[str] = ()
    """The events to validate on, instead of a seeded choice. `none` holds nothing out."""
    labels: Path | None = None
    """A sheet of labels by `id`, to use instead of the data's. Rows that it lacks are left out."""

    def matching(self, rows: Sequence[Row]) -> list[Row]:
        kept = list(rows)
        for condition in self.where:
            if not (parts := _CONDITION.fullmatch(condition)):
                raise DamagemapError(f"Write {condition!r} as COLUMN=A,B or COLUMN!=A,B.")
            column, values = parts[1].strip().lower(), _values(parts[3])
            if not any(column in row.labels.columns or _cell(row, column) for row in rows):
                raise DamagemapError(f"The data has no column named {column!r}.")
            kept = [row for row in kept if (_cell(row, column) in values) == (parts[2] == "=")]
        if not kept:
            raise DamagemapError(f"No row has {' and '.join(self.where)}.")
        if faulty := next((row for row in kept if row.fault), None):
            raise DamagemapError(f"{faulty.place}: {faulty.fault}")
        return kept

    def for_scoring(self, rows: Sequence[Row], progress: Progress = silent) -> list[Row]:
        """The rows of `splits`: by default all but `train`, or `train` if there is no other."""
        present = {row.labels.split for row in rows}
        splits = set(self.splits) or present - {"train"} or present
        if missing := splits - present - {VALIDATION}:
            raise DamagemapError(
                f"The data has no split named {min(missing)!r}, only {', '.join(sorted(present))}."
            )
        chosen = [row for row in self.matching(rows) if row.labels.split in splits]
        if VALIDATION in splits - present:
            chosen += self._split(rows, (), progress)[1]
        return self._sample(chosen, self.sample)

    def for_training(
        self, rows: Sequence[Row], avoid: Sequence[Row] = (), progress: Progress = silent
    ) -> tuple[list[Row], list[Row]]:
        """Rows to fit and rows to validate on, none a copy of `avoid` or of another split's."""
        enough = self.sample is None or self.sample >= MIN_ROWS_TO_SPLIT
        fitted, held = self._split(rows, avoid, progress, enough)
        most_held = self.sample and max(self.sample // 4, MIN_ROWS_TO_SPLIT)
        return self._sample(fitted, self.sample), self._sample(held, most_held)

    def _split(
        self, rows: Sequence[Row], avoid: Sequence[Row], progress: Progress, enough: bool = True
    ) -> tuple[list[Row], list[Row]]:
        train = [row for row in self.matching(rows) if row.labels.split == "train"]
        others = [row for row in rows if row.labels.split != "train"]
        if not train or not (groups := trainable(train, [*others, *avoid], progress)):
            raise DamagemapError("No readable example is in the train split and in no other.")
        if NO_EVENT in self.hold_out or not (enough or self.hold_out):
            return list(groups), []
        fitted, held = split_validation(groups, self.seed, self.hold_out)
        return fitted, [row.relabelled(split=VALIDATION) for row in held]

    def _sample(self, rows: list[Row], size: int | None) -> list[Row]:
        if size is None or size >= len(rows):
            return rows
        # A larger sample holds every smaller one, so their features are computed once.
        order = random.Random(self.seed).sample(range(len(rows)), len(rows))
        return [rows[index] for index in sorted(order[:size])]


def read_examples(
    paths: Sequence[Path], medium: Medium, selection: Selection | None = None
) -> list[Example[Any]]:
    """The examples that `evaluate` would score."""
    selection = selection or Selection()
    rows = selection.for_scoring(read_labelled(paths, medium, labels=selection.labels))
    return [row.example for row in rows]


def _values(listed: str) -> set[str]:
    return {value.strip().lower() for value in listed.split(",")}


def _cell(row: Row, column: str) -> str:
    """Class folders have labels without columns."""
    labels = row.labels
    damage = "" if labels.damage is None else f"{labels.damage:d}"
    known = {
        "damage": damage,
        "hazard": "none" if damage == "0" else labels.hazard,
        "severity": labels.severity,
    }
    return (known.get(column) or labels.columns.get(column, "")).lower()

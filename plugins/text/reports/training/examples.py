"""Turns labelled posts into cleaned texts with a target for each output."""

import csv
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from damagemap.engine import DamagemapError, Example
from damagemap.models import Labels

from ..cleaning import clean
from ..outputs import DAMAGE_TYPES, FLAGS, HAZARDS, OUTPUTS, SEVERITIES, STATES_DEPTH, with_implied

_DATA = Path(__file__).parents[1] / "data"
_OTHER_HAZARD_TARGET = 0.45
"""For the flood that "a hurricane destroyed it" leaves possible."""
_SHORT_POST_WORDS = 14


@dataclass(frozen=True)
class TrainingExample:
    text: str
    targets: tuple[float, ...]
    """In the order of `OUTPUTS`, and NaN where unknown."""


def with_targets(example: Example[str]) -> TrainingExample:
    labels, columns = example.labels, example.labels.columns
    detailed = "types" in columns
    targets = {"damage": float(bool(labels.damage))}
    if labels.damage:
        named = f"{columns.get('types', '')} {columns.get('flags', '')}".replace(",", " ").split()
        if unknown := set(named) - {*DAMAGE_TYPES, *FLAGS}:
            raise DamagemapError(
                f"{min(unknown)!r} is no damage type or flag. "
                f"Use {', '.join(DAMAGE_TYPES + FLAGS)}."
            )
        if detailed:
            named = with_implied(named)
            targets |= {name: float(name in named) for name in DAMAGE_TYPES + FLAGS}
        for names, value in ((HAZARDS, labels.hazard), (SEVERITIES, labels.severity)):
            if detailed or value:
                targets |= {name: float(name == value) for name in names}
        targets[columns.get("other_hazard", "")] = _OTHER_HAZARD_TARGET
        if STATES_DEPTH in columns:
            targets[STATES_DEPTH] = float(bool(columns[STATES_DEPTH]))
    else:
        # So that a look-alike which passes for a report is still no call for help.
        targets["needs_help"] = 0.0
    return TrainingExample(
        clean(example.subject), tuple(targets.get(name, math.nan) for name in OUTPUTS)
    )


def written_examples() -> list[TrainingExample]:
    examples = []
    for row in _rows("written.csv"):
        known = {name: row[name] or None for name in ("damage", "hazard", "severity")}
        examples.append(Example(row["text"], Labels.model_validate(known | {"columns": row})))
    return list(map(with_targets, examples))


def augmented(written: Sequence[TrainingExample], rng: random.Random) -> list[TrainingExample]:
    """Each among the padding of real posts: hashtags, check-ins and a sentence of small talk.

    Some padding is added alone, since a storm's name and a city are no report.
    """
    before, after = (
        [clean(row["text"]) for row in _rows("padding.csv") if row["place"] in (place, "either")]
        for place in ("before", "after")
    )
    alone = (" ".join(rng.sample(after, rng.randint(1, 4))) for _ in range(len(written) // 20))
    examples = [with_targets(Example(text, Labels(damage=False))) for text in alone]
    for each in written:
        parts = [each.text, *rng.sample(after, rng.choice((0, 0, 0, 1, 2)))]
        if each.text.isascii() and each.text.count(" ") < _SHORT_POST_WORDS and rng.random() < 0.3:
            parts.insert(0, rng.choice(before))
        examples.append(replace(each, text=" ".join(parts)))
    return examples


def _rows(name: str) -> list[dict[str, str]]:
    with (_DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))

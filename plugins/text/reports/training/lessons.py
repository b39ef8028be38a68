"""Turns labelled examples into cleaned texts with a target for each output."""

import csv
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from damagemap.engine import DamagemapError, Example, read_rows
from damagemap.models import Labels

from ..cleaning import clean, passages
from ..outputs import DAMAGE_TYPES, FLAGS, HAZARDS, OUTPUTS, SEVERITIES

_DATA = Path(__file__).parents[1] / "data"
_OTHER_HAZARD_TARGET = 0.45
"""For the flood that "a hurricane destroyed it" leaves possible."""
_WORDS_OF_A_SHORT_POST = 14


@dataclass(frozen=True)
class Lesson:
    text: str
    targets: tuple[float, ...]
    """In the order of `OUTPUTS`, and NaN where unknown."""
    detailed: bool
    """Labelled by this analyzer's own definition of a report, with a `types` column."""

    @property
    def is_labelled(self) -> bool:
        return not math.isnan(self.targets[0])

    @property
    def is_damage(self) -> bool:
        return self.targets[0] == 1


def lesson(example: Example[str]) -> Lesson:
    labels, columns = example.labels, example.labels.columns
    detailed = "types" in columns
    targets: dict[str, float] = {} if labels.damage is None else {"damage": float(labels.damage)}
    if labels.damage:
        named = f"{columns.get('types', '')} {columns.get('flags', '')}".replace(",", " ").split()
        if unknown := set(named) - {*DAMAGE_TYPES, *FLAGS}:
            raise DamagemapError(
                f"{min(unknown)!r} is no damage type or flag. "
                f"Use {', '.join(DAMAGE_TYPES + FLAGS)}."
            )
        if detailed:
            targets |= {name: float(name in named) for name in DAMAGE_TYPES + FLAGS}
        for names, value in ((HAZARDS, labels.hazard), (SEVERITIES, labels.severity)):
            if detailed or value:
                targets |= {name: float(name == value) for name in names}
        targets[columns.get("other_hazard", "")] = _OTHER_HAZARD_TARGET
    row = tuple(targets.get(name, math.nan) for name in OUTPUTS)
    return Lesson(passages(clean(example.subject))[0], row, detailed)


def _labels(cells: Mapping[str, str]) -> Labels:
    known = {name: cells.get(name) or None for name in ("damage", "hazard", "severity")}
    return Labels.model_validate(known | {"columns": dict(cells)})


def written_examples() -> list[Example[str]]:
    with (_DATA / "written.csv").open(encoding="utf-8", newline="") as file:
        return [Example(row["text"], _labels(row)) for row in csv.DictReader(file)]


def relabelled(examples: Iterable[Example[str]], sheet: Path) -> Iterator[Example[str]]:
    """With the labels that the sheet gives by `id`. It can also leave an example out."""
    by_id = {cells.get("id"): cells for _, cells in read_rows(sheet, {"id": ["id"]})}
    for example in examples:
        if (cells := by_id.get(example.labels.columns.get("id", ""))) is None:
            yield example
        elif cells.get("damage") and cells.get("split") in (None, "", "train"):
            yield Example(example.subject, _labels(cells))


def varied(written: Sequence[Lesson], chance: random.Random) -> list[Lesson]:
    """Each among the padding of real posts: hashtags, check-ins and a sentence of small talk."""
    before, after = _padding("before"), _padding("after")
    lessons = []
    for each in written:
        parts = [each.text, *chance.sample(after, chance.choice((0, 0, 1, 2)))]
        if len(each.text.split()) < _WORDS_OF_A_SHORT_POST and chance.random() < 0.4:
            parts.insert(0, chance.choice(before))
        lessons.append(replace(each, text=" ".join(parts)))
    return lessons


def padding_alone(count: int, chance: random.Random) -> list[Lesson]:
    """A storm's name and a city are no report, though most reports carry them."""
    after = _padding("after")
    texts = (" ".join(chance.sample(after, chance.randint(1, 4))) for _ in range(count))
    return [lesson(Example(text, Labels(damage=False))) for text in texts]


def _padding(place: str) -> list[str]:
    rows = csv.DictReader((_DATA / "padding.csv").read_text("utf-8").splitlines())
    return [clean(row["text"]) for row in rows if row["place"] in (place, "either")]

"""Keeps copies within one split, and carves validation from the training rows."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np

from ..photos.near_duplicates import VIEWS, group_copies, perceptual_hashes
from ..photos.photo import Photo
from ..util.errors import DamagemapError, PhotoError
from ..util.progress import Progress
from .datasets import Row

VALIDATION_SHARE = 0.15
MAX_CLASS_SHARE = 0.3
"""A whole event is held out only if no class loses more than this share."""
MIN_ROWS_TO_SPLIT = 50
"""With fewer, validation would say little and training would miss the examples."""
HASHES = f"perceptual-hashes-{len(VIEWS)}"

log = logging.getLogger(__name__)
Groups = dict[Row, Hashable]


def copy_groups(rows: Sequence[Row], progress: Progress) -> Groups:
    """Each readable row's group of near copies."""
    if rows[0].medium == "text":
        return {row: row.key for row in rows}
    hashes = {}
    for done, row in enumerate(rows, 1):
        progress("Finding copies", done, len(rows))
        try:
            hashes[row] = _hashes(row.example.subject)
        except PhotoError as error:
            log.warning("Left out %s: %s", row.place, error)
    return dict(zip(hashes, group_copies(list(hashes.values())), strict=True))


def _hashes(photo: Photo) -> np.ndarray:
    if HASHES not in photo.features:
        photo.features[HASHES] = perceptual_hashes(photo.image)
        photo.release()
    return photo.features[HASHES]


def trainable(rows: Sequence[Row], others: Sequence[Row], progress: Progress) -> Groups:
    """The readable rows that copy none of `others`, with their groups."""
    groups = copy_groups([*rows, *others], progress)
    taken = {groups[row] for row in others if row in groups}
    return {row: groups[row] for row in rows if row in groups and groups[row] not in taken}


def split_validation(
    groups: Groups, seed: int, events: Collection[str] = ()
) -> tuple[list[Row], list[Row]]:
    """Rows to train on and rows to validate on: `events`, or else a seeded choice."""
    if events:
        if missing := set(events) - {row.labels.event for row in groups}:
            raise DamagemapError(f"No training example is from {min(missing)!r}.")
        held = [row for row in groups if row.labels.event in events]
    elif len(groups) < MIN_ROWS_TO_SPLIT:
        held = []
    else:
        rng = random.Random(seed)
        held = _top_up(_whole_events(groups, rng), groups, rng)
    held_groups = {groups[row] for row in held}
    return (
        [row for row in groups if groups[row] not in held_groups],
        [row for row in groups if groups[row] in held_groups],
    )


def _classes(row: Row) -> list[Hashable]:
    labels = row.labels
    kind = (labels.damage, labels.hazard)
    return [kind, (kind, labels.severity), (kind, bool(labels.mask))]


def _count(rows: Iterable[Row]) -> Counter[Hashable]:
    return Counter(name for row in rows for name in _classes(row))


def _whole_events(rows: Collection[Row], rng: random.Random) -> list[Row]:
    events = defaultdict(list)
    for row in rows:
        events[row.labels.event].append(row)
    totals = _count(rows)
    held: list[Row] = []
    for name in rng.sample(sorted(events), len(events)):
        more = held + events[name]
        if len(more) <= VALIDATION_SHARE * len(rows) and all(
            count <= MAX_CLASS_SHARE * totals[kind] for kind, count in _count(more).items()
        ):
            held = more
    return held


def _top_up(held: list[Row], rows: Collection[Row], rng: random.Random) -> list[Row]:
    """Add single rows of the classes that whole events left with under half their share."""
    have = _count(held)
    wanted = {
        kind: int(VALIDATION_SHARE * total)
        for kind, total in _count(rows).items()
        if have[kind] < VALIDATION_SHARE * total / 2
    }
    taken = set(held)
    for row in rng.sample(list(rows), len(rows)):
        short = [have[kind] < wanted[kind] for kind in _classes(row) if kind in wanted]
        if row not in taken and short and all(short):
            taken.add(row)
            have.update(_classes(row))
    return list(taken)

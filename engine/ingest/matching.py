"""Record linkage: which rows of a file are which rows of a stored sheet."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from rapidfuzz import fuzz

from .identity import photo_name
from .post_rows import PostRow, StoredRow, stand_in_id

# What each field adds when two rows agree on a value that no other row has, and when they differ.
WEIGHTS = {
    "text": (2, -1),
    "position": (1.5, -1),
    "time": (1, -1),
    "photos": (1, -1),
    "url": (2, -2),
    "author": (0, -1),
}
IDENTICAL = 100
# The text and another field agree, which is enough without an id or a name.
CONVINCING = 3
SIMILAR_TEXT_PERCENT = 80
COMPARED_CHARACTERS = 500
# Rows are looked up by how the lines of their text start, unless many start alike.
PREFIX_CHARACTERS = 12
MAX_CANDIDATES = 20


class Pair(NamedTuple):
    position: int
    """Among the file's rows."""
    stored: StoredRow
    score: float
    """Above zero if the two look like one row, and below if like two."""


def details(row: PostRow | StoredRow) -> Hashable:
    """What a row says besides that which its digest covers."""
    return row.own_severity, row.own_grade, frozenset(row.kept.items()) if row.kept else None


def has_id(row: PostRow | StoredRow) -> bool:
    return bool(row.source_id != stand_in_id(row.digest))


def _id_key(row: PostRow | StoredRow) -> str:
    """A spreadsheet saves the id 007 as 7."""
    return row.source_id.lstrip("0") if row.source_id.isdigit() else row.source_id


def features(row: PostRow | StoredRow) -> dict[str, Hashable]:
    """Only as exact as a spreadsheet keeps them when it saves a sheet again."""
    degrees = (row.longitude, row.latitude)
    found = {
        "text": " ".join(row.text.casefold().split()),
        "position": tuple(round(each, 5) for each in degrees if each is not None),
        "time": row.created_at and row.created_at.timestamp() // 60,
        "photos": tuple(map(photo_name, row.photos)),
        "url": row.url,
        "author": row.author_hash,
    }
    return {name: value for name, value in found.items() if value}


def _lookup_keys(row: PostRow | StoredRow) -> Iterator[Hashable]:
    yield from features(row).items()
    yield from (line[:PREFIX_CHARACTERS] for line in row.text.casefold().splitlines() if line)


def _lines(row: PostRow | StoredRow) -> list[str]:
    return [line for each in row.text.splitlines() if (line := each.strip())]


def _line_keys(row: PostRow) -> Iterable[Hashable]:
    """A stored row may lack the position or the time."""
    if has_id(row) or len(lines := set(_lines(row))) < 2:
        return ()
    found = features(row)
    return product(lines, {found.get("position"), None}, {found.get("time"), None})


class Matcher:
    def __init__(self, rows: Sequence[PostRow]) -> None:
        self._rows = rows

    @cached_property
    def _by_id(self) -> dict[Hashable, list[int]]:
        return _index([_id_key(row)] for row in self._rows)

    @cached_property
    def _by_digest(self) -> dict[Hashable, list[int]]:
        return _index([row.digest] for row in self._rows)

    @cached_property
    def _by_feature(self) -> dict[Hashable, list[int]]:
        return _index(set(_lookup_keys(row)) for row in self._rows)

    @cached_property
    def _by_line(self) -> dict[Hashable, list[int]]:
        return _index(map(_line_keys, self._rows))

    def pairs(
        self, sheet: Sequence[StoredRow], taken: Collection[int], is_whole: bool, is_known: bool
    ) -> list[Pair]:
        """Pair rows one to one, the surest first, leaving out the file's rows that are `taken`.

        `is_whole` says that `sheet` has all the stored rows, and not just those with the file's
        ids; `is_known`, that the file is likely a version of it, whatever the rows hold.
        """
        pairs: dict[int, Pair] = {}
        left = {row.id: row for row in sheet}

        def take(candidates: Iterable[Pair]) -> int:
            before = len(pairs)
            for pair in sorted(candidates, key=lambda pair: -pair.score):
                is_free = pair.position not in pairs and pair.position not in taken
                if is_free and left.pop(pair.stored.id, None):
                    pairs[pair.position] = pair
            return len(pairs) - before

        identical = take(self._identical(left.values()))
        renumbered = take(self._renumbered(left.values())) if is_whole else 0
        same_id = [
            Pair(position, old, self._compare(position, old)[0])
            for old in left.values()
            for position in self._by_id.get(_id_key(old), ())[:MAX_CANDIDATES]
        ]
        # Once rows are renumbered, an id says less than the content does.
        take(pair for pair in same_id if not renumbered)
        if is_whole and len(pairs) + len(taken) < len(self._rows):
            least = 0 if identical or renumbered or is_known else 1
            edited = [p for p in self._edited(left.values(), bool(renumbered)) if p.score > least]
            edited += self._extended(left.values())
            # A file with little of the sheet is a batch of new rows, however alike a few are.
            if 2 * (len(pairs) + len({pair.stored.id for pair in edited})) >= len(sheet):
                take(edited)
        take(same_id)
        return list(pairs.values())

    def _identical(self, stored: Iterable[StoredRow]) -> Iterator[Pair]:
        for old in stored:
            for position in self._by_id.get(_id_key(old), ()):
                if (new := self._rows[position]).digest == old.digest:
                    yield Pair(position, old, IDENTICAL + (details(new) == details(old)))

    def _renumbered(self, stored: Collection[StoredRow]) -> Iterator[Pair]:
        """Rows move to other ids when the ids are row numbers."""
        ids = set(map(_id_key, stored))
        for old in stored:
            if len(positions := self._by_digest.get(old.digest, [])) == 1:
                new = self._rows[positions[0]]
                is_shifted = _id_key(new) in ids or _id_key(old) in self._by_id
                if is_shifted or has_id(new) != has_id(old):
                    yield Pair(positions[0], old, IDENTICAL)

    def _edited(self, stored: Iterable[StoredRow], ignore_ids: bool) -> Iterator[Pair]:
        """Rows that no id links, and that differ in one field at most, such as the id."""
        for old in stored:
            found = (self._by_feature.get(key, ()) for key in _lookup_keys(old))
            for position in {each for few in found if len(few) <= MAX_CANDIDATES for each in few}:
                new = self._rows[position]
                has_other_id = not ignore_ids and has_id(old) and has_id(new)
                if not has_other_id or new.digest == old.digest:
                    score, differences = self._compare(position, old)
                    if score >= CONVINCING if has_other_id else differences <= 1:
                        yield Pair(position, old, score)

    def _extended(self, stored: Iterable[StoredRow]) -> Iterator[Pair]:
        """Rows without ids whose text has gained lines, as when another column joins it."""
        for old in stored:
            if has_id(old) or not (lines := _lines(old)):
                continue
            theirs = features(old)
            key = lines[0], theirs.get("position"), theirs.get("time")
            for position in self._by_line.get(key, ())[:MAX_CANDIDATES]:
                ours = features(row := self._rows[position])
                others = ours.keys() & theirs.keys() - {"text"}
                if {*lines} < {*_lines(row)} and all(ours[n] == theirs[n] for n in others):
                    yield Pair(position, old, max(1, self._compare(position, old)[0]))

    def _compare(self, position: int, old: StoredRow) -> tuple[float, int]:
        """The score, and the number of fields that differ. An empty field says nothing."""
        row = self._rows[position]
        ours, theirs = features(row), features(old)
        score, differences = 0.0, 0
        for name in ours.keys() & theirs.keys():
            agreeing, differing = WEIGHTS[name]
            if ours[name] == theirs[name]:
                is_rare = len(self._by_feature[name, ours[name]]) == 1
                score += agreeing * (is_rare and not (name == "time" and _is_date(row)))
            elif name == "text" and (edit := _edit_score(str(ours[name]), str(theirs[name]))) >= 0:
                score += edit
            else:
                score, differences = score + differing, differences + 1
        return score, differences


def _edit_score(first: str, second: str) -> float:
    """1 for a text that was added to, 0 for one with small changes, and -1 for another text."""
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) >= PREFIX_CHARACTERS and shorter in longer:
        return 1
    percent = fuzz.ratio(first[:COMPARED_CHARACTERS], second[:COMPARED_CHARACTERS])
    return 0 if percent >= SIMILAR_TEXT_PERCENT else -1


def _is_date(row: PostRow) -> bool:
    moment = row.created_at
    return moment is not None and (moment.hour, moment.minute) == (0, 0)


def _index(keys_by_row: Iterable[Iterable[Hashable]]) -> dict[Hashable, list[int]]:
    positions = defaultdict(list)
    for position, keys in enumerate(keys_by_row):
        for key in keys:
            positions[key].append(position)
    return dict(positions)

"""Finds a gazetteer's names in a text, however their street types are abbreviated."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .mentions import Word
from .tokens import keys_of

DIRECTIONS = {
    "north": "n",
    "south": "s",
    "east": "e",
    "west": "w",
    "northeast": "ne",
    "northwest": "nw",
    "southeast": "se",
    "southwest": "sw",
}
STREET_TYPES = {
    "street": "st",
    "road": "rd",
    "avenue": "ave",
    "av": "ave",
    "avenida": "ave",
    "boulevard": "blvd",
    "drive": "dr",
    "lane": "ln",
    "court": "ct",
    "circle": "cir",
    "crescent": "cres",
    "place": "pl",
    "terrace": "ter",
    "trail": "trl",
    "parkway": "pkwy",
    "freeway": "fwy",
    "frwy": "fwy",
    "highway": "hwy",
    "expressway": "expy",
    "way": "way",
    "calle": "calle",
    "carretera": "carr",
}
SHORT = DIRECTIONS | STREET_TYPES | {"centre": "center", "&": "and", "interstate": "i"}
_DIRECTIONS, _TYPES = set(DIRECTIONS.values()), set(STREET_TYPES.values())


class Match(NamedTuple):
    key: str
    start: int
    end: int
    is_bare: bool
    """A street's name without its type, as in "Main and 5th"."""


class NameIndex:
    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._bare: dict[str, list[str]] = defaultdict(list)
        self._longest: dict[str, int] = {}
        for name, kind in names:
            keys = [SHORT.get(key, key) for key in keys_of(name)]
            self._add(self._whole, keys[1:] if keys[:1] == ["the"] else keys, name)
            if kind in ("street", "address"):
                self._add_street(keys, name)

    def _add_street(self, keys: list[str], name: str) -> None:
        undirected = _without(keys, _DIRECTIONS) if len(keys) > 2 else keys
        self._add(self._whole, undirected, name)
        for form in (keys, undirected):
            self._add(self._bare, _without(form, _TYPES), name)

    def _add(self, index: dict[str, list[str]], keys: list[str], name: str) -> None:
        if keys and all(keys) and name not in (names := index[" ".join(keys)]):
            names.append(name)
            self._longest[keys[0]] = max(len(keys), self._longest.get(keys[0], 0))

    def names_of(self, match: Match) -> tuple[str, ...]:
        """Streets go by their bare name even where a district has it as its whole name."""
        return tuple(sorted({*self._whole.get(match.key, ()), *self._bare.get(match.key, ())}))

    def matches(self, words: Sequence[Word]) -> Iterator[Match]:
        """The longest names, without overlaps."""
        keys = [_key_of(word.token) for word in words]
        end = 0
        for start, first in enumerate(keys):
            for length in range(self._longest.get(first, 0) if start >= end else 0, 0, -1):
                key = " ".join(keys[start : start + length])
                if key in self._whole or key in self._bare:
                    end = start + length
                    # "Main Avenue" is not the gazetteer's Main Street.
                    if keys[end] not in _TYPES or keys[end - 1] in _TYPES:
                        yield Match(key, start, end, key not in self._whole)
                    break


def has_street_type(match: Match) -> bool:
    return not _TYPES.isdisjoint(match.key.split())


def _without(keys: list[str], unwanted: set[str]) -> list[str]:
    if len(keys) > 1 and keys[-1] in unwanted:
        return keys[:-1]
    return keys[1:] if len(keys) > 1 and keys[0] in unwanted else keys


@lru_cache(100_000)
def _key_of(token: str) -> str:
    key = "".join(keys_of(token)) or token
    return SHORT.get(key, key)

"""Finds a gazetteer's names in a text, however they are abbreviated, numbered or spaced."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .tokens import keys_of
from .words import Word


def _spellings(table: str) -> dict[str, str]:
    """From groups such as `ave=avenue,av`."""
    groups = (group.split("=") for group in table.split())
    return {each: key for key, others in groups for each in (key, *others.split(","))}


DIRECTIONS = _spellings("""
    n=north s=south e=east w=west ne=northeast nw=northwest se=southeast sw=southwest
""")
SUFFIX_TYPES = _spellings("""
    st=street rd=road ave=avenue,av,avenida,avda blvd=boulevard dr=drive ln=lane ct=court
    cir=circle cres=crescent pl=place ter=terrace trl=trail pkwy=parkway fwy=freeway,frwy
    hwy=highway expy=expressway way=way cad=caddesi,cd sok=sokak,sokagi,sk bulv=bulvari
""")
PREFIX_TYPES = _spellings("""
    jl=jalan,jln,jalanan gg=gang calle=calle carr=carretera rua=rua rue=rue viale=viale
    corso=corso piazza=piazza
""")
# Before the name of a village, neighbourhood or estate.
AREA_TYPES = _spellings("""
    kel=kelurahan,lurah desa=desa kp=kampung,kpg komp=komplek,kompleks,kompl perum=perumahan
    brgy=barangay,bgy barrio=barrio colonia=colonia bairro=bairro
""")
NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        tens + units
        for tens in ("", "x", "xx")
        for units in ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
    )
    if word not in ("", "i", "x")
} | _spellings("""
    1st=first 2nd=second 3rd=third 4th=fourth 5th=fifth 6th=sixth 7th=seventh 8th=eighth 9th=ninth
    10th=tenth
""")
OTHER_WORDS = _spellings(
    "center=centre and=& i=interstate,ih kebon=kebun tanjung=tj,tg pondok=pd h=haji"
)
SHORT = DIRECTIONS | SUFFIX_TYPES | PREFIX_TYPES | AREA_TYPES | NUMBERS | OTHER_WORDS
TYPES = {*SUFFIX_TYPES.values(), *PREFIX_TYPES.values(), "via"}
_DIRECTIONS = set(DIRECTIONS.values())
# What tells apart the streets of one estate, as in Janur Elok 6 and Kemang Raya.
_BRANCH = re.compile(r"\d+[a-z]?|[a-z]|raya|barat|timur|utara|selatan|tengah|dalam|ujung")
_HIGHWAY = re.compile(r"(?:state|us)?(?:hwy|sh|route)?(\d+[a-z]?)")


class Match(NamedTuple):
    words: tuple[str, ...]
    start: int
    end: int
    is_bare: bool
    """A street's name without its type, as in "Main and 5th", or without its number."""

    @property
    def key(self) -> str:
        return "".join(self.words)


class NameIndex:
    """Keys have no spaces, so that Pulogebang is Pulo Gebang."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        self._whole: dict[str, set[str]] = defaultdict(set)
        self._bare: dict[str, set[str]] = defaultdict(set)
        self._families: dict[str, set[str]] = defaultdict(set)
        self._of_kind: dict[str, set[str]] = defaultdict(set)
        for name, kind in names:
            self._of_kind[kind].add(name)
            # "Gang 3 (Warakas)" is a name with a remark.
            if keys := _numbered([key_of(each) for each in keys_of(name.partition(" (")[0])]):
                self._add(keys[1:] if keys[0] == "the" else keys, kind, name)
        self._keys = sorted({*self._whole, *self._bare, *self._families} - {""})
        self._is_prefix = lru_cache(100_000)(self._is_prefix_uncached)

    def _add(self, keys: list[str], kind: str, name: str) -> None:
        self._whole["".join(keys)].add(name)
        if kind == "area" and len(keys) > 1 and keys[0] in AREA_TYPES:
            self._whole["".join(keys[1:])].add(name)
        if kind not in ("street", "address"):
            return
        undirected = _without(keys, _DIRECTIONS) if len(keys) > 2 else keys
        self._whole["".join(undirected)].add(name)
        if "hwy" in keys and (highway := _HIGHWAY.fullmatch("".join(undirected))):
            for prefix in ("hwy", "us", "sh"):
                self._whole[prefix + highway[1]].add(name)
        for form in (keys, undirected):
            self._bare["".join(bare := _without(form, TYPES))].add(name)
        while len(bare) > 1 and _BRANCH.fullmatch(bare[-1]) and TYPES.isdisjoint(bare):
            bare = bare[:-1]
            self._families["".join(bare)].add(name)

    def _is_prefix_uncached(self, key: str) -> bool:
        number = bisect_left(self._keys, key)
        return number < len(self._keys) and self._keys[number].startswith(key)

    def names_of(self, match: Match, kind: str) -> tuple[str, ...]:
        """Failing a street of the name itself, those that add a number or a part to it."""
        # Streets go by their bare name even where a district has it as its whole name.
        names = {*self._whole.get(match.key, ()), *self._bare.get(match.key, ())}
        names &= self._of_kind[kind]
        if not names and kind == "street":
            names = self._families.get(match.key, names)
        return tuple(sorted(names))

    def matches(self, words: Sequence[Word]) -> Iterator[Match]:
        """The longest names, without overlaps."""
        keys = [key_of(word.token) for word in words]
        end = 0
        for start in [number for number, key in enumerate(keys) if self._is_prefix(key)]:
            if start >= end and (match := self._longest(keys, start)):
                end = match.end
                # "Main Avenue" is not the gazetteer's Main Street.
                if keys[end] not in SUFFIX_TYPES or keys[end - 1] in SUFFIX_TYPES:
                    yield match

    def _longest(self, keys: Sequence[str], start: int) -> Match | None:
        found, key = None, keys[start]
        for end in range(start + 1, len(keys)):
            if key in self._whole or key in self._bare or key in self._families:
                found = Match(tuple(_numbered(keys[start:end])), start, end, key not in self._whole)
            key += "1" if keys[end] == "i" else keys[end]
            if not self._is_prefix(key):
                break
        return found


def _numbered(keys: Sequence[str]) -> list[str]:
    """An I is a Roman numeral, unless it starts the name of an interstate."""
    return [*keys[:1], *("1" if key == "i" else key for key in keys[1:])]


def _without(keys: list[str], unwanted: set[str]) -> list[str]:
    if len(keys) > 1 and keys[-1] in unwanted:
        return keys[:-1]
    return keys[1:] if len(keys) > 1 and keys[0] in unwanted else keys


@lru_cache(100_000)
def key_of(token: str) -> str:
    key = "".join(keys_of(token)) or token
    return SHORT.get(key, key)

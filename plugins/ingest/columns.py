"""A sheet's columns, each with its header's words and its first values."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from damagemap.engine.ingest import header_key
from damagemap.engine.plugin import RECORD_FAULTS

from .cells import is_blank
from .vocabulary import EVERYDAY, KNOWN, OCCASIONS, TERMS, words_of

Test = Callable[[str], object]

SAMPLE_ROWS = 200
_TESTED_VALUES = 20
_NAMES = {
    field: {header_key(name): rank for rank, name in enumerate(terms.names.split())}
    for field, terms in TERMS.items()
}
_HEADS = frozenset().union(*(group for terms in TERMS.values() for group in terms.heads))
_HEADS -= EVERYDAY | {"no"}


def is_known(header: str) -> bool:
    """Whether a cell reads as the header of some field, with no word to spare."""
    if re.search(r"[;|\t]", header):
        return False
    words, key = words_of(header), header_key(header)
    return any(key in names for names in _NAMES.values()) or bool(words & _HEADS and words <= KNOWN)


class Column:
    def __init__(self, header: str, cells: Iterable[str], tag: str = "") -> None:
        self.header = header or tag
        self.key = header_key(self.header)
        self.words = words_of(self.header.lstrip("#") if tag else header) | words_of(tag[1:])
        # Brackets hold units and advice, and what stands before a slash is a form's group.
        name = tag[1:] or re.sub(r"(?<=.)[(\[].*?[)\]]|^\w+/(?=\w+$)", "", header)
        self.own_words = words_of(name)
        self.values = [cell.strip() for cell in cells if not is_blank(cell)]

    def __repr__(self) -> str:
        return self.header

    def is_named(self, field: str) -> bool:
        """Whether the whole header is one of the field's usual ones."""
        return self.key in _NAMES[field]

    def has_word(self, field: str) -> bool:
        return any(self.words & group for group in TERMS[field].heads)

    @property
    def is_plain(self) -> bool:
        """Whether every word of the header is one that headers of posts have."""
        return self.own_words <= KNOWN

    @cached_property
    def is_about_time(self) -> bool:
        return self.has_word("created_at")

    def share(self, test: Test) -> float:
        """That of its first values which pass a test, and raise nothing. 1 if it has none."""
        values, passed = self.values[:_TESTED_VALUES], 0
        for value in values:
            with suppress(*RECORD_FAULTS):
                passed += (result := test(value)) is not None and result is not False
        return passed / len(values) if values else 1

    def fits(self, test: Test) -> bool:
        return self.share(test) >= 0.5

    def holds(self, test: Test) -> bool:
        """Whether the values alone say so."""
        return bool(self.values) and self.share(test) >= 0.8

    @cached_property
    def mean_words(self) -> float:
        """Scripts without spaces count a word for two characters."""
        words = re.findall(r"[\u3040-\u9fff]{2}|[^\W\d_]{2,}", " ".join(self.values))
        return len(words) / max(len(self.values), 1)


def candidates(field: str, columns: Sequence[Column]) -> list[Column]:
    """The columns whose headers may name a field, best first. Empty ones come last."""
    terms, names = TERMS[field], _NAMES[field]

    def rank(column: Column) -> tuple[int, ...]:
        return (
            not column.values,
            names.get(column.key, len(names)),
            _first_group(terms.heads, column.words),
            _first_group(OCCASIONS, column.words) if field == "created_at" else 0,
            len(column.own_words - KNOWN),
            "end" in column.words,
        )

    def is_vetoed(column: Column) -> bool:
        is_text = field in ("title", "text", "description")
        return bool((column.own_words if is_text else column.words) & terms.vetoes)

    named = (column for column in columns if column.key in names or column.has_word(field))
    return sorted((column for column in named if not is_vetoed(column)), key=rank)


def _first_group(groups: Sequence[frozenset[str]], words: frozenset[str]) -> int:
    return next((rank for rank, group in enumerate(groups) if group & words), len(groups))

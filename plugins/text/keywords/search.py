"""A text reports a type of damage when it has a term from both of that type's lists."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from damagemap.engine import TextAnalyzer
from damagemap.models import Finding

from .stems import Stems
from .table import HAZARDS, STOP_WORDS, TABLE

_LINK_OR_HANDLE = re.compile(r"https?://\S+|@\w+")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_HAZARD_OF = {term: hazard for hazard, terms in HAZARDS.items() for term in terms}
_TERMS = {
    term: [stem for stem in term.replace("'", "").split() if stem not in STOP_WORDS]
    for lists in TABLE.values()
    for term in lists.objects + lists.descriptions
}
_OBJECT_STEMS = frozenset(_TERMS[term][0] for lists in TABLE.values() for term in lists.objects)
_TERMS_BY_START = defaultdict(list)
for _term, _stems in _TERMS.items():
    _TERMS_BY_START[_stems[0]].append(_term)


class TwoListSearch(TextAnalyzer):
    """Hao & Wang's two-list keyword search, on Porter stems."""

    name = "keywords"
    description = "A search for words of hazards and of damage."
    rank = 20
    runs = "on_damage"
    profiles = ("paper",)
    languages = ("en",)
    version = "2"

    def load(self) -> None:
        _ = self._stem

    def analyze(self, batch: Sequence[str]) -> list[list[Finding]]:
        return [self._search(text) for text in batch]

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        """Gives a stop word no stem."""
        stems = Stems(stem for term in _TERMS.values() for stem in term)

        @lru_cache(maxsize=200_000)
        def stem(word: str) -> str:
            word = word.replace("'", "").replace("’", "")
            return "" if word in STOP_WORDS else stems(word)

        return stem

    def _search(self, text: str) -> list[Finding]:
        words = _WORD.findall(_LINK_OR_HANDLE.sub(" ", html.unescape(text).lower()))
        stems = list(map(self._stem, words))
        if _OBJECT_STEMS.isdisjoint(stems):
            return []
        return list(_findings(_matches(words, stems)))


def _matches(words: list[str], stems: list[str]) -> dict[str, str]:
    """Each term of the table that occurs, with the words as they were first written."""
    places = [place for place, stem in enumerate(stems) if stem]
    kept = [stems[place] for place in places]
    matches: dict[str, str] = {}
    for start, stem in enumerate(kept):
        for term in _TERMS_BY_START.get(stem, ()):
            end = start + len(_TERMS[term])
            if kept[start:end] == _TERMS[term]:
                matches.setdefault(term, " ".join(words[places[start] : places[end - 1] + 1]))
    return matches


def _findings(matches: dict[str, str]) -> Iterator[Finding]:
    for damage_type, lists in TABLE.items():
        objects = [term for term in matches if term in lists.objects]
        if not objects:
            continue
        descriptions = [term for term in matches if term in lists.descriptions]
        if lists.descriptions and not descriptions:
            continue
        words = list(dict.fromkeys(matches[term] for term in objects + descriptions))
        hazards = sorted({_HAZARD_OF[term] for term in descriptions if term in _HAZARD_OF})
        for hazard in hazards or (None,):
            yield Finding(hazard=hazard, damage_type=damage_type, evidence={"words": words})

"""NLTK's Porter stems, computed only for the words that could have one of the wanted stems."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from damagemap.engine import fingerprint_of
from damagemap.engine.util import cached

# Whatever Porter's rules take off a word is a run of these.
_ENDINGS = (
    "e i y s l ed ing al ance anci ancy ence enci ency er ic able abli ably abil ible ibli ibly "
    "ibil ant ement ment ent ion or ou ism at it iv iz ful ness"
)
_EVERYDAY_ENDINGS = (
    "- e y s es ies ed ied ing ings er ers al ally ly ic ical icity ion ions ation ive ful "
    "able ment"
)


class Stems:
    """Importing NLTK takes over a second, so its stems of everyday forms are kept in the cache."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self._roots = sorted({re.sub("(?<=..)[eiy]$", "", stem) for stem in wanted})
        roots, endings = "|".join(self._roots), _ENDINGS.replace(" ", "|")
        self._could_match = re.compile(rf"(?:{roots})(?:(?<=(.))\1)?(?:{endings}){{0,9}}").fullmatch
        key = fingerprint_of(roots, _EVERYDAY_ENDINGS, version("nltk"))
        folder = cached(f"stems/{key}", self._stem_everyday_forms)
        self._known: dict[str, str] = json.loads((folder / "stems.json").read_bytes())

    def __call__(self, word: str) -> str:
        """The word's stem if that is a wanted one, and otherwise something that is not."""
        if word in self._known:
            return self._known[word]
        return _porter()(word) if self._could_match(word) else "?"

    def _stem_everyday_forms(self, folder: Path) -> None:
        forms = [
            root + doubled + ending.strip("-")
            for root in self._roots
            for doubled in ("", root[-1])
            for ending in _EVERYDAY_ENDINGS.split()
        ]
        (folder / "stems.json").write_text(json.dumps({form: _porter()(form) for form in forms}))


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    return PorterStemmer().stem

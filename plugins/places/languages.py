"""The scripts of languages, and how common a word is in each."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.metadata import version
from math import log10
from pathlib import Path

import orjson

from damagemap.engine.util import cached

from .place import Place
from .tokens import FOLD_VERSION, fold, indic_key, script_of

# The languages that write each script, as the Unicode names of its letters start.
SCRIPTS = {
    "ARABIC": ("ar", "fa", "ur", "ps", "ku"),
    "ARMENIAN": ("hy",),
    "BENGALI": ("bn", "as"),
    "CJK": ("ja", "zh"),
    "CYRILLIC": ("ru", "uk", "bg", "mk", "sr", "be", "kk", "mn"),
    "DEVANAGARI": ("hi", "ne", "mr"),
    "GEORGIAN": ("ka",),
    "GREEK": ("el",),
    "GUJARATI": ("gu",),
    "GURMUKHI": ("pa",),
    "HANGUL": ("ko",),
    "HEBREW": ("he",),
    "KANNADA": ("kn",),
    "MALAYALAM": ("ml",),
    "SINHALA": ("si",),
    "TAMIL": ("ta",),
    "TELUGU": ("te",),
}
SAME_LANGUAGE = {
    "ms": "id",
    "sr": "hr",
    "bs": "hr",
    "sk": "cs",
    "nn": "no",
    "nb": "no",
    "gl": "pt",
    "jv": "id",
}
VOTING_LANGUAGES = ("en", "es", "pt", "fr", "it", "de", "tr", "id", "tl")
_WORDFREQ_CODES = {"tl": "fil", "hr": "sh", "no": "nb"}


def distinctive_words() -> Iterator[tuple[str, str]]:
    """Common words, each with the one language in which it is far commoner than in the others."""
    for language in VOTING_LANGUAGES:
        others = [_zipf_table(each) for each in VOTING_LANGUAGES if each != language]
        for key, found in _zipf_table(language).items():
            if (
                found > 4.3
                and key.isalpha()
                and all(each.get(key, 3) < found - 1 for each in others)
            ):
                yield key, language


def zipf(key: str, language: str) -> float:
    """How common a folded word is, on the Zipf scale. Zero for one rarer than 1 in a million."""
    return _zipf_table(language).get(key, 0)


def ambiguity_in(
    language: str, words: Sequence[str], place: Place, is_foreign: bool = False
) -> float:
    """By how many powers of ten the words are commoner than the size of the place explains."""
    table = _zipf_table(language)
    if words[0] not in table:
        return 0
    # A phrase is far rarer than its rarest word.
    found = min(table.get(word, 0) for word in words) - (0, 1.8, 3)[min(len(words), 3) - 1]
    # A town of 100,000 is named three times in a million English words, more often in the language
    # of a smaller public, and seldom by a foreign name.
    expected = log10(place.population) - (2.7 if is_foreign else 1.5)
    return round(max(0, found - max(expected, 0) - (0 if language == "en" else 0.5)), 1)


@cache
def _zipf_table(language: str) -> dict[str, float]:
    """Folding a language's words takes a while, so it is done once."""
    name = f"frequencies/{FOLD_VERSION}-{version('wordfreq')}/{language}"
    folder = cached(name, partial(_write_zipf_table, language))
    return orjson.loads((folder / "zipf.json").read_bytes())


def _write_zipf_table(language: str, folder: Path) -> None:
    import wordfreq

    code = _WORDFREQ_CODES.get(language, language)
    is_known = code in wordfreq.available_languages("small")
    table: dict[str, float] = {}
    for rank, words in enumerate(wordfreq.get_frequency_list(code, "small") if is_known else ()):
        for key in map(fold, words):
            table.setdefault(key, 9 - rank / 100)
            if script_of(key) in ("DEVANAGARI", "BENGALI", "TAMIL"):
                table.setdefault(indic_key(key) or key, 9 - rank / 100)
    (folder / "zipf.json").write_bytes(orjson.dumps(table))

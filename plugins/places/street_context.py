"""Tells whether words that match a gazetteer's name are meant as that feature."""

import re
from collections.abc import Sequence
from functools import lru_cache

from wordfreq import zipf_frequency

from . import lexicon
from .mentions import Word, spans_in, words_of
from .street_names import Match, has_street_type

JOINERS = frozenset({"and", "&", "at", "@", "/", "y", "con", "near", "x"})
ALONG = frozenset({"on", "off", "along", "down"})
PLACING = lexicon.LOCATIVE | lexicon.STRIKING | ALONG | {"by", "@"}
HOUSE_NUMBER = re.compile(r"\d{1,6}[a-z]?")
# Two in a million words.
RARE_ZIPF = 3.3


def is_crossing(a: Match, b: Match, text: str) -> bool:
    """Not so "wind and water", though a suburb may have both streets."""
    words = words_of(text)
    if b.start != a.end + 1 or words[a.end].key not in JOINERS:
        return False
    if any(is_rare(each) or "street" in kinds_meant(each, text) for each in (a, b)):
        return True
    is_placed = words[a.start - 1].key in PLACING | {"of"}
    return is_placed and _is_capitalised(a, words) and _is_capitalised(b, words)


def kinds_meant(match: Match, text: str) -> Sequence[str]:
    """What the words can be meant as, likeliest first. Nothing, for a firm or an everyday thing."""
    words = words_of(text)
    before, keys = words[match.start - 1].key, match.key.split()
    is_placed = before in PLACING or (before == "the" and words[match.start - 2].key in PLACING)
    is_capitalised = _is_capitalised(match, words)
    if before in lexicon.STORM or match.key in lexicon.STORM_NAMES:
        return ()
    if has_street_type(match) and len(keys) > 1:
        is_meant = is_capitalised or is_rare(match) or before in PLACING or before.isdigit()
        return ("street", "area", "landmark") if is_meant else ()
    if match.key.isdigit():
        return ("area",) if _is_postcode(match, text) else ()
    if words[match.end].key in lexicon.NAMESAKE:
        return ()
    if match.is_bare:
        return ("street",) if is_capitalised and is_rare(match) and before in ALONG else ()
    if len(keys) == 1 and not is_placed:
        # "Meyerland is flooded" names a place, and "Walmart is helping" does not.
        return ("area", "street") if is_capitalised and is_rare(match) else ()
    is_proper = is_capitalised and len(keys) > 1 and (is_placed or keys[-1] in lexicon.FACILITY)
    is_meant = is_proper or (is_rare(match) and (is_placed or is_capitalised))
    return ("area", "landmark", "street") if is_meant else ()


def house_numbers(match: Match, text: str) -> Sequence[str]:
    """The number before a street or, as in most of Europe, after one without an English type."""
    words = words_of(text)
    if match.is_bare and not words[match.start].capital:
        return ()
    beside = [words[match.start - 1]]
    if not (match.is_bare or has_street_type(match)):
        beside.append(words[match.end])
    return [word.key for word in beside if HOUSE_NUMBER.fullmatch(word.key)]


def is_rare(match: Match) -> bool:
    return any(map(_is_rare_word, match.key.split()))


@lru_cache(20_000)
def _is_rare_word(key: str) -> bool:
    is_word = len(key) > 4 and key.isalpha()
    return is_word and all(zipf_frequency(key, each, "small") < RARE_ZIPF for each in ("en", "es"))


def _is_postcode(match: Match, text: str) -> bool:
    follows_a_place = any(0 <= match.start - end <= 1 for _, end in spans_in(text))
    return follows_a_place or words_of(text)[match.start - 1].key in lexicon.POSTAL


def _is_capitalised(match: Match, words: Sequence[Word]) -> bool:
    first = words[match.start]
    return first.capital or first.token[0].isdigit()

"""Tells whether words that match a gazetteer's name are meant as that feature."""

import re
from collections.abc import Sequence
from math import inf

from . import lexicon
from .languages import zipf
from .mentions import spans_in
from .roles import is_drop_off, is_locative
from .street_names import AREA_TYPES, PREFIX_TYPES, TYPES, Match, key_of
from .words import Word, plain_words, read

JOINERS = frozenset({"and", "&", "at", "@", "/", "y", "con", "near", "x"})
ALONG = frozenset({"on", "off", "along", "down"})
PLACING = (
    lexicon.STRIKING | ALONG | {"by", "@", "kawasan", "daerah", "wilayah", "lokasi", "sekitar"}
)
HIGHWAYS = frozenset({"i", "us", "sh", "fm", "hwy"})
HOUSE_NUMBER = re.compile(r"\d{1,6}[a-z]?")
# Two in a million words.
RARE_ZIPF = 3.3
COMMON_ZIPF = 4.5
# Besides the name: two words, and the full stops at each end.
SHORT_TEXT_WORDS = 6
# Before a name: a river or a district, which reaches far from the street or village of that name.
NOT_BEFORE = frozenset({"kali", "sungai", "rio", "kec", "kecamatan", "camat", "arah"})
ESTATE_ENDINGS = frozenset({"indah", "permai", "jaya", "baru", "lestari", "asri"})
KNOWN_WORDS = {*PREFIX_TYPES, *AREA_TYPES, "rt", "rw", "no", "kec", "blok"}
ANY_KIND = ("area", "landmark", "street")


def is_worth_reading(match: Match, words: Sequence[Word]) -> bool:
    """A city has a street for most everyday words, so these are dismissed at little cost."""
    word, before, after = words[match.start], words[match.start - 1], words[match.end]
    if len(match.words) > 1 or key_of(before.token) in PREFIX_TYPES:
        return True
    if len(word.key) < 3 or word.key in lexicon.FUNCTION_WORDS:
        return False
    if zipf(word.key, "en") < COMMON_ZIPF or before.key.isdigit():
        return True
    return word.capital and (
        before.key in JOINERS or after.key in JOINERS or before.key in AREA_TYPES
    )


def is_crossing(a: Match, b: Match, text: str) -> bool:
    """Not so "wind and water", though a suburb may have both streets."""
    if b.start != a.end + 1:
        return False
    words, language = read(text)
    if words[a.end].key not in JOINERS or is_drop_off(words, a.start):
        return False
    if any(is_rare(each, language) or "street" in kinds_meant(each, text) for each in (a, b)):
        return True
    is_placed = _is_placed(a, words, language) or words[a.start - 1].key == "of"
    return is_placed and _is_capitalised(a, words) and _is_capitalised(b, words)


def kinds_meant(match: Match, text: str) -> Sequence[str]:
    """What the words can be meant as, likeliest first. Nothing, for a firm or an everyday thing."""
    words, language = read(text)
    before, after, keys = key_of(words[match.start - 1].token), words[match.end], match.words
    is_placed, is_capitalised = _is_placed(match, words, language), _is_capitalised(match, words)
    if before in lexicon.STORM or match.key in lexicon.STORM_NAMES or match.key in TYPES:
        return ()
    if is_drop_off(words, match.start) or before in NOT_BEFORE or _is_generic(match):
        return ()
    if language == "id" and _is_cut_short(match, words):
        is_area = after.key not in ESTATE_ENDINGS and _is_distinctive(match, language, is_placed)
        return ("area",) if is_area else ()
    if before in PREFIX_TYPES or (before == "via" and language == "it"):
        # "Jalan rusak" is a broken road, and "jalan raya" any main one.
        is_everyday = len(keys) == 1 and not is_capitalised and zipf(match.key, language) > 5
        return () if is_everyday else ("street", "area")
    if before in AREA_TYPES:
        return ANY_KIND if len(keys) > 1 else ("area",)
    if keys[0] in HIGHWAYS and len(keys) > 1 and keys[1][0].isdigit():
        return ("street",) if is_capitalised or keys[0] != "us" else ()
    if has_street_type(match) and len(keys) > 1:
        is_meant = is_capitalised or is_placed or before.isdigit() or keys[0] in PREFIX_TYPES
        return ("street", "area", "landmark") if is_meant or is_rare(match, language) else ()
    if match.key.isdigit():
        return ("area",) if _is_postcode(match, text) else ()
    if after.key in lexicon.NAMESAKE or (after.capital and after.key in lexicon.ORGANISATION):
        return ()
    if language == "id":
        # Its streets have no type after them, and it is typed with few capitals.
        if not _is_distinctive(match, language, is_placed):
            return ()
        return ANY_KIND if len(keys) > 1 or is_placed else ("area",)
    is_unusual = is_rare(match, language)
    if match.is_bare:
        is_whole_text = len(keys) > 1 and len(words) - len(keys) <= SHORT_TEXT_WORDS
        is_meant = is_whole_text or (is_capitalised and before in ALONG)
        return ("street",) if is_meant and is_unusual else ()
    if len(keys) == 1 and not is_placed:
        # "Meyerland is flooded" names a place, and "Walmart is helping" does not.
        return ("area", "street") if is_capitalised and is_unusual else ()
    is_proper = is_capitalised and len(keys) > 1 and (is_placed or keys[-1] in lexicon.FACILITY)
    return ANY_KIND if is_proper or (is_unusual and (is_placed or is_capitalised)) else ()


def is_explicit(match: Match, text: str) -> bool:
    """Whether the text says what kind of thing it is."""
    before = key_of(read(text).words[match.start - 1].token)
    return has_street_type(match) or before in PREFIX_TYPES or before in AREA_TYPES


def _is_generic(match: Match) -> bool:
    """Every estate has a Blok C and a Gang 2."""
    return match.words[0] in ("blok", "gg", "komp") and all(len(key) < 3 for key in match.words[1:])


def _is_cut_short(match: Match, words: Sequence[Word]) -> bool:
    """Whether the name goes on, as Batu does in "Jl. Batu Wadas"."""
    after = words[match.end]
    if len(match.key) < 3 or after.key in ESTATE_ENDINGS:
        return True
    is_word = (
        after.key.isalpha() and after.token[0] != "#" and key_of(after.token) not in KNOWN_WORDS
    )
    return len(match.words) == 1 and is_word and zipf(after.key, "id") < 4.3


def _is_distinctive(match: Match, language: str, is_placed: bool) -> bool:
    rarest = min((zipf(key, language) for key in match.words if not key.isdigit()), default=inf)
    if len(match.words) > 1:
        return is_placed or rarest < 5
    return len(match.key) > 4 and rarest < (4.5 if is_placed else 3.7)


def house_numbers(match: Match, text: str) -> Sequence[str]:
    """The number before a street or, as in most of Europe, after one without an English type."""
    words = plain_words(text)
    before, after = words[match.start - 1], words[match.end]
    is_suffixed = match.is_bare or (has_street_type(match) and match.words[0] not in TYPES)
    beside = [before] if is_suffixed else [before, after]
    numbers = [word.key for word in beside if HOUSE_NUMBER.fullmatch(word.key)]
    if not numbers or (match.is_bare and not words[match.start].capital):
        return ()
    return () if is_drop_off(words, match.start) else numbers


def has_street_type(match: Match) -> bool:
    return not TYPES.isdisjoint(match.words)


def is_rare(match: Match, language: str) -> bool:
    return any(
        len(key) > 4
        and key.isalpha()
        and max(zipf(key, each) for each in {"en", language}) < RARE_ZIPF
        for key in match.words
    )


def _is_placed(match: Match, words: Sequence[Word], language: str) -> bool:
    before = words[match.start - 1]
    if before.key == "the":
        before = words[match.start - 2]
    return before.key in PLACING or is_locative(before, language)


def _is_postcode(match: Match, text: str) -> bool:
    follows_a_place = any(0 <= match.start - end <= 1 for _, end in spans_in(text))
    return follows_a_place or read(text).words[match.start - 1].key in lexicon.POSTAL


def _is_capitalised(match: Match, words: Sequence[Word]) -> bool:
    first = words[match.start]
    return first.capital or first.token[0].isdigit()

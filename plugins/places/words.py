"""The words of a text, each with what the town index knows about it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from math import inf
from typing import NamedTuple

from damagemap.engine.util import language_of

from . import lexicon
from .inflection import AFFIXES, stems_of
from .languages import SAME_LANGUAGE, SCRIPTS, zipf
from .tokens import MAX_CHARACTERS, fold, phonetic_key, pieces_of, script_of, tokens_of
from .town_index import NO_PREFIX, town_index

MAX_LOWER_CASE_AMBIGUITY = 1.0
BREAKS = frozenset(".!?;:|()…")
COUNTY = frozenset({"Co", "co", "Cty", "cty", "Cnty", "cnty", "Counties", "counties"})


@dataclass(slots=True)
class Word:
    key: str
    token: str
    capital: bool = False
    """Written with a capital, in a script without case, or as a hashtag."""
    is_name: bool = False
    """It could be a name by itself, or is a hashtag that could hold one."""
    second_words: frozenset[str] = frozenset()
    """Of the longer names that it starts."""
    ambiguity: float = inf
    """Of its likeliest candidate. Infinite when it has none."""
    is_locative: bool = False
    """It has an ending that means "in"."""


EDGE = Word(".", ".")


class Text(NamedTuple):
    words: list[Word]
    """With two full stops at each end, so that every word has neighbours."""
    language: str


@lru_cache(16)
def plain_words(text: str) -> list[Word]:
    """The words of `read`, at less cost, with their endings left on."""
    words = chain.from_iterable(map(_words_in, pieces_of(text[:MAX_CHARACTERS])))
    return [EDGE, EDGE, *words, EDGE, EDGE]


@lru_cache(256)
def read(text: str) -> Text:
    words = plain_words(text)
    if (language := _language(text)) in AFFIXES:
        words = [_uninflected(each.token, language) for each in words]
    return Text(words, language)


@lru_cache(100_000)
def _language(text: str) -> str:
    """A guess even for a text too short to be sure of, since it only tips the balance."""
    known, words = town_index().word_languages, plain_words(text)
    votes = [known[word.key] for word in words if word.key in known and word.token[0] != "#"]
    # Most posts are spared the identifier, which costs more than all the rest of placing them.
    if votes.count("en") >= max(2, 0.8 * len(votes)):
        return "en"
    if language := language_of(text):
        return SAME_LANGUAGE.get(language, language)
    votes += [SCRIPTS[script][0] for word in words if (script := script_of(word.key)) in SCRIPTS]
    return Counter(votes).most_common(1)[0][0] if votes else "en"


@lru_cache(50_000)
def _words_in(piece: str) -> tuple[Word, ...]:
    return tuple(map(word_of, tokens_of(piece)))


@lru_cache(50_000)
def word_of(token: str) -> Word:
    key = "county" if token in COUNTY else fold(token)
    capital = token[0] == "#" or (token[0].isalpha() and not token[0].islower())
    if token[0] == "@" or key in lexicon.STORM or (key in lexicon.FUNCTION_WORDS and not capital):
        return Word(key, token, capital)
    word = _indexed(key, token, capital)
    if capital and word.ambiguity == inf and not word.second_words:
        sound = phonetic_key(key)
        if sound and (prefix := town_index().prefix(sound)) != NO_PREFIX:
            return Word(sound, token, capital, True, ambiguity=prefix.ambiguity)
        word.is_name = token[0] == "#"
    elif key in lexicon.FUNCTION_WORDS:
        word.is_name &= token.isupper() or key in lexicon.ABBREVIATED_STATES
    elif key in lexicon.SETTLEMENT:
        word.is_name &= token.istitle()
    return word


def _indexed(key: str, token: str, capital: bool) -> Word:
    ambiguity, second_words = town_index().prefix(key)
    is_name = ambiguity < (inf if capital else MAX_LOWER_CASE_AMBIGUITY)
    return Word(key, token, capital, is_name, second_words, ambiguity)


@lru_cache(50_000)
def _uninflected(token: str, language: str) -> Word:
    """The name that the word is a form of, if it is not commoner than that name."""
    word, key = word_of(token), fold(token)
    is_marked = "'" in token or "’" in token
    if token[0] == "@" or key in lexicon.SETTLEMENT or (_is_local(key, language) and not is_marked):
        return word
    for stem, is_locative in stems_of(key, language):
        found = _indexed(stem, token, word.capital or not token.islower())
        is_rarer = is_marked or zipf(key, language) <= max(zipf(stem, language), 3.5)
        if is_rarer and (_is_local(stem, language) or (found.second_words and len(stem) > 3)):
            return replace(found, is_locative=is_locative)
    return word


def _is_local(key: str, language: str) -> bool:
    index = town_index()
    return any(language in index.languages[each.place.country] for each in index.candidates(key))

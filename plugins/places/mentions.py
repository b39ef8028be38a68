"""Finds the names in a text that could be places, and how each is used."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from math import inf
from typing import Literal, NamedTuple

from . import lexicon
from .place import LONGEST_NAME_WORDS
from .tokens import fold, parts_of, phonetic_key, pieces_of, tokens_of
from .town_index import town_index

Role = Literal["scene", "plain", "origin", "topic", "storm", "namesake"]
"""`scene` follows "in", `origin` is where someone comes from or goes, `topic` is in a hashtag."""
Link = Literal["", " ", ","]
"""What joins a mention to the one before it, as the comma does in "Paris, Texas"."""

BREAKS = frozenset(".!?;:|()…")
# The names of a post are weighed against each other, so their number must be bounded.
MAX_CHARACTERS, MAX_MENTIONS = 2_000, 40
LONGEST_CODE = 3
MAX_LOWER_CASE_AMBIGUITY, MAX_UNPROMPTED_AMBIGUITY = 1.0, 1.8


@dataclass(slots=True)
class Word:
    key: str
    token: str
    capital: bool = False
    """Written with a capital, in a script without case, or as a hashtag."""
    is_name: bool = False
    """It could be a name, or a hashtag with one inside, by itself."""
    second_words: frozenset[str] = frozenset()
    """Of the longer names that it starts."""
    ambiguity: float = 0
    """Of its likeliest candidate. Infinite when it has none."""


class Mention(NamedTuple):
    """It has no position, so that posts that use the same names alike share their answers."""

    key: str
    role: Role
    evidence: float
    """What its spelling and the words around it add to the odds that it is a place."""
    is_lower: bool
    is_tag: bool
    """It stands alone after an at sign, as in Instagram's "@ Houston, Texas"."""
    link: Link


Span = tuple[int, int]
"""Where a mention starts and ends in the words of its text."""

EDGE = Word(".", ".")
_shared_mention = lru_cache(20_000)(Mention)


@lru_cache(256)
def words_of(text: str) -> list[Word]:
    """With two full stops at each end, so that every word has neighbours."""
    words = chain.from_iterable(map(_words_in, pieces_of(text[:MAX_CHARACTERS])))
    return [EDGE, EDGE, *words, EDGE, EDGE]


@lru_cache(50_000)
def _words_in(piece: str) -> tuple[Word, ...]:
    return tuple(map(_word, tokens_of(piece)))


@lru_cache(50_000)
def _word(token: str) -> Word:
    key = fold(token)
    capital = token[0] == "#" or (token[0].isalpha() and not token[0].islower())
    if token[0] == "@" or key in lexicon.STORM or (key in lexicon.FUNCTION_WORDS and not capital):
        return Word(key, token, capital)
    ambiguity, second_words = town_index().prefix(key)
    if capital and ambiguity == inf and not second_words:
        if token[0] == "#" and len(parts_of(token)) > 1:
            return Word(key, token, capital, bool(_in_hashtag(token)), ambiguity=inf)
        if (sound := phonetic_key(key)) and town_index().prefix(sound).ambiguity < inf:
            return Word(sound, token, capital, True)
    if key in lexicon.FUNCTION_WORDS:
        return Word(
            key, token, capital, token.isupper() and ambiguity < inf, second_words, ambiguity
        )
    is_name = ambiguity < (inf if capital else MAX_LOWER_CASE_AMBIGUITY)
    return Word(key, token, capital, is_name, second_words, ambiguity)


def mentions_in(text: str) -> tuple[Mention, ...]:
    return _mentions_in(text[:MAX_CHARACTERS])


# A post is read when the event is surveyed, and again when it is located. This holds 50 MB.
@lru_cache(100_000)
def _mentions_in(text: str) -> tuple[Mention, ...]:
    return _scan(words_of(text))[0]


def spans_in(text: str) -> list[Span]:
    """One for each mention."""
    return _scan(words_of(text))[1]


def _scan(words: list[Word]) -> tuple[tuple[Mention, ...], list[Span]]:
    mentions: list[Mention] = []
    spans: list[Span] = []
    end = 0
    starts = [
        number
        for number, word in enumerate(words)
        if word.is_name or (word.second_words and words[number + 1].key in word.second_words)
    ]
    for start in starts:
        if start >= end and (found := _mentions_at(words, start, _link(words, end, start))):
            here, end = found
            mentions += here
            spans += [(start, end)] * len(here)
    return tuple(mentions[:MAX_MENTIONS]), spans[:MAX_MENTIONS]


def _link(words: list[Word], end: int, start: int) -> Link:
    if start == end:
        return " "
    return "," if start == end + 1 and words[end].key == "," else ""


def _mentions_at(words: list[Word], start: int, link: Link) -> tuple[list[Mention], int] | None:
    """The mentions that start at a word, and where they end. Only a hashtag can hold several."""
    first = words[start]
    if words[start + 1].key in first.second_words and (longer := _longer_name(words, start)):
        key, end = longer
        return [_mention(words, key, start, end, link)], end
    if not first.is_name:
        return None
    if first.ambiguity == inf:
        return _in_hashtag(first.token), start + 1
    if _is_prompted(words[start - 1], first, words[start + 1], link):
        return [_mention(words, first.key, start, start + 1, link)], start + 1
    return None


def _is_prompted(before: Word, word: Word, after: Word, link: Link) -> bool:
    """Whether a word has the context that its kind needs to be a name."""
    if word.key in lexicon.FUNCTION_WORDS and before.key != ",":
        return False
    if word.ambiguity > MAX_UNPROMPTED_AMBIGUITY:
        # An everyday word is a town only in "in Hope" or "Hope, Arkansas".
        return before.key in lexicon.LOCATIVE or before.key == "," or after.key == ","
    if word.key.isdigit():
        return bool(link) or before.key in lexicon.POSTAL
    return word.capital or bool(link) or len(word.key) > LONGEST_CODE


def _longer_name(words: list[Word], start: int) -> tuple[str, int] | None:
    for end in range(min(start + LONGEST_NAME_WORDS, len(words)), start + 1, -1):
        # "Port of call" is no name, and "north Houston" is not the town of North Houston.
        first, last = words[start], words[end - 1]
        if first.capital == last.capital or (last.capital and first.key not in lexicon.LINKING):
            key = " ".join([word.key for word in words[start:end]])
            if town_index().candidates(key):
                return key, end
    return None


def _mention(words: list[Word], key: str, start: int, end: int, link: Link) -> Mention:
    first, before, after = words[start], words[start - 1], words[end]
    role = _role(words[start - 2], before, first, after)
    evidence = 0.0 if first.capital else -1.2
    if role == "scene" or after.key in lexicon.SETTLEMENT:
        evidence += 1.5
    elif before.key in lexicon.LINKING:
        evidence += 0.5
    elif _is_in_a_longer_name(before, words[start - 2]):
        evidence -= 0.4 if _is_headline(words) else 1.5
    if _continues_a_name(after):
        evidence -= 0.2 if _is_headline(words) else 0.8
    if len(key) <= LONGEST_CODE and not first.token.isupper():
        evidence -= 1
    is_tag = before.key == "@" and not after.token.isalpha()
    return _shared_mention(key, role, evidence, first.token.islower(), is_tag, link)


def _role(earlier: Word, before: Word, first: Word, after: Word) -> Role:
    # Unlike in "after the hurricane Houston is flooded".
    if before.key in lexicon.STORM and earlier.key not in ("the", "this", "a"):
        return "storm"
    # After a street's name, "Dr" is a drive.
    is_titled = before.key in lexicon.TITLE and not (before.key == "dr" and earlier.capital)
    if is_titled or after.key in lexicon.NAMESAKE:
        return "namesake"
    if before.key in lexicon.LOCATIVE or before.key == "@":
        return "scene"
    if before.key in lexicon.STRIKING and first.key not in lexicon.STORM_NAMES:
        return "scene"
    if before.key == ":" and first.token.isupper() and not earlier.token.isupper():
        return "origin"  # A news agency's dateline.
    if before.key == "from" and earlier.key in lexicon.COMING:
        return "origin"
    if before.key == "to" and earlier.key in lexicon.MOVING:
        return "origin"
    return "plain"


def _is_headline(words: list[Word]) -> bool:
    """Where most words have a capital, a capital says little."""
    long = [word.capital for word in words if len(word.token) > 3 and word.token.isalpha()]
    return sum(long) > max(4, 0.7 * len(long))


def _is_in_a_longer_name(before: Word, earlier: Word) -> bool:
    """As a surname is. A sentence's first word has its capital for another reason."""
    return _continues_a_name(before) and earlier.key not in BREAKS


def _continues_a_name(word: Word) -> bool:
    return word.token.istitle() and word.token[0] != "#" and word.key not in lexicon.SETTLEMENT


@lru_cache(20_000)
def _in_hashtag(hashtag: str) -> list[Mention]:
    """`#RockportTX` names a town. `#HoustonFlood` only says what the post is about."""
    parts = parts_of(hashtag)
    mentions, spans = _scan([EDGE, EDGE, *map(_word, parts), EDGE, EDGE])
    if sum(end - start for start, end in spans) == len(parts) and _is_address(mentions):
        return list(mentions)
    return [each if each.role == "storm" else each._replace(role="topic") for each in mentions]


def _is_address(mentions: tuple[Mention, ...]) -> bool:
    inner, outer = (town_index().candidates(each.key) for each in (mentions[0], mentions[-1]))
    return len(mentions) == 1 or any(b.place.holds(a.place) for a in inner for b in outer)

"""Finds the names in a text that could be places, and how each is used."""

from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import Literal, NamedTuple

from . import cues
from .atlas import LONGEST_NAME_WORDS, atlas
from .words import fold, parts_of, sound_of, tokens_of

Role = Literal["scene", "plain", "origin", "topic", "storm", "namesake"]
"""`scene` follows "in", `origin` is where someone comes from or goes, `topic` is in a hashtag."""

BREAKS = frozenset(".!?;:|()\n…")
# The names of a post are weighed against each other, so their number must be bounded.
MOST_CHARACTERS, MOST_MENTIONS = 2_000, 40
LONGEST_CODE = 3
ODDEST_IN_LOWER_CASE, ODDEST_UNPROMPTED = 1.0, 1.8


class Word(NamedTuple):
    key: str
    token: str
    capital: bool = False
    """Written with a capital, in a script without case, or as a hashtag."""
    is_name: bool = False
    """It could be a name, or a hashtag with one inside, by itself."""
    second_words: frozenset[str] = frozenset()
    """Of the longer names that it starts."""
    oddness: float = 0


class Mention(NamedTuple):
    key: str
    start: int
    end: int
    role: Role
    evidence: float
    """What its spelling and the words around it add to the odds that it is a place."""
    is_lower: bool
    attached: bool
    """It follows the previous mention directly, as the state does in "Paris, Texas"."""


EDGE = Word(".", ".")


@lru_cache(100_000)
def _word(token: str) -> Word:
    if not token:
        return EDGE
    key = fold(token)
    capital = token[0] == "#" or (token[0].isalpha() and not token[0].islower())
    if token[0] == "@" or key in cues.STORM or (key in cues.FUNCTION_WORDS and not capital):
        return Word(key, token, capital)
    oddness, second_words = atlas().openings(key)
    if capital and oddness == inf and not second_words:
        if (sound := sound_of(key)) and atlas().senses(sound):
            return Word(sound, token, capital, True)
        return Word(key, token, capital, token[0] == "#" and bool(_in_hashtag(token)))
    if key in cues.FUNCTION_WORDS:
        return Word(key, token, capital, token.isupper() and oddness < inf, second_words, oddness)
    is_name = oddness < (inf if capital else ODDEST_IN_LOWER_CASE)
    return Word(key, token, capital, is_name, second_words, oddness)


@lru_cache(256)
def words_of(text: str) -> list[Word]:
    """With two full stops at each end, so that every word has neighbours."""
    return [EDGE, EDGE, *map(_word, tokens_of(text[:MOST_CHARACTERS])), EDGE, EDGE]


def mentions_in(text: str) -> tuple[Mention, ...]:
    return _mentions_in(text[:MOST_CHARACTERS])


# A post is read when the event is surveyed, and again when it is located.
@lru_cache(30_000)
def _mentions_in(text: str) -> tuple[Mention, ...]:
    words = words_of(text)
    starts = [
        number
        for number, (word, following) in enumerate(pairwise(words))
        if word.is_name or following.key in word.second_words
    ]
    mentions: list[Mention] = []
    end = 0
    for start in starts:
        attached = start == end or (start == end + 1 and words[end].key == ",")
        if start >= end and (found := _mentions_at(words, start, attached)):
            mentions += found
            end = found[-1].end
    return tuple(mentions[:MOST_MENTIONS])


def _mentions_at(words: list[Word], start: int, attached: bool) -> list[Mention]:
    first = words[start]
    if words[start + 1].key in first.second_words and (longer := _longer_name(words, start)):
        return [_mention(words, longer[0], start, longer[1], attached)]
    if not first.is_name or (len(first.key) <= LONGEST_CODE and not (attached or first.capital)):
        return []
    if first.key in cues.FUNCTION_WORDS and words[start - 1].key != ",":
        return []
    # An everyday word is a town only in "in Hope" or "Hope, Arkansas".
    is_set_off = words[start - 1].key in cues.LOCATIVE or words[start + 1].key == ","
    if first.oddness > ODDEST_UNPROMPTED and not (is_set_off or words[start - 1].key == ","):
        return []
    if first.key.isdigit() and not (attached or words[start - 1].key in cues.POSTAL):
        return []
    if first.token[0] == "#" and not atlas().senses(first.key):
        return [each._replace(start=start, end=start + 1) for each in _in_hashtag(first.token)]
    return [_mention(words, first.key, start, start + 1, attached)]


def _longer_name(words: list[Word], start: int) -> tuple[str, int] | None:
    for end in range(min(start + LONGEST_NAME_WORDS, len(words)), start + 1, -1):
        # "Port of call" is no name, and "north Houston" is not the town of North Houston.
        first, last = words[start], words[end - 1]
        if first.capital == last.capital or (last.capital and first.key not in cues.LINKING):
            key = " ".join([word.key for word in words[start:end]])
            if atlas().senses(key):
                return key, end
    return None


def _mention(words: list[Word], key: str, start: int, end: int, attached: bool) -> Mention:
    first, before, after = words[start], words[start - 1], words[end]
    role = _role(words[start - 2], before, first, after)
    evidence = 0.0 if first.capital else -1.2
    if role == "scene" or after.key in cues.SETTLEMENT:
        evidence += 1.5
    elif before.key in cues.LINKING:
        evidence += 0.5
    elif _is_in_a_longer_name(before, words[start - 2]):
        evidence -= 0.4 if _is_headline(words) else 1.5
    if _continues_a_name(after):
        evidence -= 0.2 if _is_headline(words) else 0.8
    if len(key) <= LONGEST_CODE and not first.token.isupper():
        evidence -= 1
    return Mention(key, start, end, role, evidence, first.token.islower(), attached)


def _role(earlier: Word, before: Word, first: Word, after: Word) -> Role:
    # Unlike in "after the hurricane Houston is flooded".
    if before.key in cues.STORM and earlier.key not in ("the", "this", "a"):
        return "storm"
    # After a street's name, "Dr" is a drive.
    is_titled = before.key in cues.TITLE and not (before.key == "dr" and earlier.capital)
    if is_titled or after.key in cues.NAMESAKE:
        return "namesake"
    if before.key in cues.LOCATIVE or before.key == "@":
        return "scene"
    if before.key in cues.STRIKING and first.key not in cues.STORM_NAMES:
        return "scene"
    if before.key == ":" and first.token.isupper() and not earlier.token.isupper():
        return "origin"  # A news agency's dateline.
    if before.key == "from" and earlier.key in cues.COMING:
        return "origin"
    if before.key == "to" and earlier.key in cues.MOVING:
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
    return word.token.istitle() and word.token[0] != "#" and word.key not in cues.SETTLEMENT


@lru_cache(20_000)
def _in_hashtag(hashtag: str) -> list[Mention]:
    """`#RockportTX` names a town. `#HoustonFlood` only says what the post is about."""
    parts = parts_of(hashtag)
    if len(parts) < 2:
        return []
    mentions = list(mentions_in(" ".join(parts)))
    if sum(each.end - each.start for each in mentions) == len(parts) and _is_address(mentions):
        return mentions
    return [each if each.role == "storm" else each._replace(role="topic") for each in mentions]


def _is_address(mentions: list[Mention]) -> bool:
    inner, outer = (atlas().senses(each.key) for each in (mentions[0], mentions[-1]))
    return len(mentions) == 1 or any(b.site.holds(a.site) for a in inner for b in outer)

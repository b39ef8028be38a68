"""Finds the names in a text that could be places."""

from functools import lru_cache
from math import inf
from typing import Literal, NamedTuple

from . import lexicon
from .place import LONGEST_NAME_WORDS
from .roles import LONGEST_CODE, Role, evidence_of, is_called_a_settlement, is_locative, role_of
from .tokens import MAX_CHARACTERS, parts_of
from .town_index import town_index
from .words import EDGE, Word, read, word_of

Link = Literal["", " ", ","]
"""What joins a mention to the one before it, as the comma does in "Paris, Texas"."""

# The names of a post are weighed against each other, so their number must be bounded.
MAX_MENTIONS = 40
MAX_UNPROMPTED_AMBIGUITY = 1.8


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
    language: str


Span = tuple[int, int]
"""Where a mention starts and ends in the words of its text."""

_shared_mention = lru_cache(20_000)(Mention)


def mentions_in(text: str) -> tuple[Mention, ...]:
    return _read(text[:MAX_CHARACTERS])[0]


def spans_in(text: str) -> tuple[Span, ...]:
    """One for each mention."""
    return _read(text[:MAX_CHARACTERS])[1]


# A post is read for the event's statistics, and again when it is located. This holds 60 MB.
@lru_cache(100_000)
def _read(text: str) -> tuple[tuple[Mention, ...], tuple[Span, ...]]:
    return _scan(*read(text))


def _scan(words: list[Word], language: str) -> tuple[tuple[Mention, ...], tuple[Span, ...]]:
    mentions: list[Mention] = []
    spans: list[Span] = []
    end = 0
    starts = [
        number
        for number, word in enumerate(words)
        if word.is_name or (word.second_words and words[number + 1].key in word.second_words)
    ]
    for start in starts:
        if start >= end and (
            found := _mentions_at(words, start, _link(words, end, start), language)
        ):
            here, end = found
            mentions += here
            spans += [(start, end)] * len(here)
    return tuple(mentions[:MAX_MENTIONS]), tuple(spans[:MAX_MENTIONS])


def _link(words: list[Word], end: int, start: int) -> Link:
    if start == end:
        return " "
    return "," if start == end + 1 and words[end].key == "," else ""


def _mentions_at(
    words: list[Word], start: int, link: Link, language: str
) -> tuple[list[Mention], int] | None:
    """The mentions that start at a word, and where they end. Only a hashtag can hold several."""
    first = words[start]
    if words[start + 1].key in first.second_words and (longer := _longer_name(words, start)):
        key, end = longer
    elif not first.is_name:
        return None
    elif first.ambiguity == inf:
        return (inside, start + 1) if (inside := _in_hashtag(first.token)) else None
    elif _is_prompted(words, start, link, language):
        key, end = first.key, start + 1
    else:
        return None
    role = role_of(words, start, end, language)
    evidence = evidence_of(words, start, end, role, language)
    is_tag = words[start - 1].key == "@" and not words[end].token.isalpha()
    return [_shared_mention(key, role, evidence, not first.capital, is_tag, link, language)], end


def _is_prompted(words: list[Word], start: int, link: Link, language: str) -> bool:
    """Whether a word has the context that its kind needs to be a name."""
    before, word, after = words[start - 1 : start + 2]
    if word.key in lexicon.ABBREVIATED_STATES and not (word.token == "LA" and link != ","):
        # "Columbus, Miss." but not "Houston, Miss Jones says".
        return bool(link) and (after.key in ".,;:)!" or (link == "," and not after.token.istitle()))
    if word.key in lexicon.FUNCTION_WORDS and before.key != ",":
        return False
    if word.ambiguity > MAX_UNPROMPTED_AMBIGUITY:
        # An everyday word is a town only in "in Hope" or "Hope, Arkansas".
        is_called = is_called_a_settlement(words, start, start + 1, language)
        return is_called or is_locative(before, language) or "," in (before.key, after.key)
    if word.key.isdigit():
        return bool(link) or before.key in lexicon.POSTAL
    return word.capital or bool(link) or len(word.key) > LONGEST_CODE


def _longer_name(words: list[Word], start: int) -> tuple[str, int] | None:
    for end in range(min(start + LONGEST_NAME_WORDS, len(words)), start + 1, -1):
        # "Port of call" is no name, and "north Houston" is not the town of North Houston.
        first, last = words[start], words[end - 1]
        is_county = last.key in ("county", "parish")
        if (
            first.capital == last.capital
            or is_county
            or (last.capital and first.key not in lexicon.LINKING)
        ):
            key = " ".join([word.key for word in words[start:end]])
            if town_index().candidates(key):
                return key, end
    return None


@lru_cache(20_000)
def _in_hashtag(hashtag: str) -> list[Mention]:
    """`#RockportTX` names a town. `#HoustonFlood` only says what the post is about."""
    if len(parts := parts_of(hashtag)) < 2:
        return []
    mentions, spans = _scan([EDGE, EDGE, *map(word_of, parts), EDGE, EDGE], "en")
    if sum(end - start for start, end in spans) == len(parts) and _is_address(mentions):
        return list(mentions)
    return [each if each.role == "storm" else each._replace(role="topic") for each in mentions]


def _is_address(mentions: tuple[Mention, ...]) -> bool:
    inner, outer = (town_index().candidates(each.key) for each in (mentions[0], mentions[-1]))
    return len(mentions) == 1 or any(b.place.holds(a.place) for a in inner for b in outer)

"""Finds the names in a text that could be places, and how each is used."""

from functools import lru_cache
from typing import Literal, NamedTuple

from . import cues
from .atlas import atlas
from .words import fold, parts_of, sound_of, tokens_of

Role = Literal["scene", "plain", "origin", "topic", "storm", "namesake"]
"""`scene` follows "in", `origin` is where someone comes from or goes, `topic` is in a hashtag."""

BREAKS = frozenset(".!?;:|()\n…")
LONGEST_CODE = 3


class Word(NamedTuple):
    key: str
    capital: bool
    """Written with a capital, in a script without case, or as a hashtag."""
    opens: bool
    """A name can start here."""
    token: str


class Mention(NamedTuple):
    key: str
    start: int
    end: int
    role: Role
    evidence: float
    """What its spelling and the words around it add to the odds that it is a place."""
    attached: bool
    """It follows the previous mention directly, as the state does in "Paris, Texas"."""


EDGE = Word(".", False, False, ".")


@lru_cache(100_000)
def _word(token: str) -> Word:
    key = fold(token)
    capital = token[0] == "#" or (token[0].isalpha() and not token[0].islower())
    if token[0] == "#":
        return Word(key, True, True, token)
    if "/" in key or (key in cues.FUNCTION_WORDS and not capital):
        return Word(key, capital, False, token)
    if atlas().begins_a_name(key):
        return Word(key, capital, True, token)
    if capital and (sound := sound_of(key)) and atlas().begins_a_name(sound):
        return Word(sound, capital, True, token)
    return Word(key, capital, False, token)


@lru_cache(256)
def words_of(text: str) -> list[Word]:
    """With two full stops at each end, so that every word has neighbours."""
    return [EDGE, EDGE, *map(_word, tokens_of(text)), EDGE, EDGE]


@lru_cache(256)
def mentions_in(text: str) -> list[Mention]:
    words = words_of(text)
    mentions: list[Mention] = []
    end = 0
    for start in [number for number, word in enumerate(words) if word.opens]:
        if start < end:
            continue
        attached = bool(mentions) and (start == end or (start == end + 1 and words[end].key == ","))
        key, stop = _longest_name(words, start)
        if key and (mention := _mention(words, key, start, stop, attached)):
            mentions.append(mention)
            end = stop
        elif words[start].token[0] == "#" and (inner := _in_hashtag(words[start].token)):
            mentions += [each._replace(start=start, end=start + 1) for each in inner]
            end = start + 1
    return mentions


def _longest_name(words: list[Word], start: int) -> tuple[str, int]:
    names = atlas()
    found, key, end = ("", start), words[start].key, start + 1
    while names.begins_a_name(key):
        # "Lake flooded" and "Port of call" are not names that start with a capital.
        if words[end - 1].capital >= words[start].capital and names.senses(key):
            found = key, end
        key, end = f"{key} {words[end].key}", end + 1
        if words[end - 1] is EDGE:
            break
    return found


def _mention(words: list[Word], key: str, start: int, end: int, attached: bool) -> Mention | None:
    first, before, after = words[start], words[start - 1], words[end]
    if len(key) <= LONGEST_CODE and not attached and not first.capital:
        return None
    if key in cues.FUNCTION_WORDS and not (first.token.isupper() and before.key == ","):
        return None
    role = _role(words[start - 2], before, first, after, attached)
    evidence = 0.0 if first.capital else -1.5
    if role == "scene" or after.key in cues.SETTLEMENT:
        evidence += 1.5
    elif before.key in cues.LINKING:
        evidence += 0.5
    elif not attached and _is_in_a_longer_name(before, words[start - 2]):
        evidence -= 0.4 if _is_headline(words) else 1.5
    if _continues_a_name(after):
        evidence -= 0.2 if _is_headline(words) else 0.8
    if len(key) <= LONGEST_CODE and not first.token.isupper():
        evidence -= 1
    return Mention(key, start, end, role, evidence, attached)


def _role(earlier: Word, before: Word, first: Word, after: Word, attached: bool) -> Role:
    if before.key in cues.STORM and not attached:
        return "storm"
    if before.key in cues.TITLE or after.key in cues.NAMESAKE:
        return "namesake"
    if before.key in cues.LOCATIVE or before.key == "@":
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
    mentions = mentions_in.__wrapped__(" ".join(parts))
    if sum(each.end - each.start for each in mentions) == len(parts) and _is_address(mentions):
        return mentions
    return [each if each.role == "storm" else each._replace(role="topic") for each in mentions]


def _is_address(mentions: list[Mention]) -> bool:
    inner, outer = (atlas().senses(each.key) for each in (mentions[0], mentions[-1]))
    return len(mentions) == 1 or any(b.site.holds(a.site) for a in inner for b in outer)

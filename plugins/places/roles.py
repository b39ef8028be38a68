"""What the words around a name say: how it is used, and how likely it is to be a place."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from . import lexicon
from .languages import zipf
from .tokens import script_of
from .town_index import town_index
from .words import BREAKS, Word

Role = Literal["scene", "plain", "origin", "topic", "storm", "namesake"]
"""`scene` follows "in", `origin` is where someone comes from or goes or where donations are taken,
`topic` is in a hashtag, and `namesake` is part of a longer name."""

LONGEST_CODE = 3
COMMON_ZIPF = 3.6


def role_of(words: Sequence[Word], start: int, end: int, language: str) -> Role:
    earlier, before, first = words[start - 2 : start + 1]
    # Unlike in "after the hurricane Houston is flooded".
    if before.key in lexicon.STORM and earlier.key not in ("the", "this", "a"):
        return "storm"
    if _is_titled(earlier, before, language) or _starts_a_longer_name(words, start, end, language):
        return "namesake"
    if is_drop_off(words, start):
        return "origin"
    if is_locative(before, language) or before.key == "@":
        return "scene"
    if words[end - 1].is_locative or first.is_locative or words[end].key in lexicon.POSTPOSITIONS:
        return "scene"
    if before.key in lexicon.STRIKING and first.key not in lexicon.STORM_NAMES:
        return "scene"
    if before.key == ":" and first.token.isupper() and not earlier.token.isupper():
        return "origin"  # A news agency's dateline.
    if before.key == "from" and earlier.key in lexicon.COMING:
        is_news = any(each.key in lexicon.NEWS for each in words[max(start - 4, 0) : start])
        return "plain" if is_news else "origin"
    if before.key == "to" and earlier.key in lexicon.MOVING:
        return "origin"
    return "plain"


def is_locative(word: Word, language: str) -> bool:
    return word.key in lexicon.LOCATIVE or word.key in lexicon.LOCATIVE_IN.get(language, ())


def is_called_a_settlement(words: Sequence[Word], start: int, end: int, language: str) -> bool:
    """As in "Rockport residents", "the town of Paradise" and "Kota Demak"."""
    before = words[start - 1]
    if before.key in lexicon.OF:
        before = words[start - 2]
    elif language == "en":
        return words[end].key in lexicon.SETTLEMENT
    return before.key in lexicon.SETTLEMENT or words[end].key in lexicon.SETTLEMENT


def evidence_of(words: Sequence[Word], start: int, end: int, role: Role, language: str) -> float:
    """What its spelling and its neighbours add to the log-odds that a name is a place."""
    before, first, after = words[start - 1], words[start], words[end]
    is_caseless = first.token.upper() == first.token.lower() and not first.token.isdigit()
    evidence = -1.2 if not first.capital else -0.7 if is_caseless else 0
    if role == "scene" or is_called_a_settlement(words, start, end, language):
        evidence += 1.5
    elif before.key in lexicon.LINKING or after.key in lexicon.PARTICLES:
        evidence += 0.8 if is_caseless else 0.5
    elif _continues_a_name(before) and not _is_a_break(words[start - 2]):
        # As a surname does. A sentence's first word has its capital for another reason.
        evidence -= 0.4 if _is_headline(words) else 1.5
    if _continues_a_name(after):
        is_unknown = not after.is_name and zipf(after.key, language) < COMMON_ZIPF
        evidence -= 0.2 if _is_headline(words) else 2 if is_unknown else 0.8
    if script_of(first.key) == "CJK":
        return evidence - (language == "ja" and _is_inside_a_compound(before, after))
    if end - start == 1 and len(first.key) <= LONGEST_CODE and not is_caseless:
        evidence -= first.token.isascii() and not first.token.isupper()
    return evidence


def is_drop_off(words: Sequence[Word], start: int) -> bool:
    """Whether the sentence has spoken of handing in donations, and not since of whom they help."""
    keys: list[str] = []
    for word in reversed(words[max(start - 25, 0) : start]):
        if word.key in ".!?":
            break
        keys.append(word.key)
    if lexicon.GIVING.isdisjoint(keys) and lexicon.DROP_OFF.isdisjoint(keys):
        return False
    if not lexicon.BENEFICIARY.isdisjoint(takewhile(lambda key: key != "at", keys[:3])):
        return False
    return any(
        key in lexicon.DROP_OFF
        or (key == "collection" and not lexicon.GIVING.isdisjoint(keys[number - 1 : number]))
        or (key in lexicon.GIFTS and not lexicon.GIVING.isdisjoint(_around(keys, number)))
        or keys[number : number + 2] == ["off", "drop"]
        for number, key in enumerate(keys)
    )


def _around(keys: Sequence[str], number: int) -> Sequence[str]:
    return keys[max(number - 3, 0) : number + 4]


def _is_titled(earlier: Word, before: Word, language: str) -> bool:
    """As in "Judge Humble" and "Calle Madrid". After a street's name, "Dr" is a drive."""
    if before.key in lexicon.NAMESAKE_PREFIXES or (before.key == "via" and language == "it"):
        return True
    if before.key in lexicon.OF and earlier.key in ("rue", "avenue", "route", "avenida"):
        return True
    return before.key in lexicon.TITLE and not (before.key == "dr" and earlier.capital)


def _starts_a_longer_name(words: Sequence[Word], start: int, end: int, language: str) -> bool:
    after = words[end]
    if after.key in lexicon.NAMESAKE:
        return True
    if after.key in lexicon.CONNECTORS and after.token.islower():
        is_joined = not is_locative(after, language) and _continues_a_name(words[end + 1])
        return is_joined and not _lies_in(words[start:end], words[end + 1 : end + 3])
    if not _is_capitalised(after):
        return False
    # In a headline, the third word on may be anything: "HOUSTON FLOODS CLOSE ROAD".
    tail = list(takewhile(_is_capitalised, words[end : end + (2 if _is_headline(words) else 3)]))
    keys = {word.key for word in takewhile(lambda word: not word.key.isdigit(), tail)}
    if not keys.isdisjoint(lexicon.ORGANISATION):
        return not after.is_name or after.key in lexicon.ORGANISATION or after.ambiguity > 1
    return not keys.isdisjoint(lexicon.ROAD) and words[start - 1].key != "in"


def _lies_in(inner: Sequence[Word], following: Sequence[Word]) -> bool:
    """As in "Paiporta de Valencia"."""
    candidates = town_index().candidates
    outers = candidates(following[0].key) + candidates(" ".join(each.key for each in following))
    inners = candidates(" ".join(each.key for each in inner))
    return any(outer.place.holds(each.place) for outer in outers for each in inners)


def _is_inside_a_compound(before: Word, after: Word) -> bool:
    """Japanese joins kanji into words, and parts those with kana."""
    ends = lexicon.SETTLEMENT | lexicon.NAMESAKE
    return any(
        "\u3400" <= each.key <= "\u9fff" and each.key not in ends for each in (before, after)
    )


def _is_headline(words: Sequence[Word]) -> bool:
    """Where most words have a capital, a capital says little."""
    long = [word.capital for word in words if len(word.token) > 3 and word.token.isalpha()]
    return sum(long) > max(4, 0.7 * len(long))


def _is_a_break(word: Word) -> bool:
    return word.key in BREAKS or word.key.startswith("@")


def _is_capitalised(word: Word) -> bool:
    return word.token[0].isupper() and word.key not in lexicon.FUNCTION_WORDS


def _continues_a_name(word: Word) -> bool:
    return word.token.istitle() and word.token[0] != "#" and word.key not in lexicon.SETTLEMENT

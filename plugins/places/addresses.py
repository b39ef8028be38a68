"""Finds roads and street addresses in a text by their form alone, without a gazetteer."""

import re
from functools import lru_cache

from .tokens import MAX_CHARACTERS

MAX_ADDRESSES = 3
_TYPES = (
    "st|street|rd|road|ave|avenue|blvd|boulevard|dr|drive|ln|lane|hwy|highway|pkwy|parkway|fwy"
    "|freeway|tollway|expy|expressway|caddesi|cad|sokak|sokağı|bulvarı"
)
# These also end the names of other things, so they need a house number.
_NUMBERED_TYPES = "ct|court|cir|circle|pl|place|way|trl|trail|ter|terrace|cres|crescent|loop"
_PREFIXES = "calle|avenida|avda|av|carretera|rua|rodovia|rue|viale|corso|piazza|jalan|gang"
_NOT_A_NAME = (
    "the|a|an|on|in|at|of|to|off|and|or|my|our|your|this|that|near|every|one|is|are|was|for|from"
    "|by|with|wall|food|blood|donation|donations|supply|relief|rt|ft|feet|inches|miles?|hours?"
)
_WORD = rf"(?!(?i:{_NOT_A_NAME})\b)(?:[^\W\d_][\w'’-]{{0,30}}|[NSEW]\.|\d+(?i:st|nd|rd|th))"
_NAME = rf"(?=[A-ZÀ-ÞİŞ\d]){_WORD}"
_NUMBER = r"\d{1,6}[A-Za-z]?"
# "St" and "Dr" before a name are a saint and a doctor, and "Don't drive" is no road.
_TYPE = rf"(?!(?:St|Dr)\.? [A-Z][a-z]|drive|road)(?i:{_TYPES})\b"
_STREET_ADDRESS = (
    rf"{_NUMBER} (?:(?:{_NAME} ){{1,4}}(?i:{_TYPES}|{_NUMBERED_TYPES})"
    rf"|(?:{_WORD} ){{1,2}}(?:st|street|rd|ave|avenue|blvd|ln))\b"
)
_ROAD = "|".join(
    [
        _STREET_ADDRESS,
        rf"(?:{_NAME} ){{1,4}}{_TYPE}",
        r"(?:I|IH|US|SH|FM|SR|BR|(?i:hwy|highway|interstate|route))[ -]?\d{1,4}\b",
        rf"(?:(?i:{_PREFIXES})\.?|Via) (?:d[aeiou]l?s? (?:la )?)?{_NAME}"
        rf"(?: {_NAME}| {_NUMBER}\b){{0,3}}",
        rf"(?i:jln?|gg)(?:\. ?| ){_WORD}(?: {_WORD})?(?: {_NAME}| {_NUMBER}\b){{0,2}}",
        r"[A-ZÄÖÜ][\w-]{2,30}(?:straße|strasse|str\.)(?: \d{1,4}\b)?",
    ]
)
# Far cheaper to search for, and most posts lack it.
_HINT = re.compile(
    rf"\b(?:{_TYPES}|{_NUMBERED_TYPES}|{_PREFIXES}|jln?|gg|via [^@]|route|interstate"
    r"|(?:i|ih|us|sh|fm|sr|br|hwy)[ -]?\d+)|stra[sß]|str\."
)
_ROADS = re.compile(rf"(?<![\w@#/])(?:{_ROAD})")
STREET_ADDRESS = re.compile(rf"\b{_STREET_ADDRESS}")
"""A house number and its street."""


@lru_cache(256)
def addresses_in(text: str) -> list[str]:
    """The first few, as they are written."""
    text = text[:MAX_CHARACTERS]
    if not _HINT.search(text.lower()):
        return []
    return list(dict.fromkeys(_ROADS.findall(text)))[:MAX_ADDRESSES]

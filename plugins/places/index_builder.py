"""Writes the index: each name, the places it can mean, and how often it means something else."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from . import lexicon
from .distances import edges_around
from .index_sources import PlaceNames, country_languages, read_sources
from .languages import SCRIPTS, ambiguity_in, distinctive_words
from .place import LONGEST_NAME_WORDS, Place
from .tokens import fold, indic_key, keys_of, phonetic_key, script_of

SCHEMA = """
CREATE TABLE places (
    id INTEGER PRIMARY KEY, name, kind, longitude, latitude, radius_m, population, country, state
);
CREATE VIRTUAL TABLE town_boxes USING rtree (id, west, east, south, north);
CREATE TABLE names (
    key TEXT, place INTEGER, ambiguity, is_alias, PRIMARY KEY (key, place)
) WITHOUT ROWID;
CREATE TABLE words (word TEXT PRIMARY KEY, ambiguity, second_words) WITHOUT ROWID;
CREATE TABLE countries (code TEXT PRIMARY KEY, languages);
CREATE TABLE distinctive_words (word TEXT PRIMARY KEY, language) WITHOUT ROWID;
PRAGMA cache_size = -100000;
"""
# Lets one look-up tell whether a word can start a name.
FILL_WORDS = """
WITH firsts AS (
    SELECT substr(key, 1, instr(key || ' ', ' ') - 1) AS word,
           substr(key, instr(key || ' ', ' ') + 1) AS rest, ambiguity
    FROM names
)
INSERT INTO words
SELECT word, min(ambiguity) FILTER (WHERE rest = ''),
       replace(group_concat(DISTINCT substr(rest, 1, instr(rest || ' ', ' ') - 1)), ',', ' ')
FROM firsts GROUP BY word
"""
METROPOLIS_POPULATION = 2_000_000
# Smaller towns are indexed only in the scripts of their own country.
FAMOUS_POPULATION = 500_000
SOUTH_ASIA = ("IN", "NP", "BD", "LK")
# So ambiguous that the name counts only after a town.
QUALIFIER_ONLY = 3.0


def build(path: Path) -> None:
    places: list[Place] = []

    def names() -> Iterator[tuple[str, int, float, bool]]:
        for named in read_sources():
            places.append(named.place)
            yield from _names(named)

    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)
        # The first spelling to give a key is the most trusted one.
        database.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)", names())
        database.executemany(
            "INSERT INTO places VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", sorted(places)
        )
        database.executemany("INSERT INTO town_boxes VALUES (?, ?, ?, ?, ?)", _town_boxes(places))
        spoken = [(code, " ".join(each)) for code, each in country_languages().items()]
        database.executemany("INSERT INTO countries VALUES (?, ?)", spoken)
        database.executemany("INSERT INTO distinctive_words VALUES (?, ?)", distinctive_words())
        database.execute(FILL_WORDS)


def _town_boxes(places: Sequence[Place]) -> Iterator[tuple[float, ...]]:
    for place in places:
        if place.kind in ("town", "neighbourhood"):
            west, south, east, north = edges_around(place, place.radius_m)
            yield place.id, west, east, south, north


def _names(named: PlaceNames) -> Iterator[tuple[str, int, float, bool]]:
    place = named.place
    for name, is_alias in _spellings(named):
        words = keys_of(name)
        if not 0 < len(words) <= LONGEST_NAME_WORDS:
            continue
        ambiguity = _ambiguity(words, place, is_alias)
        yield " ".join(words), place.id, ambiguity, is_alias
        if len(words) > 1 and not is_alias and script_of(name) == "LATIN":
            # As in a hashtag, where nothing is abbreviated.
            joined = fold(re.sub(r"\W", "", name))
            yield joined, place.id, max(ambiguity, _ambiguity([joined], place)), False
    if place.kind == "town" and (sound := phonetic_key(fold(place.name))):
        yield sound, place.id, 0, True
    if place.country in SOUTH_ASIA and (sound := indic_key(fold(place.name))):
        languages = {"hi", *country_languages()[place.country][:3]}
        yield sound, place.id, max(ambiguity_in(each, [sound], place) for each in languages), True


def _ambiguity(words: Sequence[str], place: Place, is_alias: bool = False) -> float:
    """The worst among the languages whose posts are likely to hold those words."""
    if words[0] in lexicon.ABBREVIATED_STATES and place.kind == "state" and len(words) == 1:
        return QUALIFIER_ONLY
    spoken, script = country_languages()[place.country], script_of(words[0])
    if script == "LATIN":
        languages = {"en", "es", *spoken[:1]}
    else:
        languages = set(SCRIPTS.get(script, ())).intersection(spoken) or set(
            SCRIPTS.get(script, ())
        )
    words = ["".join(words)] if script == "CJK" else words
    return max(
        (
            ambiguity_in(each, words, place, is_alias and (each == "en" or each not in spoken))
            for each in languages
        ),
        default=0,
    )


def _spellings(named: PlaceNames) -> Iterator[tuple[str, bool]]:
    yield from ((name, False) for name in named.names)
    place = named.place
    spoken = country_languages()[place.country]
    for name in filter(None, named.aliases):
        if (script := script_of(name)) == "LATIN":
            # Lower-case ones are machine transliterations, and capitals are airport codes.
            is_code = name.isupper() and place.population < METROPOLIS_POPULATION
            is_usable = len(name) > 2 and not (name[0].islower() or is_code)
        else:
            is_local = any(language in spoken for language in SCRIPTS.get(script, ()))
            is_usable = len(name) > 1 and (
                is_local or (script in SCRIPTS and place.population > FAMOUS_POPULATION)
            )
        if is_usable:
            yield name, True

"""The names and codes that GeoNames gives places."""

import re
import unicodedata
from collections.abc import Iterable

GEONAMES = "GeoNames (CC BY 4.0)"
# By FIPS code. GeoNames lists these as countries, and the Census Bureau as states.
US_TERRITORIES = {"60": "AS", "66": "GU", "69": "MP", "72": "PR", "78": "VI"}
ABBREVIATIONS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt", "co": "county"}
_SILENT = re.compile(r"[\u0300-\u036f.'’]")
_WORD = re.compile(r"\w+")


def spoken_names(names: Iterable[str]) -> list[str]:
    """Of GeoNames' other names, capitals are airport codes and lower case is transliteration."""
    return [name for name in names if name and not (name.isupper() or name.islower())]


def search_key(name: str) -> str:
    """Without case, accents or punctuation."""
    plain = _SILENT.sub("", unicodedata.normalize("NFKD", name.casefold()))
    return " ".join([ABBREVIATIONS.get(word, word) for word in _WORD.findall(plain)])

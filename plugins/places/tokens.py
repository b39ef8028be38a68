"""Splits text into words, spelled the one way that names are indexed."""

import html
import re
import unicodedata

_LETTER = r"[\w\u0300-\u036f\u0900-\u0dff]"
_LINK = re.compile(r"https?://\S+")
_TOKEN = re.compile(
    rf"""(?i:[sfm]t|ste|mrs?|dr|gov|sen|rep)\.
    | (?:[A-Za-z]\.){{1,4}}[A-Za-z]\b\.? | [NSEW]\.
    | [\#@]?{_LETTER}+(?:['’]\w+)?
    | [,.!?;:|()@&/…]""",
    re.VERBOSE,
)
_UNSPELLED = re.compile(r"['’]s$|[\u0300-\u036f'’.#]")
_CAMEL_CASE = re.compile(r"(?<=[^\W\dA-Z])(?=[A-Z\d_])|(?<=[A-Z])(?=[A-Z][a-z])")
_SILENT = re.compile(r"(?<=[bdkt])h|(.)(?=\1)")
_ALIKE = str.maketrans("yw", "iv")
_SHORT = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}


def pieces_of(text: str) -> list[str]:
    """What stands between spaces. A link or the end of a line parts words as a full stop does."""
    return _LINK.sub(" . ", text).replace("\n", " . ").split()


def tokens_of(text: str) -> list[str]:
    """Words, hashtags and the punctuation that separates names. Hyphens separate nothing."""
    return [text] if text.isalpha() else _TOKEN.findall(html.unescape(text))


def fold(token: str) -> str:
    """Without case, accents, hash sign or possessive. Punctuation stays as it is."""
    key = token.casefold().removeprefix("#")
    if not (key.isascii() and key.isalnum()):
        key = _UNSPELLED.sub("", unicodedata.normalize("NFKD", key)) or key
    return _SHORT.get(key, key)


def keys_of(name: str) -> list[str]:
    return [fold(token) for token in tokens_of(name) if token not in ",.()|"]


def phonetic_key(key: str) -> str | None:
    """A key that the spellings of one transliterated name share: Chalakudy and Chalakkudi."""
    if len(key) < 7 or not (key.isascii() and key.isalpha()):
        return None
    return "~" + _SILENT.sub("", key.replace("ee", "i").replace("oo", "u").translate(_ALIKE))


def parts_of(hashtag: str) -> list[str]:
    """`#PortArthurTX` has the parts Port, Arthur and TX."""
    return _CAMEL_CASE.sub(" ", hashtag[1:]).replace("_", " ").split()

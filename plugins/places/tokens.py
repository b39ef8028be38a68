"""Splits text into tokens, and normalises them the one way that names are indexed."""

import html
import re
import unicodedata

from anyascii import anyascii

# Raise it, and the index's version, when `fold` or a phonetic key changes.
FOLD_VERSION = 1
# Places are sought only in the start of a long text.
MAX_CHARACTERS = 2_000
# Chinese and Japanese have no spaces, so each character is a token and a name is a phrase.
_CJK = "\u3005\u3041-\u30fa\u30fc\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
_LINK = re.compile(r"https?://\S+")
_DASH = re.compile(" [-–—] ")
_TOKEN = re.compile(
    rf"""(?i:[sfm]t|ste|mrs?|dr|gov|sen|rep|jln?|gg|kel|kec|kab|kp|avd?a?|ул|г)\.
    | (?:[A-Za-z]\.){{1,4}}[A-Za-z]\b\.? | [NSEW]\.
    | (?i:[dl]|(?:a|da|de|ne|su)ll)['’](?=\w)
    | [\#@]?{_LETTER}+(?:['’]\w+)?
    | [{_CJK},.!?;:|()@&/…]""",
    re.VERBOSE,
)
_PUNCTUATION = str.maketrans("،、，。।؟！？：（）", ",,,..?!?:()")
_UNSPELLED = re.compile(r"['’]s$|[\u0300-\u036f\u0640\u064b-\u065f\u093c'’‘ʻ.#]")
_VARIANTS = str.maketrans("ıłøđðةىیکہヶ", "iloddهييكهケ")
_CASE_ENDING = re.compile(
    "(?<=[а-яієґ]{3})(?:[ое]го|[ое]му|[ая]ми|[аяоеыи][мх]|[аяоеыиіую][аяеиію]|[аеиіоуыьюя])$"
    "|(?<=[α-ω]{3})(?:ου|ων|[αεηιουω]σ?)$"
)
_CAMEL_CASE = re.compile(r"(?<=[^\W\dA-Z])(?=[A-Z\d_])|(?<=[A-Z])(?=[A-Z][a-z])")
_SILENT = re.compile(r"(?<=[bdkt])h|(.)(?=\1)")
_ALIKE = str.maketrans("yw", "iv")
_UNWRITTEN = re.compile(r"(?<=.)a(?=.)|(?<=[^aeiou])h")
_INDIC_ALIKE = str.maketrans("mwzfq", "nvjpk")
_SHORT = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}


def pieces_of(text: str) -> list[str]:
    """What stands between spaces. A link or a line's end is a full stop, and a dash a comma."""
    return _DASH.sub(" , ", _LINK.sub(" . ", text)).replace("\n", " . ").split()


def tokens_of(text: str) -> list[str]:
    """Words, hashtags and the punctuation that separates names. Hyphens separate nothing."""
    if text.isascii() and text.isalpha():
        return [text]
    return _TOKEN.findall(html.unescape(text).translate(_PUNCTUATION))


def fold(token: str) -> str:
    """Without case, accents, hash sign, possessive, or a Cyrillic or Greek case ending."""
    key = token.casefold().removeprefix("#")
    if not (key.isascii() and key.isalnum()):
        bare = _UNSPELLED.sub("", unicodedata.normalize("NFKD", key)).translate(_VARIANTS)
        key = _CASE_ENDING.sub("", unicodedata.normalize("NFC", bare)) or key
    return _SHORT.get(key, key)


def keys_of(name: str) -> list[str]:
    return [fold(token) for token in tokens_of(name) if token not in ",.()|"]


def script_of(word: str) -> str:
    """Such as LATIN, ARABIC or CJK, which here includes kana."""
    if word[:1] < "\u0370" or "\u1e00" <= word[0] <= "\u2fff":
        return "LATIN"
    return "CJK" if "\u3005" <= word[0] <= "\u9fff" else unicodedata.name(word[0], "?").split()[0]


def phonetic_key(key: str) -> str | None:
    """A key that the spellings of one transliterated name share: Chalakudy and Chalakkudi."""
    if "\u0900" <= key[0] <= "\u0dff":
        return indic_key(key)
    if len(key) < 7 or not (key.isascii() and key.isalpha()):
        return None
    return "~" + _SILENT.sub("", _short_vowels(key).translate(_ALIKE))


def indic_key(key: str) -> str | None:
    """A key that a name shares between Latin letters and the scripts of South Asia."""
    letters = _UNWRITTEN.sub("", _short_vowels(anyascii(key).lower())).translate(_INDIC_ALIKE)
    letters = _SILENT.sub("", letters)
    return f"~~{letters}" if len(letters) > 3 and letters.isalpha() else None


def _short_vowels(key: str) -> str:
    return key.replace("ee", "i").replace("oo", "u")


def parts_of(hashtag: str) -> list[str]:
    """`#PortArthurTX` has the parts Port, Arthur and TX."""
    return _CAMEL_CASE.sub(" ", hashtag[1:]).replace("_", " ").split()

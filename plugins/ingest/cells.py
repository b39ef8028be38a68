"""Ids, authors, text and lists of photos, as people and spreadsheets write them."""

import html
import json
import re
import unicodedata

from damagemap.engine.plugin import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from damagemap.engine.util import InputError

# What programs and people write for a value that is not there.
BLANKS = frozenset({
    "", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null",
    "<null>", "(null)", "none", "nil", "unknown", "unk", "tbd", "undefined", "missing", "n/d",
    "s/d", "not available", "not recorded", "no data", "\\n", "[]", "#value!", "#ref!", "#div/0!",
})  # fmt: skip
# Names that unrelated people share, and that would make them one witness.
_NOBODY = re.compile(
    r"[ @<\[(]*(anon|anonymous( user)?|an[oóô]nim[oa]?|anonyme?|esri_anonymous|guest"
    r"|deleted( account)?"
    r"|removed|redacted|withheld|private|not (given|provided|specified|found)|unspecified|no name"
    r"|username not found|unknown \w+|desconocido|public|resident|citizen|caller|user"
    r"|handle\.invalid|0|x+)?[ >\])?.-]*",
    re.IGNORECASE,
)
# With the semicolon, since "&copy=2" in a link is no entity.
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-f]{1,6}|[a-z]{2,8});", re.IGNORECASE)
# ftfy's own test would take longer than the rest of a row.
_MAY_BE_GARBLED = re.compile("[\xc2-\u017e\u0420\u0421][\x80-\xbf\u0100-\u040f\u0451-\u2122]")
_SCIENTIFIC = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d+|\d{16,}\.0+")
_PROTECTED_ID = re.compile(r"""="(.*)"|'(\d+)|(\d+)\.0+""")
_QUOTED = re.compile(r"""'([^']+)'|"([^"]+)\"""")
_SUFFIXES = [re.escape(suffix) for suffix in (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES)]
_AFTER_A_PHOTO = "|".join(f"(?<={suffix})" for suffix in _SUFFIXES)
# Names and links may hold commas and spaces, so those separate only where a photo plainly ends.
_BETWEEN_PHOTOS = re.compile(
    rf"[;|\n]|[, ](?=https?://)|(?:{_AFTER_A_PHOTO})(?:,| (?![ (]))", re.IGNORECASE
)
_PHOTO = re.compile(rf"({'|'.join(_SUFFIXES)})([?)'\"\]]|\s*$)", re.IGNORECASE)
# Airtable writes each attachment as its name, with its link in brackets.
_NAMED_LINK = re.compile(r" \((https?://\S+?)\)(?=,|$)")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def exact_id(value: object) -> str:
    """An id as text. One that has been through a float has lost digits, and is refused."""
    text = str(value).strip()
    if value is None or isinstance(value, dict | list | bool):
        raise InputError(f"{text[:60]} is not an id")
    if _SCIENTIFIC.fullmatch(text):
        raise InputError(
            f"the id {text} was saved as a number and has lost its last digits; "
            "export it again with the ids as text"
        )
    protected = _PROTECTED_ID.fullmatch(text)
    return protected[protected.lastindex or 0] if protected else text


def author_of(cell: str | None) -> str | None:
    return None if not cell or is_blank(cell) or _NOBODY.fullmatch(cell[:100]) else cell.strip()


def clean_text(cell: str) -> str:
    """Without HTML's entities, and without the garbling of UTF-8 that was once opened as ANSI."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell) if "&" in cell else cell
    if text.isascii():
        return text.strip()
    if _MAY_BE_GARBLED.search(text):
        from ftfy import fix_encoding

        text = fix_encoding(text)
    return unicodedata.normalize("NFC", text).strip()


def joined_text(*parts: str | None, separator: str = "\n") -> str:
    """A part that another repeats, as a body often does its title, is left out."""
    texts = list(dict.fromkeys(part for part in parts if part))
    return separator.join(
        text
        for text in texts
        if not any(
            len(other) > len(text) and other.startswith(text.rstrip(".…")) for other in texts
        )
    )


def is_photo(cell: str) -> bool:
    return bool(_PHOTO.search(cell))


def is_url(cell: str) -> bool:
    return "http://" in cell or "https://" in cell


def split_photos(cell: str) -> list[str]:
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        try:
            return [link for photo in json.loads(cell) if (link := photo_link(photo))]
        except (json.JSONDecodeError, RecursionError):
            # A list as Python prints it.
            photos = [single or double for single, double in _QUOTED.findall(cell)]
            return photos or [cell]
    if links := _NAMED_LINK.findall(cell):
        return links
    pieces = (piece.strip(" ,\r\t") for piece in _BETWEEN_PHOTOS.split(cell))
    return [piece for piece in pieces if not is_blank(piece)]


def photo_link(photo: object) -> str:
    """A photo in a JSON list: its link or path, bare or in an object."""
    if isinstance(photo, dict):
        photo = photo.get("url") or photo.get("path") or photo.get("download_url") or photo
    if photo is not None and not isinstance(photo, str):
        raise InputError(f"the photo {str(photo)[:60]} is not a link or a path")
    return (photo or "").strip()

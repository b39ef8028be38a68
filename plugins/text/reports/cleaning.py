"""From a post as it was written to the words that the models read."""

import html
import re
import unicodedata

PASSAGE_WORDS = 60
"""Longer texts are read in overlapping passages, so that a report cannot be diluted or cut off."""
_OVERLAP_WORDS = 15

_NOISE = re.compile(r"https?://\S+|pic\.twitter\.com/\S+|^RT\b(?: @\w+:)?|@\w+")
_HASHTAG = re.compile(r"#(\w+)")
_WORD_BREAK = re.compile(r"_|(?<=[a-zà-ÿ])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])")
WORD = re.compile(r"\w+(?:'\w+)*|\?")
"""A question mark counts, since a question is seldom a report."""


def clean(text: str) -> str:
    """Lower case, without links and handles, and with `#NoPower` as `#no power`."""
    text = _NOISE.sub(" ", unicodedata.normalize("NFKC", html.unescape(text)))
    text = _HASHTAG.sub(lambda tag: " #" + _WORD_BREAK.sub(" ", tag[1]), text)
    text = text.replace("’", "'").replace("‘", "'").lower()
    # The encoder's tokenizer refuses half an emoji.
    return " ".join(text.encode(errors="ignore").decode().split())


def passages(cleaned: str) -> list[str]:
    if cleaned.count(" ") < PASSAGE_WORDS:
        return [cleaned]
    words = cleaned.split()
    starts = range(0, len(words) - _OVERLAP_WORDS, PASSAGE_WORDS - _OVERLAP_WORDS)
    return [" ".join(words[start : start + PASSAGE_WORDS]) for start in starts]

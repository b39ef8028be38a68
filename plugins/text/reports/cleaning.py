"""From a post as it was written to the words that the models read."""

import html
import re
import unicodedata

_NOISE = re.compile(r"https?://\S+|pic\.twitter\.com/\S+|^RT\b(?: @\w+:)?|@\w+")
_HASHTAG = re.compile(r"#(\w+)")
_WORD_BREAK = re.compile(r"_|(?<=[a-zà-ÿ])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])")


def clean(text: str) -> str:
    """Lower case, without links and handles, and with `#NoPower` as `#no power`."""
    text = _NOISE.sub(" ", unicodedata.normalize("NFKC", html.unescape(text)))
    text = _HASHTAG.sub(lambda tag: " #" + _WORD_BREAK.sub(" ", tag[1]), text)
    text = text.replace("’", "'").replace("‘", "'").lower()
    # The encoder's tokenizer refuses half an emoji.
    return " ".join(text.encode(errors="ignore").decode().split())

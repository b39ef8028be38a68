"""Language identification."""

import re
from functools import cache, lru_cache
from typing import Any

MIN_CONFIDENCE = 0.5
MIN_LATIN_LETTERS = 15
"""So many languages share this script that a word or two cannot tell them apart."""
_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|^rt\b|[\d\s]+")
_OTHER_SCRIPT = re.compile(r"(?=\w)[\u0370-\u1dff\u2d00-\ud7ff]")
_UNLIKELY = {"an", "br", "eo", "fo", "fy", "gd", "la", "lb", "nn", "oc", "sa", "se", "vo", "wa"}
"""In a feed, these are far more often a slip for a neighbouring language than the truth."""


@lru_cache(maxsize=4096)
def language_of(text: str) -> str | None:
    """An ISO 639-1 code, or None when unsure."""
    words = " ".join(_NOT_WORDS.sub(" ", text[:500].lower()).split())
    if len(words) < MIN_LATIN_LETTERS and not _OTHER_SCRIPT.search(words):
        return None
    code, confidence = _identifier().classify(words)
    return code if confidence >= MIN_CONFIDENCE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages({code for code in identifier.labels if len(code) == 2} - _UNLIKELY)
    return identifier

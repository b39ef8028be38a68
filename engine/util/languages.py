"""Language identification."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from .cache import cached
from .hashing import fingerprint_of

MIN_CONFIDENCE = 0.5
MIN_LATIN_LETTERS = 15
"""So many languages share this script that a word or two cannot tell them apart."""
_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|^rt\b|[\d\s]+")
_OTHER_SCRIPT = re.compile(r"(?=\w)[\u0370-\u1dff\u2d00-\ud7ff]")
_UNLIKELY = {"an", "br", "eo", "fo", "fy", "gd", "la", "lb", "nn", "oc", "sa", "se", "vo", "wa"}
"""In a feed, these are far more often a slip for a neighbouring language than the truth."""
_TABLES = ("nb_ptc", "nb_pc", "nb_classes", "tk_nextmove", "tk_output", "tk_row")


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
    import numpy as np
    import py3langid
    from py3langid.langid import LanguageIdentifier

    name = f"languages/{fingerprint_of(py3langid.__version__, sorted(_UNLIKELY))}"
    folder = cached(name, _unpack)
    weights, priors, codes, moves, outputs, rows = (
        np.asarray(np.load(folder / f"{table}.npy", mmap_mode="r")) for table in _TABLES
    )
    # The automaton is walked in Python, which indexes a memoryview far faster than an array.
    return LanguageIdentifier(
        weights, priors, codes.tolist(), moves.data, outputs.data, True, tk_row=rows.tolist()
    )


def _unpack(folder: Path) -> None:
    """Decompressing the model takes half a second, and mapping these files no time."""
    import numpy as np
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages({code for code in identifier.labels if len(code) == 2} - _UNLIKELY)
    for table in _TABLES:
        np.save(folder / f"{table}.npy", np.ascontiguousarray(getattr(identifier, table)))

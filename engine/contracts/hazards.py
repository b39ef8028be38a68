"""A hazard is data that the analyzers read."""

from collections.abc import Mapping, Sequence
from typing import Literal

from .plugin import Plugin


class Hazard(Plugin):
    keywords: Sequence[str] = ()
    """Words and phrases that name the hazard."""
    damage_words: Sequence[str] = ()
    """Words and phrases that, beside a keyword, say that it did harm."""
    photos: Sequence[str] = ()
    """A few sentences on what its damage looks like."""
    lookalikes: Sequence[str] = ()
    """Sentences on harmless scenes that could be taken for it."""
    severities: Mapping[Literal["minor", "severe"], Sequence[str]] = {}
    """Sentences on what each level looks like."""
    colour: str = "#7b3294"
    """On maps and in styles."""

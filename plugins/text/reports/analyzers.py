"""The analyzers `text` and `text:HAZARD`."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from damagemap.engine import Hazard, ModelCard, TextAnalyzer, Training, fingerprint_of
from damagemap.engine.plugin import any_form_of
from damagemap.models import Finding

from .cleaning import clean
from .findings import named_hazards, no_damage, reports

if TYPE_CHECKING:
    from .format_1 import Format1Reader
    from .reader import Reader, Reading

_LANGUAGES = (
    "am", "ar", "bg", "bn", "bs", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr",
    "gl", "gu", "he", "hi", "hr", "hu", "hy", "id", "it", "ja", "ka", "km", "ko", "ku", "lt", "lv",
    "mk", "ml", "mn", "mr", "ms", "my", "ne", "nl", "no", "pl", "pt", "ro", "ru", "si", "sk", "sl",
    "sq", "sr", "sv", "sw", "ta", "te", "th", "tl", "tr", "uk", "ur", "vi", "zh",
)  # fmt: skip
"""Those that the backbone was aligned on, and others in which held-out posts were read well."""
_LIKELY = 0.75
"""Needed for an added hazard, since the swapped words make a figure of speech more literal."""
_SURE = 0.9
"""Needed without a damage word, since "snow in our yard" is milder than "storm in our yard"."""


def _is_format_1(folder: Path) -> bool:
    return (folder / "words.safetensors").exists()


@lru_cache(maxsize=2)
def _shared_reader(folder: Path, weights_hash: str) -> "Reader | Format1Reader":
    if _is_format_1(folder):
        from .format_1 import Format1Reader

        return Format1Reader(folder)
    from .precision import fastest_reader

    return fastest_reader(folder, weights_hash)


class _Trained(TextAnalyzer):
    version = "4"
    weights: Path = Path(__file__).with_name("weights")

    @property
    def languages(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("en", "es") if _is_format_1(self.weights) else _LANGUAGES

    def load(self) -> None:
        _ = self._reader

    @property
    def _reader(self) -> "Reader | Format1Reader":
        return _shared_reader(self.weights, self.weights_hash)


class Reports(_Trained):
    """Tells reports of damage from talk about it."""

    name = "text"

    def analyze(self, batch: Sequence[str]) -> list[list[Finding]]:
        return [
            reports(text, reading, named_hazards(reading), reading.words)
            if reading.is_damage
            else no_damage(reading)
            for text, reading in zip(batch, self._reader.read(batch), strict=True)
        ]

    def train(self, training: Training[str]) -> ModelCard:
        from .training.recipe import train

        return train(training)


class NewHazardReports(_Trained):
    """Finds a hazard by its keyword lists, and lets the trained models judge the sentence.

    They never saw the hazard's words, so they read the text with familiar ones in their place:
    "hope no landslide buries us" is refused as "hope no storm damages us" would be.
    """

    def __init__(self, hazard: Hazard) -> None:
        self.name = f"text:{hazard.name}"
        self._hazard = hazard

    @property
    def fingerprint(self) -> str:
        hazard = self._hazard
        return fingerprint_of(super().fingerprint, *hazard.keywords, "", *hazard.damage_words)

    def analyze(self, batch: Sequence[str]) -> list[list[Finding]]:
        cleaned = [clean(text) for text in batch]
        named = [text for text in cleaned if self._keywords.search(text)]
        as_storm = [self._keywords.sub("storm", text) for text in named]
        as_damage = [self._harms.sub(_familiar_harm, text) for text in as_storm]
        readings = self._reader.read(as_storm + as_damage)
        best = {
            text: max(readings[index :: len(named)], key=lambda each: each.probability)
            for index, text in enumerate(named)
        }
        return [
            self._findings(text, plain, best[plain]) if plain in best else []
            for text, plain in zip(batch, cleaned, strict=True)
        ]

    def _findings(self, text: str, cleaned: str, reading: "Reading") -> list[Finding]:
        if not reading.is_damage:
            return no_damage(reading)
        harms = self._harms.findall(cleaned)
        if reading.probability < (_LIKELY if harms else _SURE):
            return []
        words = self._keywords.findall(cleaned) + harms
        return reports(text, reading, [self._hazard.name], words)

    @cached_property
    def _keywords(self) -> re.Pattern[str]:
        return any_form_of(map(clean, self._hazard.keywords))

    @cached_property
    def _harms(self) -> re.Pattern[str]:
        return any_form_of(map(clean, self._hazard.damage_words))


def _familiar_harm(harm: re.Match[str]) -> str:
    """Keeps the tense, which tells a report from a forecast."""
    first = harm[0].split()[0]
    return "damaging" if first.endswith("ing") else "damages" if first.endswith("s") else "damaged"

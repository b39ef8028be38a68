"""A hazard is data that the analyzers read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal

from ..util.errors import PluginError
from .base import Plugin

LEVELS = ("minor", "severe")
# These already mean something else as labels, as class folders or in the layers.
RESERVED = {"none", "all", "damage", *LEVELS, "mild", "train", "validation", "test", "unseen"}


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

    def check_definition(self) -> None:
        super().check_definition()
        check_hazard_name(self.name)
        known = [name for name in vars(Hazard) if not name.startswith("_")]
        for name in set(dir(self)) - set(known):
            if meant := get_close_matches(name, known, 1, cutoff=0.85):
                raise PluginError(f"{self.name} has {name}, which nothing reads. Write {meant[0]}")
        if not isinstance(self.severities, Mapping) or set(self.severities) - set(LEVELS):
            raise PluginError(f"the severities of {self.name} must be a dict of minor and severe")
        fields = ("keywords", "damage_words", "photos", "lookalikes")
        lists = {field: getattr(self, field) for field in fields}
        for field, phrases in (
            lists | {f"{k} level": v for k, v in self.severities.items()}
        ).items():
            if not _is_list_of_phrases(phrases):
                raise PluginError(f'the {field} of {self.name} must be a list, such as ["a", "b"]')
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", str(self.colour)):
            raise PluginError(f"the colour of {self.name} must be written like #7b3294")


def any_form_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches the phrases with any regular ending on each word, and nothing if there are none."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    patterns = [" ".join(map(_word_forms, phrase.split())) for phrase in longest_first]
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns) or '(?!)'})(?!\w)")


def _word_forms(word: str) -> str:
    root = re.sub(r"(?<=\w{3})(?:ied|ies|ing|ed|es|e|y|(?<!s)s)$", "", word)
    if root == word:
        return rf"{re.escape(word)}(?:s|es|{re.escape(word[-1])}?(?:ed|ing))?"
    return rf"{re.escape(root)}(?:e|s|es|ed|ing|y|ying|ies|ied)?"


def check_hazard_name(name: str) -> None:
    if name in RESERVED:
        raise PluginError(f"{name!r} means something else here, so it cannot name a hazard")
    if not re.fullmatch(r"[a-z]([a-z0-9_]{0,38}[a-z0-9])?", name):
        raise PluginError(
            f"{name!r} cannot name a hazard: use up to 40 of a-z, 0-9 and _, as in volcanic_ash"
        )


def _is_list_of_phrases(phrases: object) -> bool:
    # A tuple of one that lacks its comma is a string, and each letter would be a keyword.
    return isinstance(phrases, list | tuple) and all(
        isinstance(phrase, str) and phrase.strip() for phrase in phrases
    )

"""Undoes the endings and prefixes that languages join to a name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# By language: the affixes that mean "in", other affixes, and what an affix may have replaced.
# Each is a pattern, with a hyphen for the stem. `tokens.fold` drops Russian and Greek endings.
AFFIXES = {
    "tr": (
        "-[dt][ae] -[dt][ae]ki -nd[ae](?:ki)?",
        "-[dt][ae]n -nd[ae]n -[iu]n -n[iu]n -[aeiu] -y[aeiu]",
        "",
    ),
    "hu": ("-b[ae]n -[eo]?n", "-b[oe]l -r[ae]", ""),
    "fi": ("-i?ss?a -ll?a", "-sta -lta -n", "i"),
    "pl": ("-i?[eu] -[iy] -ach", "-a -i?em", "a o e"),
    "cs": ("-[eiu] -ich", "-[ay] -em", "a o e"),
    "hr": ("-[iu]", "-[ae] -om", "a o e"),
    "id": ("di-", "", ""),
    "uk": ("-[оеє]в", "", "ів"),
    "ar": ("و?ب-", "[وفل]- و?لل-", "ال"),
    "ko": ("-[시군]?에서?", "-[시군]?[의은는이가을를도] -[시군]", "시"),
    "bn": ("-তে -য় -ে", "-ে?র", ""),
    "ne": ("-मा", "-क[ोा] -बाट", ""),
    "mr": ("-मध्ये -ा?त", "-च[ाीे]", ""),
}


class Stem(NamedTuple):
    key: str
    is_locative: bool


def stems_of(key: str, language: str) -> Iterator[Stem]:
    """What a folded word may be a form of."""
    locative, other, replaced = AFFIXES[language]
    for affix in f"{locative} {other}".split():
        if found := re.fullmatch(affix.replace("-", "(..+?)"), key):
            for each in ("", *replaced.split()):
                stem = each + found[1] if affix.endswith("-") else found[1] + each
                yield Stem(stem, affix in locative.split())

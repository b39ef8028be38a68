"""The cheap model: logistic regression on hashed words, word pairs and parts of words."""

import math
import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import add, sub
from pathlib import Path
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file

from .cleaning import WORD

FILE = "words.safetensors"
DAMAGE_SLOTS = 2**19
DETAIL_SLOTS = 2**15
"""Fewer examples teach the details, so they need fewer slots."""
_PART_LETTERS = 4
_LONGEST_WORD = 30
_STRETCH_WORDS = 7
_REMEMBERED_WORDS = 50_000
_MOST_WORDS_SHOWN = 6
_LEAST_SHARE_SHOWN = 0.15
_ABSENCE = ("no", "without", "sin")
_FILLER = re.compile(
    "a|an|the|and|or|but|so|of|to|in|on|at|for|from|with|by|as|is|are|was|were|be|been|has|have|had"
    "|i|my|we|our|us|it|its|it's|this|that|there|just|all|now|el|la|los|las|un|una|y|de|del|al|en"
    r"|con|por|que|se|me|mi|nos|es|está|\?"
)

Tensors = dict[str, np.ndarray]


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _slots_of(word: str) -> tuple[int, ...]:
    """The word's own slot, then those of its parts. People drop accents and apostrophes."""
    plain = unicodedata.normalize("NFD", word[:_LONGEST_WORD])
    if not plain.isalpha():
        plain = "".join("0" if each.isdigit() else each for each in plain if each.isalnum())
    marked = f"<{plain}>"
    parts = [marked[at : at + _PART_LETTERS] for at in range(len(marked) - _PART_LETTERS + 1)]
    return tuple(crc32(each.encode()) % DAMAGE_SLOTS for each in [f" {plain}", *parts])


def _pair_slots(own_slots: list[int]) -> list[int]:
    return [(first * 40_503 + second + 1) % DAMAGE_SLOTS for first, second in pairwise(own_slots)]


def features(passage: str) -> tuple[list[int], list[int], float]:
    """The slots of whole words and pairs, those of parts, and the value of each occurrence."""
    slots = [_slots_of(word) for word in WORD.findall(passage)]
    own = [each[0] for each in slots]
    parts = [slot for each in slots for slot in each[1:]]
    return own + _pair_slots(own), parts, _scale(len(own))


def _scale(words: int) -> float:
    return (words + 4) ** -0.5


class WordModel:
    def __init__(self, tensors: Tensors) -> None:
        self._damage = tensors["damage"].astype(np.float32).data
        self._details = tensors["details"]
        self._bias = tensors["bias"].astype(np.float32)
        self._damage_bias = float(self._bias[0])
        self._weight_of = lru_cache(maxsize=_REMEMBERED_WORDS)(self._weigh)

    @classmethod
    def load(cls, folder: Path) -> "WordModel":
        return cls(load_file(folder / FILE))

    def damage_logit(self, passage: str) -> float:
        return self.damage_logits(passage)[0]

    def damage_logits(self, passage: str) -> tuple[float, float]:
        """Of the whole, and of its likeliest stretch, which small talk cannot drown."""
        singles, pairs = self._weights(WORD.findall(passage))
        sums = list(accumulate(map(add, singles, [0, *pairs]), initial=0))
        whole = sums[-1] * _scale(len(singles))
        stretch = max(map(sub, sums[_STRETCH_WORDS:], sums), default=-math.inf)
        best = max(whole, stretch * _scale(_STRETCH_WORDS))
        return self._damage_bias + whole, self._damage_bias + best

    def logits(self, passage: str) -> np.ndarray:
        """For all of `OUTPUTS`."""
        whole, parts, scale = features(passage)
        rows = self._details[np.array(whole + parts, dtype=int) % DETAIL_SLOTS]
        details = self._bias[1:] + rows.sum(0, dtype=np.float32) * scale
        return np.array([self.damage_logit(passage), *details])

    def telling_words(self, passage: str) -> list[str]:
        """The words that count most toward damage, in order, with neighbours joined as phrases."""
        found = list(WORD.finditer(passage))
        singles, pairs = self._weights([word[0] for word in found])
        shares = np.array(singles) + (np.array([0, *pairs]) + np.array([*pairs, 0])) / 2
        shares[[bool(_FILLER.fullmatch(word[0])) for word in found]] = -np.inf
        best = np.argsort(-shares)[:_MOST_WORDS_SHOWN]
        chosen = {
            int(at) for at in best if shares[at] >= _LEAST_SHARE_SHOWN * shares.max(initial=0)
        }
        # "No" speaks against damage on its own, but "power" means nothing without it.
        chosen |= {at - 1 for at in chosen if at and found[at - 1][0] in _ABSENCE}
        spans: list[list[int]] = []
        for index in sorted(chosen):
            start, end = found[index].span()
            if spans and passage[spans[-1][1] : start] == " ":
                spans[-1][1] = end
            else:
                spans.append([start, end])
        return [passage[start:end] for start, end in spans]

    def _weights(self, words: list[str]) -> tuple[list[float], list[float]]:
        weighed = list(map(self._weight_of, words))
        pairs = _pair_slots([slot for slot, _ in weighed])
        return [weight for _, weight in weighed], [self._damage[slot] for slot in pairs]

    def _weigh(self, word: str) -> tuple[int, float]:
        slots = _slots_of(word)
        return slots[0], sum(self._damage[slot] for slot in slots)

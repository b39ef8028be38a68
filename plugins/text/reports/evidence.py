"""The words to highlight in a report."""

import re
from collections.abc import Sequence

import numpy as np

_MOST_TOKENS = 6
_WITHIN_LOGITS = 3.0
# Scripts from Thai on are written without spaces, so there a token stands for itself.
_LETTER = r"(?:[^\W\u0e00-\uffff]|[\u0900-\u0dff'])"
_WORD_START, _WORD_END = re.compile(rf"{_LETTER}*$"), re.compile(rf"{_LETTER}*")
_ABSENCE = r"\b(?:no|without|sin) "
_ABSENCE_BEFORE, _ABSENCE_OF = re.compile(rf"{_ABSENCE}$"), re.compile(rf"{_ABSENCE}\w+")


def telling_words(text: str, offsets: Sequence[tuple[int, int]], scores: np.ndarray) -> list[str]:
    """The words of the highest-scoring tokens, in order, with neighbours joined as phrases."""
    # A "no" counts only as much as what is missing does.
    tokens = [
        (
            (score + following) / 2 if _ABSENCE_BEFORE.search(text[slice(*span)] + " ") else score,
            span,
        )
        for span, score, following in zip(offsets, scores, np.roll(scores, -1), strict=False)
        if any(map(str.isalnum, text[slice(*span)]))
    ]
    best = sorted(tokens, reverse=True)[:_MOST_TOKENS]
    spans: list[list[int]] = []
    for start, end in sorted(span for score, span in best if score >= best[0][0] - _WITHIN_LOGITS):
        start += text[start] == " "
        start -= _length(_WORD_START.search(text, max(start - 40, 0), start))
        # "No" and "power" mean nothing apart.
        start -= _length(_ABSENCE_BEFORE.search(text, max(start - 9, 0), start))
        end = max(
            end + _length(_WORD_END.match(text, end)),
            start + _length(_ABSENCE_OF.match(text, start)),
        )
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1][1] = max(end, spans[-1][1])
        else:
            spans.append([start, end])
    return [text[start:end] for start, end in spans]


def as_written(phrases: Sequence[str], text: str) -> list[str]:
    """Finds `no power` as `NoPower`, and curly apostrophes, so that they can be highlighted."""
    patterns = [re.escape(each).replace(r"\ ", r"[\s_]*").replace("'", "['’]") for each in phrases]
    found = [re.search(pattern, text, re.IGNORECASE) for pattern in patterns]
    return [match[0] if match else phrase for match, phrase in zip(found, phrases, strict=True)]


def _length(match: re.Match[str] | None) -> int:
    return len(match[0]) if match else 0

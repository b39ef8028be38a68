"""The two-list search against the same search in plain NLTK, post by post."""

import csv
import html
import re
from pathlib import Path

from nltk.stem import PorterStemmer
from nltk.tokenize import TweetTokenizer

from damagemap.plugins.text.keywords import TwoListSearch
from damagemap.plugins.text.keywords.table import HAZARDS, STOP_WORDS, TABLE

from .harness import Row, timed

_tokenize = TweetTokenizer().tokenize
_stem = PorterStemmer().stem
_PADDED = {
    term: " " + " ".join(w for w in term.replace("'", "").split() if w not in STOP_WORDS) + " "
    for lists in TABLE.values()
    for term in lists.objects + lists.descriptions
}


def plain_search(text: str) -> set[tuple[str, str | None]]:
    """The damage types in a text, each with the hazards that its descriptions imply."""
    text = re.sub(r"https?://\S+|@\w+", " ", html.unescape(text).lower())
    text = re.sub(r"(?<=[^\W\d_])['’](?=[^\W\d_])", "", text)
    text = re.sub(r"[^\w-]|[\d_]|-(?![^\W\d_])|(?<![^\W\d_])-", " ", text)
    stems = f" {' '.join(_stem(word) for word in _tokenize(text) if word not in STOP_WORDS)} "
    found: set[tuple[str, str | None]] = set()
    for damage_type, (objects, descriptions) in TABLE.items():
        if any(_PADDED[term] in stems for term in objects):
            described = {term for term in descriptions if _PADDED[term] in stems}
            hazards = [name for name, terms in HAZARDS.items() if described.intersection(terms)]
            if described or not descriptions:
                found.update((damage_type, hazard) for hazard in hazards or [None])
    return found


def measure(data: Path, scale: float) -> list[Row]:
    with (data / "text/labelled.csv").open(encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file)][: int(69_000 * scale)]
    search = TwoListSearch()
    search.load()
    our_seconds, findings = timed(lambda: search.analyze(texts))
    peer_seconds, expected = timed(lambda: list(map(plain_search, texts)))
    ours = [{(each.damage_type, each.hazard) for each in found} for found in findings]
    different = sum(found != plain for found, plain in zip(ours, expected, strict=True))
    note = f"findings differ on {different} posts" if different else "identical findings"
    work = f"Two-list search, {len(texts):,} tweets"
    return [Row(work, "NLTK, post by post", peer_seconds, our_seconds, note)]

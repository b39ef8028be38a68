"""The default text path on a raw feed, against the same model run plainly by transformers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from damagemap.engine import Analyzer, read_rows
from damagemap.engine.places.chooser import Chooser
from damagemap.engine.places.statistics import statistics_in_memory
from damagemap.engine.plugin import Registry
from damagemap.models import Box, Event, Location, Point, Post
from damagemap.plugins.text.reports.backbone import BACKBONE, REVISION
from damagemap.plugins.text.reports.cleaning import clean
from damagemap.plugins.text.reports.network import Classifier
from damagemap.plugins.text.reports.reader import FILE

from .harness import Row, timed

TEXAS_COAST = Event(name="harvey", box=Box.from_edges([-98.0, 27.0, -93.0, 31.0]))
BATCH = 2000


def read_feed(data: Path, name: str = "hurricane_harvey_2017") -> list[Post]:
    return [
        Post(
            source=name,
            source_id=row["id"],
            text=row["text"],
            point=Point(latitude=float(row["latitude"]), longitude=float(row["longitude"])),
        )
        for _, row in read_rows(data / f"text/feeds/{name}.csv", {"text": ["text"]})
    ]


def reports_among(analyzer: Analyzer[str], texts: Sequence[str]) -> list[bool]:
    return [
        any(finding.is_damage for finding in found)
        for start in range(0, len(texts), BATCH)
        for found in analyzer.analyze(texts[start : start + BATCH])
    ]


def locate(registry: Registry, posts: Sequence[Post]) -> list[Location | None]:
    locators = list(registry.locators.values())
    chooser = Chooser(TEXAS_COAST, locators, statistics_in_memory(locators, posts, TEXAS_COAST))
    return [chooser.place(post).location for post in posts]


def plain_classifier(weights: Path) -> Callable[[Sequence[str]], list[float]]:
    """Every layer on every post, in padded batches of 32."""
    tuned = Classifier(weights / FILE).eval()
    exit_weights = load_file(weights / FILE)["exit_weights"]
    tokenizer = AutoTokenizer.from_pretrained(BACKBONE, revision=REVISION)
    embeddings = AutoModel.from_pretrained(BACKBONE, revision=REVISION).get_input_embeddings()

    @torch.inference_mode()
    def classify(texts: Sequence[str]) -> list[float]:
        probabilities = []
        for start in range(0, len(texts), 32):
            cleaned = list(map(clean, texts[start : start + 32]))
            batch = tokenizer(cleaned, padding=True, truncation=True, return_tensors="pt")
            mask = batch["attention_mask"].float()
            logits, early = tuned(embeddings(batch["input_ids"]), mask)
            probabilities += (logits[:, 0] + early @ exit_weights).sigmoid().tolist()
        return probabilities

    return classify


def measure(data: Path, scale: float) -> list[Row]:
    registry, posts = Registry(), read_feed(data)
    posts = posts[:: max(round(1 / scale), 1)]
    analyzer, texts = registry.analyzers["text"], [post.text for post in posts]
    peer = plain_classifier(analyzer.weights)
    # Loads the models and the place names, which a long run pays for only once.
    others = read_feed(data, "napa_earthquake_2014")[:100]
    reports_among(analyzer, [post.text for post in others])
    peer([post.text for post in others])
    locate(registry, others)
    seconds, found = timed(lambda: reports_among(analyzer, texts))
    placing_seconds, _ = timed(lambda: locate(registry, posts))
    peer_seconds, probabilities = timed(lambda: peer(texts))
    kept = [ours for ours, theirs in zip(found, probabilities, strict=True) if theirs >= 0.5]
    return [
        Row(
            f"Text, {len(posts):,} posts of the Harvey feed",
            "the same model on every post, by transformers",
            peer_seconds,
            seconds,
            f"Keeps {sum(kept)} of its {len(kept)} reports; placing adds {placing_seconds:.1f} s",
        )
    ]

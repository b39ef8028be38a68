"""The text figures that `damagemap evaluate` cannot give.

Run with `python -m benchmarks.text_accuracy DATA`.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import shapely
import typer
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.pipeline import make_pipeline

from damagemap.engine import Selection, read_examples, read_rows
from damagemap.engine.ingest.gis_files import read_features
from damagemap.engine.plugin import Registry
from damagemap.models import Location, Point, Post
from damagemap.plugins.text import reports as text_plugin
from damagemap.plugins.text.reports.cleaning import clean

from .text import locate, read_feed, reports_among

TRAINING_LABELS = Path(text_plugin.__file__).with_name("data") / "labels.csv"
HARVEY_LABELS = Path(__file__).with_name("harvey_labels.csv")
"""Model-labelled after training: every post that either analyzer reports."""


def print_tfidf_baseline(data: Path) -> None:
    sets = []
    for split in ("train", "test"):
        selection = Selection(splits=[split], where=["source=humaid"])
        examples = read_examples([data / "text/labelled.csv"], "text", selection)
        sets.append(([e.subject for e in examples], [e.labels.damage for e in examples]))
    words = TfidfVectorizer(preprocessor=clean, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=10, class_weight="balanced", max_iter=1000))
    (texts, truth), found = sets[1], model.fit(*sets[0]).predict(sets[1][0])
    print(f"TF-IDF on {len(texts):,} HumAID test tweets: {_scores(truth, found)}")


def print_first_hand_validation(data: Path, registry: Registry) -> None:
    """Real posts, mostly first-hand, that are model-labelled and kept out of training."""
    labels = {
        row["id"]: row["damage"] == "1"
        for _, row in read_rows(TRAINING_LABELS, {"id": ["id"]})
        if row["split"] == "validation"
    }
    files = ("labelled.csv", "feeds/napa_earthquake_2014.csv", "geoparsing.jsonl")
    selection = Selection(splits=["train"], where=["source!=idrisi_d,geocorpora"])
    examples = read_examples([data / "text" / name for name in files], "text", selection)
    texts = {example.labels.columns["id"]: example.subject for example in examples}
    for name in ("keywords", "text"):
        found = reports_among(registry.analyzers[name], [texts[id] for id in labels])
        print(f"{name} on {len(labels)} validation posts: {_scores(list(labels.values()), found)}")


def _scores(truth: Sequence[bool | None], found: Sequence[bool]) -> str:
    precision, recall, f1, _ = precision_recall_fscore_support(truth, found, average="binary")
    return f"precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"


def print_true_reports(name: str, reports: Sequence[Post]) -> None:
    with HARVEY_LABELS.open(encoding="utf-8") as file:
        labels = {row["id"]: row["damage"] for row in csv.DictReader(file)}
    verdicts = Counter(labels.get(post.source_id) for post in reports)
    print(
        f"{name}: {len(reports)} reports, {verdicts['1']} true, {verdicts['0']} false, "
        f"{verdicts['']} unclear, {verdicts[None]} not labelled; "
        f"precision {verdicts['1'] / len(reports):.2f}"
    )


class FemaDamage:
    """Dollars of inspected damage in each of Houston's ZIP codes."""

    def __init__(self, feeds: Path) -> None:
        totals: dict[str, float] = {}
        with (feeds / "hurricane_harvey_2017_fema_owners_by_zip.csv").open() as file:
            for row in csv.DictReader(file):
                dollars = float(row["Total Damage"].replace(",", "").strip("$ "))
                totals[row["Zip Code"]] = totals.get(row["Zip Code"], 0) + dollars
        features = read_features(feeds / "houston_zip_codes.geojson")
        areas = [area for area in features if area.properties["zip"] in totals]
        self._dollars = [totals[area.properties["zip"]] for area in areas]
        self._areas = shapely.STRtree([area.geometry for area in areas])

    def correlation(self, places: Iterable[Point | Location | None]) -> str:
        points = [shapely.Point(at.longitude, at.latitude) for at in places if at]
        counts = Counter(self._areas.query(points, "within")[1].tolist())
        rank = spearmanr([counts[area] for area in range(len(self._dollars))], self._dollars)
        return f"{rank.statistic:.2f} ({counts.total():,} posts in {len(counts)} ZIP codes)"


def main(data: Path) -> None:
    print_tfidf_baseline(data)
    registry, posts, fema = Registry(), read_feed(data), FemaDamage(data / "text/feeds")
    print_first_hand_validation(data, registry)
    fine = {
        post: at
        for post, at in zip(posts, locate(registry, posts), strict=True)
        if at and at.precision not in ("town", "region")
    }
    print("All posts, rank correlation with FEMA:", fema.correlation(p.point for p in posts))
    for name in ("keywords", "text"):
        verdicts = reports_among(registry.analyzers[name], [post.text for post in posts])
        reports = [post for post, is_report in zip(posts, verdicts, strict=True) if is_report]
        print_true_reports(name, reports)
        print("  with FEMA, by their coordinates:", fema.correlation(p.point for p in reports))
        print("  without those placed only in a town:", fema.correlation(map(fine.get, reports)))


if __name__ == "__main__":
    typer.run(main)

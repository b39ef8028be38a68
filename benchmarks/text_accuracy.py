"""Scores `text` and `keywords` on the test posts, with the outputs that `evaluate` leaves out.

Run with `python -m benchmarks.text_accuracy DATA`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer
from sklearn.metrics import precision_recall_fscore_support

from damagemap.engine import Example, Selection, read_examples
from damagemap.engine.plugin import Registry
from damagemap.models import Finding, Labels
from damagemap.plugins.text import reports

LABELS = Path(reports.__file__).with_name("data")
SOURCES = ("labelled.csv", "feed_unlabelled.csv", "feeds/hurricane_harvey_2017.csv")
REAL_SETS = {
    "Harvey feed": ("harvey_feed_2017",),
    "Italian": ("laquila_earthquake_2009",),
    "Arabic": ("hafr_albatin_floods_2019", "beirut_explosion_2020"),
    "Indonesian": ("jakarta_floods_2017",),
    "Spanish": ("costa_rica_earthquake_2012",),
}
Judged = list[tuple[Labels, Finding]]


def test_sets(data: Path) -> dict[str, list[Example[str]]]:
    test = Selection(splits=["test"], labels=LABELS / "labels.csv")
    real = read_examples([data / "text" / name for name in SOURCES], "text", test)
    written = Selection(splits=["test"], where=["event=ten_languages"])
    return {
        "feed_test.csv": read_examples([data / "text/feed_test.csv"], "text"),
        **{
            name: [e for e in real if e.labels.event in events]
            for name, events in REAL_SETS.items()
        },
        "Ten languages, model-written": read_examples([LABELS / "held_out.csv"], "text", written),
    }


def scores(truth: Sequence[Any], found: Sequence[Any]) -> str:
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, found, average="binary", zero_division=0
    )
    return f"F1 {f1:.2f} ({precision:.2f} / {recall:.2f}; {sum(truth)} of {len(truth):,})"


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.2f})"


def is_first_hand(labels: Labels) -> bool:
    if "first_hand" in labels.columns:
        return labels.columns["first_hand"] == "1"
    return bool(labels.damage) and "second_hand" not in labels.columns["flags"]


def print_details(judged: Judged) -> None:
    reports = [(labels, found) for labels, found in judged if labels.damage]
    witnesses = [(labels, found) for labels, found in reports if is_first_hand(labels)]
    heard = [(labels, found) for labels, found in witnesses if found.is_damage]
    print(
        "  reports past the early exits:",
        share([f.evidence["stage"] == "encoder" for _, f in reports]),
    )
    print("  first-hand recall:", share([found.is_damage for _, found in witnesses]))
    print("  of those, with a severity:", share([bool(found.severity) for _, found in heard]))
    graded = [
        (labels.severity, f.severity) for labels, f in heard if labels.severity and f.severity
    ]
    print("  and the right one:", share([true == said for true, said in graded]))
    if "flags" in judged[0][0].columns:
        calls = ["needs_help" in labels.columns["flags"] for labels, _ in judged]
        print("  calls for help:", scores(calls, ["needs_help" in f.flags for _, f in judged]))
        depths = [
            (float(true), f.water_depth_m)
            for labels, f in reports
            if (true := labels.columns["water_depth_m"])
        ]
        print("  depths given:", share([said is not None for _, said in depths]))
        close = [2 / 3 <= said / true <= 3 / 2 for true, said in depths if said]
        print("  and within a factor of 1.5:", share(close))


def main(data: Path) -> None:
    analyzers, nothing = Registry().analyzers, Finding(severity="none")
    for name, examples in test_sets(data).items():
        labels = [each.labels for each in examples if each.labels.damage is not None]
        texts = [each.subject for each in examples if each.labels.damage is not None]
        for analyzer in ("keywords", "text"):
            found = [(each or [nothing])[0] for each in analyzers[analyzer].analyze(texts)]
            print(
                f"{name}, {analyzer}:",
                scores([e.damage for e in labels], [f.is_damage for f in found]),
            )
        print_details(list(zip(labels, found, strict=True)))


if __name__ == "__main__":
    typer.run(main)

"""Lays scores out as tables, for the terminal and for model cards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import rich.table
from rich import box
from rich.text import Text

from .evaluation import Evaluation, Result
from .metrics import Measure, Scores

TITLES = {
    "accuracy": "Damage accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_alarms": "False alarms",
    "recall_at_1pct_false_alarms": "Recall at 1% false alarms",
    "precision_at_3pct_prevalence": "Precision at 3% prevalence, 0.90 recall",
    "calibration_error": "Calibration error",
    "hazard_accuracy": "Hazard accuracy on damage found",
    "hazard_accuracy_where_named": "Hazard accuracy where one is named",
    "hazard_accuracy_with_misses": "Hazard accuracy on all damage",
    "severity_accuracy": "Severity accuracy",
    "severity_recall": "Severity recall",
    "mask_iou": "Mask IoU",
    "undamaged_at_stage": "Undamaged, decided by stage",
}
PER_CLASS = ("precision", "recall", "f1")
PER_EVENT = ("accuracy", "precision", "recall", "f1", "false_alarms")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __rich__(self) -> rich.table.Table:
        title = Text(self.title, style="bold")
        table = rich.table.Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, padding=0)
        table.min_width = len(self.title)
        for index, name in enumerate(self.header):
            table.add_column(Text(name), justify="right" if index else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, row))
        return table


def evaluation_tables(evaluation: Evaluation) -> Iterator[Table]:
    """Each analyzer's details, and last the comparison, which stays on the screen."""
    results = evaluation.results
    for name, result in results.items():
        yield from (table for table in _details(name, result) if len(table.rows) > 1)
    splits = sorted({split for result in results.values() for split in result.splits})
    for split in splits:
        columns = {name: r.splits[split] for name, r in results.items() if split in r.splits}
        yield measures_table(f"Split {split}" if split != "train" else "Scores", columns)
    if len(splits) > 1:
        yield measures_table("All splits", {name: r.overall for name, r in results.items()})


def measures_table(title: str, columns: Mapping[str, Scores]) -> Table:
    names = {name for scores in columns.values() for name in scores.measures}
    names = {name for name in names if not name.startswith(("precision:", "recall:", "f1:none"))}
    rows = [["Examples", *(f"{scores.count:,}" for scores in columns.values())]]
    for kind, words in TITLES.items():
        for name in sorted(name for name in names if name.partition(":")[0] == kind):
            cells = (_interval(scores.measures.get(name)) for scores in columns.values())
            rows.append([name.replace(kind, words).replace(":", ": ", 1), *cells])
    return Table(title, ["Measure", *columns], rows)


def _details(name: str, result: Result) -> Iterator[Table]:
    overall = result.overall
    yield Table(
        f"{name}, by event",
        ["Event", "Examples", "Accuracy", *(TITLES[kind] for kind in PER_EVENT[1:])],
        [
            [event, f"{scores.count:,}", *(_value(scores.measures.get(m)) for m in PER_EVENT)]
            for event, scores in result.events.items()
        ],
    )
    yield Table(
        f"{name}, calibration",
        ["Mean probability", "Share damaged", "Examples"],
        [[f"{b.probability:.3f}", f"{b.damaged:.3f}", f"{b.count:,}"] for b in overall.calibration],
    )
    classes = sorted(
        {*overall.confusion, *(said for row in overall.confusion.values() for said in row)}
    )
    yield Table(
        f"{name}, confusion",
        ["Label \\ finding", *classes],
        [
            [true, *(f"{row.get(said, 0):,}" for said in classes)]
            for true, row in overall.confusion.items()
        ],
    )
    suffixes = {"any damage": ""} | {each: f":{each}" for each in classes if each != "damage"}
    yield Table(
        f"{name}, by class",
        ["Class", *(TITLES[kind] for kind in PER_CLASS)],
        [
            [each, *(_interval(overall.measures.get(kind + suffix)) for kind in PER_CLASS)]
            for each, suffix in suffixes.items()
        ],
    )


def _value(measure: Measure | None) -> str:
    return f"{measure.value:.3f}" if measure else "-"


def _interval(measure: Measure | None) -> str:
    return f"{measure.value:.3f} ({measure.low:.2f}-{measure.high:.2f})" if measure else "-"

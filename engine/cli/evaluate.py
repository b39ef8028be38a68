"""`damagemap evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import console, open_engine, progress_bars, split_commas
from .dataset_options import HoldOut, LabelSheet, Sample, Seed, Where

if TYPE_CHECKING:
    from ..training.evaluation import Evaluation


def evaluate(
    data: Annotated[
        list[Path],
        typer.Argument(help="Labelled sheets or class folders, or a .jsonl of posts' places."),
    ],
    analyzer: Annotated[
        list[str] | None,
        typer.Option(
            "--analyzer",
            "-a",
            help="An analyzer, a hazard that you added, or A+B merged. Repeat it to compare.",
        ),
    ] = None,
    profile: Annotated[str | None, typer.Option(help="Also score this profile's.")] = None,
    split: Annotated[
        list[str] | None,
        typer.Option(help="By default, all but train. 'validation' is what training holds out."),
    ] = None,
    where: Where = None,
    sample: Sample = None,
    seed: Seed = 0,
    hold_out: HoldOut = None,
    labels: LabelSheet = None,
    mistakes: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write the worst mistakes here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Score analyzers on labelled photos or texts, or the locators on labelled places."""
    from ..training import evaluation as scoring
    from ..training.locator_scores import is_geoparsing
    from ..training.mistakes import write_mistakes
    from ..training.selection import Selection

    if is_geoparsing(data[0]):
        unusable = (data[1:], analyzer, profile, where, sample, hold_out, labels, mistakes)
        if len(splits := split_commas(split) or ["test"]) > 1 or any(unusable):
            raise typer.BadParameter("locators are scored on one file and one --split, no more")
        return _evaluate_locators(data[0], splits[0], as_json)
    selection = Selection(
        split_commas(split), where or (), sample, seed, split_commas(hold_out), labels
    )
    with open_engine() as engine, progress_bars() as progress:
        evaluation = scoring.evaluate(
            engine, data, split_commas(analyzer), profile, selection, progress
        )
    if as_json:
        typer.echo(json.dumps(evaluation.as_dict(), indent=2))
    else:
        _show(evaluation)
    if mistakes:
        write_mistakes(evaluation, mistakes)


def _evaluate_locators(path: Path, split: str, as_json: bool) -> None:
    from ..training.locator_scores import score_locators

    with open_engine() as engine:
        scores = score_locators(engine.registry, path, split)
    if as_json:
        typer.echo(scores.model_dump_json(indent=2))
    else:
        console.print(scores.table())


def _show(evaluation: "Evaluation") -> None:
    from ..training.tables import evaluation_tables

    console.print(*evaluation_tables(evaluation))
    typer.echo("In brackets: 95% bootstrap intervals.")
    if evaluation.trained_on:
        typer.echo(f"Left out {evaluation.trained_on:,} examples that a model was trained on.")
    for name, result in evaluation.results.items():
        if result.failures:
            place, cause = next(iter(result.failures.items()))
            count = len(result.failures)
            console.print(
                f"{name} failed on {count:,}, which are not scored. First, {place}: {cause}"
            )

"""`damagemap train`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Database, console, open_engine, parse_pairs, progress_bars, split_commas
from .dataset_options import HoldOut, LabelSheet, Sample, Seed, Where


def train(
    analyzer: Annotated[str, typer.Argument(help="An analyzer, or a hazard that you added.")],
    data: Annotated[
        list[Path] | None, typer.Argument(help="Labelled sheets or class folders.")
    ] = None,
    reviews: Annotated[
        bool, typer.Option("--reviews", help="Also train on the verdicts in the database.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="What --analyzer will select it by.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the weights here, for a plugin to ship.")
    ] = None,
    where: Where = None,
    sample: Sample = None,
    seed: Seed = 0,
    hold_out: HoldOut = None,
    labels: LabelSheet = None,
    avoid: Annotated[
        list[Path] | None, typer.Option(help="Keep this sheet's texts or photos out of training.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Passed to the analyzer.")
    ] = None,
    terms: Annotated[str | None, typer.Option(help="The data's licence, for the card.")] = None,
    score: Annotated[
        list[str] | None, typer.Option(metavar="SPLIT", help="Put its scores in the card too.")
    ] = None,
    database: Database = None,
) -> None:
    """Fit an analyzer to labelled photos or texts."""
    from ..training import fit as training
    from ..training.recipe import Recipe
    from ..training.selection import Selection
    from ..training.tables import measures_table

    options = parse_pairs(option, "--option", "KEY=VALUE")
    selection = Selection((), where or (), sample, seed, split_commas(hold_out), labels)
    recipe = Recipe(
        analyzer,
        data or (),
        selection,
        name,
        out,
        avoid or (),
        options,
        terms,
        split_commas(score),
        reviews,
    )
    with open_engine(database) as engine, progress_bars() as progress:
        trained = training.train(engine, recipe, progress)
    if trained.result:
        console.print(measures_table(trained.name, trained.result.splits))
    typer.echo(f"Trained {trained.name} on {trained.examples:,} examples.")
    typer.echo(f"The weights and their card are in {trained.folder}")
    if trained.replaces:
        typer.echo("Every run uses it from now on. Delete that folder to go back.")
    elif not out:
        typer.echo(f"Select it with --analyzer {trained.name}")

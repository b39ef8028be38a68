"""Writes the model card that goes with trained weights."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..plugin.training import ModelCard
from .datasets import Row
from .evaluation import Result
from .recipe import Recipe
from .tables import Table, measures_table

CARD = "MODEL_CARD.md"


def write_card(
    folder: Path,
    name: str,
    card: ModelCard,
    recipe: Recipe,
    examples: Sequence[Row],
    validation: Sequence[Row],
    result: Result | None,
) -> None:
    sections = {
        "Method": card.method,
        "Data": _data(recipe, examples, validation),
        "Terms": recipe.terms or "None were stated. The weights carry the terms of the data.",
        "Scores": _scores(result),
        "Limits": card.limits,
        "Rebuilding": _rebuilding(recipe.command()),
    }
    body = "".join(f"\n## {title}\n\n{text.strip()}\n" for title, text in sections.items() if text)
    (folder / CARD).write_text(f"# {name}\n{body}", "utf-8")


def _data(recipe: Recipe, examples: Sequence[Row], validation: Sequence[Row]) -> str:
    sources = " and ".join(
        [f"`{recipe.shown(path)}`" for path in recipe.data] + ["reviews"] * recipe.reviews
    )
    fitted, held = (Counter(row.labels.event for row in rows) for rows in (examples, validation))
    damaged = Counter(row.labels.event for row in examples if row.labels.damage)
    rows = [
        [event or "(unnamed)", *(f"{counts[event]:,}" for counts in (fitted, damaged, held))]
        for event in sorted(fitted | held)
    ]
    table = Table("", ["Event or source", "Fitted", "Of those, damage", "Validation"], rows)
    return (
        f"{len(examples):,} examples from the `train` split of {sources}, with "
        f"{len(validation):,} more held out for validation. Near copies were kept in one split."
        f"\n\n{_markdown(table)}"
    )


def _scores(result: Result | None) -> str:
    if result is None:
        return "No example was held out. Score it on other data with `damagemap evaluate`."
    note = "With 95% bootstrap intervals. Training may tune on validation, which flatters it."
    return f"{note}\n\n{_markdown(measures_table('', result.splits))}"


def _rebuilding(command: str) -> str:
    note = "\n\n`$DATA` is the folder that holds the data." if "$DATA" in command else ""
    return f"```sh\n{command}\n```{note}"


def _markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join(map(line, [table.header, ["---"] * len(table.header), *table.rows]))

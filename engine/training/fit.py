"""Fits an analyzer to labelled data, and saves the weights with their card."""

import random
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Engine
from ..photos.feature_cache import with_cached_features
from ..plugin.analyzers import Analyzer, Medium
from ..plugin.registry import Registry
from ..plugin.trained_models import SEEN, TrainedModel, model_folder, saving
from ..plugin.training import ModelCard, Training
from ..util.errors import DamagemapError, PluginError
from ..util.progress import Progress, silent
from .cards import write_card
from .datasets import Row, medium_of, read_labelled
from .evaluation import Result, analyzer_named, labelled_only, summarize
from .predictions import answers_of, predict
from .recipe import Recipe
from .reviewed import reviewed_examples


@dataclass(frozen=True)
class Trained:
    name: str
    """What `--analyzer` selects it by."""
    folder: Path
    replaces: bool
    """Whether it took the place of the analyzer's own weights, so that runs use it unasked."""
    examples: int
    validation: int
    result: Result | None
    """Its scores, if any example was held out."""


def train(engine: Engine, recipe: Recipe, progress: Progress = silent) -> Trained:
    """Only rows of the `train` split that copy no row of another split reach the analyzer."""
    registry = engine.registry
    if not recipe.data and not recipe.reviews:
        raise DamagemapError("Give labelled sheets or folders to train on, or use the reviews.")
    medium = medium_of(recipe.data[0]) if recipe.data else "image"
    chosen = analyzer_named(registry, recipe.analyzer, medium)
    analyzer = registry.untrained(chosen.name)
    if type(analyzer).train is Analyzer.train:
        raise PluginError(f"The analyzer {analyzer.name} cannot be trained.")
    name = _model_name(registry, chosen.name, analyzer, recipe)
    job = _Job(engine, analyzer, recipe, progress)
    if recipe.out:
        recipe.out.mkdir(parents=True, exist_ok=True)
        folder, result = recipe.out, job.fit(name, recipe.out)
    else:
        with saving(engine.config.home, TrainedModel(name=name, analyzer=analyzer.name)) as draft:
            result = job.fit(name, draft)
            (draft / SEEN).write_text("\n".join(row.key for row in job.examples))
        folder = model_folder(engine.config.home, name)
        registry.reload_trained()
    replaces = name == analyzer.name and not recipe.out
    return Trained(name, folder, replaces, len(job.examples), len(job.validation), result)


def _model_name(registry: Registry, chosen: str, analyzer: Analyzer[Any], recipe: Recipe) -> str:
    """`chosen` is the name of `analyzer`, or of a model that was trained from it."""
    if recipe.name and recipe.out:
        raise DamagemapError("Give a name or a folder for the model, not both.")
    if recipe.name is None:
        # A few labels should not displace weights fitted to thousands, unless the user says so.
        ships_weights = analyzer.weights and not registry.hazard_of(chosen)
        displaces = ships_weights and chosen == analyzer.name and not recipe.out
        return f"my-{chosen}" if displaces else chosen
    if analyzer.name in (recipe.name, registry.trained_from.get(recipe.name)):
        return recipe.name
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", recipe.name):
        raise DamagemapError("Name the model with small letters, digits, - and _.")
    if recipe.name in registry.analyzers | registry.hazards:
        raise DamagemapError(f"Another analyzer or hazard is named {recipe.name}.")
    return recipe.name


class _Job:
    def __init__(
        self, engine: Engine, analyzer: Analyzer[Any], recipe: Recipe, progress: Progress
    ) -> None:
        registry, self.progress = engine.registry, progress
        self.registry, self.analyzer, self.recipe = registry, analyzer, recipe
        self.hazard = registry.hazard_of(analyzer.name)
        rows = read_labelled(
            recipe.data, analyzer.medium, registry.hazards, self.hazard, recipe.selection.labels
        )
        if recipe.reviews:
            rows += _reviewed_rows(engine, analyzer.medium)
        avoid = read_labelled(recipe.avoid, analyzer.medium)
        self.examples, self.validation = recipe.selection.for_training(rows, avoid, progress)
        labelled_only(self.examples)
        self.scored = list(self.validation)
        if recipe.score:
            whole_splits = replace(recipe.selection, splits=recipe.score, sample=None)
            self.scored += whole_splits.for_scoring(rows, progress)

    def fit(self, name: str, folder: Path) -> Result | None:
        seed = self.recipe.selection.seed
        _seed_everything(seed)
        self.progress("Training", 0, None)
        examples, validation = (
            [row.example for row in rows] for rows in (self.examples, self.validation)
        )
        card = self.analyzer.train(
            Training(examples, validation, folder, seed, self.recipe.options)
        )
        if not isinstance(card, ModelCard) or not any(folder.glob("*.safetensors")):
            raise PluginError(f"{name} must write safetensors into the folder and return a card.")
        result = self._score(name, folder)
        write_card(folder, name, card, self.recipe, self.examples, self.validation, result)
        return result

    def _score(self, name: str, folder: Path) -> Result | None:
        trained = self.registry.untrained(self.analyzer.name)
        trained.weights = folder
        rows = [row for row in self.scored if row.labels.damage is not None]
        # Even with no rows this loads the weights, so that unusable ones are never saved.
        predictions = predict({trained: answers_of(trained, rows, self.progress)}, rows)
        if not rows:
            return None
        return summarize(name, rows, predictions, self.registry.hazards, self.hazard)


def _reviewed_rows(engine: Engine, medium: Medium) -> list[Row]:
    if not (examples := reviewed_examples(engine, medium)):
        raise DamagemapError(f"No verdict labels any {medium} yet. Review with `damagemap serve`.")
    rows = []
    for number, example in enumerate(examples, 1):
        content = example.subject if medium == "text" else with_cached_features(example.subject)
        row = Row(f"reviewed example {number}", content, example.labels)
        rows.append(row.relabelled(columns={"event": example.labels.event}))
    return rows


def _seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    # Importing torch takes seconds, so an analyzer that imports it later uses `Training.seed`.
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)

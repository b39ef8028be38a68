"""Scores analyzers side by side on labelled data."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core import Engine
from ..plugin.analyzers import Analyzer, Medium
from ..plugin.enabled import enable_analyzers
from ..plugin.registry import Registry
from ..plugin.trained_models import seen_keys
from ..util.errors import DamagemapError
from ..util.progress import Progress, silent
from .datasets import Row, medium_of, read_labelled
from .metrics import Scores, score
from .predictions import Prediction, answers_of, predict
from .selection import Selection

Scored = list[tuple[Row, Prediction]]


@dataclass(frozen=True)
class Result:
    """How one analyzer did."""

    overall: Scores
    splits: dict[str, Scores]
    events: dict[str, Scores]
    failures: dict[str, str]
    """The cause for each row that it could not analyze. These rows are in no score."""
    scored: Scored = field(repr=False)


@dataclass(frozen=True)
class Evaluation:
    results: dict[str, Result]
    trained_on: int = 0
    """How many rows were left out because one of the models was fitted to them."""

    def as_dict(self) -> dict[str, Any]:
        return {
            "left_out_as_trained_on": self.trained_on,
            "analyzers": {
                name: {
                    "overall": asdict(result.overall),
                    "splits": {key: asdict(scores) for key, scores in result.splits.items()},
                    "events": {key: asdict(scores) for key, scores in result.events.items()},
                    "failures": result.failures,
                }
                for name, result in self.results.items()
            },
        }


def evaluate(
    engine: Engine,
    data: Sequence[Path],
    analyzers: Sequence[str] = (),
    profile: str | None = None,
    selection: Selection | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Score each of `analyzers`, or else the ones that decide by default, on the same rows.

    An entry such as `a+b` scores two analyzers merged, and a hazard's name stands for its own.
    """
    registry, selection = engine.registry, selection or Selection()
    ensembles = _ensembles(registry, analyzers, profile, medium_of(data[0]))
    members = [analyzer for ensemble in ensembles.values() for analyzer in ensemble]
    hazards = {registry.hazard_of(analyzer.name) for analyzer in members}
    hazard = hazards.pop() if len(hazards) == 1 else None
    rows = read_labelled(data, members[0].medium, registry.hazards, hazard, selection.labels)
    labelled = labelled_only(selection.for_scoring(rows, progress))
    seen = set().union(*(seen_keys(analyzer.weights) for analyzer in members))
    fresh = [row for row in labelled if not seen or row.key not in seen]
    if not fresh:
        raise DamagemapError("The model was trained on all of these examples. Score it on others.")
    answers = {each: answers_of(each, fresh, progress) for each in dict.fromkeys(members)}
    results = {}
    for name, ensemble in ensembles.items():
        merged = predict({each: answers[each] for each in ensemble}, fresh)
        own = registry.hazard_of(ensemble[0].name) if len(ensemble) == 1 else None
        results[name] = summarize(name, fresh, merged, registry.hazards, own)
    return Evaluation(results, len(labelled) - len(fresh))


def labelled_only(rows: Sequence[Row]) -> list[Row]:
    if not (labelled := [row for row in rows if row.labels.damage is not None]):
        raise DamagemapError("No chosen row is labelled. Give a column named damage, of 1 or 0.")
    return labelled


def summarize(
    name: str,
    rows: Sequence[Row],
    predictions: Sequence[Prediction],
    hazards: Collection[str],
    own_hazard: str | None,
) -> Result:
    pairs = list(zip(rows, predictions, strict=True))
    if own_hazard:
        pairs, hazards = _for_one_hazard(pairs, own_hazard), ()
    failures = {row.place: prediction.error for row, prediction in pairs if prediction.error}
    if not (scored := [(row, prediction) for row, prediction in pairs if not prediction.error]):
        place, cause = next(iter(failures.items()))
        raise DamagemapError(f"{name} failed on every example, first on {place}: {cause}")

    def scores(part: Scored) -> Scores:
        return score([(row.labels, prediction) for row, prediction in part], hazards)

    def by(key: Callable[[Row], str]) -> dict[str, Scores]:
        parts: dict[str, Scored] = defaultdict(list)
        for row, prediction in scored:
            parts[key(row)].append((row, prediction))
        return {name: overall if len(parts) == 1 else scores(parts[name]) for name in sorted(parts)}

    overall = scores(scored)
    splits, events = by(lambda row: row.labels.split), by(lambda row: row.labels.event)
    return Result(overall, splits, events, failures, scored)


def _for_one_hazard(pairs: Scored, hazard: str) -> Scored:
    """Another hazard's damage is a negative, and damage of unknown cause is not scored."""
    known = [(row, said) for row, said in pairs if row.labels.hazard or not row.labels.damage]
    if not known:
        raise DamagemapError(f"No label says whether its damage is that of {hazard}.")
    negative = {"damage": False, "hazard": None, "severity": "none", "mask": None}
    return [
        (row if row.labels.hazard in (hazard, None) else row.relabelled(**negative), said)
        for row, said in known
    ]


def analyzer_named(registry: Registry, name: str, medium: Medium) -> Analyzer[Any]:
    """A hazard's name stands for the analyzer that looks for it in `medium`."""
    if name in registry.hazards and name not in registry.analyzers:
        of_medium = [each for each in registry.analyzers.values() if each.medium == medium]
        own = [each for each in of_medium if each.name.endswith(f":{name}")]
        if not own:
            names = ", ".join(each.name for each in of_medium)
            raise DamagemapError(
                f"The hazard {name} has no analyzer of its own. Name one of {names}."
            )
        return own[0]
    return registry.choose_analyzers([name])[0]


def _ensembles(
    registry: Registry, names: Sequence[str], profile: str | None, medium: Medium
) -> dict[str, list[Analyzer[Any]]]:
    ensembles = [
        [analyzer_named(registry, part, medium) for part in name.split("+")] for name in names
    ]
    if profile or not names:
        chosen = [each for each in registry.choose_analyzers((), profile) if each.medium == medium]
        if not chosen:
            raise DamagemapError(f"No {medium} analyzer is enabled.")
        deciders = [entry.analyzer for entry in enable_analyzers(chosen, False) if entry.decides]
        ensembles += [[each] for each in chosen] if profile else [deciders]
    if len({analyzer.medium for ensemble in ensembles for analyzer in ensemble}) > 1:
        raise DamagemapError("Score analyzers of photos and analyzers of text in separate runs.")
    named = {}
    for ensemble in ensembles:
        name = "+".join(analyzer.name for analyzer in ensemble)
        # Training replaced this analyzer's weights, so nothing else can show what was gained.
        if registry.trained_from.get(name) == name:
            named[f"{name} before training"] = [registry.untrained(name)]
        named[name] = ensemble
    return named

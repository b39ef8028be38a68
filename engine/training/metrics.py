"""Measures of predictions against labels, each with a bootstrap interval.

A measure is a function of the examples' weights, so one definition gives both the figure
(every weight 1) and its resamples (weights that count draws).
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import beta

from damagemap.models import Labels

from .predictions import Prediction

RESAMPLES = 400
RESAMPLES_AT_ONCE = 20
CALIBRATION_BINS = 10
FEED_PREVALENCE = 0.03
FEED_RECALL = 0.9
FEED_PRECISION = "precision_at_3pct_prevalence"
FALSE_ALARM_BUDGET = 0.01

Formula = Callable[[np.ndarray], np.ndarray]
Definitions = Iterator[tuple[str, Formula, int]]


@dataclass(frozen=True)
class Measure:
    value: float
    low: float
    high: float
    """With `low`, a 95% interval."""
    count: int
    """The examples that it rests on."""


@dataclass(frozen=True)
class CalibrationBin:
    probability: float
    damaged: float
    count: int


@dataclass(frozen=True)
class Scores:
    count: int
    measures: dict[str, Measure]
    """Only those that the labels and findings allow. `recall:flood` is that of one class."""
    confusion: dict[str, dict[str, int]]
    """True class, then predicted class."""
    calibration: list[CalibrationBin]


def score(
    pairs: Sequence[tuple[Labels, Prediction]], hazards: Collection[str], seed: int = 0
) -> Scores:
    """Hazard accuracy covers `hazards`, the ones that an analyzer can name."""
    sample = _Sample(pairs, hazards)
    confusion: dict[str, dict[str, int]] = {}
    for (true, said), count in sorted(Counter(sample.classes()).items()):
        confusion.setdefault(true, {})[said] = count
    return Scores(len(pairs), _estimate(sample, seed), confusion, sample.calibration())


def _estimate(sample: "_Sample", seed: int) -> dict[str, Measure]:
    size, rng = len(sample.truth), np.random.default_rng(seed)
    defined = [definition for definition in sample.definitions() if definition[2]]
    with np.errstate(invalid="ignore", divide="ignore"):
        values = [formula(np.ones((1, size)))[0] for _, formula, _ in defined]
        resampled = []
        for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
            draws = rng.integers(size, size=(RESAMPLES_AT_ONCE, size))
            weights = np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=float)
            resampled.append([formula(weights) for _, formula, _ in defined])
    lows, highs = np.nanpercentile(np.hstack(resampled), [2.5, 97.5], axis=1)
    measures = {
        name: _measure(float(value), float(low), float(high), count)
        for (name, _, count), value, low, high in zip(defined, values, lows, highs, strict=True)
    }
    if feed := measures.get(FEED_PRECISION):
        low = _least_feed_precision(feed.value, int((~sample.truth).sum()))
        measures[FEED_PRECISION] = replace(feed, low=min(feed.low, low))
    return measures


def _least_feed_precision(precision: float, undamaged: int) -> float:
    """It rests on a few false alarms or none, whose rate resampling understates. This takes
    the rate's exact upper bound."""
    odds = FEED_PREVALENCE * FEED_RECALL / (1 - FEED_PREVALENCE)
    alarms = min(odds * (1 / precision - 1) * undamaged, undamaged - 0.5)
    return float(odds / (odds + beta.ppf(0.975, alarms + 1, undamaged - alarms)))


def _measure(value: float, low: float, high: float, count: int) -> Measure:
    """Every resample of a perfect score is perfect, so it gets the exact binomial interval."""
    if low == high and value in (0, 1):
        margin = 1 - 0.025 ** (1 / count)
        low, high = max(value - margin, 0), min(value + margin, 1)
    return Measure(value, low, high, count)


def _ratio(name: str, top: np.ndarray, bottom: np.ndarray) -> tuple[str, Formula, int]:
    above, below = top.astype(float), bottom.astype(float)
    return name, lambda weights: weights @ above / (weights @ below), int(np.count_nonzero(below))


def _share(name: str, value: np.ndarray, among: np.ndarray) -> tuple[str, Formula, int]:
    return _ratio(name, value * among, among)


def _retrieval(suffix: str, true: np.ndarray, said: np.ndarray) -> Definitions:
    yield _share(f"precision{suffix}", true, said)
    yield _share(f"recall{suffix}", said, true)
    yield _ratio(f"f1{suffix}", 2 * (true & said), true.astype(int) + said)


class _Sample:
    def __init__(self, pairs: Sequence[tuple[Labels, Prediction]], hazards: Collection[str]):
        self.labels = [labels for labels, _ in pairs]
        self.predictions = [prediction for _, prediction in pairs]
        self.hazards = hazards
        self.truth = np.array([bool(labels.damage) for labels in self.labels])
        self.said = np.array([prediction.damage for prediction in self.predictions])
        self.scores = np.array([prediction.score for prediction in self.predictions])
        self.true_hazard = np.array([labels.hazard or "" for labels in self.labels])
        self.said_hazard = np.array([prediction.hazard or "" for prediction in self.predictions])
        self.by_hazard = any(self.true_hazard) and any(self.said_hazard)
        self.has_probabilities = any(each.probability is not None for each in self.predictions)
        self.bins = np.minimum(self.scores * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)

    def classes(self) -> list[tuple[str, str]]:
        def name(damage: bool | None, hazard: str | None) -> str:
            return ((self.by_hazard and hazard) or "damage") if damage else "none"

        return [
            (name(labels.damage, labels.hazard), name(prediction.damage, prediction.hazard))
            for labels, prediction in zip(self.labels, self.predictions, strict=True)
        ]

    def calibration(self) -> list[CalibrationBin]:
        members = [self.bins == each for each in np.unique(self.bins) if self.has_probabilities]
        return [
            CalibrationBin(float(self.scores[m].mean()), float(self.truth[m].mean()), int(m.sum()))
            for m in members
        ]

    def definitions(self) -> Definitions:
        yield _share("accuracy", self.truth == self.said, np.ones_like(self.truth))
        yield from _retrieval("", self.truth, self.said)
        yield _share("false_alarms", self.said, ~self.truth)
        if self.has_probabilities:
            yield from self._thresholds()
            yield self._calibration_error()
        if self.by_hazard:
            yield from self._hazards()
        yield from self._severities()
        yield from self._masks()
        for stage in sorted({each.stage for each in self.predictions if each.stage}):
            decided = np.array([each.stage == stage for each in self.predictions])
            yield _share(f"undamaged_at_stage:{stage}", decided, ~self.truth)
        yield from _retrieval(":none", ~self.truth, ~self.said)

    def _thresholds(self) -> Definitions:
        if self.truth.all() or not self.truth.any():
            return
        order = np.argsort(-self.scores)
        # A threshold cannot part equal scores, so the curve has a point after each run of them.
        ends = np.append(np.diff(self.scores[order]) != 0, True)

        def rate(weights: np.ndarray, among: np.ndarray) -> np.ndarray:
            passed = (weights * among)[:, order].cumsum(axis=1)[:, ends]
            return passed / passed[:, -1:]

        def recall_in_budget(weights: np.ndarray) -> np.ndarray:
            allowed = rate(weights, ~self.truth) <= FALSE_ALARM_BUDGET
            return (rate(weights, self.truth) * allowed).max(axis=1)

        def feed_precision(weights: np.ndarray) -> np.ndarray:
            recall = rate(weights, self.truth)
            point = np.arange(len(weights)), (recall >= FEED_RECALL).argmax(axis=1)
            found = FEED_PREVALENCE * recall[point]
            return found / (found + (1 - FEED_PREVALENCE) * rate(weights, ~self.truth)[point])

        yield "recall_at_1pct_false_alarms", recall_in_budget, len(order)
        yield FEED_PRECISION, feed_precision, len(order)

    def _calibration_error(self) -> tuple[str, Formula, int]:
        gaps = np.eye(CALIBRATION_BINS)[self.bins] * (self.scores - self.truth)[:, None]
        size = len(gaps)
        return "calibration_error", lambda weights: abs(weights @ gaps).sum(axis=1) / size, size

    def _hazards(self) -> Definitions:
        nameable = np.isin(self.true_hazard, list(self.hazards))
        right = self.true_hazard == self.said_hazard
        yield _share("hazard_accuracy", right, nameable & self.said)
        yield _share("hazard_accuracy_where_named", right, nameable & (self.said_hazard != ""))
        yield _share("hazard_accuracy_with_misses", right, nameable)
        # Damage of unlabelled cause is neither a hit nor a false alarm for any one hazard.
        known = ~self.truth | (self.true_hazard != "")
        for hazard in sorted({*self.true_hazard, *self.said_hazard} - {""}):
            said = known & (self.said_hazard == hazard)
            yield from _retrieval(f":{hazard}", self.true_hazard == hazard, said)

    def _severities(self) -> Definitions:
        true = np.array([labels.severity or "" for labels in self.labels])
        said = np.array([prediction.severity or "" for prediction in self.predictions])
        if any(said):
            graded = self.truth & self.said & (true != "")
            yield _share("severity_accuracy", true == said, graded)
            for level in ("minor", "severe"):
                yield _share(f"severity_recall:{level}", true == said, graded & (true == level))
            for hazard in sorted(set(self.true_hazard) - {""}):
                among = graded & (self.true_hazard == hazard)
                yield _share(f"severity_accuracy:{hazard}", true == said, among)

    def _masks(self) -> Definitions:
        if any(prediction.iou is not None for prediction in self.predictions):
            masked = np.array([labels.mask is not None for labels in self.labels])
            ious = np.array([prediction.iou or 0 for prediction in self.predictions])
            yield _share("mask_iou", ious, masked)
            for hazard in sorted(set(self.true_hazard) - {""}):
                yield _share(f"mask_iou:{hazard}", ious, masked & (self.true_hazard == hazard))

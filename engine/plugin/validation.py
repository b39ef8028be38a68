"""Holds analyzers to their contract, so that a fault costs only the subjects that it touches."""

import math
from collections.abc import Sequence
from typing import TypeVar

from damagemap.models import Finding

from ..util.errors import PluginError, describe
from .analyzers import Analyzer

Subject = TypeVar("Subject")
Answer = list[Finding] | PluginError


def load_checked(analyzer: Analyzer[Subject]) -> None:
    try:
        analyzer.load()
    except Exception as error:
        raise PluginError(f"{analyzer.name} could not load: {describe(error)}") from error


def analyze_checked(analyzer: Analyzer[Subject], batch: Sequence[Subject]) -> list[Answer]:
    """Each subject's findings, or an error that names the analyzer and its fault."""
    if not batch:
        return []
    try:
        answers = list(analyzer.analyze(batch))
    except (Exception, SystemExit) as error:
        if len(batch) == 1:
            return [PluginError(f"{analyzer.name} failed: {describe(error)}")]
        half = len(batch) // 2
        return analyze_checked(analyzer, batch[:half]) + analyze_checked(analyzer, batch[half:])
    if len(answers) != len(batch):
        fault = f"{analyzer.name} returned {len(answers)} results for a batch of {len(batch)}"
        return [PluginError(fault)] * len(batch)
    return [_checked(analyzer.name, answer) for answer in answers]


def _checked(name: str, answer: object) -> Answer:
    if not isinstance(answer, list | tuple) or not all(isinstance(f, Finding) for f in answer):
        return PluginError(f"{name} returned {answer!r:.60} instead of a list of findings")
    if not all(math.isfinite((f.probability or 0) + (f.dav or 0)) for f in answer):
        return PluginError(f"{name} returned a score that is not a finite number")
    return list(answer)

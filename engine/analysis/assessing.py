"""Findings for a few photos and a text, without a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from damagemap.models import Finding

from ..errors import DamagemapError, PhotoError, PluginError
from .checking import analyze_checked, load_checked
from .steps import Step

BATCH_PHOTOS = 32


@dataclass
class Assessment:
    subject: Path | str
    """The photo's file, or the text."""
    is_damage: bool = False
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    """By analyzer, deciders first."""
    errors: list[str] = field(default_factory=list)

    @property
    def status(self) -> Literal["damage", "failed", "no_damage"]:
        return "damage" if self.is_damage else "failed" if self.errors else "no_damage"

    @property
    def heatmap(self) -> list[list[float]] | None:
        """That of the most trusted analyzer that drew one."""
        maps = (finding.heatmap for found in self.findings.values() for finding in found)
        return next(filter(None, maps), None)


def assess(steps: Sequence[Step], paths: Sequence[Path], text: str | None) -> list[Assessment]:
    assessments = [Assessment(path) for path in paths]
    for start in range(0, len(paths), BATCH_PHOTOS):
        _run(steps, "image", _open(assessments[start : start + BATCH_PHOTOS]))
    if text is not None:
        assessments.append(Assessment(text))
        _run(steps, "text", [(assessments[-1], text)])
    return assessments


def _open(assessments: Sequence[Assessment]) -> list[tuple[Assessment, Any]]:
    from ..photos.photo import Photo

    readable = []
    for assessment in assessments:
        try:
            photo = Photo.from_file(Path(assessment.subject))
            photo.image.load()
            readable.append((assessment, photo))
        except PhotoError as error:
            assessment.errors.append(str(error))
    return readable


def _run(steps: Sequence[Step], medium: str, subjects: Sequence[tuple[Assessment, Any]]) -> None:
    steps = [step for step in steps if step.analyzer.medium == medium]
    if not any(step.decides for step in steps):
        raise DamagemapError(f"No analyzer is chosen and loaded that can decide on {medium}s.")
    for step in steps:
        analyzer = step.analyzer
        due = [each for each in subjects if each[0].is_damage or not step.only_on_damage]
        if not due:
            continue
        load_checked(analyzer)
        answers = analyze_checked(analyzer, [subject for _, subject in due])
        for (assessment, _), answer in zip(due, answers, strict=True):
            if isinstance(answer, PluginError):
                assessment.errors.append(str(answer))
            else:
                assessment.findings[analyzer.name] = answer
                assessment.is_damage |= step.decides and any(each.is_damage for each in answer)

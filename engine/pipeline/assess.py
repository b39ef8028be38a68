"""Findings for photos and texts, without a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from damagemap.models import Finding

from ..plugin.enabled import EnabledAnalyzer
from ..plugin.validation import analyze_checked, load_checked
from ..util.errors import DamagemapError, PhotoError, PluginError
from ..util.languages import language_of
from .merge import Status, merge_findings

BATCH_PHOTOS = 32
BATCH_TEXTS = 2000


@dataclass
class Assessment:
    subject: Path | str
    """The photo's file, a video's worst frame, or the text."""
    status: Status = "no_damage"
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    """By analyzer, deciders first."""
    errors: list[str] = field(default_factory=list)
    language: str | None = None

    @property
    def is_damage(self) -> bool:
        return self.status == "damage"

    @property
    def heatmap(self) -> list[list[float]] | None:
        """That of the most trusted analyzer that drew one."""
        maps = (finding.heatmap for found in self.findings.values() for finding in found)
        return next(filter(None, maps), None)


def assess(
    analyzers: Sequence[EnabledAnalyzer], paths: Sequence[Path], texts: Sequence[str]
) -> list[Assessment]:
    from ..photos.media import photos_of

    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise DamagemapError(f"Text {number} is {text!r:.60}, not a string.")
    read = [Assessment(text, language=language_of(text)) for text in texts]
    for start in range(0, len(read), BATCH_TEXTS):
        _run(
            analyzers, "text", [(each, each.subject) for each in read[start : start + BATCH_TEXTS]]
        )
    reported = any(each.is_damage for each in read)
    files = [[Assessment(Path(link)) for link in photos_of(str(path))] for path in paths]
    photos = [each for frames in files for each in frames]
    for start in range(0, len(photos), BATCH_PHOTOS):
        _run(analyzers, "image", _open(photos[start : start + BATCH_PHOTOS], reported))
    return [max(frames, key=_worst) for frames in files] + read


def _worst(assessment: Assessment) -> tuple[bool, bool, float]:
    merged = merge_findings(dict(islice(assessment.findings.items(), 1)))
    return assessment.is_damage, merged.severity == "severe", merged.probability or 0


def _open(assessments: Sequence[Assessment], reported: bool) -> list[tuple[Assessment, Any]]:
    from ..photos.photo import Photo

    readable = []
    for assessment in assessments:
        try:
            photo = Photo.from_file(Path(assessment.subject))
            photo.image.load()
            photo.reported = reported
            readable.append((assessment, photo))
        except PhotoError as error:
            assessment.status, assessment.errors = "failed", [str(error)]
    return readable


def _run(
    analyzers: Sequence[EnabledAnalyzer], medium: str, subjects: Sequence[tuple[Assessment, Any]]
) -> None:
    analyzers = [entry for entry in analyzers if entry.analyzer.medium == medium]
    if not (deciders := [entry.analyzer for entry in analyzers if entry.decides]):
        raise DamagemapError(f"No analyzer is chosen and loaded that can decide on {medium}s.")
    for entry in analyzers:
        analyzer = entry.analyzer
        due = [each for each in subjects if each[0].is_damage or not entry.only_on_damage]
        if not due:
            continue
        load_checked(analyzer)
        answers = analyze_checked(analyzer, [subject for _, subject in due])
        for (assessment, _), answer in zip(due, answers, strict=True):
            if isinstance(answer, PluginError):
                assessment.errors.append(str(answer))
            else:
                assessment.findings[analyzer.name] = answer
            decided = {each.name: assessment.findings.get(each.name, ()) for each in deciders}
            language = assessment.language
            unread = all(
                language and each.languages and language not in each.languages for each in deciders
            )
            assessment.status = merge_findings(decided, bool(assessment.errors), unread).status

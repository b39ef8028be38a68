"""`damagemap assess`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..util.links import split_frame
from . import common
from .common import console

if TYPE_CHECKING:
    from damagemap.models import Finding

    from ..pipeline.assess import Assessment

OVERLAY_SIDE = 720


def assess(
    photos: Annotated[list[Path] | None, typer.Argument(help="Photo or video files.")] = None,
    text: Annotated[str | None, typer.Option("--text", "-t", help="A post's text.")] = None,
    analyzer: common.Analyzers = None,
    profile: common.Profile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    overlay: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw where the damage is, into this folder.")
    ] = None,
) -> None:
    """Show the findings for photos or a text, without a database."""
    if not photos and text is None:
        raise typer.BadParameter("give a photo or --text")
    engine = common.open_engine()
    assessments = engine.assess(photos or (), text, common.split_commas(analyzer), profile)
    common.name_broken_plugins(engine)
    overlays = _draw(assessments, overlay) if overlay else {}
    if as_json:
        typer.echo(json.dumps([_as_json(each, overlays) for each in assessments], indent=2))
    else:
        for assessment in assessments:
            _print(assessment, overlays)
    if any(assessment.errors for assessment in assessments):
        raise typer.Exit(common.EXIT_INCOMPLETE)


def _draw(assessments: Sequence[Assessment], folder: Path) -> dict[Path | str, Path]:
    from ..photos.decode import decode
    from ..photos.media import read_local
    from ..photos.overlay import heatmap_png, overlay

    folder.mkdir(parents=True, exist_ok=True)
    drawn: dict[Path | str, Path] = {}
    uses: Counter[str] = Counter()
    for assessment in assessments:
        if isinstance(path := assessment.subject, Path) and (heatmap := assessment.heatmap):
            stem = Path(split_frame(path.name)[0]).stem
            uses[stem] += 1
            number = f"-{uses[stem]}" if uses[stem] > 1 else ""
            drawn[path] = folder / f"{stem}.overlay{number}.png"
            overlay(decode(read_local(str(path)), OVERLAY_SIDE), heatmap_png(heatmap)).save(
                drawn[path]
            )
    return drawn


def _as_json(assessment: Assessment, overlays: dict[Path | str, Path]) -> dict[str, Any]:
    subject = assessment.subject
    return {
        "photo" if isinstance(subject, Path) else "text": str(subject),
        "status": assessment.status,
        "language": assessment.language,
        "findings": [
            {"analyzer": name, **finding.model_dump(mode="json", exclude={"heatmap"})}
            for name, found in assessment.findings.items()
            for finding in found
        ],
        "errors": assessment.errors,
        "overlay": str(overlays[subject]) if subject in overlays else None,
    }


def _print(assessment: Assessment, overlays: dict[Path | str, Path]) -> None:
    console.print(f"{assessment.subject}: {assessment.status}", style="bold")
    lines = [
        (name, line)
        for name, found in assessment.findings.items()
        for line in [_in_words(finding) for finding in found] or ["nothing found"]
    ]
    lines += [("error", error) for error in assessment.errors]
    if assessment.subject in overlays:
        lines.append(("overlay", str(overlays[assessment.subject])))
    for label, line in lines:
        console.print(f"  {label:<10} {line}")


def _in_words(finding: Finding) -> str:
    claim = [finding.hazard, finding.damage_type, finding.severity, *finding.flags]
    parts = ([*filter(None, claim)] or ["damage"]) if finding.is_damage else ["no damage"]
    if finding.probability is not None:
        parts.append(f"probability {finding.probability:.2f}")
    if finding.water_depth_m is not None:
        parts.append(f"water {finding.water_depth_m:g} m deep")
    if finding.dav is not None:
        parts.append(f"DAV {finding.dav:.3f}")
    if isinstance(words := finding.evidence.get("words"), list) and words:
        parts.append(f"words: {' / '.join(map(str, words))}")
    return ", ".join(parts)

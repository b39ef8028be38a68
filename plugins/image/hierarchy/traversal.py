"""A photo's way down the hierarchy (the paper's Figure 1), where any stage can dismiss it."""

from pydantic import JsonValue

from damagemap.models import Finding

from .classifiers import OUTDOOR, PRESENCE, TYPE, StageScores, severity_stage

THRESHOLD = 0.5
MIN_RUNNER_UP = 0.1
"""Rubble looks alike after wind and after a quake, so the event may choose a runner-up."""


def traverse(answers: StageScores) -> list[Finding]:
    """One finding for each hazard shown, or one that names the stage that dismissed the photo.

    A finding's probability is the product of those of the stages on its way.
    """
    probability = 1.0
    seen: dict[str, float] = {}
    for stage in (OUTDOOR, PRESENCE, TYPE):
        if stage not in answers:
            continue
        score = max(answers[stage].values())
        if score < THRESHOLD:
            evidence = _evidence(stage, seen | {stage: score})
            return [Finding(severity="none", probability=probability * score, evidence=evidence)]
        if stage != TYPE:
            probability *= score
            seen[stage] = score
    if TYPE not in answers:
        return [Finding(probability=probability, evidence=_evidence(PRESENCE, seen))]
    likeliest = sorted(answers[TYPE], key=answers[TYPE].__getitem__, reverse=True)
    shown = [hazard for hazard in likeliest if answers[TYPE][hazard] >= THRESHOLD]
    others = tuple(
        hazard for hazard in likeliest if MIN_RUNNER_UP <= answers[TYPE][hazard] < THRESHOLD
    )
    return [_graded(hazard, others, answers, probability, seen) for hazard in shown]


def _graded(
    hazard: str,
    others: tuple[str, ...],
    answers: StageScores,
    probability: float,
    seen: dict[str, float],
) -> Finding:
    stage, severity = TYPE, None
    seen = seen | {TYPE: answers[TYPE][hazard]}
    probability *= seen[TYPE]
    if levels := answers.get(severity_stage(hazard)):
        stage, severity = severity_stage(hazard), max(levels, key=levels.__getitem__)
        seen[stage] = levels[severity]
        probability *= 1 - levels.get("none", 0)
    claim = {"hazard": hazard, "other_hazards": others, "severity": severity}
    return Finding.model_validate(
        claim | {"probability": probability, "evidence": _evidence(stage, seen)}
    )


def _evidence(stage: str, seen: dict[str, float]) -> dict[str, JsonValue]:
    return {"stage": stage, **{name: round(score, 4) for name, score in seen.items()}}

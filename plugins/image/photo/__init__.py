"""The default photo analyzer, and one more for each hazard that it was not trained on."""

from collections.abc import Sequence

from damagemap.engine import Hazard, ImageAnalyzer, hookimpl


@hookimpl
def register_image_analyzers(hazards: Sequence[Hazard]) -> list[ImageAnalyzer]:
    from .analyzer import TRAINED_HAZARDS, PhotoAnalyzer
    from .new_hazards import NewHazardAnalyzer

    new = [hazard for hazard in hazards if hazard.photos and hazard.name not in TRAINED_HAZARDS]
    return [PhotoAnalyzer(hazards), *map(NewHazardAnalyzer, new)]

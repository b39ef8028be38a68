"""Li, Caragea, Zhang and Imran (2018): Localizing and Quantifying Damage in Social Media Images."""

from damagemap.engine import ImageAnalyzer, hookimpl

from .analyzer import DamageDetectionMap


@hookimpl
def register_image_analyzers() -> list[ImageAnalyzer]:
    return [DamageDetectionMap()]

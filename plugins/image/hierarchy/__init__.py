"""Hao and Wang (2020), image module: five classifiers in a hierarchy on one feature vector."""

from damagemap.engine import ImageAnalyzer, hookimpl

from .analyzer import Hierarchy


@hookimpl
def register_image_analyzers() -> list[ImageAnalyzer]:
    return [Hierarchy()]

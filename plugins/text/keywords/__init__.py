"""Hao & Wang's two-list keyword search."""

from damagemap.engine import TextAnalyzer, hookimpl

from .search import TwoListSearch


@hookimpl
def register_text_analyzers() -> list[TextAnalyzer]:
    return [TwoListSearch()]

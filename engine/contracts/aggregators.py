"""Aggregators turn an event's results into layers."""

from .plugin import Plugin


class Aggregator(Plugin):
    pass

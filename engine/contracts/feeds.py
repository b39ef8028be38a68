"""Feeds bring posts from a live service."""

from .plugin import Plugin


class Feed(Plugin):
    pass

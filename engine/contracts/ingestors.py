"""Ingestors turn files and folders into posts."""

from .plugin import Plugin


class Ingestor(Plugin):
    pass

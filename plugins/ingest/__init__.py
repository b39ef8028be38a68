"""Ingestors of files: plain sheets and JSON, photos, and each platform's exports."""

from damagemap.engine import Ingestor, hookimpl


@hookimpl
def register_ingestors() -> list[Ingestor]:
    from .photos import PhotoFiles
    from .plain import Plain

    return [PhotoFiles(), Plain()]

"""Describes the installed plugins."""

import re
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

from .analyzers import Analyzer
from .base import Plugin
from .registry import Registry

HIDDEN = "**********"
# For a plugin that declares a secret as a plain string.
_SECRET_NAME = re.compile(r"(^|_)(api)?(key|token|secret|password|credentials?)$", re.IGNORECASE)
_URL_SECRETS = re.compile(
    r"(?<=://)[^/\s]+(?=@)|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^&\s]+", re.I
)


@dataclass(frozen=True)
class PluginInfo:
    kind: str
    name: str
    version: str
    origin: str
    """The package and its version, or the folder of a model that the user trained."""
    runs: str | None
    """When an analyzer runs, if the user names none."""
    settings: dict[str, Any]
    """With secrets hidden."""


def list_plugins(registry: Registry) -> list[PluginInfo]:
    """Every part that loaded. `registry.problems()` tells of the others."""
    packages = {
        entry.value: f"{entry.dist.name} {entry.dist.version}"
        for entry in entry_points(group="damagemap")
        if entry.dist
    }

    def info(kind: str, part: Plugin) -> PluginInfo:
        origin = packages.get(registry.origins[part], registry.origins[part])
        runs = part.runs if isinstance(part, Analyzer) else None
        settings = _without_secrets(part.settings.model_dump(mode="json"))
        return PluginInfo(kind, part.name, part.version, origin, runs, settings)

    return [info(kind, part) for kind, parts in registry.parts().items() for part in parts]


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: HIDDEN if each and _SECRET_NAME.search(name) else _without_secrets(each)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return [_without_secrets(each) for each in value]
    return _URL_SECRETS.sub(HIDDEN, value) if isinstance(value, str) else value

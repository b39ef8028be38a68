"""Loads plugins one by one, so that a broken one is named and stops nothing else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any, TypeVar

import pluggy

from . import hookspecs
from .config import Config
from .contracts.aggregators import Aggregator
from .contracts.analyzers import Analyzer, ImageAnalyzer, TextAnalyzer
from .contracts.feeds import Feed
from .contracts.hazards import Hazard
from .contracts.ingestors import Ingestor
from .contracts.locators import Locator
from .contracts.plugin import Plugin
from .errors import PluginError, describe

Part = TypeVar("Part", bound=Plugin)


@dataclass(frozen=True)
class LoadFailure:
    origin: str
    cause: str


class Registry:
    """The installed plugins, plus `extra` objects or modules that implement hooks."""

    def __init__(self, config: Config | None = None, extra: Iterable[object] = ()) -> None:
        self.config = config or Config()
        self.failures: list[LoadFailure] = []
        self.origins: dict[Plugin, str] = {}
        self._manager = pluggy.PluginManager("damagemap")
        self._manager.add_hookspecs(hookspecs)
        for entry_point in entry_points(group="damagemap"):
            try:
                self._manager.register(entry_point.load(), entry_point.value)
            except (Exception, SystemExit) as error:
                self.failures.append(LoadFailure(entry_point.value, describe(error)))
        for plugin in extra:
            self._manager.register(plugin)

    @cached_property
    def hazards(self) -> dict[str, Hazard]:
        return self._collect("register_hazards", Hazard)

    @cached_property
    def ingestors(self) -> dict[str, Ingestor]:
        return self._collect("register_ingestors", Ingestor)

    @cached_property
    def feeds(self) -> dict[str, Feed]:
        return self._collect("register_feeds", Feed)

    @cached_property
    def locators(self) -> dict[str, Locator]:
        return self._collect("register_locators", Locator)

    @cached_property
    def aggregators(self) -> dict[str, Aggregator]:
        return self._collect("register_aggregators", Aggregator)

    @cached_property
    def analyzers(self) -> dict[str, Analyzer]:
        hazards = list(self.hazards.values())
        return {
            **self._collect("register_image_analyzers", ImageAnalyzer, hazards=hazards),
            **self._collect("register_text_analyzers", TextAnalyzer, hazards=hazards),
        }

    def choose_analyzers(
        self, names: Sequence[str] = (), profile: str | None = None
    ) -> list[Analyzer]:
        """Those named and those in the profile or, given neither, the default ones."""
        everything = self.analyzers.values()
        if not names and not profile:
            return [analyzer for analyzer in everything if analyzer.runs != "on_request"]
        if unknown := [name for name in names if name not in self.analyzers]:
            raise PluginError(
                f"No analyzer is named {unknown[0]!r}. Choose from {', '.join(self.analyzers)}."
            )
        profiles = {name for analyzer in everything for name in analyzer.profiles}
        if profile and profile not in profiles:
            raise PluginError(
                f"No profile is named {profile!r}. Choose from {', '.join(profiles)}."
            )
        return [each for each in everything if each.name in names or profile in each.profiles]

    def _collect(self, hook: str, kind: Any, **arguments: object) -> dict[str, Any]:
        parts: dict[str, Plugin] = {}
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            origin = implementation.plugin_name
            try:
                for part in implementation.function(*map(arguments.get, implementation.argnames)):
                    if not isinstance(part, kind):
                        raise PluginError(f"{hook} gave {part!r}, not a {kind.__name__} instance")
                    if part.name in parts:
                        raise PluginError(f"the name {part.name!r} is taken")
                    if given := self.config.plugins.get(part.name):
                        part.settings = part.settings.model_validate(dict(part.settings) | given)
                    parts[part.name] = part
                    self.origins[part] = origin
            except Exception as error:
                self.failures.append(LoadFailure(origin, describe(error)))
        return parts

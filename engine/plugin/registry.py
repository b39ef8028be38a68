"""Loads plugins one by one, so that a broken one is named and stops nothing else."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from ..util.config import Config
from ..util.errors import PluginError, describe
from . import hookspecs
from .aggregators import Aggregator
from .analyzers import Analyzer, ImageAnalyzer, TextAnalyzer
from .base import Plugin
from .feeds import Feed
from .hazards import Hazard
from .ingestors import Ingestor
from .locators import Locator
from .packs import PackSource
from .places import PlaceSource
from .settings import configure, unread_settings
from .trained_models import read_model, trained_folders

DEFAULT_PROFILE = "default"
PLUGIN_FAULTS = (Exception, SystemExit)


@dataclass(frozen=True)
class LoadFailure:
    origin: str
    cause: str
    part: Plugin | None = None
    """The part that was refused, when the rest of its plugin loaded."""

    def __str__(self) -> str:
        return f"The plugin {self.origin} did not load: {self.cause}"


def _unloaded_copy(analyzer: Analyzer) -> Analyzer:
    """A hook may give the same object to every engine, with what it cached for the last one."""
    fresh = copy.copy(analyzer)
    for name in vars(analyzer):
        if isinstance(getattr(type(analyzer), name, None), cached_property):
            delattr(fresh, name)
    return fresh


class Registry:
    """The installed plugins, plus `extra` objects or modules that implement hooks.

    `core` implements hooks for the parts that the engine itself depends on.
    """

    def __init__(
        self, config: Config | None = None, extra: Iterable[object] = (), core: object = None
    ) -> None:
        self.config = config or Config()
        self.failures: list[LoadFailure] = []
        """Grows as each kind of part is first asked for."""
        self.origins: dict[Plugin, str] = {}
        self.trained_from: dict[str, str] = {}
        """For each model that the user trained, the analyzer that runs it."""
        self._untrained: dict[str, Analyzer] = {}
        self._manager = pluggy.PluginManager("damagemap")
        self._manager.add_hookspecs(hookspecs)
        if core:
            self._register(core, "damagemap")
        # Built-ins come first, so that another package cannot take one's name.
        installed = entry_points(group="damagemap")
        for entry in sorted(installed, key=lambda each: not each.value.startswith("damagemap.")):
            try:
                self._register(entry.load(), entry.value)
            except PLUGIN_FAULTS as error:
                self._fail(LoadFailure(entry.value, describe(error)))
        for plugin in extra:
            self._register(plugin, getattr(plugin, "__name__", type(plugin).__name__))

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
    def place_sources(self) -> dict[str, PlaceSource]:
        return self._collect("register_place_sources", PlaceSource)

    @cached_property
    def pack_sources(self) -> dict[str, PackSource]:
        return self._collect("register_pack_sources", PackSource)

    @cached_property
    def aggregators(self) -> dict[str, Aggregator]:
        return self._collect("register_aggregators", Aggregator)

    @cached_property
    def analyzers(self) -> dict[str, Analyzer]:
        """The plugins' analyzers, with the models that the user trained."""
        hazards = list(self.hazards.values())
        analyzers: dict[str, Analyzer] = {}
        self._collect("register_image_analyzers", ImageAnalyzer, analyzers, hazards=hazards)
        self._collect("register_text_analyzers", TextAnalyzer, analyzers, hazards=hazards)
        self._untrained = {name: _unloaded_copy(analyzer) for name, analyzer in analyzers.items()}
        for folder in trained_folders(self.config.home):
            try:
                self._add_trained(folder, analyzers)
            except PLUGIN_FAULTS as error:
                self._fail(LoadFailure(str(folder), describe(error)))
        return analyzers

    def parts(self) -> dict[str, list[Plugin]]:
        """Every part that loaded, by kind."""
        analyzers = self.analyzers.values()
        return {
            "hazard": [*self.hazards.values()],
            "image analyzer": [each for each in analyzers if each.medium == "image"],
            "text analyzer": [each for each in analyzers if each.medium == "text"],
            "ingestor": [*self.ingestors.values()],
            "feed": [*self.feeds.values()],
            "locator": [*self.locators.values()],
            "place source": [*self.place_sources.values()],
            "pack source": [*self.pack_sources.values()],
            "aggregator": [*self.aggregators.values()],
        }

    def origin_of(self, plugin: object) -> str | None:
        """The name under which a module or object that implements hooks is known."""
        return self._manager.get_name(plugin)

    def problems(self) -> list[str]:
        """A sentence for each plugin that did not load, and for settings that nothing reads."""
        parts = [part for kind in self.parts().values() for part in kind]
        parts += [failure.part for failure in self.failures if failure.part]
        return [*map(str, self.failures), *unread_settings(parts, self.config.plugins)]

    def reload_trained(self) -> None:
        """Take up the models that were trained since the analyzers were first asked for."""
        vars(self).pop("analyzers", None)

    def untrained(self, name: str) -> Analyzer:
        """An unloaded copy of an analyzer as its plugin made it, without the user's weights."""
        self.choose_analyzers([name])
        return copy.copy(self._untrained[self.trained_from.get(name, name)])

    def hazard_of(self, name: str) -> str | None:
        """The one hazard of an analyzer named `KIND:HAZARD`, or of a model trained from it."""
        hazard = self.trained_from.get(name, name).partition(":")[2]
        return hazard if hazard in self.hazards else None

    def choose_analyzers(
        self, names: Sequence[str] = (), profile: str | None = None
    ) -> list[Analyzer]:
        """Those named and those in the profile or, given neither, the default ones."""

        def wanted(analyzer: Analyzer) -> bool:
            if profile == DEFAULT_PROFILE or not (names or profile):
                return analyzer.runs != "on_request" or analyzer.name in names
            return analyzer.name in names or profile in analyzer.profiles

        chosen = [analyzer for analyzer in self.analyzers.values() if wanted(analyzer)]
        # Going on without a wanted analyzer would record its posts as free of damage.
        for failure in self.failures:
            if isinstance(failure.part, Analyzer) and wanted(failure.part):
                raise PluginError(str(failure))
        for name in names:
            self._require("analyzer", name, self.analyzers)
        if profile:
            profiles = {name for each in self.analyzers.values() for name in each.profiles}
            self._require("profile", profile, sorted({*profiles, DEFAULT_PROFILE}))
        return chosen

    def _require(self, kind: str, name: str, choices: Iterable[str]) -> None:
        if name not in choices:
            message = f"No {kind} is named {name!r}. Choose from {', '.join(choices)}."
            raise PluginError(" ".join([message, *map(str, self.failures)]))

    def _register(self, plugin: object, origin: str) -> None:
        if self._manager.is_registered(plugin):
            return
        while self._manager.has_plugin(origin):
            origin += "'"
        try:
            self._manager.register(plugin, origin)
            hooks = {caller.name for caller in self._manager.get_hookcallers(plugin) or ()}
            if unknown := [hook for hook in hooks if not hasattr(hookspecs, hook)]:
                raise PluginError(f"there is no hook named {unknown[0]}")
            if not hooks:
                raise PluginError("it has no register_ function that is marked with @hookimpl")
        except Exception:
            self._manager.unregister(name=origin)
            raise

    def _collect(
        self, hook: str, kind: Any, parts: dict[str, Any] | None = None, **arguments: object
    ) -> dict[str, Any]:
        parts = {} if parts is None else parts
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            origin = implementation.plugin_name
            try:
                given = implementation.function(*map(arguments.get, implementation.argnames))
                if not isinstance(given, Iterable):
                    raise PluginError(f"{hook} must return a list of {kind.__name__} instances")
                for part in given:
                    self._add(part, kind, origin, parts)
            except PLUGIN_FAULTS as error:
                self._fail(LoadFailure(origin, describe(error)))
        return parts

    def _add(self, part: Any, kind: Any, origin: str, parts: dict[str, Any]) -> None:
        if not isinstance(part, kind):
            raise PluginError(f"it gave {part!r}, which is no instance of {kind.__name__}")
        part.check_definition()
        if part.name in parts:
            raise PluginError(f"{self.origins[parts[part.name]]} has taken the name {part.name!r}")
        try:
            configure(part, self.config.plugins)
        except ValueError as error:
            self._fail(LoadFailure(origin, f"the settings of {part.name}: {describe(error)}", part))
        else:
            parts[part.name] = part
            self.origins[part] = origin

    def _add_trained(self, folder: Path, analyzers: dict[str, Analyzer]) -> None:
        model = read_model(folder)
        if model.analyzer not in self._untrained:
            raise PluginError(
                f"this model needs {model.analyzer}. Install that, or delete the folder"
            )
        analyzer = copy.copy(self._untrained[model.analyzer])
        analyzer.weights = folder
        if model.name != model.analyzer:
            analyzer.name, analyzer.runs, analyzer.profiles = model.name, "on_request", ()
            configure(analyzer, self.config.plugins)
        analyzers[model.name] = analyzer
        self.trained_from[model.name] = model.analyzer
        self.origins[analyzer] = str(folder)

    def _fail(self, failure: LoadFailure) -> None:
        if str(failure) not in map(str, self.failures):
            self.failures.append(failure)

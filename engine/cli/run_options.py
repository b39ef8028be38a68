"""The options that `run` and `watch` share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import common

if TYPE_CHECKING:
    from ..core import Engine


@dataclass(frozen=True)
class RunOptions:
    event: Annotated[str, typer.Option("--event", "-e", help="The disaster's name.")]
    bbox: common.BoundingBox = None
    hazard: common.Hazards = None
    timezone: common.Timezone = None
    start: common.Start = None
    end: common.End = None
    column: common.Columns = None
    source: common.Source = None
    replace: common.Replace = False
    trusted: common.Trusted = None
    keep: common.Keep = None
    positions: common.Positions = None
    analyzer: common.Analyzers = None
    profile: common.Profile = None
    offline: common.Offline = False
    allow_private_hosts: common.AllowPrivateHosts = False
    allow_outside_files: common.AllowOutsideFiles = False
    database: common.Database = None

    def open_engine(self) -> "Engine":
        return common.open_engine(
            self.database,
            allow_private_hosts=self.allow_private_hosts,
            allow_outside_files=self.allow_outside_files,
        )

    def event_changes(self, engine: "Engine") -> dict[str, Any]:
        return common.event_changes(
            engine, self.event, self.bbox, self.hazard, self.timezone, self.start, self.end
        )

    def keywords(self) -> dict[str, Any]:
        """Those that `Engine.run` and `watch` both take."""
        return {
            "event": self.event,
            "columns": common.parse_columns(self.column),
            "source": self.source,
            "replace": self.replace,
            "trusted": self.trusted,
            "keep": common.parse_keep(self.keep),
            "positions": self.positions,
            "analyzers": common.split_commas(self.analyzer),
            "profile": self.profile,
            "offline": self.offline,
        }


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `RunOptions` in place of the command's first parameter."""
    shared = signature(RunOptions).parameters
    _, *own = signature(command, eval_str=True).parameters.values()
    event, *others = shared.values()
    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (event, *own, *others)]

    @wraps(command)
    def wrapper(**given: Any) -> None:
        command(RunOptions(**{name: given.pop(name) for name in shared}), **given)

    wrapper.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper

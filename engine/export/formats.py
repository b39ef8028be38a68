"""Files for GIS tools and spreadsheets. The file's ending picks its format."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, select

from damagemap.models import Box
from damagemap.models.tables import events
from damagemap.models.tables import hazards as hazards_table

from ..core import Engine
from ..db.ddl import existing_layers
from ..layers.styles import styled_layers
from ..plugin.aggregators import Aggregator
from ..queries.filters import Filters
from ..util.atomic import atomic_path
from ..util.errors import DamagemapError
from .credits import add_credits, credit_line
from .qgis_project import write_project
from .selection import FINDINGS, REPORTS, RESULTS, Selection
from .vectors import STYLES_TABLE, write_csv, write_features, write_styles

FORMATS = {
    ".gpkg": "GPKG",
    ".geojson": "GeoJSON",
    ".json": "GeoJSON",
    ".csv": "CSV",
    ".kml": "KML",
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".qgs": "QGIS",
}
SEVERITIES = ("severe", "minor", "none", "unknown")


def export(
    engine: Engine,
    path: Path | str,
    *,
    layers: Sequence[str] = (),
    event: str | None = None,
    box: Box | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    hazards: Sequence[str] = (),
    severities: Sequence[str] = (),
) -> Mapping[str, int | None]:
    """Write a file, replacing any of that name once it is complete, and count each layer's rows.

    The default layer is `damage_reports`, or for a GeoTIFF the first raster; `all` names every
    one. `until` is left out, and a time without a zone is in the event's. A project has no counts.
    """
    path = Path(path)
    driver = _driver(engine, path)
    with engine.database.connect() as connection:
        names = _check_choices(connection, event, hazards, severities)
    if since and until and bool(since.tzinfo) == bool(until.tzinfo) and since >= until:
        raise DamagemapError(f"--since ({since}) must be before --until ({until}).")
    bbox = box and ",".join(map(str, box.edges))
    filters = Filters(
        event=event, bbox=bbox, since=since, until=until, hazard=hazards, severity=severities
    )
    if driver == "QGIS" and (layers or filters != Filters(event=event)):
        raise DamagemapError("A project shows the live database, so it takes only --event.")
    if driver == "GTiff" and len(names) > 1:
        raise DamagemapError(f"A raster shows one event: choose --event from {', '.join(names)}.")
    needs_layers = driver in ("QGIS", "GTiff") or set(layers) - {REPORTS, RESULTS, FINDINGS}
    # Refreshing takes in reviews that were made in a GIS.
    faults = [fault for name in names if needs_layers for fault in engine.aggregate(name)]
    # All layers show the same moment.
    snapshot = engine.database.execution_options(isolation_level="REPEATABLE READ")
    with snapshot.begin() as connection, _replacing(path) as draft:
        existing = existing_layers(connection)
        aggregators = {n: each for n, each in engine.registry.aggregators.items() if n in existing}
        if driver == "QGIS":
            return dict.fromkeys(write_project(connection, draft, event, aggregators.values()))
        chosen = _chosen_layers(layers, aggregators, driver)
        if stale := [each for each in faults if getattr(each, "layer", None) in chosen]:
            raise stale[0]
        selections = [Selection(connection, name, filters) for name in chosen]
        counts = _write(connection, selections, aggregators, draft, driver)
        _credit(engine, event, path, draft, driver)
        return counts


def _credit(engine: Engine, event: str | None, path: Path, draft: Path, driver: str) -> None:
    """A sheet that rests on an area pack or a geocoder gets its credits in a file beside it."""
    credits = engine.credits(event)
    add_credits(draft, driver, credits)
    usual = {each for source in engine.registry.place_sources.values() for each in source.credits}
    if driver == "CSV" and set(credits) - usual:
        path.with_suffix(".credits.txt").write_text(f"{credit_line(credits)}\n", encoding="utf-8")


def _driver(engine: Engine, path: Path) -> str:
    _require_known("file ending", [path.suffix.lower()], FORMATS)
    driver = FORMATS[path.suffix.lower()]
    if driver == "GPKG" and path.exists():
        _refuse_to_lose_layers(
            path, [REPORTS, RESULTS, FINDINGS, STYLES_TABLE, *engine.registry.aggregators]
        )
    return driver


def _refuse_to_lose_layers(path: Path, ours: list[str]) -> None:
    """People keep their own work in a GeoPackage, often while a GIS has it open."""
    import pyogrio

    if Path(f"{path}-wal").exists():
        raise DamagemapError(f"{path} is open in another program: close it, or use a new name.")
    with suppress(pyogrio.errors.DataSourceError):
        if theirs := [name for name, _ in pyogrio.list_layers(path) if name not in ours]:
            raise DamagemapError(f"{path} holds {theirs[0]}, which would be lost: use a new name.")


def _check_choices(
    connection: Connection, event: str | None, hazards: Sequence[str], severities: Sequence[str]
) -> list[str]:
    """Returns the events that they cover."""
    names = list(connection.scalars(select(events.c.name).order_by(events.c.name)))
    _require_known("event", [] if event is None else [event], names)
    known_hazards = connection.scalars(select(hazards_table.c.name).order_by("name")).all()
    _require_known("hazard", hazards, [*known_hazards, "unknown"])
    _require_known("severity", severities, SEVERITIES)
    return [event] if event else names


def _chosen_layers(
    wanted: Sequence[str], aggregators: dict[str, Aggregator], driver: str
) -> list[str]:
    if driver == "GTiff":
        offered = [name for name, each in aggregators.items() if each.pixel_degrees]
    else:
        is_map = driver in ("GeoJSON", "KML")
        offered = [REPORTS, *(n for n, each in aggregators.items() if each.geometry or not is_map)]
    chosen = offered if "all" in wanted else list(dict.fromkeys(wanted)) or offered[:1]
    _require_known(
        f"{driver} layer", chosen, offered if driver == "GTiff" else [*offered, RESULTS, FINDINGS]
    )
    if not chosen:
        raise DamagemapError("There is no raster layer yet: run some posts first.")
    if len(chosen) > 1 and driver != "GPKG":
        raise DamagemapError("Only a GeoPackage (.gpkg) holds several layers.")
    return chosen


def _write(
    connection: Connection,
    selections: list[Selection],
    aggregators: dict[str, Aggregator],
    path: Path,
    driver: str,
) -> dict[str, int]:
    first = selections[0]
    if driver == "CSV":
        return {first.layer: write_csv(connection, first, path)}
    if driver == "GTiff":
        from .rasters import write_geotiff

        return {first.layer: write_geotiff(connection, first, aggregators[first.layer], path)}
    counts = {each.layer: write_features(connection, each, path, driver) for each in selections}
    if driver == "GPKG":
        styled = styled_layers(connection, aggregators.values())
        write_styles([layer for layer in styled if layer.name in counts], path)
    return counts


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    try:
        with atomic_path(path) as draft:
            yield draft
    except OSError as error:
        raise DamagemapError(f"{path} cannot be written: {error.strerror or error}.") from error


def _require_known(kind: str, given: Sequence[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        choices = f"choose from {', '.join(known)}" if known else "there is none yet"
        raise DamagemapError(f"There is no {kind} {unknown[0]!r}: {choices}.")

"""Files for GIS tools and spreadsheets. The file's ending picks its format."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import get_args

from sqlalchemy import Connection, select, text

from damagemap.models import Box, Flag
from damagemap.models.geography import Precision
from damagemap.models.tables import events
from damagemap.models.tables import hazards as hazards_table

from ..core import Engine
from ..db.ddl import existing_layers
from ..layers.styles import styled_layers
from ..plugin.aggregators import Aggregator
from ..queries.filters import Filters
from ..queries.scope import resolve_scope
from ..util.atomic import atomic_path
from ..util.errors import DamagemapError, require_known
from ..util.periods import Time
from .qgis_project import write_project
from .selection import FINDINGS, REPORTS, RESULTS, Selection
from .sheets import write_csv, write_excel
from .vectors import STYLES_TABLE, write_features, write_geoparquet, write_styles

FORMATS = {
    ".gpkg": "GPKG",
    ".geojson": "GeoJSON",
    ".json": "GeoJSON",
    ".csv": "CSV",
    ".xlsx": "Excel",
    ".parquet": "GeoParquet",
    ".geoparquet": "GeoParquet",
    ".kml": "KML",
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".qgs": "QGIS",
}
CHOICES = {
    "severity": ("severe", "minor", "none", "unknown"),
    "precision": (*get_args(Precision), "unlocated"),
    "review": ("confirmed", "unreviewed"),
}
# Plugins add flags of their own.
FLAGS_IN_USE = "SELECT DISTINCT string_to_table(flags, ',') FROM damagemap.damage_reports"


def export(
    engine: Engine,
    path: Path | str,
    *,
    layers: Sequence[str] = (),
    event: str | None = None,
    box: Box | None = None,
    since: Time | str | None = None,
    until: Time | str | None = None,
    area: str | None = None,
    hazards: Sequence[str] = (),
    severities: Sequence[str] = (),
    flags: Sequence[str] = (),
    precisions: Sequence[str] = (),
    reviews: Sequence[str] = (),
) -> Mapping[str, int | None]:
    """Write a file, replacing any of that name once it is complete, and count each layer's rows.

    The default layer is `damage_reports`, or for a GeoTIFF the first raster; `all` names every
    one. Layers are recomputed for a period or an area, and the other filters pick rows.
    A project has no counts.
    """
    path = Path(path)
    driver = _driver(engine, path)
    picks = {"hazard": hazards, "severity": severities, "flag": flags}
    picks |= {"precision": precisions, "review": reviews}
    with engine.database.connect() as connection:
        names = _check_choices(connection, event, picks)
    bbox = box and ",".join(map(str, box.edges))
    filters = Filters.model_validate({"event": event, "bbox": bbox, **picks})
    is_scoped = (since, until, area) != (None, None, None)
    if driver == "QGIS" and (layers or is_scoped or filters != Filters(event=event)):
        raise DamagemapError("A project shows the live database, so it takes only --event.")
    if (driver == "GTiff" or area) and len(names) > 1:
        subject = "An area belongs to" if area else "A raster shows"
        raise DamagemapError(f"{subject} one event: choose --event from {', '.join(names)}.")
    needs_layers = (
        is_scoped or driver in ("QGIS", "GTiff") or set(layers) - {REPORTS, RESULTS, FINDINGS}
    )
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
        sources = engine.registry.place_sources.values()
        scopes = [
            resolve_scope(connection, engine.event(name), since, until, area, sources)
            for name in names
            if is_scoped
        ]
        selections = [Selection(connection, name, filters, scopes) for name in chosen]
        credits = engine.credits(event)
        credit = f"Places and streets: {'; '.join(credits)}"
        counts = _write(connection, selections, aggregators, draft, driver, credit)
        # A CSV file has no room for the credit that an area pack or a geocoder asks for.
        if driver == "CSV" and set(credits).difference(*(each.credits for each in sources)):
            path.with_suffix(".credits.txt").write_text(f"{credit}\n", encoding="utf-8")
        return counts


def _driver(engine: Engine, path: Path) -> str:
    require_known("file ending", [path.suffix.lower()], FORMATS)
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
    connection: Connection, event: str | None, picks: Mapping[str, Sequence[str]]
) -> list[str]:
    """Returns the events that they cover."""
    names = list(connection.scalars(select(events.c.name).order_by(events.c.name)))
    require_known("event", [] if event is None else [event], names)
    known_hazards = connection.scalars(select(hazards_table.c.name).order_by("name")).all()
    flags = {*Flag, "old_photo", *(connection.scalars(text(FLAGS_IN_USE)) if picks["flag"] else ())}
    known = {"hazard": [*known_hazards, "unknown"], "flag": sorted(flags), **CHOICES}
    for kind, given in picks.items():
        require_known(kind, given, known[kind])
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
    tables = [] if driver == "GTiff" else [RESULTS, FINDINGS]
    require_known(f"{driver} layer", chosen, offered + tables)
    if not chosen:
        raise DamagemapError("There is no raster layer yet: run some posts first.")
    if len(chosen) > 1 and driver not in ("GPKG", "Excel"):
        raise DamagemapError(
            "Only a GeoPackage (.gpkg) or a workbook (.xlsx) holds several layers."
        )
    return chosen


def _write(
    connection: Connection,
    selections: list[Selection],
    aggregators: dict[str, Aggregator],
    path: Path,
    driver: str,
    credits: str,
) -> dict[str, int]:
    first = selections[0]
    if driver == "CSV":
        return {first.layer: write_csv(first, path)}
    if driver == "Excel":
        return write_excel(selections, path, credits)
    if driver == "GeoParquet":
        return {first.layer: write_geoparquet(first, path, credits)}
    if driver == "GTiff":
        from .rasters import write_geotiff

        layer = aggregators[first.layer]
        return {first.layer: write_geotiff(connection, first, layer, path, credits)}
    counts = {each.layer: write_features(each, path, driver, credits) for each in selections}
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

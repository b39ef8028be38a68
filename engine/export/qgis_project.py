"""A QGIS project with every layer styled and set to refresh. It holds no password."""

from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection, text

from ..db.ddl import compose
from ..layers.styles import StyledLayer, styled_layers, templates
from ..plugin.aggregators import Aggregator

# The event's box or, without one, the middle nine tenths of its reports, in Web Mercator.
EXTENT = """
WITH corners AS (
    SELECT coalesce(
        (SELECT box FROM damagemap.events WHERE name = :event),
        (SELECT ARRAY[percentile_disc(0.05) WITHIN GROUP (ORDER BY ST_X(geom)),
                      percentile_disc(0.05) WITHIN GROUP (ORDER BY ST_Y(geom)),
                      percentile_disc(0.95) WITHIN GROUP (ORDER BY ST_X(geom)),
                      percentile_disc(0.95) WITHIN GROUP (ORDER BY ST_Y(geom))]
         FROM damagemap.damage_reports WHERE event = coalesce(:event, event)
         HAVING count(geom) > 0),
        '{-180, -60, 180, 75}'
    ) AS edges
)
SELECT ST_XMin(extent), ST_YMin(extent), ST_XMax(extent), ST_YMax(extent)
FROM corners, ST_Expand(ST_Transform(ST_MakeEnvelope(
    edges[1], least(greatest(edges[2], -85), 85), edges[3], least(greatest(edges[4], -85), 85), 4326
), 3857), 2000) extent
"""


def write_project(
    connection: Connection, path: Path, event: str | None, aggregators: Iterable[Aggregator]
) -> list[str]:
    """Returns the names of its layers."""
    # Points are listed, and so drawn, above polygons, and small polygons above large.
    order = ["Point", "MultiLineString", "Polygon", "MultiPolygon"]
    layers = sorted(styled_layers(connection, aggregators), key=lambda x: order.index(x.geometry))
    project = (
        templates(__package__)
        .get_template("project.qgs")
        .render(
            title=event or "damagemap",
            extent=connection.execute(text(EXTENT), {"event": event}).one(),
            layers=[(layer, _source(connection, layer, event)) for layer in layers],
        )
    )
    path.write_text(project, encoding="utf-8")
    return [layer.name for layer in layers]


def _source(connection: Connection, layer: StyledLayer, event: str | None) -> str:
    url = connection.engine.url
    address = {
        "dbname": url.database,
        "host": url.host or url.query.get("host"),
        "port": url.port,
        "sslmode": url.query.get("sslmode"),
    }
    pairs = " ".join(f"{name}={_quoted(str(value))}" for name, value in address.items() if value)
    subset = compose("event = {event}", event=event) if event else ""
    return (
        f"{pairs} key='id' srid=4326 type={layer.geometry} checkPrimaryKeyUnicity='0' "
        f'table="damagemap"."{layer.name}" (geom) sql={subset}'
    )


def _quoted(value: str) -> str:
    return "'{}'".format(value.replace("\\", "\\\\").replace("'", "\\'"))

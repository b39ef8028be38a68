"""QGIS styles, kept in `public.layer_styles`, where QGIS looks when a layer is added."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import jinja2
from psycopg.sql import Identifier
from sqlalchemy import Connection, select, text
from sqlalchemy.exc import DBAPIError

from damagemap.models.tables import damage_reports, hazards

from ..db.ddl import share_like_reports
from ..db.transactions import run_verbatim
from ..plugin.aggregators import Aggregator

# ColorBrewer's YlOrRd.
RAMP = ("#ffffb2", "#fecc5c", "#fd8d3c", "#f03b20", "#bd0026")
UNKNOWN_COLOUR = "#777777"
CLEAR = "0,0,0,0"
# Marks our rows. QGIS replaces it when someone saves over one, and that row is then theirs.
SIGNATURE = "Kept up to date by damagemap. Save changes under another name."

CREATE_STYLES = """
CREATE TABLE public.layer_styles (
    id serial PRIMARY KEY, f_table_catalog varchar, f_table_schema varchar, f_table_name varchar,
    f_geometry_column varchar, stylename text, styleqml xml, stylesld xml, useasdefault boolean,
    description text, owner varchar(63) DEFAULT CURRENT_USER, ui xml,
    update_time timestamp DEFAULT CURRENT_TIMESTAMP, type varchar
)
"""
# Supabase gives its web API's roles every new table of `public`, and a style can hold Python code.
WEB_WRITERS = """
SELECT DISTINCT grantee::regrole::text FROM pg_class, aclexplode(relacl)
WHERE oid = 'public.layer_styles'::regclass AND pg_has_role(relowner, 'USAGE')
  AND grantee::regrole::text IN ('anon', 'authenticated') AND privilege_type <> 'SELECT'
"""
OF_LAYER = """
f_table_catalog = current_database() AND f_table_schema = 'damagemap' AND f_table_name = :layer
"""
UPDATE_STYLE = f"""
UPDATE public.layer_styles SET styleqml = CAST(:qml AS xml)
WHERE {OF_LAYER} AND description = :signature AND styleqml::text <> CAST(:qml AS xml)::text
"""
INSERT_STYLE = f"""
INSERT INTO public.layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column,
                                 stylename, styleqml, useasdefault, description)
SELECT current_database(), 'damagemap', :name, 'geom', 'damagemap', CAST(:qml AS xml),
       NOT EXISTS (SELECT FROM public.layer_styles WHERE {OF_LAYER} AND useasdefault), :signature
WHERE NOT EXISTS (SELECT FROM public.layer_styles WHERE {OF_LAYER} AND stylename = 'damagemap')
"""


class Rule(NamedTuple):
    label: str
    condition: str
    colour: str | None
    """None is drawn as unknown."""


class StyledLayer(NamedTuple):
    name: str
    geometry: str
    visible: bool
    style: str
    """The XML that goes inside a style file's or a project layer's element."""


@cache
def templates(package: str = __package__) -> jinja2.Environment:
    loader = jinja2.PackageLoader(package)
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)


def styled_layers(connection: Connection, aggregators: Iterable[Aggregator]) -> list[StyledLayer]:
    """The reports, then each aggregator that has a geometry."""
    colours = connection.execute(select(hazards.c.name, hazards.c.colour).order_by(hazards.c.name))
    rules = [
        Rule(name, "hazard = '{}'".format(name.replace("'", "''")), colour or UNKNOWN_COLOUR)
        for name, colour in colours
    ]
    rules.append(Rule("hazard not known", "ELSE", UNKNOWN_COLOUR))
    styled = [StyledLayer(damage_reports.name, "Point", True, _render("reports", rules))]
    for each in aggregators:
        if each.geometry:
            rules = _classes(each) or [Rule(each.name, "TRUE", RAMP[2])]
            style = _render(
                "shaded", rules, geometry=each.geometry, outlined=not each.pixel_degrees
            )
            visible = not each.shading or each.shading.visible
            styled.append(StyledLayer(each.name, each.geometry, visible, style))
    return styled


def style_file(layer: StyledLayer) -> str:
    return templates().get_template("style.qml").render(layer=layer)


def publish_styles(connection: Connection, aggregators: Iterable[Aggregator]) -> None:
    """Add or update our own rows. Where the table is closed to us, the project file has them."""
    rows = [
        {"layer": each.name, "name": each.name, "qml": style_file(each), "signature": SIGNATURE}
        for each in styled_layers(connection, aggregators)
    ]
    try:
        with connection.begin_nested():
            if not connection.scalar(text("SELECT to_regclass('public.layer_styles')")):
                run_verbatim(connection, CREATE_STYLES)
                share_like_reports(connection, Identifier("public", "layer_styles"))
            for role in connection.scalars(text(WEB_WRITERS)).all():
                run_verbatim(connection, f"REVOKE ALL ON public.layer_styles FROM {role}")
            connection.execute(text(UPDATE_STYLE), rows)
            connection.execute(text(INSERT_STYLE), rows)
    except DBAPIError as error:
        if error.connection_invalidated:
            raise


def _classes(aggregator: Aggregator) -> list[Rule]:
    if not (shading := aggregator.shading):
        return []
    column, breaks = f'"{shading.column}"', sorted(shading.breaks)
    classes = [
        (f"under {breaks[0]:g}", f"{column} < {breaks[0]}"),
        *((f"{a:g} to {b:g}", f"{column} >= {a} AND {column} < {b}") for a, b in pairwise(breaks)),
        (f"{breaks[-1]:g} or more", f"{column} >= {breaks[-1]}"),
    ]
    rules = [Rule("unknown", f"{column} IS NULL", None)]
    if "Polygon" in str(aggregator.geometry):
        rules.append(Rule("none reported", f"{column} = 0", CLEAR))
        classes = [(label, f"{condition} AND {column} <> 0") for label, condition in classes]
    return [
        *rules,
        *(
            Rule(f"{shading.column} {label}", condition, RAMP[round(step * 4 / len(breaks))])
            for step, (label, condition) in enumerate(classes)
        ),
    ]


def _render(template: str, rules: Sequence[Rule], **context: object) -> str:
    return templates().get_template(f"{template}.xml").render(rules=rules, **context)

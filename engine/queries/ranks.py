"""The ranked incidents and places. Filters choose among them, and leave their ranks as they are."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from .filters import Filters
from .rows import by_id, has_layer, rows


class Ranking(Filters):
    limit: int = Field(default=50, ge=1, le=1000)


class PlaceRanking(Ranking):
    kind: Literal["locality", "county", "state"] | None = None


class Ranked(BaseModel):
    id: int
    rank: int | None
    reports: int
    matching: int | None = Field(description="Its reports that match the filters, if any is set.")
    witnesses: int
    needs_help: int = Field(description="Its calls for help that are not resolved.")
    damage_types: str | None
    first_at: datetime | None
    last_at: datetime | None
    longitude: float
    latitude: float
    radius_m: float


class Incident(Ranked):
    confirmed: int
    hazard: str | None
    severity: str | None
    place_name: str | None
    top_report_id: int
    text: str = Field(description="Of its best report.")


class RankedPlace(Ranked):
    """A row of `damage_places`."""

    place_key: str
    name: str
    kind: str
    county: str | None
    state: str | None
    population: int | None
    basis: str
    severe: int
    casualties: int
    water_depth_m: float | None


def _matching_members(filters: Filters) -> str:
    """Of the incident `i`."""
    return f"""(
        SELECT count(*) FROM unnest(string_to_array(i.report_ids, ',')::integer[]) member,
             LATERAL {by_id("damage_reports", "member")} report
        WHERE {filters.where}
    )"""


def incident_matches(filters: Filters) -> str:
    return f"{_matching_members(filters)} > 0" if filters.is_narrowed else "true"


def top_incidents(connection: Connection, ranking: Ranking) -> list[Incident]:
    if not has_layer(connection, "incidents"):
        return []
    query = f"""
        SELECT i.*, ST_X(i.geom) AS longitude, ST_Y(i.geom) AS latitude, r.text,
               {_matching_members(ranking) if ranking.is_narrowed else "NULL"} AS matching
        FROM (SELECT * FROM damagemap.incidents WHERE event = :event ORDER BY rank OFFSET 0) i,
             LATERAL (SELECT text FROM damagemap.damage_reports WHERE id = top_report_id OFFSET 0) r
        WHERE {incident_matches(ranking)} LIMIT :limit"""
    return [Incident(**row) for row in rows(connection, query, **ranking.values)]


def top_places(connection: Connection, ranking: PlaceRanking) -> list[RankedPlace]:
    if not has_layer(connection, "damage_places"):
        return []
    matching = "CROSS JOIN (SELECT NULL AS matching) unfiltered"
    if ranking.is_narrowed:
        matching = f"""JOIN (
            SELECT place_key, count(*) AS matching
            FROM (SELECT id FROM damagemap.damage_reports WHERE {ranking.where}) r,
                 LATERAL {by_id("layer_posts", "r.id")} p,
                 unnest(ARRAY[locality_key, county_key, state_key]) place_key
            GROUP BY 1
        ) filtered USING (place_key)"""
    query = f"""
        SELECT p.*, ST_X(geom) AS longitude, ST_Y(geom) AS latitude, matching
        FROM damagemap.damage_places p {matching}
        WHERE event = :event AND kind = coalesce(CAST(:kind AS text), kind)
        ORDER BY rank NULLS LAST, score DESC, name, id LIMIT :limit"""
    return [RankedPlace(**row) for row in rows(connection, query, **ranking.values)]

"""The posts that the report quotes: calls for help, and the top incidents' evidence."""

from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from ..photos.store import PhotoStore
from ..queries.evidence import photo_jpeg
from ..queries.redaction import LINK_OR_MENTION
from ..queries.rows import has_layer, rows
from ..queries.scope import Scope
from ..util.errors import NotFoundError
from .counts import IS_OUTSIDE
from .wording import distance, quotable

Lead = dict[str, Any]
INCIDENTS = 8
PHOTO_SIDE = 480
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
CENTRAL_M = 300

_CALLS = f"""
    SELECT r.id, r.created_at, r.text, r.url, r.flags, r.review, r.help_status, r.water_depth_m,
           r.place_name, coalesce(r.locality, r.county, r.state, r.country) AS town,
           (SELECT name FROM damagemap.places WHERE key = neighbourhood_key) AS neighbourhood,
           weight = 1 AS is_first_hand, longitude, latitude, radius_m, {IS_OUTSIDE} AS is_outside,
           created_at < :start AS is_earlier
    FROM (
        SELECT id AS post_id, longitude, latitude, radius_m, weight, neighbourhood_key
        FROM damagemap.layer_posts WHERE is_report AND needs_help IS NOT NULL
    ) calls, LATERAL (SELECT * FROM damagemap."damage_reports" WHERE id = post_id OFFSET 0) r
    WHERE help_status IS NOT NULL
    ORDER BY help_status, is_outside, weight DESC, created_at DESC NULLS LAST, id"""
_MAY_BE_IN_AREA = """
    SELECT id FROM damagemap.layer_posts
    WHERE is_report AND needs_help AND (radius_m IS NULL OR radius_m > 1000
        AND NOT damagemap.lies_outside(CAST(:edge AS geometry), longitude, latitude, radius_m))"""
_INCIDENTS = f"""
    SELECT i.*, ST_X(i.geom) AS longitude, ST_Y(i.geom) AS latitude, town.*
    FROM (SELECT * FROM {{layer}} i ORDER BY rank LIMIT {INCIDENTS}) i
    LEFT JOIN LATERAL (
        SELECT ST_Distance(l.geom::geography, i.geom::geography) AS from_centre_m,
               degrees(ST_Azimuth(l.geom::geography, i.geom::geography)) AS bearing
        FROM damagemap.posts p JOIN damagemap.places l ON l.key = p.locality_key
        WHERE p.id = i.first_report_id AND l.name = i.place_name
    ) town ON true
    ORDER BY rank"""
_EVIDENCE = """
    SELECT r.*, (
        SELECT ph.id FROM damagemap.outcomes o JOIN damagemap.photos ph ON ph.id = o.photo_id
        WHERE o.post_id = r.id AND NOT ph.evicted AND EXISTS (
            SELECT FROM damagemap.findings f
            WHERE f.photo_id = ph.id AND f.severity IS DISTINCT FROM 'none')
    ) AS photo_id
    FROM string_to_table(:ids, ',') member,
         LATERAL (SELECT * FROM damagemap.damage_reports WHERE id = CAST(member AS int) OFFSET 0) r
    ORDER BY damagemap.witness_weight(review, flags) DESC, review, id = :top DESC,
             severity DESC NULLS LAST, probability DESC NULLS LAST, id"""


def calls_for_help(connection: Connection, scope: Scope) -> tuple[list[Lead], dict[str, int]]:
    """The unresolved calls, however old or badly placed, and counts of the others.

    The same words from the same place are one entry, with the number of its `posts`.
    """
    ever = replace(scope, since=None, until=None)
    everyone = ever.everywhere().rows(connection, _CALLS, start=scope.since)
    inside, maybe = {call["id"] for call in everyone}, set()
    if scope.area:
        inside = {call["id"] for call in ever.rows(connection, _CALLS, start=None)}
        found = ever.everywhere().rows(connection, _MAY_BE_IN_AREA, edge=scope.found["outline"])
        maybe = {row["id"] for row in found} - inside
    listed: dict[object, Lead] = {}
    left_out = dict.fromkeys(("elsewhere", "later", "resolved"), 0)
    for call in sorted(everyone, key=lambda call: (call["help_status"], call["id"] in maybe)):
        is_later = scope.until and call["created_at"] and call["created_at"] >= scope.until
        if call["help_status"] == "resolved":
            left_out["resolved"] += call["id"] in inside and not (is_later or call["is_earlier"])
        elif call["id"] not in inside and call["id"] not in maybe:
            left_out["elsewhere"] += 1
        elif is_later:
            left_out["later"] += 1
        else:
            quote = quotable(call["text"])
            # Quotes leave out phone numbers, which may be all that tells two callers apart.
            words = (quote or call["id"], _digits(call["text"]))
            same = (words, call["longitude"], call["latitude"], call["help_status"])
            first = {**call, "quote": quote, "posts": 0, "is_unsure": call["id"] in maybe}
            listed.setdefault(same, first)["posts"] += 1
    return list(listed.values()), left_out


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, LINK_OR_MENTION.sub("", text)))


def top_incidents(
    connection: Connection, scope: Scope, photos: PhotoStore, calls: list[Lead]
) -> list[Lead]:
    """Each with its best photo and best post. Nothing is quoted twice in the report."""
    if not has_layer(connection, "incidents"):
        return []
    quoted = {call["quote"] for call in calls}
    query = _INCIDENTS.format(layer=scope.layer("incidents"))
    incidents = []
    for row in rows(connection, query, **scope.values):
        evidence = rows(connection, _EVIDENCE, ids=row["report_ids"], top=row["top_report_id"])
        incident = {**row, "direction": _direction(row), "photo": None, "post": None}
        if pictured := next((each for each in evidence if each["photo_id"]), None):
            with suppress(NotFoundError):
                jpeg = photo_jpeg(connection, photos, pictured["photo_id"], PHOTO_SIDE)
                incident["photo"] = {**pictured, "base64": b64encode(jpeg).decode()}
        for post in evidence:
            if (quote := quotable(post["text"])) and quote not in quoted:
                incident["post"] = {**post, "quote": quote}
                quoted.add(quote)
                break
        incidents.append(incident)
    return incidents


def _direction(incident: Any) -> str | None:
    """Tells apart the incidents of a town whose neighbourhoods have no names."""
    if (metres := incident["from_centre_m"]) is None:
        return None
    if metres < CENTRAL_M:
        return "town centre"
    return f"{distance(metres)} {COMPASS[round(incident['bearing'] / 45) % 8]} of the centre"

"""Writes all that was learned about a batch, and merges it, in the caller's transaction."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.postgresql import insert

from damagemap.models import Finding, tables
from damagemap.models.record import storable

from ..db.results import merge
from ..db.transactions import any_of, copy_rows
from ..photos.overlay import heatmap_png
from ..places.chooser import Placement
from ..places.locations import write_locations
from ..plugin.analyzers import Analyzer, Medium
from ..plugin.validation import Answer
from ..util.errors import PluginError
from .batch import SUBJECT_COLUMN, Batch
from .features import store_features

FINDING_COLUMNS = (
    "analyzer_id", "analyzer", "hazard", "other_hazards", "damage_type", "severity",
    "probability", "dav", "water_depth_m", "flags", "evidence", "heatmap",
)  # fmt: skip
NOTE_UNLOCATABLE = text("""
    INSERT INTO damagemap.outcomes (post_id, event_id, status, location_error)
    SELECT p.id, e.id, 'failed', :error
    FROM damagemap.posts p JOIN damagemap.events e ON e.name = p.event WHERE p.id = :id
    ON CONFLICT (post_id) DO UPDATE SET location_error = excluded.location_error
""")
# Each copy of a photo takes the earliest time of its group, and gives back the reports that
# this makes old.
NOTE_FIRST_SEEN = text("""
    WITH sightings AS (
        SELECT copy_group, min(created_at) AS seen_at
        FROM damagemap.posts
        JOIN damagemap.post_photos pp ON pp.post_id = posts.id
        JOIN damagemap.photo_links l ON l.id = pp.link_id
        JOIN damagemap.photos ON photos.id = l.photo_id
        WHERE posts.id = ANY (CAST(:ids AS int[])) GROUP BY copy_group
    ), earliest AS (
        SELECT copy_group, least(seen_at, (
            SELECT min(first_seen_at) FROM damagemap.photos WHERE copy_group = s.copy_group
        )) AS seen_at
        FROM sightings s
    ), changed AS (
        UPDATE damagemap.photos p SET first_seen_at = e.seen_at FROM earliest e
        WHERE p.copy_group = e.copy_group AND p.first_seen_at IS DISTINCT FROM e.seen_at
        RETURNING p.id, p.first_seen_at
    )
    SELECT r.id FROM changed c
    JOIN damagemap.photo_links l ON l.photo_id = c.id
    JOIN damagemap.post_photos pp ON pp.link_id = l.id
    JOIN damagemap.damage_reports r ON r.id = pp.post_id
    JOIN damagemap.events e ON e.name = r.event
    WHERE coalesce(r.flags, '') NOT LIKE '%old_photo%'
      AND c.first_seen_at < damagemap.old_before(e.starts_at, r.created_at)
""")
CARRIERS = text("""
    SELECT o.post_id FROM damagemap.photo_links l
    JOIN damagemap.post_photos pp ON pp.link_id = l.id
    JOIN damagemap.outcomes o ON o.post_id = pp.post_id
    WHERE l.photo_id = ANY (CAST(:ids AS int[]))
""")


@dataclass(frozen=True)
class Analysis:
    analyzer: Analyzer
    version_id: int
    answers: Mapping[int, Answer]
    languages: Mapping[int, str | None] = field(default_factory=dict)


@dataclass
class Results:
    locations: dict[int, Placement | PluginError] = field(default_factory=dict)
    analyses: list[Analysis] = field(default_factory=list)
    unfinished: set[int] = field(default_factory=set)
    """Posts that a later run must look at again."""
    deferred: set[int] = field(default_factory=set)
    """Those of them that await evidence which decides nothing."""


def record(
    connection: Connection, batch: Batch, results: Results, plan: str, located_with: str
) -> None:
    current = _still_current(connection, batch)
    post_ids = current["text"]
    for analysis in results.analyses:
        _record_analysis(connection, batch, analysis, current[analysis.analyzer.medium])
    store_features(connection, {id: batch.new_features[id] for id in current["image"]})
    _record_locations(
        connection, {id: at for id, at in results.locations.items() if id in post_ids}
    )
    touched = _others_touched(connection, batch, results) if current["image"] else set()
    merge(connection, post_ids - results.unfinished, plan, located_with)
    # A photo that is yet to come may say where the post is.
    merge(connection, post_ids & results.unfinished, "", "")
    merge(connection, touched - post_ids)


def _still_current(connection: Connection, batch: Batch) -> dict[Medium, set[int]]:
    """Leaves out whatever was purged, or changed by its source, while it was being analyzed."""
    posts, photos = tables.posts.c, tables.photos.c
    now = connection.execute(select(posts.id, posts.revision).where(any_of(posts.id, batch.rows)))
    kept = select(photos.id).where(any_of(photos.id, batch.subjects["image"].by_id))
    return {
        "text": {id for id, revision in now if revision == batch.rows[id].revision},
        "image": set(connection.scalars(kept)),
    }


def _record_analysis(
    connection: Connection, batch: Batch, analysis: Analysis, current: Collection[int]
) -> None:
    analyzer, version_id = analysis.analyzer, analysis.version_id
    column = SUBJECT_COLUMN[analyzer.medium]
    answers = {id: answer for id, answer in analysis.answers.items() if id in current}
    done = {id: answer for id, answer in answers.items() if isinstance(answer, list)}
    versions = select(tables.analyzers.c.id).where(tables.analyzers.c.name == analyzer.name)
    for table in (tables.analyses, tables.findings):
        # A new result replaces every older one, but a failure replaces only itself.
        replaced = table.c.analyzer_id.in_(versions) & any_of(table.c[column], done)
        connection.execute(table.delete().where(replaced))
        if failed := answers.keys() - done.keys():
            repeated = (table.c.analyzer_id == version_id) & any_of(table.c[column], failed)
            connection.execute(table.delete().where(repeated))

    attempts = batch.subjects[analyzer.medium].attempts
    copy_rows(
        connection,
        tables.analyses,
        (column, "analyzer_id", "attempts", "status", "error", "score", "language"),
        (
            (
                id,
                version_id,
                attempts.get((id, version_id), 0) + 1,
                *_analysis_status(answer),
                analysis.languages.get(id),
            )
            for id, answer in answers.items()
        ),
    )
    kept = [(id, each) for id, found in done.items() for each in found if _worth_keeping(each)]
    _add_vocabulary(connection, [finding for _, finding in kept])
    rows = ((id, version_id, analyzer.name, *_values(finding)) for id, finding in kept)
    copy_rows(connection, tables.findings, (column, *FINDING_COLUMNS), rows)


def _analysis_status(answer: Answer) -> tuple[str, object, float | None]:
    if isinstance(answer, PluginError):
        return "failed", storable(str(answer)), None
    scores = [finding.probability for finding in answer if finding.probability is not None]
    return "done", None, max(scores, default=None)


def _worth_keeping(finding: Finding) -> bool:
    """The score of a finding that says nothing else is kept on its analysis."""
    return finding.is_damage or finding.dav is not None or finding.heatmap is not None


def _values(finding: Finding) -> tuple[Any, ...]:
    return (
        finding.hazard,
        list(finding.other_hazards),
        finding.damage_type,
        finding.severity,
        finding.probability,
        finding.dav,
        finding.water_depth_m,
        list(finding.flags),
        finding.evidence,
        finding.heatmap and heatmap_png(finding.heatmap),
    )


def _add_vocabulary(connection: Connection, found: Sequence[Finding]) -> None:
    for table, attribute in ((tables.hazards, "hazard"), (tables.damage_types, "damage_type")):
        if names := {getattr(finding, attribute) for finding in found} - {None}:
            rows = [{"name": name} for name in names]
            connection.execute(insert(table).on_conflict_do_nothing(), rows)


def _record_locations(
    connection: Connection, locations: Mapping[int, Placement | PluginError]
) -> None:
    if not locations:
        return
    write_locations(connection, {id: _columns(found) for id, found in locations.items()})
    outcomes = tables.outcomes
    cleared = outcomes.update().where(outcomes.c.location_error.is_not(None))
    connection.execute(
        cleared.where(any_of(outcomes.c.post_id, locations)), {"location_error": None}
    )
    if failures := [
        {"id": id, "error": storable(str(error))}
        for id, error in locations.items()
        if isinstance(error, PluginError)
    ]:
        connection.execute(NOTE_UNLOCATABLE, failures)


def _columns(found: Placement | PluginError) -> dict[str, Any]:
    if isinstance(found, PluginError):
        return {}
    return {
        "unplaced_address": found.unplaced_address,
        **(vars(found.location) if found.location else {}),
    }


def _others_touched(connection: Connection, batch: Batch, results: Results) -> set[int]:
    """Finished posts, of any event, that share a photo whose findings or age have changed."""
    analyzed = {
        id for each in results.analyses if each.analyzer.medium == "image" for id in each.answers
    }
    aged = connection.scalars(NOTE_FIRST_SEEN, {"ids": list(batch.links)})
    return {*aged, *connection.scalars(CARRIERS, {"ids": list(analyzed)})}

"""Takes an event's pending posts through fetching, locating, analysis and the merge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import text

from damagemap.models import Event

from ..database.connection import survives_restart
from ..database.writing import writing
from ..errors import DamagemapError, PluginError
from ..overlap import overlapped
from ..photos.links import LinkResolver
from ..photos.photo import Photo
from ..places.locating import Locating
from .batch import Batch, Subjects, post_from, read_batch
from .checking import analyze_checked, load_checked
from .plan import enable, plan_fingerprint
from .recording import Analysis, Results, record
from .steps import Step

if TYPE_CHECKING:
    from ..core import Engine

BATCH_POSTS = 2000
BATCH_PHOTOS = 64
PENDING = text("""
    SELECT p.id, coalesce(carried.photos, 0)
    FROM damagemap.posts p
    JOIN damagemap.events e ON e.name = p.event
    LEFT JOIN damagemap.outcomes o ON o.post_id = p.id
    LEFT JOIN (SELECT post_id, count(*) AS photos FROM damagemap.post_photos GROUP BY 1) carried
        ON carried.post_id = p.id
    WHERE p.event = :event AND o.plan IS DISTINCT FROM :plan
    ORDER BY CASE ST_Intersects(e.area, p.geom) WHEN true THEN 0 WHEN false THEN 2 ELSE 1 END,
             p.created_at DESC NULLS LAST, p.id
""")


@dataclass
class Work:
    """What one pass did."""

    analyzed: Counter[str] = field(default_factory=Counter)
    """How many texts or photos each analyzer was given."""
    problems: dict[str, str] = field(default_factory=dict)
    """The first fault of each plugin that had one."""


class Pipeline:
    """One pass over one event. Any batch may be repeated, here or on another machine."""

    def __init__(
        self,
        engine: Engine,
        event: Event,
        steps: Sequence[Step],
        offline: bool,
        required_fingerprint: str | None = None,
    ) -> None:
        self.event, self.work = event, Work()
        self._database, self._store = engine.database, engine.photo_store
        self._steps = steps
        self._loaded: dict[str, bool] = {}
        self._failed_now: set[tuple[int, int]] = set()
        self._locating = Locating(self._database, event, engine.registry.locators)
        self.fingerprint = plan_fingerprint(event, steps, self._locating.fingerprint)
        if required_fingerprint not in (None, self.fingerprint):
            raise DamagemapError(
                "This machine's plugins, weights or settings differ from those of the run: "
                "install the same ones."
            )
        self.links = LinkResolver(
            self._database, self._store, event, offline, engine.config.allow_private_hosts
        )
        with writing(self._database) as connection:
            self._version_ids = enable(connection, event, steps)

    @property
    def unloadable(self) -> list[str]:
        return [name for name, loaded in self._loaded.items() if not loaded]

    def close(self) -> None:
        self.links.close()

    def pending(self) -> list[np.ndarray]:
        """Batches of post ids: those in the event's area first, and the newest first."""
        with self._database.connect() as connection:
            rows = connection.execute(
                PENDING.execution_options(yield_per=10_000),
                {"event": self.event.name, "plan": self.fingerprint},
            )
            return [np.array(batch, np.int32) for batch in _batches(rows)]

    def process(self, batches: Iterable[Sequence[int]]) -> Iterator[int]:
        """Commit each batch while the next one's photos arrive, and yield its size."""
        for post_ids, arrived in overlapped(lambda ids: (ids, self.links.resolve(ids)), batches):
            batch = self._read(post_ids, arrived)
            self._commit(batch, self._analyze(batch), evict=bool(arrived))
            yield len(post_ids)

    def fail(self, post_ids: Sequence[int], cause: str) -> None:
        """Record as failed whatever the deciders have yet to do for these posts."""
        batch, results = self._read(post_ids, {}), Results(unfinished=set(post_ids))
        for analyzer in (step.analyzer for step in self._steps if step.decides):
            version = self._version_ids[analyzer.name]
            due = batch.subjects[analyzer.medium].due(version)
            results.analyses.append(
                Analysis(analyzer, version, dict.fromkeys(due, PluginError(cause)))
            )
        self._commit(batch, results, evict=False)

    @survives_restart
    def _read(self, post_ids: Sequence[int], arrived: dict[str, Photo]) -> Batch:
        def photo_for(sha256: str, link: str) -> Photo:
            return arrived.get(sha256) or self.links.stored_photo(sha256, link)

        with self._database.connect() as connection:
            return read_batch(connection, post_ids, self._version_ids.values(), photo_for)

    @survives_restart
    def _commit(self, batch: Batch, results: Results, evict: bool) -> None:
        with writing(self._database) as connection:
            record(connection, batch, results, self.fingerprint, self._locating.fingerprint)
            if evict:
                self._store.evict(connection)

    def _analyze(self, batch: Batch) -> Results:
        results = Results(unfinished={id for id in batch.links if batch.awaits_photo(id)})
        self._locate(batch, results)
        waiting: dict[str, set[int]] = {"text": results.unfinished, "image": set()}
        for step in self._steps:
            medium = step.analyzer.medium
            waiting[medium] |= self._run(step, batch.subjects[medium], results)
        results.unfinished.update(
            post_id
            for post_id, links in batch.links.items()
            if any(link.photo_id in waiting["image"] for link in links)
        )
        return results

    @survives_restart
    def _locate(self, batch: Batch, results: Results) -> None:
        fingerprint = self._locating.fingerprint
        due = [id for id, row in batch.rows.items() if row.located_with != fingerprint]
        found = self._locating.locate(
            [post_from(batch.rows[id]) for id in due], list(map(batch.photo_points, due))
        )
        for post_id, location in zip(due, found, strict=True):
            results.locations[post_id] = location
            if isinstance(location, PluginError):
                results.unfinished.add(post_id)
                self.work.problems.setdefault("locators", str(location))

    def _run(self, step: Step, subjects: Subjects, results: Results) -> set[int]:
        """Analyze what the step has yet to see, and give the subjects left for a later run."""
        analyzer, version = step.analyzer, self._version_ids[step.analyzer.name]
        due = subjects.due(version)
        if step.only_on_damage:
            deciders = [self._version_ids[s.analyzer.name] for s in self._steps if s.decides]
            due = [id for id in due if any((id, each) in subjects.damaged for each in deciders)]
        waiting = {id for id in due if (id, version) in self._failed_now}
        now = [id for id in due if id not in waiting]
        if not now or not self._load(step):
            return set(due)
        answers = analyze_checked(analyzer, [subjects.by_id[id] for id in now])
        results.analyses.append(Analysis(analyzer, version, dict(zip(now, answers, strict=True))))
        self.work.analyzed[analyzer.name] += len(now)
        for id, answer in zip(now, answers, strict=True):
            if isinstance(answer, PluginError):
                self.work.problems.setdefault(analyzer.name, str(answer))
                waiting.add(id)
                if analyzer.medium == "image":
                    self._failed_now.add((id, version))
            elif any(finding.is_damage for finding in answer):
                subjects.damaged.add((id, version))
        return waiting

    def _load(self, step: Step) -> bool:
        name = step.analyzer.name
        if name not in self._loaded:
            try:
                load_checked(step.analyzer)
                self._loaded[name] = True
            except PluginError as error:
                self._loaded[name] = False
                self.work.problems[name] = f"{error}; its work stays pending"
        return self._loaded[name]


def _batches(rows: Iterable[Sequence[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    photos = 0
    for post_id, carried in rows:
        batch.append(post_id)
        photos += carried
        if len(batch) == BATCH_POSTS or photos >= BATCH_PHOTOS:
            yield batch
            batch, photos = [], 0
    if batch:
        yield batch

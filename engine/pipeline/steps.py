"""The steps, in order: ingest, place statistics, fetch, analyze, locate, record, aggregate."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import sqlalchemy

from damagemap.models import Event, Flag

from ..db import queue
from ..db.connection import retry_on_disconnect
from ..db.posts import post_from
from ..db.transactions import session_lock, write_transaction
from ..ingest.intake import Intake
from ..ingest.store import Storable, store
from ..photos.links import LinkResolver
from ..photos.photo import Photo
from ..places.chooser import Placement
from ..places.locate import LocateStep
from ..places.place_store import PlaceStore
from ..plugin.enabled import EnabledAnalyzer
from ..plugin.hazards import Hazard
from ..util.errors import PluginError
from ..util.prefetch import prefetch
from ..util.progress import Progress
from .analyze import AnalyzeStep, Work
from .batch import Batch, read_batch
from .event_hazards import update_observed_hazards
from .record import Results, record
from .summary import Summary, summarize

Batches = Iterable[Sequence[int]]
Dispatch = Callable[["Pipeline", Batches], Iterator[int]]
"""Has batches processed elsewhere, and yields the size of each as it ends."""


class Pipeline:
    """One pass over one event. Any batch may be repeated, here or on another machine."""

    def __init__(
        self,
        database: sqlalchemy.Engine,
        event: Event,
        links: LinkResolver,
        locate_step: LocateStep,
        places: PlaceStore,
        analyzers: Sequence[EnabledAnalyzer],
        hazards: Collection[Hazard],
        dispatch: Dispatch | None = None,
    ) -> None:
        self.database, self.event, self.links, self.work = database, event, links, Work()
        self._locate_step, self._places, self._analyzers = locate_step, places, analyzers
        self._hazards, self._dispatch = hazards, dispatch or Pipeline.process
        self.fingerprint = queue.plan_fingerprint(event, analyzers, locate_step.fingerprint)
        self._version_ids: dict[str, int] = {}
        self.analyze_step = AnalyzeStep(analyzers, self._version_ids, self.work)

    def run(
        self,
        records: Iterable[Storable],
        aggregate: Callable[[Event], Iterable[PluginError]],
        progress: Progress,
    ) -> Summary:
        intake = store(self.database, self.event, records, progress)  # 1. Ingest
        return self.finish(intake, aggregate, progress)

    def finish(
        self,
        intake: Intake,
        aggregate: Callable[[Event], Iterable[PluginError]],
        progress: Progress,
    ) -> Summary:
        """The steps that follow the storing."""
        self.process_pending(progress)  # 2 to 6
        progress("Aggregating", 0, None)
        self.work.problems |= {str(e): str(e) for e in aggregate(self.event)}  # 7. Aggregate
        return summarize(self.database, self.event, intake, self.work)

    def process_pending(self, progress: Progress) -> None:
        self.links.store.remove_discarded(self.database)
        with session_lock(self.database, f"analyze {self.event.name}"):
            self.start()
            pending = queue.pending_batches(self.database, self.event, self.fingerprint)
            done, total = 0, sum(map(len, pending))
            progress("Analyzing", done, total)
            for size in self._dispatch(self, (batch.tolist() for batch in pending)):
                done += size
                progress("Analyzing", done, total)
            update_observed_hazards(self.database, self.event, self._hazards)

    def start(self) -> None:
        self._locate_step.update_statistics()  # 2. Place statistics
        with write_transaction(self.database) as connection:
            self._version_ids |= queue.enable(connection, self.event, self._analyzers)

    def process(self, batches: Batches) -> Iterator[int]:
        """Commit each batch while the next one's photos arrive, and yield its size."""
        fetched = prefetch(lambda ids: (ids, self.links.resolve(ids)), batches)  # 3. Fetch
        for post_ids, photos in fetched:
            batch = self._read(post_ids, photos)
            results = Results(unfinished={id for id in batch.links if batch.awaits_photo(id)})
            self.analyze_step.analyze(batch, results)  # 4. Analyze
            second_hand = self.analyze_step.second_hand_posts(batch)
            self._locate(batch, results, second_hand)  # 5. Locate
            self._record(batch, results, evict=bool(photos))  # 6. Record
            yield len(post_ids)

    def relocate(self, progress: Progress) -> None:
        """Locate again the posts that need it, and leave their analyses as they are."""
        with session_lock(self.database, f"analyze {self.event.name}"):
            self._locate_step.update_statistics()
            batches = queue.pending_batches(self.database, self.event, plan="relocating")
            for done, post_ids in enumerate(batches):
                progress("Locating", done, len(batches))
                batch = self._read(post_ids.tolist(), {})
                results = Results(unfinished={id for id in batch.links if batch.awaits_photo(id)})
                flagged = {id for id, row in batch.rows.items() if Flag.SECOND_HAND in row.flags}
                self._locate(batch, results, flagged)
                with write_transaction(self.database) as connection:
                    record(connection, batch, results, "", self._locate_step.fingerprint)

    def fail(self, post_ids: Sequence[int], cause: str) -> None:
        batch = self._read(post_ids, {})
        self._record(batch, self.analyze_step.fail(batch, cause), evict=False)

    def close(self) -> None:
        self.links.close()

    @retry_on_disconnect
    def _read(self, post_ids: Sequence[int], fetched: dict[str, Photo]) -> Batch:
        def photo_for(sha256: str, link: str) -> Photo:
            return fetched.get(sha256) or self.links.stored_photo(sha256, link)

        with self.database.connect() as connection:
            return read_batch(connection, post_ids, self._version_ids.values(), photo_for)

    @retry_on_disconnect
    def _locate(self, batch: Batch, results: Results, second_hand: Collection[int]) -> None:
        for id, row in batch.rows.items():
            # Whether its sender's position stands depends on the findings, which may be new.
            has_sender = row.longitude is not None or row.platform_box or row.platform_place
            if has_sender or row.located_with != self._locate_step.fingerprint:
                found = self._locate_step.locate(
                    post_from(row), batch.photo_points(id), id in second_hand
                )
                results.locations[id] = found
                if isinstance(found, PluginError):
                    results.unfinished.add(id)
                    self.work.problems.setdefault("locators", str(found))
                elif found.postponed:
                    results.unfinished.add(id)
                    if not self._locate_step.offline:
                        self.work.problems.setdefault("postponed", found.postponed)
        placed = (each for each in results.locations.values() if isinstance(each, Placement))
        self._places.load_around(each.location for each in placed if each.location)

    @retry_on_disconnect
    def _record(self, batch: Batch, results: Results, evict: bool) -> None:
        with write_transaction(self.database) as connection:
            record(connection, batch, results, self.fingerprint, self._locate_step.fingerprint)
            if evict:
                self.links.store.evict(connection)

"""The steps, in order: ingest, place statistics, fetch, analyze, locate, record, aggregate."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import accumulate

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

Aggregate = Callable[[Event], Iterable[PluginError]]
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
        self.database, self.event, self.links = database, event, links
        self._locate_step, self._places, self._analyzers = locate_step, places, analyzers
        self._hazards, self._dispatch = hazards, dispatch
        self.fingerprint = queue.plan_fingerprint(event, analyzers, locate_step.fingerprint)
        self._version_ids: dict[str, int] = {}
        self.work = Work()

    def run(
        self,
        records: Iterable[Storable],
        aggregate: Aggregate,
        progress: Progress,
    ) -> Summary:
        intake = store(self.database, self.event, records, progress)  # 1. Ingest
        return self.finish(intake, aggregate, progress)

    def finish(
        self,
        intake: Intake,
        aggregate: Aggregate,
        progress: Progress,
    ) -> Summary:
        """The steps that follow the storing."""
        self.process_pending(progress, aggregate)  # 2 to 6
        progress("Aggregating", 0, None)
        self.work.problems |= {str(e): str(e) for e in aggregate(self.event)}  # 7. Aggregate
        return summarize(self.database, self.event, intake, self.work)

    def process_pending(self, progress: Progress, aggregate: Aggregate | None = None) -> None:
        """Find the reports first, and then add the evidence that decides nothing."""
        self.links.store.remove_discarded(self.database)
        with session_lock(self.database, f"analyze {self.event.name}"):
            self._places.prepare()
            self.start()
            pending = queue.pending_batches(self.database, self.event, self.fingerprint)
            deferred: list[Sequence[int]] = []
            here = partial(self.process, defer=deferred.append)
            process = partial(self._dispatch, self) if self._dispatch else here
            sizes = process(batch.tolist() for batch in pending)
            _follow(sizes, progress, "Analyzing", sum(map(len, pending)))
            update_observed_hazards(self.database, self.event, self._hazards)
            if waiting := sum(map(len, deferred)):
                # The layers need not wait for more than a batch of evidence.
                if aggregate and waiting > queue.BATCH_PHOTOS:
                    aggregate(self.event)
                _follow(self.process(deferred), progress, "Adding evidence", waiting)
            queue.drop_finished(self.database, self.event, self.fingerprint)

    def start(self) -> None:
        """Begin a pass, which tries again what failed in the last."""
        self._locate_step.update_statistics()  # 2. Place statistics
        with write_transaction(self.database) as connection:
            self._version_ids = queue.enable(connection, self.event, self._analyzers)
        self.work = Work()
        self.analyze_step = AnalyzeStep(self._analyzers, self._version_ids, self.work)

    def process(
        self, batches: Batches, defer: Callable[[Sequence[int]], None] | None = None
    ) -> Iterator[int]:
        """Yield each batch's size once it is committed. `defer` takes those that await evidence.

        While one batch is analyzed, the next one's photos arrive and the last one is recorded.
        """
        fetched = prefetch(lambda ids: (ids, self.links.resolve(ids)), batches)  # 3. Fetch
        recording: Future[int] | None = None
        recorded_photos: set[int] = set()
        with ThreadPoolExecutor(1) as recorder:
            for post_ids, photos in fetched:
                batch = self._read(post_ids, photos)
                if recording and not recorded_photos.isdisjoint(batch.subjects["image"].by_id):
                    # Otherwise a photo that both carry would be analyzed twice.
                    recording.result()
                    batch = self._read(post_ids, photos)
                results = Results(unfinished=batch.awaiting_photos())
                self.analyze_step.analyze(batch, results, bool(defer))  # 4. Analyze
                second_hand = self.analyze_step.second_hand_posts(batch)
                self._locate(batch, results, second_hand)  # 5. Locate
                if defer and results.deferred:
                    defer(sorted(results.deferred))
                if recording:
                    yield recording.result()
                recording = recorder.submit(self._record, batch, results, bool(photos))  # 6. Record
                recorded_photos = set(batch.subjects["image"].by_id)
            if recording:
                yield recording.result()

    def relocate(self, progress: Progress) -> None:
        """Locate again the posts that need it, and leave their analyses as they are."""
        with session_lock(self.database, f"analyze {self.event.name}"):
            self._locate_step.update_statistics()
            batches = queue.pending_batches(self.database, self.event, plan="relocating")
            for done, post_ids in enumerate(batches):
                progress("Locating", done, len(batches))
                batch = self._read(post_ids.tolist(), {})
                results = Results(unfinished=batch.awaiting_photos())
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

        return read_batch(self.database, post_ids, self._version_ids.values(), photo_for)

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
    def _record(self, batch: Batch, results: Results, evict: bool) -> int:
        with write_transaction(self.database) as connection:
            record(connection, batch, results, self.fingerprint, self._locate_step.fingerprint)
            if evict:
                self.links.store.evict(connection)
        return len(batch.rows)


def _follow(sizes: Iterable[int], progress: Progress, label: str, total: int) -> None:
    for done in accumulate(sizes, initial=0):
        progress(label, done, total)

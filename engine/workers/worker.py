"""Takes batches from the queue, and runs them through the same pipeline as `run`."""

import asyncio
from contextlib import suppress
from typing import Any

from ..core import Engine
from ..db.job_queue import HEARTBEAT_S, POLL_S, STALLED_AFTER_S, TASK, JobSpec, open_queue
from ..pipeline.steps import Pipeline
from ..util.errors import DamagemapError


def work(engine: Engine) -> None:
    """Work until interrupted, or until this machine proves unable to do what is asked."""
    asyncio.run(_Worker(engine).serve())


class _Worker:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._pipelines: dict[str, tuple[str, Pipeline]] = {}

    async def serve(self) -> None:
        queue = open_queue(self._engine.database, is_async=True)
        unfit: list[DamagemapError] = []

        @queue.task(name=TASK)
        async def analyze(order: dict[str, Any], post_ids: list[int], attempt: int) -> None:
            try:
                await asyncio.to_thread(self._analyze, JobSpec(**order), post_ids)
            except DamagemapError as error:
                # Staying would fail batch after batch that another machine can do.
                unfit.append(error)
                running.cancel()
                raise

        async with queue.open_async():
            running = asyncio.create_task(
                queue.run_worker_async(
                    update_heartbeat_interval=HEARTBEAT_S,
                    stalled_worker_timeout=STALLED_AFTER_S,
                    listen_notify=False,
                    fetch_job_polling_interval=POLL_S,
                )
            )
            with suppress(asyncio.CancelledError):
                await running
        if unfit:
            raise unfit[0]

    def _analyze(self, order: JobSpec, post_ids: list[int]) -> None:
        pipeline = self._pipeline_for(order)
        list(pipeline.process([post_ids]))
        if unloadable := pipeline.analyze_step.unloadable:
            raise DamagemapError(pipeline.work.problems[unloadable[0]])

    def _pipeline_for(self, order: JobSpec) -> Pipeline:
        run, pipeline = self._pipelines.get(order.event, (None, None))
        if pipeline is None or run != order.run:
            if pipeline:
                pipeline.close()
            pipeline = self._engine.pipeline(
                order.event, order.analyzers, order.profile, order.offline
            )
            if pipeline.fingerprint != order.fingerprint:
                raise DamagemapError(
                    "This machine's plugins, weights or settings differ from those of the run: "
                    "install the same ones."
                )
            pipeline.start()
            self._pipelines[order.event] = order.run, pipeline
        return pipeline

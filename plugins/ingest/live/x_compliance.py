"""X's batch compliance jobs, which tell of deleted posts. Looking them up would be paid for."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Any

from .service import Refused, Service, Unavailable

JOBS = "/2/compliance/jobs"
JOB_NAME = "damagemap"
INTERVAL_S = 15 * 60
# A post goes with its geotag too, since the place is what was kept of it.
REMOVALS = ("delete", "scrub_geo")
ANOTHER_IS_ACTIVE = 409


class ComplianceJobs:
    """A job takes minutes, so one round submits it and a later one, or a later watch, reads it."""

    def __init__(self, service: Service, token: str) -> None:
        self._service, self._token = service, token
        self._read_job: str | None = None
        self._next_job = self._next_try = 0.0

    def deleted(self, source_ids: Sequence[str]) -> Iterator[str]:
        if not source_ids or time.monotonic() < self._next_try:
            return
        try:
            jobs = self._call("GET", params={"type": "tweets"}).get("data") or []
            yield from self._results(jobs)
            is_busy = any(job["status"] in ("created", "in_progress") for job in jobs)
            if not is_busy and time.monotonic() >= self._next_job:
                self._submit(source_ids)
        except Refused as refusal:
            if refusal.status != ANOTHER_IS_ACTIVE:
                # An account may be allowed to search all the same.
                self._next_try = time.monotonic() + INTERVAL_S
                raise Unavailable(f"deleted posts could not be looked up: {refusal}") from None

    def _results(self, jobs: list[Any]) -> Iterator[str]:
        ours = [job for job in jobs if (job.get("name"), job["status"]) == (JOB_NAME, "complete")]
        job = max(ours, key=lambda job: job["created_at"], default=None)
        if job is None or job["id"] == self._read_job:
            return
        try:
            lines = self._service.transfer("GET", job["download_url"], self._token).splitlines()
        except Refused:
            if self._next_job:
                raise
            lines = []  # An earlier watch's results have expired, so a new job asks again.
        results = map(json.loads, filter(bytes.strip, lines))
        yield from (each["id"] for each in results if each.get("action") in REMOVALS)
        self._read_job = job["id"]

    def _submit(self, source_ids: Sequence[str]) -> None:
        job = self._call("POST", json={"type": "tweets", "name": JOB_NAME})["data"]
        upload = {"content": "\n".join(source_ids), "headers": {"Content-Type": "text/plain"}}
        self._service.transfer("PUT", job["upload_url"], self._token, **upload)
        self._next_job = time.monotonic() + INTERVAL_S

    def _call(self, method: str, **request: Any) -> Any:
        return self._service.json(method, JOBS, token=self._token, **request)

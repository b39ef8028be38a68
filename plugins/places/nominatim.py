"""An online geocoder, off until it is given a server. It is sent addresses, never whole posts."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import orjson
from pydantic import Field

from damagemap.engine import Locator, Settings, fingerprint_of
from damagemap.engine.plugin import RECORD_FAULTS, Scene
from damagemap.engine.util import PostponedError, atomic_path, cached, describe
from damagemap.models import Location, Point, Post

from .addresses import STREET_ADDRESS
from .distances import edges_around, metres_between, precision_of
from .tokens import MAX_CHARACTERS
from .towns import OUTSKIRTS_M, Towns, geoparse_post

PUBLIC_HOST = "nominatim.openstreetmap.org"
# Its usage policy allows a script that runs for long, or again and again, four requests a minute.
PUBLIC_INTERVAL_S = 15
# Nominatim ranks streets 26 and 27, and what stands on them higher.
STREET_RANK = 26
ALLOWANCE_M = 100
# How long a server that is busy or out of reach is left alone, unless it says.
PAUSE_S, LONGEST_PAUSE_S = 60, 86_400


class NominatimSettings(Settings):
    url: str | None = None
    """A Nominatim server. Without one, nothing is sent."""
    email: str | None = None
    """How the server's operator can reach you."""
    interval_s: Annotated[float, Field(ge=0)] = 1


class Nominatim(Locator):
    """A street address in the text, looked up online."""

    name = "nominatim"
    order = 35
    last_resort = True
    credit = "Addresses: © OpenStreetMap contributors (ODbL), through Nominatim"
    conclusions_of = Towns.name
    settings: NominatimSettings = NominatimSettings()

    def locate(self, post: Post, scene: Scene) -> Location | None:
        if not self.settings.url or not (
            address := STREET_ADDRESS.search(post.text[:MAX_CHARACTERS])
        ):
            return None
        if not (edges := _where_to_look(post, scene)):
            return None
        query = {"q": address[0], "viewbox": ",".join(map(str, edges)), "bounded": "1"}
        hits = self._search(self.settings.url, query, scene.offline)
        return _location([hit for hit in hits if hit["place_rank"] >= STREET_RANK], self.name)

    def forget(self) -> None:
        """An answer's file does not say which post asked, so all go."""
        for file in cached("nominatim", lambda folder: None).iterdir():
            if file.is_file() and not file.name.startswith(("lock", "last-request", "paused")):
                file.unlink(missing_ok=True)

    def _search(self, url: str, query: dict[str, str], offline: bool) -> list[dict[str, Any]]:
        """Each query is sent once, and one at a time, by all processes on this machine."""
        from filelock import FileLock

        folder = cached("nominatim", lambda folder: None)
        answer = folder / fingerprint_of(url, query)
        with FileLock(folder / "lock"):
            if not answer.exists():
                if offline:
                    raise PostponedError("the run is offline")
                hits = self._request_unless_paused(url, query, folder)
                with atomic_path(answer) as draft:
                    draft.write_bytes(orjson.dumps(hits))
        return orjson.loads(answer.read_bytes())

    def _request_unless_paused(
        self, url: str, query: dict[str, str], folder: Path
    ) -> list[dict[str, Any]]:
        """A file's time holds the end of a pause, so that later runs keep to it too."""
        import httpx

        pause = folder / f"paused-{fingerprint_of(url)}"
        if not pause.exists() or pause.stat().st_mtime <= time.time():
            self._wait_for_turn(url, folder / "last-request")
            headers: Mapping[str, str] = {}
            try:
                return self._request(url, query)
            except httpx.HTTPStatusError as error:
                cause, headers = f"it answered {error.response.status_code}", error.response.headers
            except httpx.HTTPError as error:
                cause = describe(error)
            except RECORD_FAULTS:
                cause = "its answer is not a list of places"
            pause.write_text(cause, encoding="utf-8")
            until = time.time() + _pause_s(headers)
            os.utime(pause, (until, until))
        until_text = time.strftime("%H:%M:%S UTC", time.gmtime(pause.stat().st_mtime))
        raise PostponedError(f"{pause.read_text('utf-8')}, so it is not asked until {until_text}")

    def _wait_for_turn(self, url: str, marker: Path) -> None:
        least_s = PUBLIC_INTERVAL_S if urlsplit(url).hostname == PUBLIC_HOST else 0
        interval_s = max(self.settings.interval_s, least_s)
        if marker.exists():
            time.sleep(min(interval_s, max(0, marker.stat().st_mtime + interval_s - time.time())))
        marker.touch()

    def _request(self, url: str, query: dict[str, str]) -> list[dict[str, Any]]:
        import httpx

        contact = {"email": self.settings.email} if self.settings.email else {}
        response = httpx.get(
            f"{url.rstrip('/')}/search",
            params=query | contact | {"format": "jsonv2", "limit": "5"},
            headers={"User-Agent": "damagemap"},
            timeout=20,
        )
        response.raise_for_status()
        wanted = ("lon", "lat", "boundingbox", "place_rank", "display_name")
        return [{field: hit[field] for field in wanted} for hit in response.json()]


def _pause_s(headers: Mapping[str, str]) -> float:
    """`Retry-After` is a number of seconds or a date."""
    seconds: float = PAUSE_S
    with suppress(ValueError):
        after = headers.get("retry-after", "")
        seconds = (
            int(after)
            if after.isdigit()
            else parsedate_to_datetime(after).timestamp() - time.time()
        )
    return min(max(seconds, 1), LONGEST_PAUSE_S)


def _where_to_look(post: Post, scene: Scene) -> Sequence[float] | None:
    """Around the town that the post names, or else in the event's area."""
    if not (town := geoparse_post(post, scene).subject):
        return scene.event.box.edges if scene.event.box else None
    return [round(edge, 2) for edge in edges_around(town, town.radius_m + OUTSKIRTS_M)]


def _location(hits: list[dict[str, Any]], method: str) -> Location | None:
    """A radius covers every hit. Hits that are far apart leave the address in doubt."""
    if not hits:
        return None
    at = Point(longitude=hits[0]["lon"], latitude=hits[0]["lat"])
    corners = [
        Point(longitude=longitude, latitude=latitude)
        for hit in hits
        for latitude in hit["boundingbox"][:2]
        for longitude in hit["boundingbox"][2:]
    ]
    radius_m = round(ALLOWANCE_M + max(metres_between(at, corner) for corner in corners))
    if (precision := precision_of(radius_m, "street")) not in ("street", "neighbourhood"):
        return None
    return Location(
        longitude=at.longitude,
        latitude=at.latitude,
        method=method,
        precision=precision,
        radius_m=radius_m,
        place_name=", ".join(hits[0]["display_name"].split(", ")[:3]),
    )

"""Places a post at the neighbourhood, postcode or town that its text is about."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from damagemap.engine import Locator, Scene, Tally
from damagemap.models import Event, Location, Post

from . import focus
from .atlas import REGIONS, Site, atlas, edition
from .distances import metres_between, precision_of
from .mentions import mentions_in
from .resolving import Reading, read_places

# People say the name of a town from well outside its limits.
OUTSKIRTS_M = 10_000


class Towns(Locator):
    """A neighbourhood, postcode or town in the text. Works offline."""

    name = "text_town"
    order = 50

    @property
    def version(self) -> str:  # type: ignore[override]
        return f"1-{edition()}"

    def prepare(self) -> None:
        atlas()

    def clues(self, post: Post) -> Iterator[str]:
        return focus.clues_of(mentions_in(post.text))

    def conclude(self, tallies: Mapping[str, Tally], event: Event) -> dict[str, str]:
        return focus.conclude(tallies)

    def locate(self, post: Post, scene: Scene) -> Location | None:
        site = subject_of(readings_of(post, scene))
        return site and location_of(site, self.name)

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        readings = readings_of(post, scene)
        # "Flooding in Rockport, Texas" is not about the rest of Texas.
        sites = [each.site for each in innermost(readings) if _is_telling(each)]
        return bool(sites) and not any(_reaches(site, sender) for site in sites)


def readings_of(post: Post, scene: Scene) -> list[Reading]:
    readings = read_places(post.text, scene.event.box, scene.verdicts, post.point)
    return [each for each in readings if each.mention.role != "origin"]


def subject_of(readings: Sequence[Reading]) -> Site | None:
    """The likeliest of the finest places named. A region says too little for a map."""
    named = [each for each in readings if each.mention.role != "topic"]
    small = innermost([each for each in named if each.site.kind not in REGIONS])
    best = max(small, key=lambda each: each.score, default=None)
    return best and best.site


def innermost(readings: Sequence[Reading]) -> Sequence[Reading]:
    if len(readings) < 2:
        return readings
    return [a for a in readings if not any(a.site.holds(b.site) for b in readings)]


def _is_telling(reading: Reading) -> bool:
    """It takes more to overrule coordinates than to place a post that has none."""
    return reading.score > 1


def _reaches(site: Site, sender: Location) -> bool:
    return metres_between(site, sender) < site.radius_m + sender.radius_m / 2 + OUTSKIRTS_M


@lru_cache(10_000)
def location_of(site: Site, method: str) -> Location:
    return Location(
        longitude=site.longitude,
        latitude=site.latitude,
        method=method,
        precision=precision_of(site.radius_m, "town" if site.kind == "town" else "neighbourhood"),
        radius_m=site.radius_m,
        place_name=site.name,
    )

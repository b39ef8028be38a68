"""Places a post at the neighbourhood, postcode, town or county that its text is about."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from damagemap.engine import Locator
from damagemap.engine.plugin import Scene, Tally
from damagemap.models import Event, Location, Post

from . import cues, focus
from .atlas import REGIONS, atlas, edition
from .distances import Spot, metres_between, precision_of
from .mentions import mentions_in, words_of
from .readings import Places
from .resolving import read_places
from .sites import Site

# People say the name of a town from well outside its limits.
OUTSKIRTS_M = 10_000


class Towns(Locator):
    """A neighbourhood, postcode, town or county in the text. Works offline."""

    name = "text_town"
    order = 50

    @property
    def version(self) -> str:  # type: ignore[override]
        return f"2-{edition()}"

    def prepare(self) -> None:
        atlas()

    def clues(self, post: Post) -> Sequence[str]:
        return focus.clues_of(mentions_in(post.text))

    def conclude(self, tallies: Mapping[str, Tally], event: Event) -> dict[str, str]:
        return focus.conclude(tallies)

    def locate(self, post: Post, scene: Scene) -> Location | None:
        site = places_in(post, scene).subject
        return site and location_of(site, self.name)

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        named = places_in(post, scene).sure
        if not named or any(_reaches(each.site, sender) for each in named):
            return False
        # "Praying for Houston, our street is flooded too" is about the sender's street.
        return any(each.mention.role == "scene" for each in named) or not _is_about_home(post.text)


def places_in(post: Post, scene: Scene) -> Places:
    return read_places(post.text, scene.event.box, scene.verdicts, post.point)


def _reaches(site: Site, sender: Location) -> bool:
    if metres_between(site, sender) < site.radius_m + sender.radius_m / 2 + OUTSKIRTS_M:
        return True
    # A region's circle misses its far corners, as that of Texas misses El Paso.
    spot = Spot(sender.longitude, sender.latitude)
    return site.kind in REGIONS and any(map(site.holds, atlas().towns_around(spot)))


def _is_about_home(text: str) -> bool:
    keys = (word.key for word in words_of(text))
    return any(a in cues.OWN and b in cues.HOME for a, b in pairwise(keys))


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

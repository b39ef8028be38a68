"""Places a post at the neighbourhood, postcode, town or county that its text is about."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from damagemap.engine import Locator
from damagemap.engine.plugin import Scene, Tally
from damagemap.models import Event, Location, Post

from . import event_context, lexicon
from .addresses import addresses_in
from .distances import LonLat, metres_between, precision_of
from .mentions import mentions_in
from .place import Place
from .resolver import geoparse
from .toponyms import Geoparse
from .town_index import REGIONS, index_version, town_index
from .words import plain_words

# People say the name of a town from well outside its limits.
OUTSKIRTS_M = 10_000


class Towns(Locator):
    """A neighbourhood, postcode, town or county in the text. Works offline."""

    name = "text_town"
    order = 50

    @property
    def version(self) -> str:  # type: ignore[override]
        return f"3-{index_version()}"

    def prepare(self) -> None:
        town_index()

    def clues(self, post: Post) -> Sequence[str]:
        clues = list(event_context.clues_of(mentions_in(post.text)))
        if post.point:
            clues.append(event_context.sender_clue(post.point))
        if addresses_in(post.text):
            clues.append(event_context.CENTRE)
        return clues

    def conclude(self, tallies: Mapping[str, Tally], event: Event) -> dict[str, str]:
        return event_context.conclude(tallies)

    def locate(self, post: Post, scene: Scene) -> Location | None:
        place = geoparse_post(post, scene).subject
        return place and location_of(place, self.name)

    def disputes(self, post: Post, sender: Location, scene: Scene) -> bool:
        named = geoparse_post(post, scene).sure
        if not named or any(_reaches(each.place, sender) for each in named):
            return False
        # "Praying for Houston, our street is flooded too" is about the sender's street.
        return any(each.mention.role == "scene" for each in named) or not _is_about_home(post.text)


def geoparse_post(post: Post, scene: Scene) -> Geoparse:
    return geoparse(post.text, scene.event.box, scene.verdicts, post.point)


def _reaches(place: Place, sender: Location) -> bool:
    if metres_between(place, sender) < place.radius_m + sender.radius_m / 2 + OUTSKIRTS_M:
        return True
    # A region's circle misses its far corners, as that of Texas misses El Paso.
    point = LonLat(sender.longitude, sender.latitude)
    return place.kind in REGIONS and any(map(place.holds, town_index().towns_around(point)))


def _is_about_home(text: str) -> bool:
    keys = (word.key for word in plain_words(text))
    return any(a in lexicon.OWN and b in lexicon.HOME for a, b in pairwise(keys))


@lru_cache(10_000)
def location_of(place: Place, method: str) -> Location:
    return Location(
        longitude=place.longitude,
        latitude=place.latitude,
        method=method,
        precision=precision_of(place.radius_m, "town" if place.kind == "town" else "neighbourhood"),
        radius_m=place.radius_m,
        place_name=place.name,
    )

"""Finds the one place that a user means by a name such as "Harris County, TX"."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from damagemap.models import Box

from ..plugin.places import NamedPlace, PlaceSource
from ..util.errors import DamagemapError

Search = Callable[[str], list[NamedPlace]]
LONGEST_NAME = 200
LISTED = 6
# A place is meant when it has this many times the people of any namesake.
DOMINANCE = 10
ASSUMED_REGION_POPULATION = 100_000


def find_place(sources: Iterable[PlaceSource], name: str, near: Box | None = None) -> NamedPlace:
    sources = list(sources)

    def search(part: str) -> list[NamedPlace]:
        return list({each.key: each for source in sources for each in source.search(part)}.values())

    if len(name) > LONGEST_NAME:
        raise DamagemapError(f"The name of an area has at most {LONGEST_NAME} characters.")
    parts = [part.strip() for part in name.split(",") if part.strip()] or [""]
    found = next(filter(None, (_matches(each, search) for each in _readings(parts))), None)
    if not found:
        others = sorted(search(parts[0]), key=_population, reverse=True)
        advice = f"Did you mean {_listed(others)}?" if others else "Respell it, or give W,S,E,N."
        raise DamagemapError(f"No town, county, state or country is known as {name!r}. {advice}")
    found = [each for each in found if near and near.intersects(each.box)] or found
    sizes = _without_nested(found, parts[0])
    first, *rest = ranked = sorted(sizes, key=sizes.__getitem__, reverse=True)
    if rest and sizes[first] <= DOMINANCE * sizes[rest[0]]:
        raise DamagemapError(f"{name!r} fits {len(ranked)} places. Say which: {_listed(ranked)}.")
    return first


def _readings(parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """As written, and then with a comma put in, as "Port Arthur TX" needs."""
    yield parts
    words = parts[0].split()
    for cut in range(len(words) - 1, 0, -1):
        yield " ".join(words[:cut]), " ".join(words[cut:]), *parts[1:]


def _matches(parts: Sequence[str], search: Search) -> list[NamedPlace]:
    """The places of the first name that lie in a place of each later one, or are of that kind."""
    found = search(parts[0])
    for part in parts[1:]:
        keys = {each.key for each in search(part)}
        found = [
            each
            for each in found
            if each.kind == part.lower() or any(above.key in keys for above in each.ancestors())
        ]
    return found


def _without_nested(found: Sequence[NamedPlace], name: str) -> dict[NamedPlace, int]:
    """Keeps one of a place and the region around it, with the larger of their populations.

    That is the region, as for Jakarta, unless only the inner one really has the name, as for
    Napa in Napa County.
    """
    sizes = {each: _population(each) for each in found}
    by_key = {each.key: each for each in found}
    for inner in found:
        for outer in (by_key[each.key] for each in inner.ancestors() if each.key in by_key):
            if inner in sizes and outer in sizes:
                is_region = outer.name.casefold() in (name.casefold(), inner.name.casefold())
                kept, dropped = (outer, inner) if is_region else (inner, outer)
                sizes[kept] = max(sizes[kept], sizes.pop(dropped))
    return sizes


def _population(place: NamedPlace) -> int:
    is_region = place.kind in ("county", "state", "country")
    return place.population or (ASSUMED_REGION_POPULATION if is_region else 0)


def _listed(places: Sequence[NamedPlace]) -> str:
    # A country's bare name would be no clearer than what was asked.
    labels = [each.label if each.parent else f"{each.name}, {each.kind}" for each in places]
    labels = [f'"{label}"' for label in labels[:LISTED]]
    return " or ".join(labels + ["another"] * (len(places) > LISTED))

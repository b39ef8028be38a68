"""Google Takeout's photos, whose time, place and caption lie in a JSON file beside each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from damagemap.engine import Ingestor, parse_time
from damagemap.engine.plugin import InputFile
from damagemap.engine.util import InputError
from damagemap.models import Post

from .cells import clean_text
from .coordinates import point_of

MAX_NAME_CHARACTERS = 51
_SIDECAR = re.compile(r"(.+\.\w{3,4})(\.s[a-z-]*|\.)?(\(\d+\))?\.json")
_ABOUT_ALBUMS = re.compile(
    r"(^|/)((meta|méta)(data|daten|datos|dados|dati|données)(\(\d+\))?\.json|archive_browser\.html"
    r"|(print-subscriptions|shared_album_comments|user-generated-memory-titles)\.json)$",
    re.IGNORECASE,
)
_EDITED = re.compile(
    r"-(edited|bearbeitet|modifié|editado|ha editado|modificato|bewerkt)(?=\.\w+$)"
)


class Takeout(Ingestor):
    name = "takeout"
    rank = 30

    def accepts(self, file: InputFile) -> bool:
        return file.suffix == ".json" and any("photoTakenTime" in each for each in file.json_sample)

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        """An edited copy has no sidecar, and would be a second post without a time or place."""
        described = {found[1] for found in map(_SIDECAR.fullmatch, names) if found}
        for name in names if described else ():
            is_copy = _EDITED.search(name) and _EDITED.sub("", name) in described
            if is_copy or _ABOUT_ALBUMS.search(name):
                yield name

    def read(self, file: InputFile) -> Iterator[Post]:
        [sidecar] = file.json_sample
        title = sidecar["title"]
        photo = next(filter(file.has, map(file.photo, _photo_names(file.name, title))), None)
        if photo is None:
            raise InputError(
                f"its photo {title!r} is not beside it; unpack the whole export in one folder"
            )
        taken = str(sidecar["photoTakenTime"]["timestamp"])
        spots = filter(None, map(sidecar.get, ("geoData", "geoDataExif")))
        points = (point_of(spot["longitude"], spot["latitude"]) for spot in spots)
        yield Post(
            source="google_photos",
            # The export has a copy in each album.
            source_id=f"{taken}/{PurePosixPath(photo).name}",
            id_is_global=True,
            text=clean_text(sidecar.get("description") or ""),
            created_at=parse_time(taken) if int(taken) else None,
            point=next(filter(None, points), None),
            positions="scene",
            photos=(photo,),
        )


def _photo_names(sidecar: str, title: str) -> Iterator[str]:
    """Takeout cuts long names, and puts the number of `a(1).jpg` last: `a.jpg(1).json`."""
    number = re.search(r"(\(\d+\))?\.json$", sidecar, re.IGNORECASE)
    named = _SIDECAR.fullmatch(sidecar)
    for name in (named[1] if named else title, title, re.sub(r"[/\\:*?\"<>|&;%']", "_", title)):
        path = PurePosixPath(name.replace("\\", "_").replace("/", "_"))
        for stem in (path.stem, path.stem[: MAX_NAME_CHARACTERS - len(path.suffix)]):
            suffix = number[1] if number and number[1] and not stem.endswith(number[1]) else ""
            yield f"{stem}{suffix}{path.suffix}"

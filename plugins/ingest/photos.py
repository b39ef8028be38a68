"""A loose photo or video is a post of its own, with the time and place that its camera recorded."""

from collections.abc import Iterator

from damagemap.engine import Ingestor
from damagemap.engine.plugin import PHOTO_SUFFIXES, VIDEO_SUFFIXES, InputFile
from damagemap.engine.util import MAX_PHOTO_BYTES
from damagemap.models import Post


class PhotoFiles(Ingestor):
    name = "photo_files"
    suffixes = PHOTO_SUFFIXES + VIDEO_SUFFIXES
    rank = 30

    def read(self, file: InputFile) -> Iterator[Post]:
        from damagemap.engine.photos import read_exif

        photo = file.photo(str(file.path))
        with file.open() as stream:
            # The engine reads a video's time and place along with its frames.
            exif = read_exif(stream.read(0 if file.suffix in VIDEO_SUFFIXES else MAX_PHOTO_BYTES))
        yield Post(
            source=file.container.name or "photos",
            source_id=file.path.relative_to(file.container.root).as_posix()[-300:],
            created_at=exif.taken_at,
            point=exif.point,
            photos=(photo,),
        )

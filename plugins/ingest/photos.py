"""A loose photo is a post of its own, with the time and place that its camera recorded."""

from collections.abc import Iterator

from damagemap.engine import PHOTO_SUFFIXES, Ingestor, InputFile
from damagemap.models import Post


class PhotoFiles(Ingestor):
    name = "photo_files"
    suffixes = PHOTO_SUFFIXES
    rank = 30

    def read(self, file: InputFile) -> Iterator[Post]:
        photo = file.photo(str(file.path))
        exif = file.exif()
        yield Post(
            source=file.container.name or "photos",
            source_id=file.path.relative_to(file.container.root).as_posix()[-300:],
            created_at=exif.taken_at,
            point=exif.point,
            photos=(photo,),
        )

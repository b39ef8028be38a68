"""Reads a local photo or a frame of a video alike."""

from contextlib import suppress
from pathlib import Path

from ..util.errors import PhotoError
from ..util.links import is_video, split_frame
from .decode import read_file
from .exif import Exif, read_exif
from .video import frame_links, read_frame, read_video_tags


def read_local(link: str) -> bytes:
    return read_frame(link) if is_video(link) else read_file(Path(link))


def read_metadata(link: str, data: bytes) -> Exif:
    return read_video_tags(Path(split_frame(link)[0])) if is_video(link) else read_exif(data)


def photos_of(link: str) -> tuple[str, ...]:
    """A video's distinct frames. Any other link stays, so that reading it names its fault."""
    with suppress(PhotoError):
        if is_video(link) and split_frame(link)[1] is None:
            return frame_links(Path(link))
    return (link,)

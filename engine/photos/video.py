"""A video's distinct frames as photos, and when and where it was filmed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from damagemap.models import Point

from ..util.errors import PhotoError
from ..util.limits import MAX_VIDEO_PIXELS, MAX_VIDEO_SECONDS, check_video_size
from ..util.links import split_frame
from .exif import Exif

FRAMES_PER_MINUTE = 6
MAX_FRAMES = 24
MAX_CANDIDATES = 60
MAX_KEYFRAME_GAP_S = 3
"""Keyframes decode on their own. The frames between are decoded only where they are sparser."""
PIXEL_BUDGET = 5e8
"""For those frames between: a minute at 640x360. Past it, only keyframes are decoded."""
THUMBNAIL_SIDE = 16
MIN_DIFFERENCE = 10
"""Between thumbnails, in mean levels of 255. A blank frame also differs less from its own mean."""
FRAME_SIDE = 1280
_ISO_6709 = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")
_APPLE = "com.apple.quicktime."
_TOO_LONG = f"a video longer than the limit of {MAX_VIDEO_SECONDS // 60} minutes"


def frame_links(path: Path) -> tuple[str, ...]:
    """A media fragment, such as `clip.mp4#t=12.500`, for each distinct frame."""
    return tuple(f"{path}#t={seconds:.3f}" for seconds in _frame_times(path, _version(path)))


def read_frame(link: str) -> bytes:
    """The frame as an upright JPEG. A video's bare path stands for its first distinct frame."""
    file, seconds = split_frame(link)
    if seconds is None:
        return read_frame(frame_links(Path(file))[0])
    with _opened(Path(file)) as (container, stream):
        start = stream.start_time or 0
        # Links are rounded to the millisecond.
        container.seek(start + int((seconds + 0.001) / stream.time_base), stream=stream)
        for frame in container.decode(stream):
            if _seconds(frame, stream) > seconds - 0.001:
                image = frame.to_image().rotate(frame.rotation, expand=True)
                image.thumbnail((FRAME_SIDE, FRAME_SIDE))
                encoded = BytesIO()
                image.save(encoded, "JPEG", quality=90)
                return encoded.getvalue()
    raise PhotoError(f"the video has no frame at {seconds:g} s")


def read_video_tags(path: Path) -> Exif:
    with _opened(path) as (container, _):
        tags = {key.lower(): value for key, value in container.metadata.items()}
    return Exif(_point(tags), _time(tags))


def _version(path: Path) -> tuple[int, int]:
    if not path.is_file():
        raise PhotoError("no such file")
    return path.stat().st_size, path.stat().st_mtime_ns


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream, within the limits. Any fault is a `PhotoError`."""
    import av

    check_video_size(_version(path)[0])
    try:
        # FFmpeg goes by content, and a playlist would have it open other files and addresses.
        only = {"format_whitelist": "mov,matroska,avi"}
        with av.open(str(path), container_options=only, metadata_errors="replace") as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise PhotoError("a video with no picture that can be decoded")
            stream = container.streams.video[0]
            if (container.duration or 0) > MAX_VIDEO_SECONDS * av.time_base:
                raise PhotoError(_TOO_LONG)
            if stream.width * stream.height > MAX_VIDEO_PIXELS:
                raise PhotoError(f"frames over the limit of {MAX_VIDEO_PIXELS // 10**6} megapixels")
            stream.codec_context.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
            yield container, stream
    except (av.FFmpegError, OSError) as error:
        raise PhotoError(f"not a readable MP4, MOV or WebM video: {error.strerror}") from error


def _seconds(frame_or_packet: Any, stream: Any) -> float:
    return float(((frame_or_packet.pts or 0) - (stream.start_time or 0)) * stream.time_base)


# A watched folder's sheets are read again and again.
@lru_cache(maxsize=4096)
def _frame_times(path: Path, version: object) -> list[float]:
    """Farthest-point sampling: each next frame is the one least like those already chosen."""
    thumbnails = dict(_candidates(path))
    if not thumbnails:
        raise PhotoError("a video with no picture that can be decoded")
    times = [at for at, pixels in thumbnails.items() if pixels.std() >= MIN_DIFFERENCE]
    times = times or [min(thumbnails)]
    pixels = np.array([thumbnails[at].ravel() for at in times], np.float32)
    most = np.clip(round(FRAMES_PER_MINUTE * max(times) / 60), FRAMES_PER_MINUTE, MAX_FRAMES)
    chosen: list[int] = []
    distances = np.full(len(times), np.inf)
    while len(chosen) < most and distances.max() >= MIN_DIFFERENCE:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, abs(pixels - pixels[chosen[-1]]).mean(axis=1))
    return sorted(times[index] for index in chosen)


def _candidates(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Times and thumbnails, spread over the whole video."""
    keyframes, length = _keyframe_times(path)
    step = max(0.5, length / MAX_CANDIDATES)
    sparse = np.diff([*keyframes, length]).max(initial=0) > max(MAX_KEYFRAME_GAP_S, step)
    with _opened(path) as (container, stream):
        budget = PIXEL_BUDGET if sparse or length < MAX_KEYFRAME_GAP_S * FRAMES_PER_MINUTE else 0
        next_packet = next_frame = 0.0
        for packet in container.demux(stream):
            budget -= stream.width * stream.height
            # The last packet is empty, and flushes the decoder.
            if budget < 0 and packet.size:
                if not packet.is_keyframe or _seconds(packet, stream) < next_packet:
                    continue
                next_packet = _seconds(packet, stream) + step
            for frame in packet.decode():
                if (at := _seconds(frame, stream)) >= next_frame:
                    next_frame = at + step
                    small = frame.reformat(
                        THUMBNAIL_SIDE, THUMBNAIL_SIDE, "rgb24", interpolation="AREA"
                    )
                    yield at, small.to_ndarray()


def _keyframe_times(path: Path) -> tuple[list[float], float]:
    """Also the length, which a browser's recording does not state."""
    keyframes, length = [], 0.0
    with _opened(path) as (container, stream):
        for packet in container.demux(stream):
            length = max(length, at := _seconds(packet, stream))
            if length > MAX_VIDEO_SECONDS:
                raise PhotoError(_TOO_LONG)
            if packet.is_keyframe:
                keyframes.append(at)
    return keyframes, length


def _point(tags: Mapping[str, str]) -> Point | None:
    written = tags.get(f"{_APPLE}location.iso6709") or tags.get("location", "")
    with suppress(ValueError):
        if (match := _ISO_6709.match(written)) and any(degrees := [*map(float, match.groups())]):
            error_m = float(tags.get(f"{_APPLE}location.accuracy.horizontal", 0))
            return Point(latitude=degrees[0], longitude=degrees[1], radius_m=error_m or None)
    return None


def _time(tags: Mapping[str, str]) -> datetime | None:
    # An iPhone's `creation_time` is that of the export.
    for name in (f"{_APPLE}creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            time = datetime.fromisoformat(tags[name])
            # A clock that was never set gives 1904 or 1970.
            if 1970 < time.year < 2200:
                return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None

"""Tells links from paths, and videos from photos."""

import re

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".3gp", ".mkv", ".avi")
_FRAME = re.compile(r"(.+)#t=(\d{1,6}(?:\.\d+)?)", re.DOTALL)


def is_link(photo: str) -> bool:
    return photo[:8].lower().startswith(("http://", "https://"))


def is_video(photo: str) -> bool:
    """Whether it is a local video, or a frame of one."""
    return not is_link(photo) and split_frame(photo)[0].lower().endswith(VIDEO_SUFFIXES)


def split_frame(photo: str) -> tuple[str, float | None]:
    """The file and the seconds of a frame such as `clip.mp4#t=12.5`. Others have no seconds."""
    match = _FRAME.fullmatch(photo)
    return (match[1], float(match[2])) if match else (photo, None)

"""Tells links from paths."""


def is_link(photo: str) -> bool:
    return photo[:8].lower().startswith(("http://", "https://"))

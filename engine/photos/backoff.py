"""Spaces out a watch's attempts at links that fail for passing reasons."""

import time

FIRST_WAIT_S = 30
LONGEST_WAIT_S = 3600


class LinkBackoff:
    """A watch's rounds come seconds apart, so they do not count among a link's attempts."""

    def __init__(self) -> None:
        self._waits: dict[int, float] = {}
        self._due_at: dict[int, float] = {}

    def failed(self, link_id: int) -> None:
        wait_s = min(2 * self._waits.get(link_id, FIRST_WAIT_S / 2), LONGEST_WAIT_S)
        self._waits[link_id], self._due_at[link_id] = wait_s, time.monotonic() + wait_s

    def is_waiting(self, link_id: int) -> bool:
        return link_id in self._due_at

    def release_due(self) -> bool:
        """End the waits that are over, and say whether there were any."""
        now, count = time.monotonic(), len(self._due_at)
        self._due_at = {id: at for id, at in self._due_at.items() if at > now}
        return len(self._due_at) < count

"""Short names that change whenever what they stand for does."""

import hashlib
from pathlib import Path


def fingerprint_of(*parts: object) -> str:
    """Of values whose `repr` is the same in every process, such as text, numbers and lists."""
    return _short(repr(parts).encode())


def file_fingerprint(path: Path) -> str:
    return _short(path.read_bytes())


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

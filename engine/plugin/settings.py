"""Hands the user's settings to the parts that they name."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from .base import Plugin, Settings

Given = Mapping[str, Mapping[str, Any]]


def configure(part: Plugin, given: Given) -> None:
    """Raises `ValueError` for a setting that is unknown or invalid."""
    own: dict[str, Any] = {}
    # The environment's spelling sorts last, so that it overrides the file's.
    for name in sorted(given):
        if _key(name) == _key(part.name):
            own |= given[name]
    # A part without settings may share its name with one of another kind that has some.
    if own and (defaults := dict(part.settings)):
        parsed = {name: _parsed(value, defaults.get(name)) for name, value in own.items()}
        part.settings = part.settings.model_validate(defaults | parsed)


def unread_settings(parts: Iterable[Plugin], given: Given) -> Iterator[str]:
    """A sentence for each name in the settings under which no part takes any."""
    known = [_key(part.name) for part in parts if dict(part.settings)]
    for name in given:
        if _key(name) not in known:
            guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, 1))
            yield f"The settings for {name} are ignored: no plugin of that name takes any.{guess}"


def _key(name: str) -> str:
    """A part's name as an environment variable can spell it."""
    return re.sub(r"\W", "_", name.lower())


def _parsed(value: Any, default: Any) -> Any:
    """The environment holds only text, so it gives a list or a table as JSON."""
    is_json = isinstance(value, str) and isinstance(default, list | tuple | set | dict | Settings)
    return json.loads(value) if is_json else value

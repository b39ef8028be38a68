"""What an analyzer is given to train on, and what it says about the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from damagemap.models import Labels

from ..util.errors import DamagemapError, describe
from .base import Settings

Subject = TypeVar("Subject")
Options = TypeVar("Options", bound=Settings)


@dataclass(frozen=True)
class Example(Generic[Subject]):
    subject: Subject
    labels: Labels


@dataclass(frozen=True)
class Training(Generic[Subject]):
    examples: Sequence[Example[Subject]]
    validation: Sequence[Example[Subject]]
    """Carved from the training split, with no near copy among `examples`."""
    folder: Path
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)
    """The user's `--option KEY=VALUE`, as text."""

    def options_as(self, kind: type[Options]) -> Options:
        """The options, checked against a `Settings` class that declares them."""
        try:
            return kind.model_validate(self.options)
        except ValidationError as error:
            names = ", ".join(kind.model_fields) or "none"
            raise DamagemapError(f"The options are {names}. {describe(error)}") from error


@dataclass(frozen=True)
class ModelCard:
    """The analyzer's part of a card. The engine adds the data, its terms and the scores."""

    method: str
    """Markdown: what was trained, from which weights and how."""
    limits: str = ""

"""Everything that decides a trained model, so that its card can say how to rebuild it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .selection import Selection


@dataclass(frozen=True)
class Recipe:
    analyzer: str
    """An analyzer's name, or a hazard's."""
    data: Sequence[Path] = ()
    selection: Selection = field(default_factory=Selection)
    name: str | None = None
    """Of the model, which is saved in the home."""
    out: Path | None = None
    """A folder to write the weights into instead, for a plugin to ship."""
    avoid: Sequence[Path] = ()
    """Files whose texts or photos must stay out of training."""
    options: Mapping[str, str] = field(default_factory=dict)
    terms: str | None = None
    """The data's licence and credits."""
    score: Sequence[str] = ()
    """Splits whose scores join those of validation in the card."""
    reviews: bool = False
    """Also train on the verdicts in the database."""

    def command(self) -> str:
        words = ["damagemap train", shlex.quote(self.analyzer), *map(self.shown, self.data)]
        words += ["--reviews"] * self.reviews
        flags = (f"--{flag} {value}" for flag, value in self._flags())
        return " \\\n    ".join([" ".join(words), *flags])

    def _flags(self) -> Iterator[tuple[str, str]]:
        selection = self.selection
        values: dict[str, Sequence[object]] = {
            "name": [self.name],
            "out": [self.out],
            "labels": [selection.labels],
            "where": selection.where,
            "sample": [selection.sample],
            "seed": [selection.seed],
            "hold-out": selection.hold_out,
            "avoid": self.avoid,
            "option": [f"{key}={value}" for key, value in self.options.items()],
            "score": self.score,
            "terms": [self.terms],
        }
        for flag, given in values.items():
            for value in filter(None, given):
                word = self.shown(value) if isinstance(value, Path) else shlex.quote(str(value))
                yield flag, word

    def shown(self, path: Path) -> str:
        """A card travels with its weights, so it names no folder above the working or data one."""
        path = path.resolve()
        if path.is_relative_to(Path.cwd()):
            return shlex.quote(path.relative_to(Path.cwd()).as_posix())
        folders = [each.resolve().parent for each in (path, *self.data)]
        outermost = min(filter(path.is_relative_to, folders), key=lambda each: len(each.parts))
        return "$DATA/" + shlex.quote(path.relative_to(outermost.parent).as_posix())

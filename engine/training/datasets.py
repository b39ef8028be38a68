"""Reads labelled sheets and class folders."""

import glob
import hashlib
import html
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from damagemap.models import Labels

from ..ingest.errors import NOT_UNICODE, is_undecoded
from ..ingest.files import LocalFile
from ..ingest.sheets import named_columns, read_rows
from ..photos.feature_cache import cached_photo
from ..plugin.analyzers import Medium
from ..plugin.ingestors import PHOTO_SUFFIXES, as_object
from ..plugin.training import Example
from ..util.errors import DamagemapError, InputError, PhotoError, describe

COLUMNS = {
    "path": ("path", "photo", "photos", "image", "file", "file_name", "image_path", "photo_path"),
    "text": ("text", "tweet", "tweet_text", "full_text", "message", "content"),
    "label": ("label", "class"),
    **{name: (name,) for name in ("damage", "hazard", "severity", "mask", "event", "split")},
}
_CLASSES = {
    **dict.fromkeys(("none", "no_damage", "not_damage", "undamaged", "0"), ("damage", "0")),
    **dict.fromkeys(("damage", "damaged", "1"), ("damage", "1")),
    **{level: ("severity", level) for level in ("minor", "mild", "severe")},
    **{split: ("split", split) for split in ("train", "val", "validation", "test", "unseen")},
}
Classes = Mapping[str, tuple[str, str]]
"""For each name of a class, the column and the value that it stands for."""
_NOT_WORDS = re.compile(r"https?://\S+|^rt\b|@\w+|[\W_]")


@dataclass(eq=False)
class Row:
    """A labelled text, or a photo that is not read until it is needed."""

    place: str
    content: Any
    """The text, the photo's path or the photo."""
    labels: Labels
    fault: str | None = None
    """Why its label is unusable, which matters only if the row is chosen."""

    @property
    def medium(self) -> Medium:
        return "text" if isinstance(self.content, str) else "image"

    def relabelled(self, **changes: object) -> "Row":
        return Row(self.place, self.content, self.labels.model_copy(update=changes))

    @cached_property
    def example(self) -> Example[Any]:
        is_file = isinstance(self.content, Path)
        return Example(cached_photo(self.content) if is_file else self.content, self.labels)

    @cached_property
    def key(self) -> str:
        """The same for one photo in two files, and for a text and its reposts."""
        if self.medium == "text":
            words = _NOT_WORDS.sub("", html.unescape(self.content).casefold()) or self.content
            return hashlib.sha256(words.encode()).hexdigest()[:16]
        try:
            return self.example.subject.sha256[:16]
        except PhotoError:
            return self.place


def medium_of(path: Path) -> Medium:
    """Photos, if the sheet or folder has any."""
    if path.is_dir():
        return "image" if _files(path, "image") else "text"
    _, first = next(_sheet(path), ("", {}))
    return "image" if "path" in first else "text"


def read_labelled(
    paths: Sequence[Path],
    medium: Medium,
    hazards: Collection[str] = (),
    hazard: str | None = None,
    labels: Path | None = None,
) -> list[Row]:
    """`hazards` can name classes. Where the data names none, damage is that of `hazard`.

    With `labels`, a row that has an `id` is read only if that sheet lists it, under its labels.
    """
    classes = _CLASSES | {name: ("hazard", name) for name in hazards}
    rows = []
    for path in paths:
        if path.is_dir():
            found = list(_folder_rows(path, medium, classes, hazard))
        else:
            found = list(_sheet_rows(path, medium, classes, hazard))
        if not found:
            raise DamagemapError(f"{path} holds no {'photos' if medium == 'image' else 'texts'}.")
        rows += found
    return _relabelled(rows, labels, hazard) if labels else rows


def _relabelled(rows: Sequence[Row], sheet: Path, hazard: str | None) -> list[Row]:
    by_id = {row.labels.columns.get("id"): row for row in rows}
    relabelled = []
    for place, cells in _sheet(sheet):
        if "id" not in cells:
            raise DamagemapError(f"{sheet} needs a column named id.")
        if row := by_id.get(cells["id"]):
            old = {
                k: v
                for k, v in row.labels.columns.items()
                if k not in ("damage", "hazard", "severity")
            }
            cells = old | {name: cell or old.get(name, "") for name, cell in cells.items()}
            relabelled.append(
                Row(row.place, row.content, _labels(place, cells, sheet.parent, hazard))
            )
    if not relabelled:
        raise DamagemapError(f"No id in {sheet} is in the data.")
    return relabelled + [row for row in rows if "id" not in row.labels.columns]


def _sheet(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    if not path.is_file():
        raise DamagemapError(f"{path}: no such file or folder.")
    file = LocalFile(path)
    rows = _json_rows(file) if file.is_json else read_rows(path, COLUMNS)
    return ((f"{path}: {place}", cells) for place, cells in rows)


def _json_rows(file: LocalFile) -> Iterator[tuple[str, dict[str, str]]]:
    for place, record in file.json_records():
        try:
            record = as_object(record)
        except InputError as error:
            raise DamagemapError(f"{file}: {place}: {error}") from error
        cells = ["" if value is None else str(value).strip() for value in record.values()]
        columns = named_columns(list(record), COLUMNS)
        yield place, {name: cells[index] for name, index in columns.items()}


def _sheet_rows(path: Path, medium: Medium, classes: Classes, hazard: str | None) -> Iterator[Row]:
    column = "path" if medium == "image" else "text"
    for place, cells in _sheet(path):
        if column not in cells:
            raise DamagemapError(f"{path} needs a column named {column}.")
        if not (content := cells[column]):
            continue
        name = "" if "damage" in cells else _label(cells.get("label", ""))
        fault = None
        if name in classes:
            cells |= dict([classes[name]])
        elif name:
            fault = f"{name!r} is no class. Use {_choices(classes)}."
        subject = _beside(path.parent, content) if medium == "image" else content
        yield Row(place, subject, _labels(place, cells, path.parent, hazard), fault)


def _folder_rows(
    folder: Path, medium: Medium, classes: Classes, hazard: str | None
) -> Iterator[Row]:
    own = classes.get(_word(folder.resolve().name))
    inherited = dict([own]) if own and own[0] != "split" else {}
    for file in _files(folder, medium):
        names = file.relative_to(folder).parts[:-1]
        cells = dict(classes[_word(name)] for name in names if _word(name) in classes)
        event = "/".join(name for name in names if _word(name) not in classes)
        # An unknown folder in `flood/` may hold the negatives, so it inherits nothing.
        if not event and not cells.keys() & {"damage", "hazard"}:
            cells = inherited | cells
        if not cells.keys() - {"split"}:
            if event or not hazard:
                raise DamagemapError(
                    f"{file}: its folder names no class. Use folders named {_choices(classes)}."
                )
            cells["damage"] = "1"
        labels = _labels(str(file), cells | {"event": event}, folder, hazard)
        yield Row(str(file), file if medium == "image" else _read_text(file), labels)


def _choices(classes: Classes) -> str:
    hazards = [name for column, name in classes.values() if column == "hazard"]
    return ", ".join(["none", "damage", "minor", "severe", *hazards])


def _read_text(file: Path) -> str:
    with LocalFile(file).open_text() as text:
        content = text.read()
    if is_undecoded(content):
        raise DamagemapError(f"{file}: {NOT_UNICODE}")
    return content


def _files(folder: Path, medium: Medium) -> list[Path]:
    suffixes = PHOTO_SUFFIXES if medium == "image" else (".txt",)
    # Unlike `Path.rglob`, this enters linked folders and leaves out hidden files.
    names = glob.iglob("**", root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(folder / name for name in names if name.lower().endswith(suffixes))


def _labels(place: str, cells: dict[str, str], folder: Path, own_hazard: str | None) -> Labels:
    severity = _label(cells.get("severity", ""))
    fields = {
        "damage": _label(cells.get("damage", "")) or None,
        "hazard": _label(cells.get("hazard", "")) or None,
        "severity": "minor" if severity == "mild" else severity or None,
        "mask": _beside(folder, cells["mask"]) if _label(cells.get("mask", "")) else None,
        "event": cells.get("event") or cells.get("source", ""),
        "split": _word(cells.get("split", "")) or "train",
        "columns": cells,
    }
    try:
        labels = Labels.model_validate(fields)
    except ValidationError as error:
        raise DamagemapError(f"{place}: {describe(error)}") from error
    if own_hazard and labels.damage and "hazard" not in cells:
        return labels.model_copy(update={"hazard": own_hazard})
    return labels


def _beside(folder: Path, path: str) -> Path:
    return folder / path.replace("\\", "/")


def _label(cell: str) -> str:
    """R writes an empty cell as NA, and pandas writes 1 as 1.0 in a column that has one."""
    word = _word(cell).removesuffix(".0")
    return "" if word in ("na", "n/a", "nan", "null") else word


def _word(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())

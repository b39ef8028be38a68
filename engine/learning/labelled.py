"""Reads labelled sheets and class folders."""

import csv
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

from ..contracts.analyzers import Medium
from ..contracts.training import Example
from ..errors import DamagemapError, PhotoError, describe
from ..photos.feature_files import cached_photo

PHOTO_SUFFIXES = {".bmp", ".gif", ".heic", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
SUBJECT_COLUMNS: dict[Medium, tuple[str, ...]] = {
    "image": ("path", "photo", "image", "file", "filename"),
    "text": ("text",),
}
_CLASSES = {
    **dict.fromkeys(("none", "no_damage", "not_damage", "undamaged", "0"), ("damage", "0")),
    **dict.fromkeys(("damage", "damaged", "1"), ("damage", "1")),
    **{level: ("severity", level) for level in ("minor", "mild", "severe")},
    **{split: ("split", split) for split in ("train", "val", "validation", "test", "unseen")},
}
_NOT_WORDS = re.compile(r"https?://\S+|^rt\b|@\w+|[\W_]")


@dataclass(eq=False)
class Row:
    """A labelled text, or a photo that is not read until it is needed."""

    place: str
    content: Any
    """The text, the photo's path or the photo."""
    labels: Labels

    @property
    def medium(self) -> Medium:
        return "text" if isinstance(self.content, str) else "image"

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
    return "image" if first.keys() & SUBJECT_COLUMNS["image"] else "text"


def read_rows(
    paths: Sequence[Path], medium: Medium, hazards: Collection[str] = (), hazard: str | None = None
) -> list[Row]:
    """`hazards` can name classes, and files outside any class folder show `hazard`."""
    classes = _CLASSES | {name: ("hazard", name) for name in hazards}
    rows = []
    for path in paths:
        if path.is_dir():
            found = list(_folder_rows(path, medium, classes, hazard))
        else:
            found = list(_sheet_rows(path, medium, classes))
        if not found:
            raise DamagemapError(f"{path} holds no {'photos' if medium == 'image' else 'texts'}.")
        rows += found
    return rows


def _sheet(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    if not path.is_file():
        raise DamagemapError(f"{path}: no such file or folder.")
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="")
        for cells in reader:
            yield f"{path}: line {reader.line_num}", cells


def _sheet_rows(
    path: Path, medium: Medium, classes: Mapping[str, tuple[str, str]]
) -> Iterator[Row]:
    for place, cells in _sheet(path):
        column = next((name for name in SUBJECT_COLUMNS[medium] if name in cells), None)
        if column is None:
            raise DamagemapError(f"{path} needs a column named {SUBJECT_COLUMNS[medium][0]}.")
        if not (content := cells[column].strip()):
            continue
        if name := _word(cells.get("label") or cells.get("class") or ""):
            cells = cells | dict([classes[name]] if name in classes else []) | _filled(cells)
        labels = _labels(place, cells, path.parent)
        yield Row(place, _beside(path.parent, content) if medium == "image" else content, labels)


def _folder_rows(
    folder: Path, medium: Medium, classes: Mapping[str, tuple[str, str]], hazard: str | None
) -> Iterator[Row]:
    for file in _files(folder, medium):
        names = [_word(name) for name in file.relative_to(folder).parts[:-1]]
        cells = dict(classes[name] for name in names if name in classes)
        others = [name for name in names if name not in classes]
        if not cells.keys() - {"split"}:
            if others or not hazard:
                choices = ", ".join(["none", "damage", "minor", "severe", *_hazards(classes)])
                raise DamagemapError(
                    f"{file}: its folder names no class. Use folders named {choices}."
                )
            cells["damage"] = "1"
        if hazard and cells.get("damage") != "0":
            cells.setdefault("hazard", hazard)
        labels = _labels(str(file), cells | {"event": "/".join(others)}, folder)
        yield Row(str(file), file if medium == "image" else _read_text(file), labels)


def _hazards(classes: Mapping[str, tuple[str, str]]) -> list[str]:
    return [name for column, name in classes.values() if column == "hazard"]


def _read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DamagemapError(f"{file}: save it as UTF-8.") from error


def _files(folder: Path, medium: Medium) -> list[Path]:
    suffixes = PHOTO_SUFFIXES if medium == "image" else {".txt"}
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in suffixes
        and not any(name.startswith(".") for name in file.relative_to(folder).parts)
    )


def _labels(place: str, cells: dict[str, str], folder: Path) -> Labels:
    hazard, severity = _word(cells.get("hazard", "")), _word(cells.get("severity", ""))
    mask = cells.get("mask", "").strip()
    try:
        return Labels.model_validate(
            {
                "damage": cells.get("damage", "").strip() or None,
                "hazard": hazard or None,
                "severity": "minor" if severity == "mild" else severity or None,
                "mask": _beside(folder, mask) if mask else None,
                "event": (cells.get("event") or cells.get("source") or "").strip(),
                "split": _word(cells.get("split", "")) or "train",
                "columns": cells,
            }
        )
    except ValidationError as error:
        raise DamagemapError(f"{place}: {describe(error)}") from error


def _beside(folder: Path, path: str) -> Path:
    return folder / path.replace("\\", "/")


def _filled(cells: dict[str, str]) -> dict[str, str]:
    return {column: value for column, value in cells.items() if value.strip()}


def _word(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())

"""The models that the user trained, each a folder in the home."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ..util.atomic import atomic_path

DESCRIPTION = "model.json"
SEEN = "seen.txt"
"""The keys of the examples that it was fitted to, which scoring leaves out."""


class TrainedModel(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str
    analyzer: str
    """Whose weights these are. If it is also `name`, they replace that analyzer's own."""


def trained_folders(home: Path) -> list[Path]:
    return sorted(file.parent for file in (home / "models").glob(f"*/{DESCRIPTION}"))


def model_folder(home: Path, name: str) -> Path:
    # Windows allows no colon in a file's name.
    return home / "models" / name.replace(":", ".")


def read_model(folder: Path) -> TrainedModel:
    return TrainedModel.model_validate_json((folder / DESCRIPTION).read_bytes())


@contextmanager
def saving(home: Path, model: TrainedModel) -> Iterator[Path]:
    """An empty folder that takes the place of any earlier model only if the block succeeds."""
    folder = model_folder(home, model.name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(folder) as draft:
        draft.mkdir()
        yield draft
        (draft / DESCRIPTION).write_text(model.model_dump_json(), "utf-8")


def seen_keys(weights: Path | None) -> set[str]:
    return (
        set((weights / SEEN).read_text().split())
        if weights and (weights / SEEN).exists()
        else set()
    )

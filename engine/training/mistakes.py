"""A page of the mistakes that each analyzer was surest of."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from ..util.errors import DamagemapError, PhotoError
from .datasets import Row
from .evaluation import Evaluation, Scored
from .predictions import Prediction

MAX_PER_KIND = 50
THUMBNAIL_SIZE = (320, 320)


def worst_mistakes(scored: Scored) -> dict[str, Scored]:
    """Every mistake by its kind, the most confident first."""
    kinds: dict[str, Scored] = {}
    for row, prediction in sorted(scored, key=lambda pair: -abs(pair[1].score - 0.5)):
        if kind := _kind(row, prediction):
            kinds.setdefault(kind, []).append((row, prediction))
    return dict(sorted(kinds.items()))


def write_mistakes(evaluation: Evaluation, path: Path) -> None:
    """One HTML file, with the photos inside it."""
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    template = Environment(loader=loader, autoescape=True).get_template("mistakes.html")
    mistakes = {name: worst_mistakes(result.scored) for name, result in evaluation.results.items()}
    page = template.render(mistakes=mistakes, most=MAX_PER_KIND, thumbnail=_thumbnail)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, "utf-8")
    except OSError as error:
        raise DamagemapError(f"{path}: {error.strerror}") from error


def _kind(row: Row, prediction: Prediction) -> str | None:
    labels = row.labels
    if labels.damage != prediction.damage:
        return "Missed damage" if labels.damage else "False alarms"
    if labels.hazard and prediction.hazard and labels.hazard != prediction.hazard:
        return "Wrong hazard"
    if labels.severity and prediction.severity and labels.severity != prediction.severity:
        return "Wrong severity"
    return None


def _thumbnail(row: Row) -> str:
    try:
        image = row.example.subject.image.copy()
    except PhotoError:
        return ""
    image.thumbnail(THUMBNAIL_SIZE)
    image.save(file := BytesIO(), "JPEG")
    return f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"

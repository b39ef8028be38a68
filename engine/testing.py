"""Checks of a plugin against the contract, for its own tests. Each raises `AssertionError`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

from PIL import Image

from damagemap.models import Event, Finding, Location, Point, Post, Rejected

from .core import Engine
from .ingest.inputs import read_inputs
from .layers.aggregate import aggregate
from .photos.photo import Photo
from .plugin.aggregators import Aggregator
from .plugin.analyzers import Analyzer
from .plugin.base import Plugin
from .plugin.ingestors import Ingestor
from .plugin.locators import Locator, Scene
from .plugin.registry import Registry
from .plugin.validation import analyze_checked
from .util.config import Config
from .util.errors import describe

AWKWARD_TEXTS = (
    "The roof is gone and our street is under water",
    "Lovely morning for a walk",
    " ",
    "#NoPower &amp; it’s 95°F 🥵 https://example.org/a?b=c @someone",
    "Se cayó el techo 屋根が落ちた سقط السقف",
    "word " * 2000,
)
SCORE_TOLERANCE = 0.02
"""Quantized networks give slightly different scores in batches of different sizes."""


def awkward_photos() -> list[Photo]:
    """Small, blank and narrow pictures, as feeds have them."""
    images = [
        Image.effect_mandelbrot((320, 240), (-2, -1, 1, 1), 50),
        Image.new("RGB", (224, 224), "black"),
        Image.new("RGB", (1, 1), "white"),
        Image.linear_gradient("L").resize((12, 900)),
    ]
    return [_photo(image) for image in images]


def check_plugin(plugin: object) -> list[Plugin]:
    """Load a module or object that implements hooks, check its parts, and return them.

    Ingestors and aggregators need a file and a database, so they have checks of their own.
    """
    with _registry(plugin) as registry:
        origin = registry.origin_of(plugin)
        everything = [part for kind in registry.parts().values() for part in kind]
        failures = [str(failure) for failure in registry.failures if failure.origin == origin]
        assert not failures, " ".join(failures)
        parts = [part for part in everything if registry.origins[part] == origin]
        assert parts, f"{origin} registers nothing"
        for part in parts:
            if isinstance(part, Analyzer):
                named = {each.hazard for found in check_analyzer(part) for each in found}
                unknown = named - {None, *registry.hazards}
                assert not unknown, f"{part.name} names hazards that no plugin defines: {unknown}"
            elif isinstance(part, Locator):
                check_locator(part)
    return parts


def check_analyzer(analyzer: Analyzer[Any], subjects: Sequence[Any] = ()) -> list[list[Finding]]:
    """Each subject, yours and some awkward ones, must get the same findings alone as in a batch.

    Returns the findings for `subjects` or, given none, for the awkward ones.
    """
    awkward = AWKWARD_TEXTS if analyzer.medium == "text" else awkward_photos()
    batch = [*subjects, *awkward]
    analyzer.check_definition()
    fingerprint = analyzer.fingerprint
    analyzer.load()
    together = _findings(analyzer, batch)
    for subject, expected in zip(batch, together, strict=True):
        assert _agree(_findings(analyzer, [subject])[0], expected), (
            f"{analyzer.name} answers differently for {subject!r:.60} alone and in a batch"
        )
    assert analyzer.fingerprint == fingerprint, f"using {analyzer.name} changed its fingerprint"
    return together[: len(subjects) or None]


def check_ingestor(ingestor: Ingestor, sample: Path) -> list[Post]:
    """It must accept the file, reject nothing and give the same posts each time. Returns them."""
    ingestor.check_definition()
    first, second = (
        list(read_inputs([sample], [ingestor], timezone=ZoneInfo("UTC"))) for _ in "12"
    )
    rejected = [str(record) for record in first if isinstance(record, Rejected)]
    assert not rejected, f"{ingestor.name} rejected {rejected[0]}"
    posts = [record for record in first if isinstance(record, Post)]
    assert posts, f"{ingestor.name} found no post in {sample}"
    assert first == second, f"{ingestor.name} reads {sample} differently the second time"
    return posts


def check_locator(locator: Locator, posts: Sequence[Post] = ()) -> list[Location | None]:
    """It must give a location or None for each post, yours and some awkward ones.

    Returns the answers for `posts`.
    """
    locator.check_definition()
    scene = Scene(Event(name="test"))
    answers = []
    for post in [*posts, *_awkward_posts()]:
        try:
            answers.append(locator.locate(post, scene))
        except Exception as error:
            raise AssertionError(
                f"{locator.name} failed on {post.text!r:.60}: {describe(error)}"
            ) from error
        assert isinstance(answers[-1], Location | None), f"{locator.name} gave {answers[-1]!r}"
    return answers[: len(posts)]


def check_aggregator(aggregator: Aggregator, engine: Engine, event: str) -> None:
    """Its query must fill its table from a stored event. Use a database that is only for tests."""
    aggregator.check_definition()
    failures = aggregate(engine.database, engine.event(event), [aggregator])
    assert not failures, str(failures[0])


def hazards_in_text(plugin: object, text: str) -> set[str]:
    """The hazards whose damage the default text analyzers find, with `plugin` installed."""
    with _registry(plugin) as registry:
        found: list[Finding] = []
        for analyzer in registry.choose_analyzers():
            if analyzer.medium == "text" and analyzer.runs == "always":
                analyzer.load()
                found += _findings(analyzer, [text])[0]
    return {finding.hazard for finding in found if finding.is_damage and finding.hazard}


@contextmanager
def _registry(plugin: object) -> Iterator[Registry]:
    # An empty home, so that what the developer has trained does not change the result.
    with TemporaryDirectory() as home:
        yield Registry(Config(home=Path(home)), [plugin])


def _findings(analyzer: Analyzer[Any], batch: Sequence[Any]) -> list[list[Finding]]:
    answers = []
    for subject, answer in zip(batch, analyze_checked(analyzer, batch), strict=True):
        assert isinstance(answer, list), f"{answer}, given {subject!r:.60}"
        answers.append(answer)
    return answers


def _agree(first: Sequence[Finding], second: Sequence[Finding]) -> bool:
    return len(first) == len(second) and all(
        (a.hazard, a.damage_type, a.severity) == (b.hazard, b.damage_type, b.severity)
        and abs((a.probability or 0) - (b.probability or 0)) <= SCORE_TOLERANCE
        for a, b in zip(first, second, strict=True)
    )


def _photo(image: Image.Image) -> Photo:
    image.save(file := BytesIO(), "PNG")
    return Photo(sha256(file.getvalue()).hexdigest(), file.getvalue)


def _awkward_posts() -> list[Post]:
    located = Post(source="test", point=Point(longitude=179.9999, latitude=-89.9))
    return [located, *(Post(source="test", text=text) for text in AWKWARD_TEXTS)]

import pytest

from damagemap.engine import (
    Aggregator,
    ImageAnalyzer,
    Ingestor,
    Locator,
    TextAnalyzer,
    hookimpl,
    testing,
)
from damagemap.models import Finding, Post


def plugin(analyze):
    class Faulty(TextAnalyzer):
        name = "faulty"

        def analyze(self, batch):
            return analyze(batch)

        @hookimpl
        def register_text_analyzers(self):
            return [self]

    return Faulty()


@pytest.mark.parametrize(
    ("analyze", "cause"),
    [
        (lambda batch: [[]], "returned 1 results"),
        (lambda batch: [Finding() for _ in batch], "instead of a list"),
        (lambda batch: [[Finding(probability=float("nan"))] for _ in batch], "finite"),
        (lambda batch: [[Finding(damage_type=text.split()[0])] for text in batch], "IndexError"),
        (lambda batch: [[Finding(probability=1 / len(batch))] for _ in batch], "alone and in a"),
        (lambda batch: [[Finding(hazard="meteor")] for _ in batch], "meteor"),
    ],
)
def test_a_faulty_analyzer_is_caught(analyze, cause):
    with pytest.raises(AssertionError, match=cause):
        testing.check_plugin(plugin(analyze))


def test_an_analyzer_that_assumes_a_size_is_caught():
    class Corner(ImageAnalyzer):
        name = "corner"

        def analyze(self, batch):
            return [[Finding(dav=photo.image.getpixel((100, 100))[0])] for photo in batch]

    with pytest.raises(AssertionError, match="corner failed"):
        testing.check_analyzer(Corner())


def test_a_plugin_without_parts_is_caught():
    class Empty:
        @hookimpl
        def register_hazards(self):
            return []

    with pytest.raises(AssertionError, match="registers nothing"):
        testing.check_plugin(Empty())


def test_an_ingestor_with_unstable_ids_is_caught(tmp_path):
    class Counting(Ingestor):
        name, suffixes, count = "counting", (".log",), 0

        def read(self, file):
            self.count += 1
            yield Post(source="log", source_id=str(self.count))

    (tmp_path / "a.log").write_text("a")

    with pytest.raises(AssertionError, match="differently the second time"):
        testing.check_ingestor(Counting(), tmp_path / "a.log")


def test_a_locator_that_assumes_coordinates_is_caught():
    class Trusting(Locator):
        name = "trusting"

        def locate(self, post, scene):
            if post.point.latitude > 0:
                return None

    with pytest.raises(AssertionError, match="trusting failed"):
        testing.check_locator(Trusting())


def test_an_aggregator_with_a_bad_query_is_caught(engine):
    class Misspelt(Aggregator):
        name, description = "misspelt", "Nothing."
        columns = {"reports": ("integer", "How many.")}
        sql = "SELECT count(*) AS reports FROM damagemap.damage_report"

    engine.save_event("storm")

    with pytest.raises(AssertionError, match="damage_report"):
        testing.check_aggregator(Misspelt(), engine, "storm")

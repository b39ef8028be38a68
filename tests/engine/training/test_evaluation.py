import json

import numpy as np
import pytest
from PIL import Image

from damagemap.engine import DamagemapError, ImageAnalyzer, evaluate, hookimpl
from damagemap.models import Finding


@pytest.fixture
def posts(sheet):
    return sheet(
        "text,damage,event,split",
        ["roof gone", 1, "north", "train"],
        ["roof off", 1, "north", "test"],
        ["wall down", 1, "north", "test"],
        ["<script>roof</script> party", 0, "[bold]south", "unseen"],
        ["calm", 0, "[bold]south", "unseen"],
        ["explode", 1, "north", "test"],
        ["who knows", "", "north", "test"],
    )


def test_json_gives_splits_events_and_failures(new_engine, cli, posts):
    scores = json.loads(cli("evaluate", str(posts), "--json").stdout)["analyzers"]["word"]

    assert scores["overall"]["confusion"] == {
        "damage": {"damage": 1, "none": 1},
        "none": {"damage": 1, "none": 1},
    }
    assert scores["splits"]["test"]["measures"]["precision"]["value"] == 1
    assert scores["events"]["[bold]south"]["measures"]["false_alarms"]["value"] == 0.5
    assert scores["failures"] == {f"{posts}: line 7": "word failed: RuntimeError: boom"}


def test_tables_and_the_page_keep_users_text_as_text(new_engine, cli, posts, tmp_path):
    printed = cli("evaluate", str(posts), "--mistakes", str(tmp_path / "page.html")).stdout
    page = (tmp_path / "page.html").read_text()

    assert "[bold]south" in printed
    assert "word failed on 1" in printed
    assert "&lt;script&gt;roof" in page
    assert "wall down" in page
    assert "roof off" not in page


def test_a_heatmap_is_compared_with_the_mask(new_engine, photo, sheet, tmp_path):
    class LeftHalf(ImageAnalyzer):
        name = "left"

        def analyze(self, batch):
            return [[Finding(heatmap=[[1, 0]])] for _ in batch]

        @hookimpl
        def register_image_analyzers(self):
            return [self]

    top = np.zeros((40, 60), np.uint8)
    top[:20] = 255
    Image.fromarray(top).save(tmp_path / "top.png")
    labels = sheet("path,damage,mask", [photo("a.png").name, 1, "top.png"], ["gone.png", 1, ""])

    result = evaluate(new_engine(plugins=[LeftHalf()]), [labels], ["left"]).results["left"]

    assert result.overall.measures["mask_iou"].value == pytest.approx(1 / 3)
    assert list(result.failures.values()) == ["no such file"]


def test_a_sheet_without_labels_is_refused(new_engine, sheet):
    with pytest.raises(DamagemapError, match="column named damage"):
        evaluate(new_engine(), [sheet("text,broken", ["roof off", 1])])

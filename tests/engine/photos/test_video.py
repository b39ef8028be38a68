import zipfile
from datetime import UTC, datetime
from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from damagemap.engine import Engine, ImageAnalyzer
from damagemap.engine.photos import video
from damagemap.engine.util import PhotoError, limits
from damagemap.models import Finding, Post

RED, GREEN, BLUE, BLACK = 0, 1, 2, None
CODECS = {".mp4": "libx264", ".mov": "libx264", ".webm": "libvpx"}


class ByColour(ImageAnalyzer):
    """Green is surely minor, and blue is less surely severe."""

    name = "by-colour"

    def analyze(self, batch):
        grades = [("none", 0), ("minor", 0.99), ("severe", 0.7)]
        found = [grades[photo.pixels(8).mean(axis=(0, 1)).argmax()] for photo in batch]
        return [[Finding(severity=severity, probability=p)] for severity, p in found]


def scene(colour):
    if colour is BLACK:
        return np.zeros((96, 128, 3), np.uint8)
    blocks = np.random.default_rng(colour).integers(0, 150, (6, 8, 3), dtype=np.uint8)
    blocks[..., colour] += 100
    return blocks.repeat(16, axis=0).repeat(16, axis=1)


@pytest.fixture
def film(tmp_path):
    """Two seconds of each colour."""

    def write(name, *colours, tags=None, rate=5, keyframe_every=1000, turn=0):
        path = tmp_path / "films" / name
        path.parent.mkdir(exist_ok=True)
        apple = any(key.startswith("com.apple") for key in tags or ())
        options = {"movflags": "use_metadata_tags"} if apple else {}
        with av.open(path, "w", options=options) as container:
            container.metadata.update(tags or {})
            coding = {"g": str(keyframe_every), "sc_threshold": "0"}
            stream = container.add_stream(CODECS[path.suffix.lower()], rate, options=coding)
            stream.width, stream.height = 128, 96
            stream.set_display_rotation(turn)
            for colour in np.repeat(np.array(colours, object), 2 * rate):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(scene(colour))))
            container.mux(stream.encode())
        return path

    return write


def scene_at(link):
    return float(str(link).rpartition("#t=")[2]) // 2


def colours_of(path):
    frames = (Image.open(BytesIO(video.read_frame(link))) for link in video.frame_links(path))
    return [np.mean(frame, axis=(0, 1)).argmax() for frame in frames]


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.webm"])
def test_each_scene_is_sampled_once_and_blank_ones_never(film, name):
    assert colours_of(film(name, BLACK, RED, RED, BLUE, RED, GREEN)) == [RED, BLUE, GREEN]


def test_a_phones_upright_video_stays_upright(film):
    frame = Image.open(BytesIO(video.read_frame(str(film("a.mov", RED, turn=-90)))))
    assert abs(np.array(frame, int) - np.rot90(scene(RED), -1)).mean() < 10


def test_a_programs_post_may_carry_a_video(film, engine):
    post = Post(source="app", source_id="1", photos=[str(film("a.mp4", RED, BLUE))])
    engine.store(engine.save_event("storm"), [post])
    assert len(engine.sql("TABLE post_photos")) == 2


def test_keyframes_alone_are_decoded_past_the_budget(film, monkeypatch):
    monkeypatch.setattr(video, "PIXEL_BUDGET", 0)
    assert colours_of(film("a.mp4", RED, GREEN, BLUE, keyframe_every=20)) == [RED, BLUE]


def test_a_video_is_a_post_shown_by_its_worst_frame(film, run_with, engine):
    tags = {"creation_time": "2017-08-27T14:00:00Z", "location": "+29.7604-095.3698/"}
    path = film("clip.mp4", RED, GREEN, BLUE, tags=tags)
    for _ in range(2):
        run_with([ByColour()], path.parent)

    [(link, *rest)] = engine.sql(
        "SELECT photo_url, severity, created_at, ST_X(geom), ST_Y(geom) FROM post_results"
    )
    assert rest == ["severe", datetime(2017, 8, 27, 14, tzinfo=UTC), -95.3698, 29.7604]
    assert scene_at(link) == 2


def test_an_iphones_tags_come_first(film):
    tags = {
        "creation_time": "2024-10-20T00:00:00Z",
        "com.apple.quicktime.creationdate": "2024-10-10T08:00:00-0400",
        "com.apple.quicktime.location.ISO6709": "+27.3364-082.5307+004.000/",
        "com.apple.quicktime.location.accuracy.horizontal": "14.0",
    }
    found = video.read_video_tags(film("a.mov", RED, tags=tags))
    assert found.taken_at == datetime(2024, 10, 10, 12, tzinfo=UTC)
    assert (found.point.longitude, found.point.radius_m) == (-82.5307, 14)


@pytest.mark.parametrize("location", ["+00.0000+000.0000/", "+99.0+010.0/", "here"])
def test_tags_that_say_nothing_are_ignored(film, location):
    tags = {"creation_time": "1970-01-01T00:00:05Z", "location": location}
    found = video.read_video_tags(film("a.webm", RED, tags=tags))
    assert (found.point, found.taken_at) == (None, None)


def test_a_posts_video_in_a_zip_is_read_and_purged(film, run_with, engine, tmp_path):
    with zipfile.ZipFile(tmp_path / "chat.zip", "w") as archive:
        archive.write(film("clip.mp4", RED, BLUE), "clip.mp4")
        archive.writestr("posts.csv", "id,text,photos\n7,,clip.mp4\n")
    run_with([ByColour()], tmp_path / "chat.zip")

    [(post, link)] = engine.sql("SELECT source_id, photo_url FROM post_results")
    assert (post, scene_at(link)) == ("7", 1)
    engine.purge(event="storm")
    with pytest.raises(PhotoError, match="no such file"):
        video.read_frame(link)


def test_a_broken_video_fails_its_post_alone(film, run_with, statuses):
    folder = film("good.mp4", BLUE).parent
    (folder / "cut.mp4").write_bytes((folder / "good.mp4").read_bytes()[:900])
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    summary = run_with([ByColour()], folder)

    assert statuses() == {"good.mp4": "damage", "cut.mp4": "failed", "list.mp4": "failed"}
    assert all("not a readable MP4" in failure.cause for failure in summary.failures)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (video, "MAX_VIDEO_SECONDS", "longer than the limit"),
        (video, "MAX_VIDEO_PIXELS", "frames over the limit"),
        (limits, "MAX_VIDEO_BYTES", "larger than the limit"),
    ],
)
def test_a_video_past_a_limit_is_refused(film, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(PhotoError, match=message):
        video.frame_links(film("a.mp4", RED))


def test_assess_gives_a_videos_worst_frame(film):
    path = film("clip.webm", GREEN, BLUE, RED)
    with Engine() as engine:
        engine.registry.analyzers = {"by-colour": ByColour()}
        [result] = engine.assess([path])
    assert result.is_damage
    assert scene_at(result.subject) == 1

import pytest

from damagemap.engine import DamagemapError, Selection, read_examples
from damagemap.engine.photos.feature_cache import DECODED_AT_ONCE, cached_photo
from damagemap.engine.training.datasets import medium_of, read_labelled


def claims(rows):
    return [(row.labels.damage, row.labels.hazard, row.labels.severity) for row in rows]


def test_a_sheet_leaves_empty_cells_unlabelled(sheet):
    labels = sheet(
        "text,damage,hazard,severity",
        ["a", "1", "Flood", "mild"],
        ["b", "no", "none", "none"],
        ["c", "", "", ""],
        ["d", "", "wind", ""],
        ["e", "0.0", "flood", ""],
        ["f", "TRUE", "NA", "NA"],
    )

    assert claims(read_labelled([labels], "text")) == [
        (True, "flood", "minor"),
        (False, None, "none"),
        (None, None, None),
        (True, "wind", None),
        (False, None, "none"),
        (True, None, None),
    ]


def test_one_column_can_name_the_class(sheet):
    labels = sheet("text,label", ["a", "flood"], ["b", "No damage"], ["c", "1"])

    assert claims(read_labelled([labels], "text", ["flood"])) == [
        (True, "flood", None),
        (False, None, "none"),
        (True, None, None),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [(["b", "maybe", ""], "'maybe'"), (["b", "0", "severe"], "severe"), (["b", "1", "x"], "minor")],
)
def test_a_bad_label_is_named_with_its_line(sheet, row, cause):
    labels = sheet("text,damage,severity", ["a", "1", ""], row)

    with pytest.raises(DamagemapError, match=f"labels.csv: line 3: .*{cause}"):
        read_labelled([labels], "text")


def test_folders_name_classes_splits_and_events(photo, tmp_path):
    photo("set/test/Flood/severe/a.JPG")
    photo("set/train/harvey/no damage/b.png")
    photo("set/.thumbnails/c.png")

    rows = read_labelled([tmp_path / "set"], "image", ["flood"])

    assert claims(rows) == [(True, "flood", "severe"), (False, None, "none")]
    assert [(row.labels.split, row.labels.event) for row in rows] == [
        ("test", ""),
        ("train", "harvey"),
    ]


def test_loose_photos_show_the_hazard_but_an_unknown_folder_is_refused(photo, tmp_path):
    photo("set/a.png")
    assert claims(read_labelled([tmp_path / "set"], "image", hazard="ash")) == [(True, "ash", None)]

    photo("set/ordinary/b.png")
    with pytest.raises(DamagemapError, match=r"b\.png: its folder names no class"):
        read_labelled([tmp_path / "set"], "image", hazard="ash")


def test_a_class_folder_can_be_given_itself_or_linked(photo, tmp_path):
    photo("none/a.png")
    (tmp_path / "set").mkdir()
    (tmp_path / "set/undamaged").symlink_to(tmp_path / "none")

    rows = read_labelled([tmp_path / "none", tmp_path / "set"], "image", hazard="ash")

    assert claims(rows) == [(False, None, "none")] * 2


def test_a_sheet_with_paths_and_captions_holds_photos(sheet):
    assert medium_of(sheet("path,text,damage", ["a.jpg", "caption", "1"])) == "image"
    assert medium_of(sheet("id,text,damage", ["1", "caption", "1"])) == "text"


def test_selection_filters_and_samples(sheet):
    rows = ([f"t{i}", i % 2, "abc"[i % 3], "train" if i < 30 else "test"] for i in range(90))
    labels = [sheet("text,damage,source,split", *rows)]

    def texts(**choices):
        return [each.subject for each in read_examples(labels, "text", Selection(**choices))]

    assert texts() == [f"t{i}" for i in range(30, 90)]
    assert texts(splits=["train"], where=["source!=b,c", "damage=1"]) == [
        f"t{i}" for i in (3, 9, 15, 21, 27)
    ]
    assert len(texts(sample=5)) == 5
    assert set(texts(sample=5)) < set(texts(sample=9))
    assert texts(sample=5) != texts(sample=5, seed=1)
    for wrong in ({"splits": ["tset"]}, {"where": ["colour=red"]}, {"where": ["source=z"]}):
        with pytest.raises(DamagemapError, match=r"tset|colour|source=z"):
            texts(**wrong)


def test_only_the_latest_photos_stay_decoded(photo):
    path = photo("a.png")
    photos = [cached_photo(path) for _ in range(DECODED_AT_ONCE + 5)]
    images = [each.image for each in photos]

    assert photos[-DECODED_AT_ONCE].image is images[-DECODED_AT_ONCE]
    assert photos[4].image is not images[4]


def test_json_lines_are_a_sheet(tmp_path):
    labels = tmp_path / "labels.jsonl"
    labels.write_text(
        '{"Tweet": "a", "damage": true, "hazard": null}\n{"text": "b", "damage": 0}\n'
    )
    assert claims(read_labelled([labels], "text")) == [(True, None, None), (False, None, "none")]

    labels.write_text('{"text": "a", "damage": 1}\n{"text": \n{"text": "c", "damage": 1}\n')
    with pytest.raises(DamagemapError, match=r"labels\.jsonl: line 2"):
        read_labelled([labels], "text")


def test_an_unknown_class_is_refused_unless_its_row_is_left_out(sheet):
    labels = sheet("text,label,source", ["a", "damage", "ours"], ["b", "sympathy", "theirs"])
    with pytest.raises(DamagemapError, match="line 3: 'sympathy' is no class"):
        read_examples([labels], "text")
    assert len(read_examples([labels], "text", Selection(where=["source=ours"]))) == 1

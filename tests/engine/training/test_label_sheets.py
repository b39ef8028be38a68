import pytest

from damagemap.engine import DamagemapError, Selection, read_examples


@pytest.fixture
def posts(tmp_path):
    sheet = tmp_path / "posts.csv"
    sheet.write_text("id,text,event,severity\n1,one,a,severe\n2,two,a,minor\n3,three,a,minor\n")
    return sheet


def relabelled(posts, content, splits):
    sheet = posts.with_name("labels.csv")
    sheet.write_text(content)
    return read_examples([posts], "text", Selection(splits=splits, labels=sheet))


def test_a_sheet_replaces_labels_and_leaves_out_the_rest(posts):
    found = relabelled(posts, "id,damage,split\n1,0,\n2,1,test\n9,1,\n", ["train", "test"])
    assert [(e.subject, e.labels.severity, e.labels.split, e.labels.event) for e in found] == [
        ("one", "none", "train", "a"),
        ("two", None, "test", "a"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [("key,damage\n1,0\n", "column named id"), ("id,damage\n9,0\n", "No id in")],
)
def test_a_sheet_that_fits_nothing_is_refused(posts, content, message):
    with pytest.raises(DamagemapError, match=message):
        relabelled(posts, content, [])

import pytest

from damagemap.engine import DamagemapError, read_rows

FIELDS = {"text": ["text", "tweet"], "damage": ["damage", "label"]}


def test_rows_come_under_their_fields_names(tmp_path):
    (tmp_path / "a.csv").write_text("Labels\n\nTweet;LABEL;Split\n Roof gone ;1;train\n")
    [(place, row)] = read_rows(tmp_path / "a.csv", FIELDS)
    assert (place, row["text"], row["damage"], row["split"]) == (
        "line 4",
        "Roof gone",
        "1",
        "train",
    )


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nRoof,1\nRoof, gone,1\n")
    with pytest.raises(DamagemapError, match=r"a\.csv: line 3: 3 cells under 2 headers"):
        list(read_rows(tmp_path / "a.csv", FIELDS))


def test_between_tabs_a_quote_may_be_just_a_character(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlabel\n"Help" she said\t1\n"Half\t0\nFine\t0\n')
    texts = [row["text"] for _, row in read_rows(tmp_path / "a.tsv", FIELDS)]
    assert texts == ['"Help" she said', '"Half', "Fine"]

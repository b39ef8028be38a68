import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damagemap.models import Point, Post, Rejected
from damagemap.plugins.ingest.plain import Plain, PlainSettings

HEADER = "id,text,created_at,latitude,longitude\n"
FIRST = '1,"Roof gone, señora",2017-08-27 14:30:00,29.76,-95.37\n'
SECOND = "2,Fine,2017-09-01 08:05:00,,\n"
CLEAN = HEADER + FIRST + SECOND
HOUSTON = Point(longitude=-95.37, latitude=29.76)
POSTS = [
    ("1", "Roof gone, señora", datetime(2017, 8, 27, 14, 30), HOUSTON),
    ("2", "Fine", datetime(2017, 9, 1, 8, 5), None),
]
EUROPEAN = (
    "ID;Text;Date;Time;Lat;Lon\n1;Roof gone, señora;27.08.2017;14:30;29,76;-95,37\n"
    "2;Fine;01.09.2017;8:05;;\n"
)
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def essentials(records):
    return [(r.source_id, r.text, r.created_at, r.point) if type(r) is Post else r for r in records]


def dated(first, second):
    return CLEAN.replace("2017-08-27 14:30:00", first).replace("2017-09-01 08:05:00", second)


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": EUROPEAN.replace(";", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-8 that was opened as windows-1252": CLEAN.encode().decode("cp1252"),
    "utf-16 without its mark": CLEAN.encode("utf-16-le"),
    "half a position": CLEAN.replace(",,\n", ",29.76,\n"),
    "entities": CLEAN.replace("ñ", "&ntilde;"),
    "xz": lzma.compress(CLEAN.encode()),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Storm posts, by county\nDate,2017-09-02\n\n" + CLEAN,
    "empty rows": HEADER + "\n  \n" + FIRST + ",,,,\n" + SECOND + "\n",
    "two exports joined": HEADER + FIRST + HEADER + SECOND,
    "synonyms": "Post ID, Message ,Timestamp,LAT,Lng (deg)\n" + FIRST + SECOND,
    "spaces after commas": HEADER + FIRST.replace(",2", ", 2").replace(',"', ', "') + SECOND,
    "short row": CLEAN.replace(",,\n", "\n"),
    "decomposed accents": CLEAN.replace("ñ", "n\u0303"),
    "null words": CLEAN.replace(",,\n", ",NaN,n/a\n"),
    "null island": CLEAN.replace(",,\n", ",0,0.0\n"),
    "protected ids": HEADER + '"=""1"""' + FIRST[1:] + "2.0" + SECOND[1:],
    "month first": dated("8/27/2017 2:30 PM", "9/1/17 8:05"),
    "day first": dated("27/08/2017 14:30", "01/09/2017 08:05"),
    "words": dated("27 Aug 2017 14:30", '"September 1, 2017 at 8:05 AM"'),
    "day numbers": dated("42974.604166667", "42979.336805556"),
    "year first": dated("2017/08/27 14:30", "2017:09:01 08:05:00"),
    "hemispheres": CLEAN.replace("29.76,-95.37", "29.76° N,95.37 W"),
    "typeset minus": CLEAN.replace("-95", "−95"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_sheet_reads_the_same_however_it_was_saved(read, content):
    assert essentials(read(content)) == POSTS


@pytest.mark.parametrize(
    "row, cause",
    [
        ("9.00837E+17,Hi,,,", "lost its last digits"),
        ("900836635452915712.0,Hi,,,", "lost its last digits"),
        ("3,Hi,soon,,", "'soon' is not a time"),
        ("3,Hi,August 2017,,", "not a time"),
        ("3,Hi,2017-02-30,,", "not a time"),
        ("3,Hi,01/02/2017,,", "day first or month first"),
        ("3,Hi,27 Aug 2017 14:30 IST,,", "ambiguous"),
        ("3,Hi,,-95.37,29.76", "swapped"),
        ("3,Hi,,3471000,-10616000", "projected"),
        ("3,Hi,2200-01-01,,", "year 2200"),
        ("3,Hi,,29.76 W,95.37 N", "not a number of degrees"),
        ("3,Hi,,inf,1", "not a number of degrees"),
        ("3,Hi, there,,29.76,-95.37", "6 cells under 5 headers"),
        ('3,"Never closed,,,', "quote is not closed"),
        ("Total,,,29.76,-95.37", "totals"),
        ("Exported by hand", "one cell"),
        pytest.param("3," + "a" * 1_000_001 + ",,,", "limit of 1,000,000", id="long cell"),
    ],
)
def test_a_bad_row_is_set_aside_and_costs_no_other(read, tmp_path, row, cause):
    content = HEADER + row + "\n" + SECOND + FIRST
    rejected, *posts = read(content)
    assert (rejected.file, rejected.place) == (str(tmp_path / "posts.csv"), "line 2")
    assert cause in rejected.cause
    assert essentials(posts) == POSTS[::-1]


def test_lines_are_counted_through_cells_that_have_several(read):
    assert read('id,text,date\n1,"a\nb\nc",\n\n2,d,never\n')[1].place == "line 6"


def test_a_later_date_or_the_setting_settles_the_order(read):
    assert read("text,date\na,01/02/2017\nb,13/02/2017\n")[0].created_at == datetime(2017, 2, 1)
    plain = Plain()
    plain.settings = PlainSettings(date_order="month_first")
    [post] = read("text,date\na,01/02/2017\n", ingestors=[plain])
    assert post.created_at == datetime(2017, 1, 2)


@pytest.mark.parametrize(
    "header, written",
    [
        ("date", "2017-08-27T14:30:00Z"),
        ("date", "2017-08-27 09:30:00-0500"),
        ("date", "1503844200"),
        ("date", "1503844200000"),
        ("date", "Sun Aug 27 14:30:00 +0000 2017"),
        ("date", "Sun Aug 27 2017 09:30:00 GMT-0500 (Central Daylight Time)"),
        ("date", "2017-08-27 14:30:00 UTC"),
        ("date", "8/27/2017 9:30 AM CDT"),
        ("Date (UTC)", "2017-08-27 14:30"),
    ],
)
def test_a_zone_is_kept_wherever_it_is_written(read, header, written):
    [post] = read(f"text,{header}\na,{written}\n")
    assert post.created_at == datetime(2017, 8, 27, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "cells", ["2017-08-27,2 PM", "2017-08-27 00:00:00,14:00", "27 Aug 2017,2017-08-27T14:00"]
)
def test_the_clock_may_have_a_column_of_its_own(read, cells):
    assert read(f"text,date,time\na,{cells}\n")[0].created_at == datetime(2017, 8, 27, 14)


def test_the_events_zone_explains_an_ambiguous_name(read):
    [post] = read("text,date\na,27 Jan 2017 14:30 CST\n", timezone="America/Chicago")
    assert post.created_at.utcoffset() == timedelta(hours=-6)


@pytest.mark.parametrize(
    "header, cell",
    [
        ("coordinates", "29.76, -95.37"),
        ("coordinates", "[-95.37, 29.76]"),
        ("coordinates", "{'type': 'Point', 'coordinates': [-95.37, 29.76]}"),
        ("GPS", '29°45\'36""N 95°22\'12""W'),
        ("Lat/Lon", "29,76; -95,37"),
        ("WKT", "POINT (-95.37 29.76)"),
    ],
)
def test_one_cell_may_hold_both_coordinates(read, header, cell):
    [post] = read(f'text,{header}\na,"{cell}"\n')
    assert (post.point.longitude, post.point.latitude) == pytest.approx((-95.37, 29.76))


def test_a_pair_that_fits_either_order_is_not_guessed(read):
    assert (
        "latitude first or longitude first" in read('text,coordinates\na,"43.4, 11.8"\n')[0].cause
    )


@pytest.mark.parametrize(
    "cell",
    [
        "a 1.jpg;in/b.JPG|https://c.test/w_1,h_2",
        "a 1.jpg, in\\b.JPG https://c.test/w_1,h_2",
        '[""a 1.jpg"", ""in/b.JPG"", ""https://c.test/w_1,h_2""]',
        "['a 1.jpg', 'in/b.JPG', 'https://c.test/w_1,h_2']",
    ],
)
def test_a_cell_may_list_photos(read, tmp_path, cell):
    [post] = read(f'photos[0],photos[1],Photo 2\n"{cell}",d.png,\n')
    a, b, d = (str(tmp_path / name) for name in ("a 1.jpg", "in/b.JPG", "d.png"))
    assert post.photos == (a, b, "https://c.test/w_1,h_2", d)


def test_a_sheet_without_text_is_asked_for_it_and_not_stored_empty(read):
    sheet = "id,Q7,lat,lon\n1,Flooded,29.76,-95.37\n"
    [rejected] = read(sheet)
    assert "'Q7'" in rejected.cause and "--column text=" in rejected.cause
    assert read(sheet, columns={"text": "q7"})[0].text == "Flooded"
    assert "no column 'Story'" in read(sheet, columns={"text": "Story"})[0].cause
    assert "not 'words'" in read(sheet, columns={"words": "Q7"})[0].cause


def test_a_workbook_gives_the_posts_of_every_sheet_that_has_some(read_path, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    book.active.append(["Collected by the county"])
    for id_, text, moment, point in POSTS:
        sheet = book.create_sheet(f"Day {id_}")
        sheet["B2"] = "Storm posts"
        sheet.append([None, "ID", "Text", "Date", "Lat", "Lon"])
        sheet.append([None, int(id_), text, moment, *([29.76, -95.37] if point else [])])
    sheet.append([None, 900836635452915713, "Its id was cut"])
    book.create_sheet("Late").append(["Text"])
    book["Late"].append(["Tree down"])
    book.save(tmp_path / "posts.xlsx")
    *posts, rejected, late = read_path(tmp_path / "posts.xlsx")
    assert (essentials(posts), late.text) == (POSTS, "Tree down")
    assert rejected.place == "sheet 'Day 2', row 5" and "last digits" in rejected.cause


OBJECTS = [
    {"id": 1, "Text": "Roof gone, señora", "date": "2017-08-27 14:30", "lat": 29.76, "lon": -95.37},
    {"id": "2", "message": "Fine", "date": "9/1/2017 8:05", "photos": None, "items": []},
]
FEATURES = [
    {"geometry": {"type": "Point", "coordinates": [-95.37, 29.76]}, "properties": OBJECTS[0]},
    {"geometry": None, "properties": OBJECTS[1]},
]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, OBJECTS)),
        "".join(json.dumps(each, indent=2) for each in OBJECTS),
        json.dumps(OBJECTS),
        json.dumps({"data": OBJECTS}),
        json.dumps({"count": 2, "posts": OBJECTS}, indent=1),
        json.dumps({"type": "FeatureCollection", "features": FEATURES}),
    ],
    ids=["lines", "joined", "array", "page", "envelope", "geojson"],
)
def test_json_reads_the_same_in_any_layout(read, content):
    content = content.replace("2017-08-27 14:30", "8/27/2017 14:30")
    assert essentials(read(content, "export")) == POSTS


def test_a_line_or_area_becomes_its_centre_with_a_radius(read_json):
    street = {"type": "LineString", "coordinates": [[10, 60], [10.02, 60]]}
    [post] = read_json({"id": 7, "geometry": street, "properties": {"text": "Flooded"}})
    assert (post.source_id, post.point.longitude) == ("7", pytest.approx(10.01))
    assert post.point.radius_m == pytest.approx(557, abs=2)


def test_nul_and_half_an_emoji_are_replaced_and_whole_emoji_kept(read_json):
    [post] = read_json({"id": "a\0", "text": "x\0 \ud83d 🌊", "user": {"name": "\udc00"}})
    assert (post.source_id, post.text, post.author) == ("a�", "x� � 🌊", "�")


def test_a_long_id_stays_exact_unless_it_was_written_as_a_float(read):
    exact, lost = read('{"id": 900836635452915713123}\n{"id": 9.008366354529157e17}', "a.jsonl")
    assert (exact.source_id, type(lost)) == ("900836635452915713123", Rejected)


@seeded
@given(
    rows=st.lists(
        st.tuples(
            st.text("ab ,;|\t\"'\r\né🌊=", max_size=12).map(lambda text: f"<{text}>"),
            st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)),
            st.floats(0.001, 90),
            st.floats(-180, 180),
        ),
        max_size=5,
    ),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_whatever_is_written_is_read_back(
    read_path, tmp_path_factory, rows, separator, line_end, encoding, quoting
):
    written = io.StringIO()
    sheet = csv.writer(written, delimiter=separator, lineterminator=line_end, quoting=quoting)
    sheet.writerows([("text", "created_at", "lat", "lon"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written.getvalue().encode(encoding))
    posts = read_path(path)
    assert [(p.text, p.created_at, p.point.latitude, p.point.longitude) for p in posts] == rows


@seeded
@given(line=st.text('a1,."-/: eE+°N[]', min_size=1, max_size=30))
def test_no_line_of_junk_costs_the_rows_around_it(read_path, tmp_path_factory, line):
    path = tmp_path_factory.getbasetemp() / "junk.csv"
    path.write_text(HEADER + FIRST + line + "\n" + SECOND, encoding="utf-8")
    first, *junk, last = essentials(read_path(path))
    assert [first, last] == POSTS and len(junk) <= 1

import csv
import json
import shutil
import subprocess
from datetime import UTC, datetime
from xml.etree import ElementTree

import openpyxl
import pytest
import shapely
from pyarrow import parquet
from shapely.geometry import shape

from damagemap.engine import DamagemapError, export
from damagemap.engine.export.selection import Selection
from damagemap.models import Box

pytestmark = pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL's programs")


def features(path, layer="damage_reports"):
    """As the system's own GDAL reads the file."""
    command = ["ogr2ogr", "-f", "GeoJSON", "/vsistdout/", path]
    if path.suffix == ".gpkg":
        command.append(layer)
    if path.suffix == ".csv":
        command += ["-oo", "X_POSSIBLE_NAMES=longitude", "-oo", "Y_POSSIBLE_NAMES=latitude"]
    done = subprocess.run(command, capture_output=True, check=True)
    return json.loads(done.stdout)["features"]


def test_every_format_holds_all_reports_and_no_handle(storm, tmp_path):
    storm.sql("INSERT INTO damagemap.reviews (post_id, fema_grade) VALUES (1, 'major')")
    storm.sql("UPDATE damagemap.damage_reports SET photo_url = '/home/ann_b/roof.jpg'")
    for suffix in (".gpkg", ".geojson", ".csv", ".kml"):
        path = tmp_path / f"leads{suffix}"

        assert export(storm, path) == {"damage_reports": 5}

        found = features(path)
        first = found[0]["properties"]
        assert [each["geometry"] is None for each in found] == [False] * 4 + [True]
        assert found[0]["geometry"]["coordinates"][:2] == [-95.41, 29.71]
        assert first["text"] == "severe flood at [user]'s, see https://x.com/i/status/42"
        assert (first["url"], first["photo_url"]) == ("https://x.com/i/status/1", "roof.jpg")
        assert first["fema_grade"] == "major"
        assert datetime.fromisoformat(first["created_at"].replace("/", "-")) == datetime(
            2017, 8, 27, 3, tzinfo=UTC
        )
        assert found[1]["properties"]["text"].startswith("'" * (suffix == ".csv") + "=HYPERLINK")
        assert "café 🌊" in found[1]["properties"]["text"]
        assert b"ann_b" not in path.read_bytes()
        assert b"author_" not in path.read_bytes()


def test_no_csv_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(storm, tmp_path):
    export(storm, tmp_path / "leads.csv")

    for separator in ",;\t":
        with (tmp_path / "leads.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
        assert separator != "," or "-95.41" in cells


def test_kml_shows_a_town_as_a_circle_and_markup_as_text(storm, tmp_path):
    export(storm, tmp_path / "leads.kml")

    found = features(tmp_path / "leads.kml")
    assert [each["geometry"]["type"] for each in found[2:4]] == ["Point", "Polygon"]
    assert "&lt;img src=x&gt;" in found[1]["properties"]["text"]
    placemark = ElementTree.parse(tmp_path / "leads.kml").find(".//{*}Placemark")
    assert placemark.findtext("{*}name").startswith("severe flood, ")
    assert placemark.findtext("{*}TimeStamp/{*}when").startswith("2017-08-27T03:00:00")


def test_geojson_follows_rfc_7946_and_a_circle_survives_the_antimeridian(storm, tmp_path):
    storm.sql(
        "UPDATE damage_reports SET geom = 'SRID=4326;POINT(179.99 -17)' WHERE source_id = '4'"
    )
    export(storm, tmp_path / "cells.geojson", layers=["damage_cells"])
    export(storm, tmp_path / "leads.kml")

    cells = json.loads((tmp_path / "cells.geojson").read_bytes())
    polygons = shapely.get_parts([shape(each["geometry"]) for each in cells["features"]])
    assert "crs" not in cells
    assert {each.exterior.is_ccw for each in polygons} == {True}
    circle = shape(features(tmp_path / "leads.kml")[3]["geometry"])
    assert circle.is_valid
    assert circle.area == pytest.approx(0.106, rel=0.03)


def test_excel_has_a_sheet_for_each_layer_with_local_times_and_no_formula(storm, tmp_path):
    export(storm, tmp_path / "leads.xlsx", layers=["damage_reports", "damage_places"])

    book = openpyxl.load_workbook(tmp_path / "leads.xlsx")
    header, *rows = book["damage_reports"].rows
    second = {name.value: cell for name, cell in zip(header, rows[1], strict=True)}
    assert book.sheetnames == ["damage_reports", "damage_places"]
    assert (second["text"].data_type, second["text"].value[:10]) == ("s", "=HYPERLINK")
    names = ("source_id", "created_at", "timezone", "longitude")
    assert [second[name].value for name in names] == [
        "2", datetime(2017, 8, 27, 7), "America/Chicago", -95.42,
    ]  # fmt: skip


def test_geoparquet_declares_its_geometry_and_holds_kept_columns_and_posts_own_ids(storm, tmp_path):
    ids = ["at://did:plc:ann/app.bsky.feed.post/3kab", "https://m.example/users/ann/statuses/77"]
    for old, new in enumerate([*ids, "7135550142"], 1):
        kept = json.dumps({"Owner: 100%": "call 713-555-0142", "Text": f"row {old}"})
        change = "UPDATE damage_reports SET source_id = :new, kept = :kept WHERE source_id = :old"
        storm.sql(change, new=new, kept=kept, old=str(old))

    export(storm, tmp_path / "leads.parquet")

    table = parquet.read_table(tmp_path / "leads.parquet")
    geo, first = json.loads(table.schema.metadata[b"geo"]), table.to_pylist()[0]
    assert geo["columns"][geo["primary_column"]] == {"encoding": "WKB", "geometry_types": ["Point"]}
    assert shapely.from_wkb(first["geom"]) == shapely.Point(-95.41, 29.71)
    assert table["source_id"].to_pylist() == ["3kab", "m.example/77", "7135550142", "4", "5"]
    assert (first["Owner: 100%"], first["kept_Text"]) == ("call [phone]", "row 1")


def exported_row(storm, path, source_id="1", photo_url=None, kept=None):
    change = "UPDATE damage_reports SET (source_id, photo_url, kept) = (:id, :photo, :kept)"
    storm.sql(change, id=source_id, photo=photo_url, kept=json.dumps(kept or {}))
    export(storm, path)
    return features(path)[0]["properties"]


def test_ids_file_names_and_kept_codes_are_not_taken_for_phone_numbers(storm, tmp_path):
    uuid = "uuid:550e8400-e29b-41d4-a716-446655440000"
    codes = {"Parcel number": "0401230000012", "APN": "052-040-067-000", "Claim": "FL-1503844200"}

    row = exported_row(storm, tmp_path / "a.geojson", uuid, "/data/1503844200123.jpg", codes)

    assert (row["source_id"], row["photo_url"]) == (uuid, "1503844200123.jpg")
    assert {name: row[name] for name in codes} == codes


def test_kept_phone_numbers_are_replaced_under_any_header(storm, tmp_path):
    phones = {"cell": "7135550142", "day": "713-555-0142", "Owner": "+17135550142"}
    phones |= {"owner_tel": "05325550142", "Reached on": "0532 555 01 42"}

    row = exported_row(storm, tmp_path / "a.geojson", kept=phones)

    assert {row[name] for name in phones} == {"[phone]"}


def test_a_kept_column_may_have_a_name_that_a_format_or_a_layer_uses(storm, tmp_path):
    kept = {"rank": "2nd", "Icon": "roof", "visibility": "poor", "End": "north", "last_at": "noon"}
    for suffix in (".gpkg", ".kml"):
        row = exported_row(storm, tmp_path / f"a{suffix}", kept=kept)

        assert {name: row.get(f"kept_{name}", row.get(name)) for name in kept} == kept


def test_filters(storm, tmp_path):
    def chosen(**filters):
        export(storm, tmp_path / "some.geojson", **filters)
        found = json.loads((tmp_path / "some.geojson").read_bytes())["features"]
        return "".join(each["properties"]["source_id"] for each in found)

    storm.save_event("calm")
    assert chosen(event="calm") == ""
    assert chosen(box=Box.parse("-95.5,29.6,-95.4,29.8")) == "12"
    assert chosen(box=Box.parse("170,29.6,-95.9,29.8")) == "3"
    assert chosen(hazards=["wind"]) == "3"
    assert chosen(hazards=["flood"], severities=["severe", "unknown"]) == "15"
    assert chosen(since=datetime(2017, 8, 27, 20, tzinfo=UTC)) == "345"
    # 07:00 in the event's zone is 12:00 UTC.
    assert chosen(since=datetime(2017, 8, 27, 7), until=datetime(2017, 8, 27, 15)) == "2"
    assert chosen(layers=["post_results"], severities=["none"]) == "6"
    assert chosen(event="storm", since="2h") == "45"
    assert chosen(event="storm", since="9h", until="2017-08-27T16:00") == "23"
    assert chosen(event="storm", area="Harris County, TX") == "124"
    assert chosen(event="storm", area="Harris County, TX", layers=["findings"]) == "124"
    assert chosen(precisions=["street", "unlocated"]) == "25"
    storm.sql("INSERT INTO reviews (post_id, verdict) VALUES (3, 'confirmed')")
    storm.sql("INSERT INTO reviews (post_id, help_status) VALUES (4, 'open')")
    assert (chosen(reviews=["confirmed"]), chosen(flags=["needs_help"])) == ("3", "4")


def test_an_aggregate_layer_is_recomputed_for_the_period_and_area(storm, cli, tmp_path):
    scope = ["--since", "2017-08-27T07:00", "--area", "Harris County", "--layer", "damage_places"]

    assert cli("export", tmp_path / "places.csv", *scope).exit_code == 0

    with (tmp_path / "places.csv").open(encoding="utf-8-sig") as file:
        assert {row["name"]: row["reports"] for row in csv.DictReader(file)}["Texas"] == "2"


def test_a_refusal_says_why_and_leaves_the_old_file(storm, cli, tmp_path):
    storm.save_event("calm")
    refusals = {
        ("old.shp",): "choose from .gpkg",
        ("old.csv", "--event", "strom"): "choose from calm, storm",
        ("old.csv", "--hazard", "flod"): "no hazard 'flod'",
        ("old.csv", "--severity", "bad"): "no severity 'bad'",
        ("old.csv", "--layer", "secrets"): "no CSV layer 'secrets'",
        ("old.csv", "--layer", "all"): "Only a GeoPackage",
        ("old.csv", "--since", "2018-01-01", "--until", "2017-01-01"): "must be before",
        ("old.gpkg", "--layer", "all", "--hazard", "wind"): "cannot be filtered by hazard",
        ("old.csv", "--flag", "need_help"): "no flag 'need_help'",
        ("old.csv", "--since", "yesterday"): "is no time",
        ("old.csv", "--area", "Houston"): "choose --event",
        ("old.csv", "--event", "storm", "--area", "Hustonn"): "No town, county",
        ("old.csv", "--event", "storm", "--area", "Bilbao"): "No post of storm lies in or near",
        ("old.tif",): "choose --event",
        ("old.tif", "--event", "calm"): "is empty",
        ("old.qgs", "--hazard", "wind"): "only --event",
    }
    for (name, *options), message in refusals.items():
        (tmp_path / name).write_text("precious")

        outcome = cli("export", tmp_path / name, *options)

        assert (outcome.exit_code, (tmp_path / name).read_text()) == (1, "precious")
        assert message in outcome.stderr
    assert "cannot be written" in cli("export", tmp_path / "no" / "such.csv").stderr
    assert all(path.name.startswith("old") for path in tmp_path.iterdir())


def test_an_earlier_export_is_replaced_but_not_a_geopackage_with_other_work(storm, tmp_path):
    path = tmp_path / "city.gpkg"
    export(storm, path, layers=["all"])
    styled = [each["properties"]["f_table_name"] for each in features(path, "layer_styles")]
    assert {"damage_reports", "incidents"} < set(styled)
    export(storm, path, hazards=["wind"])
    assert len(features(path)) == 1
    subprocess.run(
        ["ogr2ogr", "-update", "-nln", "shelters", path, path, "damage_reports"], check=True
    )

    with pytest.raises(DamagemapError, match="holds shelters"):
        export(storm, path)


def test_a_layer_that_cannot_be_refreshed_is_not_exported_stale(storm, tmp_path):
    storm.registry.aggregators["incidents"].sql = "SELECT broken"

    with pytest.raises(DamagemapError, match="incidents failed"):
        export(storm, tmp_path / "stale.csv", layers=["incidents"])
    assert export(storm, tmp_path / "cells.csv", layers=["damage_cells"])["damage_cells"] >= 2


def test_a_database_error_is_named_and_leaves_no_partial_file(storm, cli, tmp_path, monkeypatch):
    batches = Selection.batches

    def disconnected(selection, columns):
        yield from batches(selection, columns)
        selection._connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    earlier = tmp_path / "earlier.gpkg"
    export(storm, earlier)
    content = earlier.read_bytes()
    monkeypatch.setattr(Selection, "batches", disconnected)

    for name in ("earlier.gpkg", "new.gpkg", "new.geojson", "new.kml"):
        outcome = cli("export", tmp_path / name)
        assert outcome.exit_code == 1
        assert "Error: The database stopped the work" in outcome.stderr
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_bytes() == content


def test_the_project_lists_styled_refreshing_layers_and_no_password(storm, tmp_path):
    name = "o'clock <&>"
    storm.sql("UPDATE damagemap.events SET name = :name", name=name)

    export(storm, tmp_path / "map.qgs", event=name)

    layers = ElementTree.parse(tmp_path / "map.qgs").findall(".//maplayer[@type='vector']")
    assert [each.findtext("layername") for each in layers][:2] == ["damage_reports", "incidents"]
    for layer in layers:
        source, _, subset = layer.findtext("datasource").partition(" sql=")
        assert "key='id'" in source
        assert storm.sql(f"SELECT count(*) FROM damagemap.damage_reports WHERE {subset}") == [(5,)]
        assert layer.get("refreshOnNotifyEnabled") == "1"
        assert layer.find("renderer-v2") is not None
    assert storm.database.url.password not in (tmp_path / "map.qgs").read_text()

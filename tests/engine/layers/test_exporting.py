import csv
import json
import shutil
import subprocess
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from damagemap.engine import DamagemapError, export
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
        assert found[1]["properties"]["text"].startswith("'=HYPERLINK")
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

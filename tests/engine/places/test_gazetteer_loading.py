import numpy as np
import pyogrio.raw
import pytest
import shapely

from damagemap.engine.places.locate import LocateStep

EXTRACT = """<?xml version="1.0" encoding="UTF-8"?>
<osm version="0.6">
  <node id="1" lat="29.68" lon="-95.47"/>
  <node id="2" lat="29.68" lon="-95.46"/>
  <node id="3" lat="29.681" lon="-95.46"/>
  <node id="4" lat="29.70" lon="-95.45">
    <tag k="name" v="Meyerland"/><tag k="place" v="suburb"/>
  </node>
  <node id="5" lat="29.76" lon="-95.36"><tag k="name" v="Houston"/><tag k="place" v="city"/></node>
  <node id="6" lat="29.68" lon="-95.465">
    <tag k="name" v="Oak St"/><tag k="highway" v="bus_stop"/>
  </node>
  <node id="7" lat="29.6801" lon="-95.462">
    <tag k="addr:housenumber" v="12A"/><tag k="addr:street" v="Oak Street"/>
  </node>
  <way id="1"><nd ref="1"/><nd ref="2"/>
    <tag k="highway" v="primary"/><tag k="name" v="Oak Street"/><tag k="ref" v="FM 1960"/>
  </way>
  <way id="2"><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="1"/>
    <tag k="amenity" v="school"/><tag k="name" v="Escuela Peña"/>
  </way>
</osm>
"""
FEATURES = """
    SELECT name, kind, house_number, round(ST_X(ST_Centroid(geom))::numeric, 2)::float
    FROM damagemap.gazetteer_features ORDER BY name, kind
"""


def write(path, crs, point=(500_000, 3_300_000), field="FULL_NAME"):
    shapes = shapely.to_wkb([shapely.Point(point)])
    names = [np.array(["Añasco Bridge"], object)]
    pyogrio.raw.write(path, shapes, names, [field], crs=crs, geometry_type="Point")
    return path


def test_an_openstreetmap_extract(cli, engine, tmp_path):
    (path := tmp_path / "city.osm").write_text(EXTRACT, encoding="utf-8")
    assert "Loaded 5 features" in cli("load", "gazetteer", path).stdout
    assert [tuple(row)[:3] for row in engine.sql(FEATURES)] == [
        ("Escuela Peña", "landmark", None),
        ("FM 1960", "street", None),
        ("Meyerland", "area", None),
        ("Oak Street", "address", "12a"),
        ("Oak Street", "street", None),
    ]


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_a_projected_file(cli, engine, tmp_path, suffix):
    assert cli("load", "gazetteer", write(tmp_path / f"a.{suffix}", "EPSG:32615")).exit_code == 0
    assert [tuple(row) for row in engine.sql(FEATURES)] == [
        ("Añasco Bridge", "landmark", None, -93)
    ]


def test_a_sheet_of_postcodes(cli, engine, tmp_path):
    (path := tmp_path / "codes.csv").write_text(
        "Latitude;Longitude;Postcode\n51,50;-0,14;SW1A 1AA\n"
    )
    assert cli("load", "gazetteer", path, "--kind", "area").exit_code == 0
    assert [tuple(row) for row in engine.sql(FEATURES)] == [("SW1A 1AA", "area", None, -0.14)]


def test_loading_again_replaces_and_only_new_features_change_the_fingerprint(cli, engine, tmp_path):
    event = engine.save_event("test")
    fingerprints = [LocateStep(engine.database, event, {}).fingerprint]
    for east in (500_000, 500_000, 600_000):
        cli("load", "gazetteer", write(tmp_path / "a.shp", "EPSG:32615", (east, 3_300_000)))
        fingerprints.append(LocateStep(engine.database, event, {}).fingerprint)
    assert fingerprints[0] != fingerprints[1] == fingerprints[2] != fingerprints[3]
    assert len(engine.sql(FEATURES)) == 1


def test_bad_files_are_explained_and_lose_nothing(cli, engine, tmp_path):
    def error_of(path):
        outcome = cli("load", "gazetteer", path, "--name", "city")
        assert outcome.exit_code == 1 and path.name in outcome.stderr
        return outcome.stderr

    cli("load", "gazetteer", write(tmp_path / "good.gpkg", "EPSG:32615"), "--name", "city")
    write(tmp_path / "bare.shp", "EPSG:32615").with_suffix(".prj").unlink()
    (tmp_path / "junk.geojson").write_text("{")
    (tmp_path / "cut.osm").write_text(EXTRACT[:-200], encoding="utf-8")
    (tmp_path / "typo.csv").write_text("name,lat,lon\nPier,28.0,-97.0\nMill,28.o,-97.0\n")
    assert "line 3" in error_of(tmp_path / "typo.csv")
    assert ".prj" in error_of(tmp_path / "bare.shp")
    assert "--name-field: RUE" in error_of(write(tmp_path / "odd.gpkg", "EPSG:32615", field="RUE"))
    assert "cannot be read" in error_of(tmp_path / "junk.geojson")
    assert "cannot be read" in error_of(tmp_path / "cut.osm")
    assert "no such file" in error_of(tmp_path / "absent.gpkg")
    assert len(engine.sql(FEATURES)) == 1

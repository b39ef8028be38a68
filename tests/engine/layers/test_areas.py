import json
import shutil
import subprocess

import pytest
from shapely.geometry import Point, Polygon, box, mapping

from damagemap.engine import DamagemapError, load_areas

pytestmark = pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL's programs")

WEST, EAST, FAR = box(-96, 29, -95.5, 30), box(-95.5, 29, -95, 30), box(-90, 29, -89, 30)


@pytest.fixture
def saved(tmp_path):
    def save(*features):
        listed = [{"type": "Feature", "properties": p, "geometry": mapping(g)} for p, g in features]
        path = tmp_path / "zones.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
        return path

    return save


def reports(engine):
    return engine.sql("SELECT area_id, name, reports FROM damagemap.damage_areas ORDER BY name")


def test_a_projected_shapefile_is_counted_at_once_and_reloading_replaces_it(storm, saved):
    source = saved(({"OBJECTID": 1, "ZIP": 77001}, WEST), ({"OBJECTID": 2, "ZIP": 77002}, EAST))
    shapefile = source.with_suffix(".shp")
    subprocess.run(["ogr2ogr", "-t_srs", "EPSG:2278", shapefile, source], check=True)

    assert load_areas(storm, shapefile) == 2
    assert reports(storm) == [(1, "77001", 1), (2, "77002", 3)]

    load_areas(storm, saved(({"zip": "77002"}, EAST), ({"zip": "77003"}, FAR)))
    assert [row[1:] for row in reports(storm)] == [("77002", 3), ("77003", 0)]
    assert reports(storm)[0].area_id == 2


def test_repeated_names_are_merged_only_when_asked(engine, saved):
    bow_tie = Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])
    path = saved(({"name": "Park"}, WEST), ({"name": "Park"}, FAR), ({"name": None}, bow_tie))

    with pytest.raises(DamagemapError, match="--name-field which of these names the areas: name"):
        load_areas(engine, path)
    load_areas(engine, path, name_field="NAME")

    assert engine.sql("SELECT name, ST_Area(geom) FROM damagemap.areas ORDER BY id") == [
        ("Park", 1.5),
        ("unnamed 3", 0.5),
    ]
    with pytest.raises(DamagemapError, match="no polygons"):
        load_areas(engine, saved(({"name": "a"}, Point(1, 1))))
    assert engine.sql("SELECT count(*) FROM damagemap.areas") == [(2,)]

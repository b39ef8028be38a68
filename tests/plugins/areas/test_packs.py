import csv
import json
import random
import re
import shlex
from contextlib import closing
from pathlib import Path

import pyogrio
import pytest
import shapely
from shapely import LineString, Point, box

from damagemap.engine import DamagemapError, Engine, export, load_pack, write_report
from damagemap.engine.places.pack_download import BlockDownloader
from damagemap.engine.util.progress import silent
from damagemap.models import Box

HOUSTON = "-95.6,29.6,-95.3,29.8"
BRAESWOOD = LineString([(-95.47, 29.679), (-95.46, 29.68)])
LOCATIONS = "SELECT text, location_method, place_name, ST_AsText(geom) FROM post_results"


@pytest.fixture
def engine(services, engine):
    """Made once the services' addresses are set."""
    with Engine() as engine:
        yield engine


@pytest.fixture
def run(cli, tmp_path):
    def run(*rows, area=HOUSTON):
        with (path := tmp_path / "posts.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "longitude", "latitude"), *rows])
        return cli("run", path, "-e", "storm", "--area", area, "-a", "keywords")

    return run


def road(name, line, kind="residential", **columns):
    return name, line, {"subtype": "road", "class": kind, "routes": None, **columns}


def division(name, id, subtype, shape, population=None):
    columns = {"id": id, "division_id": id, "subtype": subtype, "class": "land"}
    return name, shape, columns | {"population": population}


def landmark(name, category, confidence=0.9):
    columns = {"taxonomy": {"primary": category}, "confidence": confidence}
    return name, Point(-95.45, 29.69), columns


def many_roads(west, count=1500):
    rng = random.Random(0)
    corners = [(west + 0.2 * rng.random(), 29.6 + 0.2 * rng.random()) for _ in range(count)]
    return [road(f"Road {x}", LineString([(x, y), (x, y + 0.001)])) for x, y in corners]


def features(engine, kind):
    return {
        name
        for (name,) in engine.sql("SELECT name FROM gazetteer_features WHERE kind = :k", k=kind)
    }


@pytest.fixture
def houston(services):
    routes = [{"network": "US:I", "ref": "610"}]
    services.add_rows(
        "segment",
        [
            road("North Braeswood Boulevard", BRAESWOOD, "primary"),
            road("West Loop", LineString([(-95.458, 29.68), (-95.458, 29.7)]), routes=routes),
            road(None, LineString([(-95.46, 29.68), (-95.46, 29.681)])),
            road(None, LineString([(-95.46, 29.68), (-95.461, 29.681)]), "service"),
            road("Far Street", LineString([(-96, 29.68), (-96, 29.7)])),
        ],
    )
    services.add_rows(
        "place",
        [
            landmark("Kolter Elementary School", "elementary_school"),
            landmark("Water Damage Pros", "damage_restoration"),
            landmark("Rumoured Hospital", "hospital", 0.2),
            landmark("Demolished Hospital", "hospital", 0.0),
        ],
    )
    services.add_rows(
        "division_area",
        [
            division("Houston", "h", "locality", box(-95.7, 29.62, -95.2, 29.9)),
            division("Meyerland", "m", "neighborhood", box(-95.476, 29.672, -95.455, 29.695)),
        ],
    )
    services.add_rows(
        "division", [division("Meyerland", "m", "neighborhood", Point(-95.465, 29.683), 7000)]
    )
    services.add_country(
        "US",
        [
            (4699066, "Houston", -95.36327, 29.76328, "PPLA2"),
            (1, "Meyerland", -95.466, 29.684, "PPLX"),
            (2, "Westbury", -95.48, 29.655, "PPL"),
            (3, "Old Westbury", -95.49, 29.655, "PPLQ"),
            (4, "Herod School", -95.49, 29.68, "SCH"),
        ],
    )


def test_one_command_puts_posts_on_their_streets(engine, houston, run, cli):
    first = run(
        ("Flood water damaged homes on N Braeswood Blvd", "", ""), ("Meyerland is flooded", "", "")
    )
    assert engine.sql("SELECT count(geom) FROM post_results") == [(0,)]
    assert "1 of the posts: damagemap load pack --event storm\n" in first.stdout
    analyses = engine.sql("TABLE analyses") + engine.sql("TABLE event_analyzers")

    loaded = cli("load", "pack", "--event", "storm")

    assert loaded.exit_code == 0, loaded.output
    assert "of a limit of 1.0 GB" in loaded.stdout
    assert "2 posts, 1 to a street or better" in loaded.stdout
    named = "SELECT place_name, locality, place_label(geom, location_radius_m) FROM post_results"
    assert engine.sql(f"{named} ORDER BY id") == [
        ("North Braeswood Boulevard", "Houston", "Meyerland, Houston"),
        ("Meyerland", "Houston", "Meyerland, Houston"),
    ]
    assert engine.sql("SELECT location_method FROM damage_reports ORDER BY id")[0] == (
        "text_street",
    )
    assert engine.sql("TABLE analyses") + engine.sql("TABLE event_analyzers") == analyses


def test_what_a_pack_keeps(engine, houston):
    engine.save_event("storm", box=Box.parse(HOUSTON))

    load_pack(engine, "storm")
    pack = load_pack(engine, "storm")

    streets = {"North Braeswood Boulevard", "West Loop", "I 610", "Highway 610", ""}
    assert features(engine, "street") == streets
    assert features(engine, "landmark") == {"Kolter Elementary School", "Herod School"}
    assert features(engine, "area") == {"Meyerland", "Westbury"}
    assert pack.counts == {"street": 5, "landmark": 2, "area": 2, "boundary": 2}
    assert engine.sql("SELECT features FROM gazetteers") == [(9,)]
    assert engine.sql("""
        SELECT key, kind, locality_key, county_key, country_key, population / 1000 FROM places
        WHERE name IN ('Houston', 'Meyerland', 'Westbury') ORDER BY name
    """) == [
        ("geonames:4699066", "locality", None, "US.TX.48201", "US", 2314),
        ("overture:m", "neighbourhood", "geonames:4699066", "US.TX.48201", "US", 7),
        ("geonames:2", "neighbourhood", "geonames:4699066", "US.TX.48201", "US", None),
    ]


def test_a_packs_boundaries_rename_pins_until_it_is_removed(engine, houston, run):
    run(("Flooded", -95.4601, 29.7051))
    locality = "SELECT locality FROM post_results"
    assert engine.sql(locality) == [("Bellaire",)]

    load_pack(engine, "storm")
    assert engine.sql(locality) == [("Houston",)]

    engine.sql("DELETE FROM gazetteers")
    engine.aggregate("storm")
    assert engine.sql(locality) == [("Bellaire",)]


def test_only_the_areas_share_of_a_file_is_fetched(engine, services):
    path = services.add_rows(
        "segment", many_roads(-95.5) + many_roads(-80, 12_000), row_group_size=1500
    )
    elsewhere = services.add_rows("segment", many_roads(10, 1))
    services.add_country("US")
    engine.save_event("storm", box=Box.parse(HOUSTON))

    assert load_pack(engine, "storm").counts["street"] == 1500

    sizes = [size for sent, _, size in services.sent if sent in (path, elsewhere)]
    assert sum(sizes) < len(services.files[path]) / 4


def test_a_cut_connection_is_retried_and_then_resumed(engine, services):
    path = services.add_rows("segment", many_roads(-95.5, 4000))
    services.add_country("US")
    engine.save_event("storm", box=Box.parse(HOUSTON))
    services.is_cut = lambda _: len(services.sent) >= 12

    with pytest.raises(DamagemapError, match=r"part-0.parquet: RemoteProtocolError.* resumes"):
        load_pack(engine, "storm")
    assert engine.sql("TABLE gazetteers") == []

    cuts = [True]
    services.is_cut = lambda _: cuts and cuts.pop()
    assert load_pack(engine, "storm").counts["street"] == 4000
    ranges = [span for sent, span, _ in services.sent if sent == path]
    assert len(ranges) == len(set(ranges)) > 12


def test_a_server_without_ranges(engine, houston, services):
    services.has_ranges = False
    engine.save_event("storm", box=Box.parse(HOUSTON))

    assert load_pack(engine, "storm").counts["street"] == 5


def test_a_damaged_file_leaves_the_old_pack(engine, houston, services):
    engine.save_event("storm", box=Box.parse(HOUSTON))
    load_pack(engine, "storm")
    services.files["/US.zip"] = b"<html>Sign in to this network</html>"

    with pytest.raises(DamagemapError, match=r"US.zip cannot be read: BadZipFile"):
        load_pack(engine, "storm")

    assert engine.sql("SELECT features FROM gazetteers") == [(9,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--area", HOUSTON, "--limit", "100kB"], "over the limit of 100.0KB"),
        (["--area", HOUSTON, "--limit", "lots"], "a size such as 2GB"),
        (["--area", "United States"], "up to about 11° by 11°"),
        (["--area", "-90,25,-89.9,25.1"], "nothing in that area"),
        (["--area", "Springfield"], "Say which"),
        ([], "has no area"),
    ],
)
def test_refusals(engine, services, cli, options, message):
    services.add_rows("segment", many_roads(-95.5, 4000))
    services.add_country("US")
    engine.save_event("storm")

    refused = cli("load", "pack", "--event", "storm", *options)

    assert refused.exit_code != 0
    assert message in " ".join(refused.stderr.replace("│", " ").split())
    assert sum(size for *_, size in services.sent) < 100_000
    assert engine.sql("TABLE gazetteers") == []


def test_prepare_fetches_a_pack_that_later_runs_use_offline(
    engine, houston, services, run, cli, monkeypatch
):
    monkeypatch.setattr(Engine, "prepare", lambda *_: None)

    prepared = cli("prepare", "--event", "storm", "--area", "Harris County, TX")
    services.files.clear()
    later = run(
        ("Flooding at Kolter Elementary School", "", ""),
        ("Flooding on Unknown Street", "", ""),
        area="Harris County, TX",
    )

    assert "Harris County, Texas, United States (county): -95.96" in prepared.stderr
    assert engine.sql("SELECT location_method FROM posts ORDER BY id")[0] == ("text_landmark",)
    assert "load pack" not in later.stdout


def test_credits_reach_the_report_and_exports_of_the_events_that_a_pack_overlaps(
    engine, houston, run, tmp_path
):
    run(("Flood water damaged our house", -95.4601, 29.6801))
    engine.save_event("quake", box=Box.parse("-123,38,-122,39"))
    load_pack(engine, "storm")

    write_report(engine, tmp_path / "out.html", "storm")
    for ending in ("csv", "gpkg", "geojson", "kml", "tif"):
        export(engine, tmp_path / f"out.{ending}", event="storm")

    for ending in ("html", "credits.txt", "gpkg", "geojson", "kml", "tif"):
        assert b"OpenStreetMap contributors (ODbL)" in (tmp_path / f"out.{ending}").read_bytes(), (
            ending
        )
    for ending in ("gpkg", "geojson", "kml"):
        assert pyogrio.read_info(tmp_path / f"out.{ending}", layer=0)["features"] == 1
    assert "ODbL" in json.loads((tmp_path / "out.geojson").read_bytes())["attribution"]
    assert engine.credits("quake") == ["GeoNames (CC BY 4.0)", "U.S. Census Bureau"]


def test_the_manuals_commands(engine, houston, services, cli, tmp_path, monkeypatch):
    services.add_rows(
        "segment", [road("Procter Street", LineString([(-93.94, 29.87), (-93.93, 29.88)]))]
    )
    page = (Path(__file__).parents[3] / "docs/areas.md").read_text("utf-8")
    monkeypatch.setattr(Engine, "prepare", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    Path("floods.csv").write_text("text,longitude,latitude\nBanjir,106.85,-6.2\n")

    for line in re.findall(r"^damagemap (.*)", page, re.MULTILINE):
        outcome = cli(*shlex.split(line), *(["-a", "keywords"] if line.startswith("run") else []))
        assert outcome.exit_code == 0, outcome.output

    assert engine.sql("SELECT count(*) FROM gazetteers") == [(2,)]
    assert engine.event("jakarta").box.contains(106.85, -6.2)


def test_port_arthurs_streets(engine, services, run, cli, shared):
    source = json.loads((shared / "areas/streets/jefferson_county_tx.geojson").read_text())
    lines = [
        (each["properties"]["name"], shapely.geometry.shape(each["geometry"]))
        for each in source["features"]
    ]
    services.add_rows("segment", [road(*each) for each in lines])
    services.add_country("US")
    streets = {
        "House flooded on Lakeshore Dr in Port Arthur": "Lakeshore Dr",
        "Need a boat at 3500 Gulfway Drive, Port Arthur": "Gulfway Dr",
        "Water is waist deep at Jimmy Johnson Blvd and 9th Ave": "Jimmy Johnson Blvd",
        "Procter Street is under water #PortArthur": "Procter St",
    }
    run(*[(text, "", "") for text in streets], area="Jefferson County, TX")

    cli("load", "pack", "--event", "storm")

    for text, method, _, point in engine.sql(LOCATIONS):
        street = shapely.union_all([line for name, line in lines if streets[text] in name])
        assert method in ("text_street", "text_crossing"), text
        assert street.distance(shapely.from_wkt(point)) < 0.0003, text


@pytest.mark.parametrize(
    ("edges", "kind", "name"),
    [
        ("-105.3,39.9,-105.2,40.1", "street", "Pearl Street"),
        ("-122.2,47.6,-122.1,47.7", "street", "116th Avenue Northeast"),
        ("-99,29,-95,33", "landmark", "Arrowhead RV Park"),
        ("9.2,45.8,9.3,45.9", "locality", "Caslino d'Erba"),
    ],
)
def test_the_services_own_files(services, shared, tmp_path, edges, kind, name):
    for path in (shared / "areas/overture").glob("*.parquet"):
        services.add_file(path.name.partition("_")[0], path.read_bytes())
    services.files["/IT.zip"] = (shared / "areas/geonames/IT.zip").read_bytes()
    services.add_country("US")
    sources, area = Engine().registry.pack_sources.values(), Box.parse(edges)

    with closing(BlockDownloader(tmp_path, 10**7, silent)) as downloader:
        parts = [part for source in sources for part in source.parts(area, downloader)]
        found = [each for part in parts for each in part.read(downloader.open(part.url))]

    assert (kind, name) in {(each.kind, each.name) for each in found}

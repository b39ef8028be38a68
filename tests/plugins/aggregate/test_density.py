import numpy as np
import pytest
import rasterio
from pyproj import Geod

from damagemap.engine import export

PLACES = {
    "Houston": (-95.4012, 29.7023),
    "Tromsø": (18.9553, 69.6492),
    "where pixels widen": (10.7522, 60.0004),
    "Taveuni, on the antimeridian": (179.9991, -16.8012),
    "McMurdo": (166.6863, -77.8419),
}
CENTRES = (
    "ST_X(ST_Centroid(geom)) AS x, ST_Y(ST_Centroid(geom)) AS y, ST_Area(geom::geography) AS m2"
)


def quartic_density(pixels, points, weights):
    """Per square kilometre, from geodesic distances."""
    total = np.zeros(len(pixels))
    for point, weight in zip(points, weights, strict=True):
        origin = np.broadcast_to(point, pixels.shape)
        distances = Geod(ellps="WGS84").inv(*origin.T, *pixels.T)[2]
        total += weight * 3 / (np.pi * 0.5**2) * np.clip(1 - (distances / 500) ** 2, 0, None) ** 2
    return total


def pixels_of(storm, layer):
    rows = storm.rows(layer, columns=f"density, {CENTRES}")
    table = np.array([tuple(row) for row in rows])
    return table[:, 1:3], table[:, 0], table[:, 3] / 1e6


@pytest.mark.parametrize("place", PLACES)
def test_hazard_density_matches_geodesic_distances_at_any_latitude(storm, place):
    random = np.random.default_rng(1)
    points = [storm.offset(*random.normal(0, 400, 2), PLACES[place]) for _ in range(12)]
    weights = random.integers(1, 3, len(points))
    severities = ["severe" if weight == 2 else "minor" for weight in weights]
    storm.add(*(storm.report(at, severity=s) for at, s in zip(points, severities, strict=True)))

    pixels, density, km2 = pixels_of(storm, "hazard_density")

    assert density == pytest.approx(quartic_density(pixels, points, weights), abs=1e-4)
    # No pixel is missing or doubled: together they hold every report's weight.
    assert density @ km2 == pytest.approx(weights.sum(), rel=0.002)


def test_damage_density_weighs_each_report_by_its_blocks_ratio_of_reports_to_posts(storm):
    random = np.random.default_rng(2)
    points = np.array([storm.offset(*random.normal(0, 500, 2)) for _ in range(120)])
    damaged = random.random(len(points)) < 0.25
    storm.add(
        *(storm.report(at) for at in points[damaged].tolist()),
        *(storm.post(at) for at in points[~damaged].tolist()),
    )
    _, block = np.unique(np.floor(points / 0.005), axis=0, return_inverse=True)
    ratios = (np.bincount(block, damaged) / np.bincount(block))[block][damaged]

    pixels, density, km2 = pixels_of(storm, "damage_density")

    assert density == pytest.approx(quartic_density(pixels, points[damaged], ratios), abs=1e-4)
    assert density @ km2 == pytest.approx(ratios.sum(), rel=0.002)


def test_repeats_hearsay_and_town_centres_add_little_or_nothing(storm):
    storm.add(
        *(storm.report(author="ann") for _ in range(5)),
        storm.report(flags=["second_hand"]),
        storm.report(radius_m=20_000),
    )

    _, density, km2 = pixels_of(storm, "hazard_density")

    assert density @ km2 == pytest.approx(1.25, rel=0.005)


def test_a_worldwide_feed_costs_only_the_pixels_that_reports_reach(storm, tmp_path):
    storm.add(*(storm.report(at) for at in [*PLACES.values(), (-179.9999, 0.0), (180.0, 45.0)]))

    export(storm.engine, tmp_path / "world.tif")

    assert len(storm.rows("damage_density")) < 7 * 150
    assert (tmp_path / "world.tif").stat().st_size < 3_000_000


def test_the_poles_break_nothing_and_cost_little(storm):
    storm.add(storm.report((0.0, 90.0)), storm.report((12.0, -89.9995)))

    assert len(storm.rows("incidents")) == 2
    assert 100 < len(storm.rows("hazard_density")) < 400


def test_the_geotiff_holds_the_same_values_with_a_band_for_each_hazard(storm, tmp_path):
    flood, wind = PLACES["Tromsø"], storm.offset(70_000, -60_000, PLACES["Tromsø"])
    storm.add(storm.report(flood, severity="severe"), storm.report(wind, hazard="wind"))
    export(storm.engine, tmp_path / "density.tif", layers=["hazard_density"])
    rows = storm.rows("hazard_density", columns=f"hazard, density, {CENTRES}")

    with rasterio.open(tmp_path / "density.tif") as raster:
        assert (raster.descriptions, raster.crs.to_epsg()) == (("flood", "wind"), 4326)
        sampled = list(raster.sample((row.x - 0.0002, row.y) for row in rows))

    expected = [(row.density, 0) if row.hazard == "flood" else (0, row.density) for row in rows]
    assert np.array(sampled) == pytest.approx(np.array(expected), rel=1e-6)


def test_a_geotiff_across_the_antimeridian_is_as_narrow_as_any(storm, tmp_path):
    storm.add(storm.report(PLACES["Taveuni, on the antimeridian"]))

    export(storm.engine, tmp_path / "density.tif")

    with rasterio.open(tmp_path / "density.tif") as raster:
        assert raster.width < 12
        assert raster.bounds.left < 180 < raster.bounds.right
        assert np.count_nonzero(raster.read()) == len(storm.rows("damage_density"))

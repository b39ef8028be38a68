"""Rebuilds us_counties.parquet: `python rebuild.py COUNTIES.shp POPULATION.csv`. See README.md."""

import csv
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely

TOLERANCE_DEGREES = 0.001
# About 27 m. A power of two leaves most bytes of each coordinate zero, which compresses well.
GRID_DEGREES = 2**-12
# By the Census Bureau's legal/statistical area description code.
SUFFIXES = {
    "03": "City and Borough",
    "04": "Borough",
    "05": "Census Area",
    "06": "County",
    "07": "District",
    "10": "Island",
    "12": "Municipality",
    "13": "Municipio",
    "15": "Parish",
    "25": "City",
}


def rebuild(shapes: Path, estimates: Path) -> None:
    with estimates.open(encoding="latin-1") as file:
        population = {
            row["STATE"].zfill(2) + row["COUNTY"].zfill(3): int(row["POPESTIMATE2019"])
            for row in csv.DictReader(file)
        }
    meta, counties = pyogrio.read_arrow(shapes, encoding="utf-8")
    outlines = shapely.from_wkb(counties[meta["geometry_name"] or "wkb_geometry"])
    outlines = shapely.make_valid(shapely.coverage_simplify(outlines, TOLERANCE_DEGREES))
    outlines = shapely.set_precision(outlines, GRID_DEGREES)
    rows = [
        {
            "fips": row["GEOID"],
            "name": f"{row['NAME']} {SUFFIXES.get(row['LSAD'], '')}".strip(),
            "population": population.get(row["GEOID"]),
            "geometry": outline.wkb,
        }
        for row, outline in zip(counties.to_pylist(), outlines, strict=True)
    ]
    table = pa.Table.from_pylist(rows).sort_by("fips")
    target = Path(__file__).with_name("us_counties.parquet")
    pq.write_table(table, target, compression="zstd", compression_level=19, use_dictionary=False)


if __name__ == "__main__":
    rebuild(*map(Path, sys.argv[1:]))

import re
import shutil
import subprocess

import psycopg
import pytest

from damagemap.engine import Engine
from damagemap.engine.db.roles import READABLE

pytestmark = pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL's programs")

CONFIRM = (
    "INSERT INTO damagemap.reviews (post_id, verdict, geom) SELECT id, 'confirmed', "
    "'SRID=4326;POINT(-95.2 29.9)' FROM damagemap.posts WHERE source_id = '6'"
)


def gdal(*arguments):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def test_neither_role_sees_secrets_and_only_the_reviewer_writes_reviews(storm, roles):
    reader, reviewer = roles
    forbidden = [
        "SELECT * FROM damagemap.secrets",
        "SELECT * FROM damagemap.purged",
        "DELETE FROM damagemap.posts",
        "UPDATE damagemap.damage_reports SET text = ''",
        "DELETE FROM damagemap.incidents",
        "DELETE FROM public.layer_styles",
        "CREATE TABLE damagemap.mine ()",
        "SELECT damagemap.merge_posts('{1}')",
    ]
    for url, statements in ((reader, [*forbidden, CONFIRM]), (reviewer, forbidden)):
        with psycopg.connect(url, autocommit=True) as connection:
            for statement in statements:
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    connection.execute(statement)

    with Engine(database_url=reviewer) as engine:
        engine.sql(CONFIRM)
        assert engine.aggregate("storm") == []
    storm.aggregate("storm")

    assert storm.sql("SELECT confirmed FROM damagemap.incidents WHERE ST_X(geom) = -95.2") == [(1,)]


def test_gdal_and_export_work_under_the_reader(roles, cli, tmp_path):
    reader, copy = roles[0], tmp_path / "copy.gpkg"

    listed = gdal("ogrinfo", "-ro", reader)
    described = gdal("ogrinfo", "-ro", "-so", reader, "damagemap.damage_reports")
    gdal("ogr2ogr", copy, reader, "damagemap.damage_reports", "-spat", -95.5, 29.6, -95.4, 29.8)
    exported = cli("export", tmp_path / "all.gpkg", "--layer", "all", "--database", reader)

    assert {
        ("damage_reports", "Point"),
        ("post_results", "Point"),
        ("incidents", "Point"),
        ("damage_cells", "Multi Polygon"),
        ("damage_areas", "Multi Polygon"),
        ("damage_density", "Polygon"),
        ("hazard_density", "Polygon"),
    } <= set(re.findall(r"damagemap\.(\w+) \((.*)\)", listed))
    assert "Feature Count: 5" in described
    assert "FID Column = id" in described
    assert set(re.findall(r"^[a-z_]+: (\w+)", described, re.M)) == {
        "String", "Integer", "Real", "DateTime",
    }  # fmt: skip
    assert "Feature Count: 2" in gdal("ogrinfo", "-so", "-al", copy)
    assert "damage_reports (5)" in exported.stdout
    summary = gdal("ogrinfo", "-so", tmp_path / "all.gpkg", "incidents", "daily_counts")
    assert re.findall(r"Feature Count: (\d+)", summary) == ["3", "2"]


def test_granting_again_keeps_the_passwords_unless_told(roles, cli):
    again = cli("db", "grant")
    assert "keeps its password" in again.stderr
    assert not re.search(r"://\w+:", again.stdout)
    psycopg.connect(roles[0]).close()

    renewed = cli("db", "grant", "--new-passwords").stdout.split()[1]

    psycopg.connect(renewed).close()
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(roles[0])
    assert "does not own" in cli("db", "grant", "--reader", "x", "--database", renewed).stderr
    assert "three roles" in cli("db", "grant", "--reader", "x", "--reviewer", "x").stderr


def test_every_column_that_users_query_has_a_comment(storm):
    relations = [*set(READABLE) - {"alembic_version"}, *storm.registry.aggregators]

    assert (
        storm.sql(
            "SELECT attrelid::regclass::text, attname FROM unnest(CAST(:names AS text[])) name "
            "JOIN pg_attribute ON attrelid = ('damagemap.' || name)::regclass AND attnum > 0 "
            "WHERE col_description(attrelid, attnum) IS NULL "
            "OR obj_description(attrelid, 'pg_class') IS NULL",
            names=relations,
        )
        == []
    )

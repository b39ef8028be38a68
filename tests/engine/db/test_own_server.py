"""A server that belongs to someone else, where damagemap is an ordinary role."""

import socket
from types import SimpleNamespace
from uuid import uuid4

import pytest

from damagemap.engine.db.connection import connect

PASSWORD = "s3cret-word"


@pytest.fixture
def county(server):
    role, admin_url = f"analyst_{uuid4().hex}", server.create_database()
    server.run(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    admin = connect(admin_url)

    def run(statement):
        with admin.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    def url(**changes):
        ours = admin_url.set(username=role, password=PASSWORD).set(**changes)
        return ours.render_as_string(hide_password=False)

    yield SimpleNamespace(run=run, url=url, role=role)
    admin.dispose()
    server.drop_database(admin_url)
    server.run(f"DROP ROLE {role}")


def test_it_runs_beside_other_peoples_tables(county, cli, toy_site, write_posts):
    county.run(f"""
        CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis; GRANT USAGE ON SCHEMA gis TO PUBLIC;
        CREATE SCHEMA damagemap AUTHORIZATION {county.role};
        CREATE TABLE public.posts AS SELECT 'fence' AS kind;
        CREATE TABLE public.alembic_version AS SELECT 'theirs' AS version_num;
    """)
    posts = write_posts({"text": "flooded", "latitude": 29.7, "longitude": -95.4})

    outcome = cli("run", posts, "--event", "storm", *toy_site, "--database", county.url())

    assert outcome.exit_code == 0, outcome.output
    assert county.run("SELECT text FROM damagemap.damage_reports") == [("flooded",)]
    assert county.run("SELECT * FROM posts, alembic_version") == [("fence", "theirs")]
    assert PASSWORD not in outcome.output + cli("db", "url", "--database", county.url()).output


def test_each_obstacle_gets_one_sentence_without_the_password(county, cli):
    def refusal(url):
        outcome = cli("sql", "SELECT 1", "--database", url)
        assert (outcome.exit_code, outcome.stderr.count("\n")) == (1, 1)
        assert PASSWORD not in outcome.output
        return outcome.stderr

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "check the host and port" in refusal(county.url(port=closed.getsockname()[1]))
    assert "check the name and password" in refusal(county.url(password=f"{PASSWORD}!"))
    assert "does not exist" in refusal(county.url(database="nowhere"))
    assert "%40" in refusal(f"postgresql://me:a@{PASSWORD}@127.0.0.1/gis")
    assert "run CREATE EXTENSION postgis" in refusal(county.url())
    county.run("CREATE EXTENSION postgis")
    assert "run CREATE SCHEMA damagemap" in refusal(county.url())

"""Database roles for people who only read the results, and for those who review them."""

import secrets
from typing import Any, NamedTuple

import sqlalchemy
from psycopg.errors import InsufficientPrivilege
from psycopg.sql import SQL, Identifier
from sqlalchemy import URL, Connection, text
from sqlalchemy.exc import DBAPIError

from ..util.errors import DamagemapError
from .ddl import compose, existing_layers, relation
from .transactions import lock, run_verbatim

# Listed one by one, so that a new table stays closed until someone decides otherwise.
READABLE = (
    "alembic_version",
    "analyses",
    "analyzers",
    "areas",
    "damage_reports",
    "damage_types",
    "event_analyzers",
    "events",
    "failures",
    "findings",
    "gazetteer_features",
    "gazetteers",
    "location_credits",
    "hazards",
    "layer_posts",
    "layer_states",
    "layers",
    "outcome_counts",
    "outcomes",
    "photo_features",
    "photo_links",
    "photos",
    "place_boundaries",
    "places",
    "post_counts",
    "post_findings",
    "post_photos",
    "post_results",
    "post_versions",
    "post_words",
    "posts",
    "rejected_records",
    "review_claims",
    "review_history",
    "reviews",
    "search_queue",
)
LONGEST_NAME_BYTES = 63
MAY_GRANT = "SELECT has_table_privilege('damagemap.damage_reports', 'SELECT WITH GRANT OPTION')"
GIS_CATALOGUES = """
SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid IN (to_regclass('geometry_columns'), to_regclass('spatial_ref_sys'),
                to_regclass('public.layer_styles'))
  AND has_table_privilege(c.oid, 'SELECT WITH GRANT OPTION')
"""


class Role(NamedTuple):
    name: str
    url: URL
    """It holds a password only if one has just been set."""


def grant_roles(
    server: sqlalchemy.Engine, reader: str | None, reviewer: str | None, new_passwords: bool
) -> tuple[Role, Role]:
    url = server.url.set(drivername="postgresql")._replace(password=None)
    url = url.difference_update_query(["user", "password"])
    with server.begin() as connection:
        lock(connection, "layers")
        database, owner = connection.execute(text("SELECT current_database(), user")).one()
        names = reader or f"{database}_reader", reviewer or f"{database}_reviewer"
        if len({*names, owner}) < 3:
            raise DamagemapError(f"The reader, the reviewer and {owner} must be three roles.")
        if not connection.scalar(text(MAY_GRANT)):
            raise DamagemapError(f"The role {owner} does not own the data: connect as its owner.")
        reading, reviewing = (
            Role(
                name, url.set(username=name, password=_ensure_role(connection, name, new_passwords))
            )
            for name in names
        )
        for name in names:
            _let_read(connection, Identifier(name), Identifier(database))
        writes = """GRANT INSERT, UPDATE, DELETE ON damagemap.reviews, damagemap.review_claims
                    TO {role}"""
        run_verbatim(connection, compose(writes, role=Identifier(reviewing.name)))
    return reading, reviewing


def _ensure_role(connection: Connection, name: str, new_password: bool) -> str | None:
    """Make the role if it is missing, and return its password if one was set."""
    if len(name.encode()) > LONGEST_NAME_BYTES or name in ("public", "none") or name[:3] == "pg_":
        raise DamagemapError(f"PostgreSQL allows no role named {name!r}: choose another.")
    known = text("SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = :name)")
    exists = connection.scalar(known, {"name": name})
    if exists and not new_password:
        return None
    password = secrets.token_urlsafe(18)
    driver: Any = connection.connection.driver_connection
    # Only the verifier is sent, so the password reaches no server log.
    verifier = driver.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256")
    statement = f"{'ALTER' if exists else 'CREATE'} ROLE {{role}} LOGIN PASSWORD {{verifier}}"
    try:
        run_verbatim(
            connection, compose(statement, role=Identifier(name), verifier=verifier.decode())
        )
    except DBAPIError as error:
        if not isinstance(error.orig, InsufficientPrivilege):
            raise
        raise DamagemapError(
            f"You may not create or alter the role {name}: have the server's administrator make "
            "a reader and a reviewer, and name them with --reader and --reviewer."
        ) from None
    return password


def _let_read(connection: Connection, role: Identifier, database: Identifier) -> None:
    statements = [
        compose("GRANT CONNECT ON DATABASE {database} TO {role}", database=database, role=role),
        compose("GRANT USAGE ON SCHEMA damagemap TO {role}", role=role),
    ]
    tables = [relation(name) for name in (*READABLE, *existing_layers(connection))]
    # GIS tools also read these, which may be missing or someone else's to give.
    tables += [Identifier(*name) for name in connection.execute(text(GIS_CATALOGUES))]
    statements.append(
        compose("GRANT SELECT ON {tables} TO {role}", tables=SQL(", ").join(tables), role=role)
    )
    run_verbatim(connection, ";".join(statements))

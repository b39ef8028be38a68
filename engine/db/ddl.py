"""Statements that cannot take parameters, composed with their names and values quoted."""

from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection, select, text

from damagemap.models.tables import SCHEMA, layers

from .transactions import run_verbatim

HOLDERS = """
SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, privilege_type
FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
WHERE oid = 'damagemap.damage_reports'::regclass
"""


def relation(name: str) -> Identifier:
    return Identifier(SCHEMA, name)


def compose(template: str, **parts: object) -> str:
    """Fill in `{name}`s. A part that is not SQL already becomes a literal."""
    return SQL(template).format(**parts).as_string()


def share_like_reports(connection: Connection, table: Identifier) -> None:
    """Give everyone the rights on a new table that they have on `damage_reports`."""
    for role, privilege in connection.execute(text(HOLDERS)).all():
        parts = {"privilege": SQL(privilege), "table": table, "role": SQL(role)}
        run_verbatim(connection, compose("GRANT {privilege} ON {table} TO {role}", **parts))


def existing_layers(connection: Connection) -> dict[str, str]:
    """The shape of each layer whose table exists, by name."""
    exists = text("to_regclass('damagemap.' || quote_ident(name)) IS NOT NULL")
    return dict(connection.execute(select(layers).where(exists)).all())

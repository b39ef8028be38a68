"""The `damagemap` schema. Revisions change its tables; `routines/` defines the rest."""

from pathlib import Path

from alembic import op

from damagemap.engine.db.transactions import run_verbatim

FOLDER = Path(__file__).parent


def run_sql(name: str) -> None:
    """Run `NAME.sql` exactly as written."""
    script = (FOLDER / f"{name}.sql").read_text(encoding="utf-8")
    run_verbatim(op.get_bind(), script)


def grant_to_readers(*tables: str) -> None:
    """Let every role that may read the posts read these tables too."""
    readers = op.get_bind().exec_driver_sql("""
        SELECT grantee::regrole::text FROM pg_class, aclexplode(relacl)
        WHERE oid = 'damagemap.posts'::regclass AND privilege_type = 'SELECT' AND grantee <> 0
    """)
    names = ", ".join(f"damagemap.{table}" for table in tables)
    for reader in readers.scalars().all():
        run_verbatim(op.get_bind(), f"GRANT SELECT ON {names} TO {reader}")


def install_routines() -> None:
    """Replace every function, view, trigger and comment with its current definition."""
    # Lets a function call one that a later file defines.
    op.execute("SET LOCAL check_function_bodies = off")
    for file in sorted((FOLDER / "routines").glob("*.sql")):
        run_sql(f"routines/{file.stem}")
    run_sql("comments")

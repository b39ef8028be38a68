"""The `damagemap` schema. Revisions change its tables; `routines/` defines the rest."""

from pathlib import Path

from alembic import op

FOLDER = Path(__file__).parent


def run_sql(name: str) -> None:
    """Run `NAME.sql` exactly as written."""
    script = (FOLDER / f"{name}.sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})


def install_routines() -> None:
    """Replace every function, view, trigger and comment with its current definition."""
    # Lets a function call one that a later file defines.
    op.execute("SET LOCAL check_function_bodies = off")
    for file in sorted((FOLDER / "routines").glob("*.sql")):
        run_sql(f"routines/{file.stem}")
    run_sql("comments")

"""Alembic revisions of the `damagemap` schema."""

from pathlib import Path

from alembic import op

FOLDER = Path(__file__).parent


def run_sql(name: str) -> None:
    """Run `sql/NAME.sql` exactly as written."""
    script = (FOLDER / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})

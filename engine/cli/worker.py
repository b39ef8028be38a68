"""`damagemap worker`."""

from . import common


def worker(database: common.Database = None) -> None:
    """Analyze the batches that 'damagemap run --workers' hands out, until stopped."""
    from ..workers.worker import work

    with common.open_engine(database) as engine:
        common.console.print(f"Working for {engine.database.url.host}. Ctrl-C stops.")
        work(engine)

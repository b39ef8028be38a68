"""`damagemap prepare`."""

from . import common


def prepare(database: common.Database = None) -> None:
    """Download and build everything now, so that later runs need no network."""
    with common.open_engine(database) as engine, common.progress_bars() as progress:
        engine.prepare(progress)
    common.name_broken_plugins(engine)
    common.console.print("Ready to run without a network.")

"""Run with `python -m benchmarks DATA [NAME...]`. It prints a Markdown table."""

import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from .harness import measure_module

FOLDER = Path(__file__).parent


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds photos/ and text/.")],
    names: Annotated[list[str] | None, typer.Argument(help="Modules. Default: all.")] = None,
    scale: Annotated[float, typer.Option(help="Multiplies the size of each input.")] = 1,
) -> None:
    print("| Work | Peer | Peer, s | damagemap, s | Ratio | Note |\n|---|---|--:|--:|--:|---|")
    modules = [module.name for module in pkgutil.iter_modules([str(FOLDER)])]
    for name in names or [name for name in modules if not name.startswith("_")]:
        # Each gets its own process, so that none inherits another's threads or memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows = process.submit(measure_module, name, data.resolve(), scale).result()
        for row in rows:
            peer, ours = row.peer_seconds, row.our_seconds
            times = ("", f"{ours:.3g}", "")
            if peer is not None:
                times = (f"{peer:.3g}", f"{ours:.3g}", f"{peer / ours:.2f}x")
            print("|", " | ".join((row.work, row.peer, *times, row.note)), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)

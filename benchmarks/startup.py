"""The small cases, each as a whole command."""

import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from .harness import Row, timed


def measure(data: Path, scale: float) -> list[Row]:
    photos = data / "photos/shippable"
    cases = {
        "`--help`": ["--help"],
        "`assess`, one text": ["assess", "--text", "Two feet of water in our living room"],
        "`assess`, one undamaged photo": ["assess", str(photos / "u_street_metro.jpg")],
        "`assess`, one damage photo": ["assess", str(photos / "harvey_port_arthur_flood.jpg")],
    }
    return [Row(work, "", None, _median(arguments)) for work, arguments in cases.items()]


def _median(arguments: list[str]) -> float:
    command = [sys.executable, "-m", "damagemap.engine", *arguments]
    # Warm includes Python's own compiled files, which pip writes when it installs.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    run = partial(subprocess.run, command, check=True, capture_output=True, env=variables)
    times = [timed(run)[0] for _ in range(6)]
    return statistics.median(times[1:])

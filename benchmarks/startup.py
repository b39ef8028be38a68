"""The small cases, each as a whole command."""

import statistics
import subprocess
import sys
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
    times = [
        timed(lambda: subprocess.run(command, check=True, capture_output=True))[0] for _ in range(4)
    ]
    return statistics.median(times[1:])

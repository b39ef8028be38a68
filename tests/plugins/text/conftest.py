import csv
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def table_6():
    """The examples printed in Hao & Wang (2020), by number, with their verdicts."""
    with Path(__file__).with_name("table_6.csv").open(encoding="utf-8") as file:
        return {int(row["id"][1:]): row for row in csv.DictReader(file)}

import json
from zoneinfo import ZoneInfo

import pytest

from damagemap.engine.ingest.inputs import read_inputs
from damagemap.models import SheetSummary
from damagemap.plugins.ingest import register_ingestors


@pytest.fixture(scope="session")
def read_path():
    def read(path, timezone="UTC", ingestors=None, **options):
        ingestors = ingestors or register_ingestors()
        records = read_inputs([path], ingestors, timezone=ZoneInfo(timezone), **options)
        return [record for record in records if type(record) is not SheetSummary]

    return read


@pytest.fixture
def read(read_path, tmp_path):
    """Reads text or bytes from a file of the given name."""

    def read(content, name="posts.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_path(tmp_path / name, **options)

    return read


@pytest.fixture
def read_json(read):
    return lambda *records: read("\n".join(map(json.dumps, records)), "posts.jsonl")

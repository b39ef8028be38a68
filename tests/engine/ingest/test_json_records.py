import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damagemap.engine.ingest import json_records
from damagemap.engine.util import InputError

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)
LAYOUTS = [
    lambda records: "\n".join(map(json.dumps, records)),
    lambda records: "\n".join(json.dumps(record, indent=1) for record in records),
    lambda records: json.dumps(records, ensure_ascii=False),
    lambda records: json.dumps({"total": 1e-5, "posts": records, "cursor": "a"}, indent=2),
    lambda records: f"window.YTD.tweets.part0 = {json.dumps(records, indent=2)};",
]
THREE = [{"id": number, "user": {"name": "a"}} for number in (1, 2, 3)]


def parse(text):
    return list(json_records.json_records(io.StringIO(text), text[:4096]))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    records=st.lists(st.fixed_dictionaries({"id": VALUES, "text": VALUES}), max_size=3),
    layout=st.sampled_from(LAYOUTS),
    chunk=st.integers(1, 40),
)
def test_records_come_back_wherever_the_chunks_end(records, layout, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "CHUNK_CHARACTERS", chunk)
        assert [record for _, record in parse(layout(records))] == records


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[1], LAYOUTS[3], LAYOUTS[4]])
@pytest.mark.parametrize(
    "fault, cause",
    [("oops", "not valid JSON"), ("[" * 5000, "nested deeper"), (f'"{"a" * 9000}"', "longer than")],
    ids=["syntax", "deep", "long"],
)
def test_a_broken_record_costs_no_other(monkeypatch, layout, fault, cause):
    monkeypatch.setattr(json_records, "MAX_RECORD_CHARACTERS", 8000)
    text = layout(THREE).replace('"id": 2', f'"id": {fault}')
    first, broken, last = [record for _, record in parse(text)][:3]
    assert [first, last] == THREE[::2]
    assert isinstance(broken, InputError) and cause in str(broken)


@pytest.mark.parametrize("first_line", ['{"id": 1, "te', "# Exported", "[" * 5000, '{"posts": ['])
def test_a_broken_first_line_costs_no_other(first_line):
    records = [record for _, record in parse(first_line + "\n" + LAYOUTS[0](THREE))]
    assert [record for record in records if isinstance(record, dict)] == THREE


def test_a_document_that_is_cut_short_gives_what_it_has_and_says_so():
    *whole, (place, fault) = parse(json.dumps(THREE, indent=1)[:-20])
    assert [record for _, record in whole] == THREE[:2]
    assert place == "line 14" and "skipped to the end" in str(fault)


def test_a_long_array_is_not_read_ahead():
    text = io.StringIO(json.dumps([{"text": "a" * 1000}] * 2000))
    next(json_records.json_records(text, '[{"text"'))
    assert text.tell() == json_records.CHUNK_CHARACTERS

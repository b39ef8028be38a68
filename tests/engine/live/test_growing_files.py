"""A watched file of lines that is added to, cut short or written anew."""

import csv
import io
import json
import random
import time
from types import SimpleNamespace

import pytest

from damagemap.engine.ingest.intake import Intake
from damagemap.engine.ingest.options import SheetOptions
from damagemap.engine.live import folders

GROWING, SETTLED = 0.5, 100
HEADER = "id,text,created_at\r\n"


def lines(numbers, suffix=".csv", text='Roof {} gone,\n"café" too', time="2017-08-27"):
    rows = [{"id": n, "text": text.format(n), "created_at": time} for n in numbers]
    if suffix == ".jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    csv.writer(sheet := io.StringIO()).writerows(row.values() for row in rows)
    return sheet.getvalue()


@pytest.fixture
def watched(engine, tmp_path, monkeypatch):
    event = engine.save_event("storm")

    class Watched:
        def __init__(self):
            self.restart()

        def restart(self, **options):
            self.folder = folders.FollowedFolder(
                engine, event, tmp_path, SheetOptions(**options), once=False
            )

        def write(self, data, after=SETTLED, mode="ab", name="a.csv"):
            """Write to a file, and look at the folder that many seconds later."""
            with (tmp_path / name).open(mode) as file:
                file.write(data if isinstance(data, bytes) else data.encode())
            monkeypatch.setattr(folders, "time", SimpleNamespace(time=lambda: time.time() + after))
            return sum(self.folder.round(), Intake())

    return Watched()


def posts(engine, event="storm"):
    query = "SELECT source_id, text, digest FROM posts WHERE event = :event ORDER BY id"
    return engine.sql(query, event=event)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_only_the_new_lines_are_read_even_after_a_restart(watched, engine, suffix):
    start = "\ufeff" + (HEADER if suffix == ".csv" else "") + lines(range(300), suffix)
    assert watched.write(start, name=f"a{suffix}").stored == 300

    assert watched.write(lines([300, 301], suffix), name=f"a{suffix}").read == 2
    watched.restart()
    intake = watched.write(lines([302], suffix) + lines([9], suffix, time="?!"), name=f"a{suffix}")

    assert (intake.read, intake.stored, intake.gone) == (2, 1, 0)
    line = 608 if suffix == ".csv" else 304
    assert engine.sql("SELECT place FROM rejected_records") == [(f"line {line}",)]
    assert engine.sql("SELECT count(DISTINCT sheet_id), count(*) FROM posts") == [(1, 303)]
    assert len(engine.sql("TABLE watched_files")) == 1


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_file_cut_at_any_byte_ends_as_if_read_whole(watched, engine, tmp_path, suffix):
    name, chance = f"a{suffix}", random.Random(1)
    watched.write((HEADER if suffix == ".csv" else "") + lines(range(200), suffix), name=name)
    rest, total = io.BytesIO(lines(range(200, 208), suffix).encode()), Intake()
    while piece := rest.read(chance.randint(1, 45)):
        total += watched.write(piece, GROWING, name=name)
    assert total.stored == 8

    total += watched.write("", name=name)

    engine.store(engine.save_event("whole"), tmp_path / name)
    assert (total.read, posts(engine)) == (8, posts(engine, "whole"))


def test_a_file_that_is_edited_or_cut_is_read_whole(watched, engine):
    watched.restart(replace=True)
    watched.write(HEADER + lines(range(300)))

    edited = HEADER + lines(range(301)).replace("Roof 250", "Shed 250")
    intake = watched.write(edited, mode="wb")
    assert (intake.stored, intake.updated, intake.duplicate) == (1, 1, 299)

    assert watched.write(HEADER + lines(range(220)), mode="wb").withdrawn == 81
    assert (watched.write(lines([220])).read, len(posts(engine))) == (1, 221)


def test_a_new_line_with_an_earlier_id_corrects_nothing(watched):
    watched.write(HEADER + lines(range(300)))

    intake = watched.write(lines([7], text="Second visit"))

    assert (intake.stored, intake.updated) == (1, 0)


def test_a_later_date_settles_the_order_of_the_earlier_ones(watched, engine):
    assert watched.write(HEADER + lines(range(300), time="01/02/2017")).rejected == 300

    assert watched.write(lines([300], time="13/02/2017")).stored == 301
    assert engine.sql("TABLE rejected_records") == []


def test_a_first_accent_in_another_encoding_is_read(watched, engine):
    watched.write(HEADER + lines(range(300), text="Roof {}"))

    watched.write(lines([300], text="Inundación en la cañada").encode("cp1252"))

    assert posts(engine)[-1].text == "Inundación en la cañada"

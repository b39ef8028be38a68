from datetime import timedelta

import pytest

from damagemap.models import Box

HOUSTON, ROCKPORT = (-95.3633, 29.7633), (-97.0544, 28.0206)
VICTORIA, REFUGIO, BILBAO = (-97.0036, 28.8053), (-97.2753, 28.3053), (-2.93, 43.26)


def many(storm, count, at, **more):
    return [storm.report(at, radius_m=3000, **more) for _ in range(count)]


def towns(storm, columns="name, rank"):
    query = f"SELECT {columns} FROM damage_places WHERE kind = 'locality' ORDER BY rank, name"
    return storm.engine.sql(query)


def test_a_report_counts_at_each_level_that_its_precision_supports(storm):
    storm.engine.save_event("storm", box=Box.parse("-98,27,-94,31"))
    storm.add(
        storm.report(ROCKPORT, damage_type="tree", water_depth_m=0.5, flags=["needs_help"]),
        *many(storm, 2, ROCKPORT, damage_type="vehicle", severity="severe", author="ann", hours=5),
        storm.report(ROCKPORT, radius_m=3000, flags=["second_hand"], water_depth_m=1.5),
        storm.report((-99.3, 31.4), radius_m=400_000),
        storm.report(BILBAO),
        storm.report(None),
        storm.post(VICTORIA),
    )

    town, county, state = storm.rows("damage_places", "reports, population")

    assert [(each.name, each.kind, each.reports) for each in (town, county, state)] == [
        ("Rockport", "locality", 4), ("Aransas County", "county", 4), ("Texas", "state", 5),
    ]  # fmt: skip
    assert (town.witnesses, town.second_hand, town.severe, town.needs_help) == (2, 1, 2, 1)
    assert (town.damage_types, town.water_depth_m) == ("vehicle,tree", 1.5)
    assert town.last_at - town.first_at == timedelta(hours=5)
    assert (town.county, town.state, town.population // 1000) == ("Aransas County", "Texas", 10)


def test_neither_size_nor_news_nor_one_voice_wins(storm):
    storm.add(
        *many(storm, 30, HOUSTON),
        *many(storm, 4, ROCKPORT),
        *many(storm, 40, VICTORIA, flags=["second_hand"], severity="severe"),
        *many(storm, 9, REFUGIO, author="ann", severity="severe"),
    )

    assert towns(storm, "name, rank, basis") == [
        ("Rockport", 1, "witnesses"),
        ("Houston", 2, "witnesses"),
        ("Victoria", 3, "second-hand reports"),
        ("Refugio", None, "too little evidence"),
    ]


def test_places_share_a_rank_until_the_evidence_tells_them_apart(storm):
    storm.add(*many(storm, 4, ROCKPORT), *many(storm, 4, REFUGIO), *many(storm, 4, HOUSTON))
    assert towns(storm) == [("Refugio", 1), ("Rockport", 1), ("Houston", 3)]

    storm.add(*many(storm, 4, ROCKPORT, flags=["needs_help"]))

    assert towns(storm) == [("Rockport", 1), ("Refugio", 2), ("Houston", 3)]


def test_a_repeated_text_or_photo_is_one_witness_in_every_layer(storm):
    storm.add(
        *(storm.report(says="headline") for _ in range(5)),
        *(storm.post(photo=1) for _ in range(3)),
        storm.report(flags=["second_hand"]),
    )

    for layer in ("damage_places", "damage_cells", "daily_counts", "incidents"):
        assert set(storm.rows(layer, columns="reports, witnesses")) == {(9, 2)}


def test_each_row_of_field_data_is_a_witness_though_one_inspector_wrote_them_alike(storm):
    rows = [storm.report(author="inspector", says="roof gone") for _ in range(4)]
    storm.engine.store("storm", rows, trusted=True)
    storm.add()

    assert towns(storm, "name, witnesses") == [("Houston", 4)]


HEADLINE = "Levee breached south of Houston, residents told to get out now"


@pytest.mark.parametrize(
    ("one", "other", "is_second_hand", "is_repeat"),
    [
        (HEADLINE, f"RT @abc13: {HEADLINE.upper()}! https://t.co/x #Harvey #flood", False, True),
        (HEADLINE, f"“{HEADLINE}” 😱 via @chron", False, True),
        (HEADLINE, f"{HEADLINE} - ABC News", True, True),
        ("堤防が決壊し、町が浸水した", "堤防が決壊し町が浸水した。", False, True),
        ("Water is in the house at 12 Elm St", "Water is in the house at 14 Elm St", False, False),
        ("Наш дом затоплен по самую крышу", "Мост через реку смыло ночью", False, False),
        ("No power!", "No power!", False, False),
    ],
)  # fmt: skip
def test_what_counts_as_the_same_text(engine, one, other, is_second_hand, is_repeat):
    query = "SELECT (text_key(:one, :news) = text_key(:other, :news)) IS TRUE"

    assert engine.sql(query, one=one, other=other, news=is_second_hand) == [(is_repeat,)]

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damagemap.engine import parse_time
from damagemap.engine.util import InputError, at_clock

HALF_PAST_TWO = datetime(2017, 8, 27, 14, 30)


def lines(text):
    return [line.strip() for line in text.strip().replace("\n", "|").split("|")]


@pytest.mark.parametrize(
    "written",
    lines("""
        2017-08-27 14.30 | 2017-08-27 1430 | 2017-08-27 14h30 | 2017-8-27 2:30 PM | 20170827T1430
        27/08/2017 14h30 | 27.08.2017, 14.30 Uhr | 27.8.2017 klo 14.30.00 | 27/08/2017 à 14:30
        8/27/17, 2:30\u202fPM | 27/8/2017, 2:30 p.\xa0m. | 14:30 27/08/2017 | Sun 8/27/2017 2:30pm
        27-AUG-17 14:30:00 | 27Aug2017 14:30 | Sunday, August 27th, 2017 at 2:30 p.m.
        2:30 PM · Aug 27, 2017 | Sun Aug 27 14:30:00 2017 | 27 Aug 2017 14.30
        27 de agosto de 2017, 14:30 | dimanche 27 août 2017 à 14h30 | 27. Aug. 2017 um 14:30 Uhr
        27 Ağustos 2017 14:30 | 27 Agustus 2017 14.30 | 27 августа 2017 г., 14:30 | 27-ago-17 14:30
        2017年8月27日 14時30分 | 2017/8/27 下午2:30 | 2017. 8. 27. 오후 2:30
        ２０１７／８／２７ １４：３０
        2017年8月27日(日) 14:30 | ٢٧\u200f/٨\u200f/٢٠١٧، ٢:٣٠ م | 27.08.2017 ÖS 2:30
        2017.08.27 14:30
        2017 Aug 27 02:30:00 PM | 27 Aug 2017 1430 | 8/27/2017 1430 hrs | 27 August 2017, 1430 hrs
    """),
)
def test_a_time_reads_the_same_in_any_spelling(written):
    assert parse_time(written) == HALF_PAST_TWO


@pytest.mark.parametrize(
    "written, zone, hours",
    [
        ("27 Aug 2017 14:30 PST", "Asia/Manila", 8),
        ("27 Aug 2017 14:30 PST", "UTC", -8),
        ("2017-08-27 14:30 BRT", "America/Sao_Paulo", -3),
        ("27 Agustus 2017 14.30 WIB", "Asia/Jakarta", 7),
        ("27/08/2017 14:30 BST", "Europe/London", 1),
        ("27/08/2017 14:30 BST", "Asia/Dhaka", 6),
        ("27/08/2017 14:30 IST", "Asia/Kolkata", 5.5),
        ("27/08/2017 14:30 IST", "Europe/Dublin", 1),
        ("27/08/2017 14:30 IST", "Asia/Kathmandu", 5.5),
        ("2017-08-27 14:30 CST", "Asia/Shanghai", 8),
        ("2017-08-27 14:30 CST", "America/New_York", -6),
        ("2017-08-27 14:30 CDT", "America/Havana", -4),
        ("2017-08-27 14:30 AST", "America/Puerto_Rico", -4),
        ("2017-08-27 14:30 (NPT)", "Asia/Kathmandu", 5.75),
        ("8/27/2017 2:30 PM ET", "UTC", -4),
        ("Aug 27, 2017 2:30 PM Central Time", "UTC", -5),
        ("2017/08/27 2:30:00 PM GMT+5:30", "UTC", 5.5),
        ("2017/08/27 14:30:00+00", "Asia/Manila", 0),
        ("2017-08-27 14:30:00 -0500 UTC", "UTC", -5),
        ("2017-08-27 1430Z", "Asia/Manila", 0),
        ("2017-08-27T14:30:00-05:00[America/Chicago]", "UTC", -5),
        ("2017-08-27 14:30 America/Chicago", "UTC", -5),
        ("Sun Aug 27 14:30:00 CDT 2017", "UTC", -5),
        ("Sun, 27 Aug 2017 14:30:00 GMT", "Asia/Manila", 0),
    ],
)
def test_a_zones_name_is_read_in_the_events_zone_first(written, zone, hours):
    moment = parse_time(written, ZoneInfo(zone))
    assert moment == HALF_PAST_TWO.replace(tzinfo=UTC) - timedelta(hours=hours)


@pytest.mark.parametrize(
    "written, cause",
    [
        ("2200-01-01", "year 2200"),
        ("27/08/2560", "year 2560"),
        ("2017-08-27 morning", "not a time of day"),
        ("2017-08-27 25:00", "not a time of day"),
        ("2017-08-27 14:30-15:00 or so", "not a time of day"),
        ("27 Aug 2017 14:30 XYZ", "not a time of day"),
        ("27 Aug 2017 evening", "not a time"),
        ("2017-08-27 14:30 BST", "ambiguous"),
        ("27 Aug", "not a time"),
        ("Aug 27 14:30", "not a time"),
        ("agosto 2017", "not a time"),
        ("14:30", "not a time"),
    ],
)
def test_nothing_is_filled_in(written, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(written)


@pytest.mark.parametrize(
    "written, minutes",
    [("12 a.m.", 0), ("12:05 PM", 725), ("noon", 720), ("930", 570), ("9h", 540), ("24:00", 1440)],
)
def test_the_ends_of_the_day(written, minutes):
    assert at_clock(date(2017, 8, 27), written) == datetime(2017, 8, 27) + timedelta(
        minutes=minutes
    )


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*"0129:./- TZh+", "2017", "27", "pm", "UTC", "Asia/", "Aug"])))
def test_junk_raises_only_input_errors(pieces):
    with suppress(InputError):
        assert 1800 < parse_time("".join(pieces)).year < 2200

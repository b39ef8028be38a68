"""Columns are understood by their words and their values."""

from datetime import UTC, datetime

import openpyxl
import pytest

from damagemap.engine.ingest.files import LocalFile
from damagemap.models import Post
from damagemap.plugins.ingest.plain import Plain

HALF_PAST_TWO = datetime(2017, 8, 27, 14, 30)
HOUSTON = pytest.approx((-95.37, 29.76))


def spot(post):
    return post.point and (post.point.longitude, post.point.latitude)


@pytest.mark.parametrize(
    "header",
    [
        "Report #;What happened?;Date & time observed;GPS Lat.;GPS Long.",
        "No.;Damage description;Reported on;Y Coordinate;X Coordinate",
        "CASE_NO;NARRATIVE;REPORTDATE;LAT_DD;LON_DD",
        "recordId;damageNotes;observedAt;decimalLatitude;decimalLongitude",
        "_id;site/remarks;site/visit_time;site/_point_latitude;site/_point_longitude",
        "Ticket;Tell us more;When?;Position (latitude);Position (longitude)",
        "Ref;Q1;Q2;Lattitude;Longtitude",
        "Folio;Descripción de los daños;Fecha y hora;Latitud;Longitud",
        "Nº;Descrição;Carimbo de data/hora;Latitude;Longitude",
        "Numéro;Commentaires;Horodateur;Latitude GPS;Longitude GPS",
        "Nr.;Schadensbeschreibung;Zeitstempel;Breitengrad;Längengrad",
        "No;Açıklama;Tarih;Enlem;Boylam",
        "Nomor;Keterangan;Waktu Kejadian;Lintang;Bujur",
        "№;Описание;Дата и время;Широта;Долгота",
        "番号;被害状況;発生日時;緯度;経度",
        "编号;描述;时间;纬度;经度",
        "번호;내용;일시;위도;경도",
        "id;الوصف;التاريخ;خط العرض;خط الطول",
        "a;b;c;d;e\n#meta+id;#description;#date+reported;#geo+lat;#geo+lon",
        "#meta+id;#description;#date;#geo +lat;#geo +lon",
    ],
)
def test_a_row_reads_the_same_under_any_usual_header(read, header):
    [post] = read(f"{header}\n7;Roof gone;2017-08-27 14:30;29.76;-95.37\n")
    assert (post.source_id, post.text, post.created_at) == ("7", "Roof gone", HALF_PAST_TWO)
    assert (spot(post), post.positions) == (HOUSTON, "scene")


@pytest.mark.parametrize(
    "header, cell",
    [
        ("Last updated", "2017-09-09 09:00"),
        ("Date of birth", "1960-01-20"),
        ("Date (closed)", "2017-09-09"),
        ("user_created_at", "2010-01-01 09:00"),
        ("Response time", "45"),
        ("Posted", "yes"),
        ("How long without power", "12"),
        ("End latitude", "30.5"),
        ("X Coordinate (State Plane)", "3121000"),
        ("Vertical accuracy", "5000"),
        ("Comments", "12"),
        ("Resolution description", "The crew found nothing"),
        ("Photo taken?", "yes"),
        ("Number of photos", "2"),
        ("Media", "Twitter"),
        ("profile_image_url", "https://c.test/me.jpg"),
        ("Phone number", "5550100"),
        ("Email address", "ana@example.org"),
        ("Location type", "Residential building"),
        ("user_location", "London"),
    ],
)
def test_a_column_about_something_else_changes_nothing(read, header, cell):
    names, cells = "Details,Date reported,GPS lat,GPS long", "Roof gone,2017-08-27,29.76,-95.37"
    assert read(f"{header},{names}\n{cell},{cells}\n") == read(f"{names}\n{cells}\n")


@pytest.mark.parametrize(
    "header, cells",
    [
        ("Latitude °N;Longitude °W", "29.76;95.37"),
        ("Lat (N);Long (West)", "29.76;-95.37"),
        ("Latitud Norte;Longitud Oeste", "29°45'36\";95°22'12\""),
        ("Latitud (N);Longitud (O)", "29,76;95,37"),
        ("Lat (N/S);Lon (E/W)", "N29.76;W 95.37"),
        ("Lat;Lon (W is negative)", "+29.76;-95.37"),
        ("lat;lon", "29 45.6 N;095 22.2 W"),
        ("lat;lon", "29.76;95.37-"),
        ("lat;lon", "29-45-36N;95-22-12W"),
        ("lat;lon", "29.76 north;-95.37 W"),
        ("lat;lon", "29 deg 45' 36.00\" N;95 deg 22' 12.00\" W"),
        ("lat;lon", "29º45´36´´N;'-95.37"),
        ("GPSLatitude;GPSLatitudeRef;GPSLongitude;GPSLongitudeRef", "29.76;North;95.37;West"),
        ("Lat;N/S;Long;E/W", "29.76;N;95.37;W"),
        ("lat_deg;lat_min;lat_sec;lon_deg;lon_min;lon_sec", "29;45;36;-95;22;12"),
        ("x;y;Site lat;Site lon", "3121000;13840000;29.76;-95.37"),
        ("Location", "(29.76, -95.37)"),
        ("Where", "29.76 -95.37 12.0 0.0"),
        ("Anything", "29.76N 95.37W"),
        ("Coordenadas", "29,76 -95,37"),
        ("GPS", "Lat: 29.76 Long: -95.37"),
        ("Map link", "https://maps.example/?q=29.76%2C-95.37"),
        (
            "Location",
            "https://www.google.example/maps/place/Hall/@29,-95,9z/data=!3d29.76!4d-95.37",
        ),
        ("Location", "geo:29.76,-95.37"),
        ("Location 1", "1 Main St Houston (29.76, -95.37)"),
        ("the_geom", "MULTIPOINT ((-95.37 29.76))"),
        ("geom", '"SRID=3857;POINT(-10616539.84 3472737.25)"'),
        ("geom", "0101000020E610000048E17A14AED757C0C3F5285C8FC23D40"),
    ],
)
def test_a_position_reads_the_same_in_any_spelling(read, header, cells):
    [post] = read(f"text;{header}\nRoof gone;{cells}\n")
    assert spot(post) == HOUSTON


@pytest.mark.parametrize(
    "header, cell, zone",
    [
        ("GPS location", "18.5, -72.3", "UTC"),
        ("Position (lon, lat)", "-72.3, 18.5", "UTC"),
        ("coordinates", "[-72.3, 18.5]", "America/Port-au-Prince"),
        ("coordinates", "18.5 N, 72.3 W", "UTC"),
    ],
)
def test_a_pair_that_fits_either_order_follows_its_header_or_the_zone(read, header, cell, zone):
    [post] = read(f"text;{header}\na;{cell}\n", timezone=zone)
    assert spot(post) == (-72.3, 18.5)


def test_one_column_may_mix_addresses_and_coordinates(read):
    rows = "a;29.76, -95.37;;\nb;1 Main St;Rockport;TX\nc;Rockport, TX;Rockport;TX\n"
    pinned, *named = read("text;Location;City;State\n" + rows)
    assert (spot(pinned), pinned.place) == (HOUSTON, None)
    assert [post.place.name for post in named] == ["1 Main St, Rockport, TX", "Rockport, TX"]


@pytest.mark.parametrize(
    "header, cell, metres",
    [
        ("GPS accuracy (ft)", "100", 30.48),
        ("Radius km", "1,5", 1500),
        ("_gps_precision", "4.8", 4.8),
        ("Accuracy", "1\xa0200", 1200),
        ("Accuracy", "±5,000 m", 5000),
        ("horizontalAccuracy", "-1", None),
    ],
)
def test_a_radius_is_read_in_its_unit(read, header, cell, metres):
    [post] = read(f"text;lat;lon;{header}\na;29.76;-95.37;{cell}\n")
    assert post.point.radius_m == pytest.approx(metres)


@pytest.mark.parametrize(
    "header, cells",
    [
        ("Date;Time (UTC+05:30)", "2017-08-09;20:00"),
        ("Time reported (CDT);Date reported", "9:30 AM;2017-08-09"),
        ("created_cdt", "2017-08-09 09:30"),
        ("Date (time zone UTC)", "2017-08-09 14:30"),
        ("Timestamp (America/Chicago)", "2017-08-09 09:30"),
        ("Date (dd/mm/yyyy);Time (Z)", "09/08/2017;1430"),
        ("Date (MM/DD/YYYY);Time GMT", "08/09/2017;14:30"),
        ("createdUtc;Closed date", "08/09/2017 14:30;08/19/2017"),
        ("date;time;timezone", "2017-08-09;09:30:00;-0500"),
        ("Date;Time", "2017-08-09;09:30:00.000-05:00"),
        ("Year;Month;Day;Hour (UTC);Minute", "2017;Aug;9;14;30"),
        ("today;start;end", "2017-08-09;2017-08-09T14:30Z;2017-08-09T15:30Z"),
        ("_submission_time", "2017-08-09T14:30:00"),
        ("CreationDate;EditDate", "8/9/2017 2:30:00 PM;8/9/2017 3:30:00 PM"),
        ("BEGIN_DATE;BEGIN_TIME;CZ_TIMEZONE;END_TIME", "08/09/2017;830;CST;900"),
    ],
)
def test_a_time_takes_its_zone_and_order_from_the_sheet(read, header, cells):
    [post] = read(f"text;{header}\na;{cells}\n", timezone="Asia/Manila")
    assert post.created_at == datetime(2017, 8, 9, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "clocks, read_as",
    [
        ("5 1430", "00:05 14:30"),
        ("5 14", "05:00 14:00"),
        ("0.25 0.6041667", "06:00 14:30"),
        ("0.25 14.30", "00:25 14:30"),
    ],
)
def test_a_columns_other_clocks_settle_a_doubtful_one(read, clocks, read_as):
    posts = read("text,date,time\n" + "".join(f"a,2017-08-27,{c}\n" for c in clocks.split()))
    assert [f"{post.created_at:%H:%M}" for post in posts] == read_as.split()


@pytest.mark.parametrize("clock", ["morning", "25:10", "14.3", "0.25", "9:30-11:00"])
def test_a_clock_that_cannot_be_read_is_never_midnight(read, clock):
    [rejected] = read(f"id,text,date,time,user\n7,a,2017-08-27,{clock},ana\n")
    assert clock in rejected.cause and (rejected.source_id, rejected.author) == ("7", "ana")


EXPORTS = {
    "311.csv": (
        "Unique Key,Created Date,Closed Date,Agency Name,Complaint Type,Descriptor,Location Type,"
        "Incident Address,Street Name,City,Status,Resolution Description,"
        "X Coordinate (State Plane),Y Coordinate (State Plane),Latitude,Longitude,Location\n"
        "7,08/09/2017 02:30:00 PM,,Department of Parks,Damaged Tree,Tree Has Fallen,Street,"
        '1 MAIN ST,MAIN ST,HOUSTON,Open,No work needed,1005,2003,29.76,-95.37,"(29.76, -95.37)"\n',
        "Damaged Tree\nTree Has Fallen",
        "2017-08-09T14:30:00",
    ),
    "open311.json": (
        '[{"service_request_id": 7, "status_notes": "Sent on", "service_name": "Flooding", '
        '"description": "Street under water", "requested_datetime": "2017-08-09T14:30:00Z", '
        '"updated_datetime": "2017-09-01T00:00:00Z", "lat": 29.76, "long": -95.37}]',
        "Flooding\nStreet under water",
        "2017-08-09T14:30:00+00:00",
    ),
    "storm_events.csv": (
        "BEGIN_YEARMONTH,BEGIN_DAY,BEGIN_TIME,EPISODE_ID,EVENT_ID,STATE,EVENT_TYPE,BEGIN_DATE_TIME,"
        "CZ_TIMEZONE,END_DATE_TIME,DAMAGE_PROPERTY,END_LAT,END_LON,BEGIN_LAT,BEGIN_LON,"
        "EPISODE_NARRATIVE,EVENT_NARRATIVE\n"
        "201708,9,1430,3,7,TEXAS,Tornado,09-AUG-17 14:30:00,CST-6,09-AUG-17 15:00:00,120.00K,"
        "30,-95,29.76,-95.37,Storms crossed the state,Barn destroyed\n",
        "Barn destroyed",
        "2017-08-09T14:30:00-06:00",
    ),
    "ushahidi.csv": (
        "Post ID,Survey,Post Status,Created (UTC),Updated (UTC),Post Date (UTC),Contact,Title,"
        "Description,Location.lat,Location.lon\n"
        "7,Basic,published,2017-08-10 09:00:00,,2017-08-09 14:30:00,5550100,Roof gone and...,"
        "Roof gone and walls down,29.76,-95.37\n",
        "Roof gone and walls down",
        "2017-08-09T14:30:00+00:00",
    ),
    "kobo.json": (
        '{"count": 1, "next": null, "results": [{"_id": 7, "start": "2017-08-09T14:30:00-05:00", '
        '"site/describe_damage": "Roof gone", "_geolocation": [29.76, -95.37], "_notes": [], '
        '"_attachments": [], "_submission_time": "2017-08-10T09:00:00", "_submitted_by": null}]}',
        "Roof gone",
        "2017-08-09T14:30:00-05:00",
    ),
    "odk.json": (
        '{"value": [{"__id": "7", "notes": "Roof gone", "spot": {"type": "Point", "coordinates": '
        '[-95.37, 29.76, 3]}, "__system": {"submissionDate": "2017-08-09T14:30:00Z"}}]}',
        "Roof gone",
        "2017-08-09T14:30:00+00:00",
    ),
    "arcgis.json": (
        '{"spatialReference": {"wkid": 102100, "latestWkid": 3857}, "features": [{"attributes": '
        '{"objectid": 7, "comments": "Roof gone", "CreationDate": 1502289000000}, '
        '"geometry": {"x": -10616539.84, "y": 3472737.25}}]}',
        "Roof gone",
        "2017-08-09T14:30:00+00:00",
    ),
    "mercator.geojson": (
        '{"type": "FeatureCollection", "crs": {"type": "name", "properties": {"name": '
        '"urn:ogc:def:crs:EPSG::3857"}}, "features": [{"id": 7, "properties": {"text": '
        '"Roof gone", "date": "2017-08-09"}, "geometry": {"type": "Point", "coordinates": '
        "[-10616539.84, 3472737.25]}}]}",
        "Roof gone",
        "2017-08-09T00:00:00",
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_known_export(read, name):
    content, text, time = EXPORTS[name]
    [post] = read(content, name)
    assert (post.source_id, post.text, post.created_at.isoformat()) == ("7", text, time)
    assert spot(post) == HOUSTON


def test_storm_reports_are_in_utc_on_the_day_that_their_file_names(read):
    header = "Time,{},Location,County,State,Lat,Lon,Comments\n"
    row = "{},UNK,2 N Ada,Harris,TX,29.76,-95.37,Trees down (HGX)\n"
    content = (
        header.format("F_Scale") + row.format(1430) + header.format("Speed") + row.format("0105")
    )
    times = [post.created_at.isoformat() for post in read(content, "170827_rpts_filtered.csv")]
    assert times == ["2017-08-27T14:30:00+00:00", "2017-08-28T01:05:00+00:00"]
    assert [post.created_at for post in read(content, "today.csv")] == [None, None]
    local = (
        "VALID,VALID2,LAT,LON,WFO,TYPETEXT,REMARK\n201708271430,2017/08/27 14:30,29,-95,HGX,HAIL,"
    )
    [post] = read(local, timezone="America/Chicago")
    assert (post.text, post.created_at) == ("TYPETEXT: HAIL", HALF_PAST_TWO.replace(tzinfo=UTC))


def test_a_forms_photo_is_its_file_if_that_came_along_and_else_its_link(read, tmp_path):
    (tmp_path / "attachments/uuid").mkdir(parents=True)
    (tmp_path / "attachments/uuid/1.jpg").touch()
    rows = "".join(f"a,{name},https://c.test/{name}\n" for name in ("1.jpg", "2.jpg"))
    here, linked = read("notes,Front of house,Front of house_URL\n" + rows)
    assert here.photos == (str(tmp_path / "attachments/uuid/1.jpg"),)
    assert linked.photos == ("https://c.test/2.jpg",)


@pytest.mark.parametrize(
    "sheet",
    [
        "tweet_id,text,lat,lon,location\n1,Roof gone,29.76,-95.37,London",
        "id,text,lat,lon,location\n900836635452915713,Roof gone,29.76,-95.37,London",
        "user,text,lat,lon,location\nana,Roof gone,29.76,-95.37,London",
        "id,text,lat,lon,location\n1,Roof gone #harvey,29.76,-95.37,London",
    ],
)
def test_a_sheet_of_social_media_posts_says_where_their_senders_were(read, sheet):
    [post] = read(sheet)
    assert (post.positions, post.place) == ("sender", None)


@pytest.mark.parametrize(
    "header, cell, severity, grade",
    [
        ("fema_grade", "Destroyed", None, "destroyed"),
        ("* Damage", "Affected (1-9%)", None, "affected"),
        ("Degree of damage", "3 - Major Damage", None, "major"),
        ("Damage level", "No Damage", "none", None),
        ("Damaged?", "No", "none", None),
        ("Nivel de daño", "Grave", "severe", None),
        ("Severity", "minor", "minor", None),
        ("Severity", "None", "none", None),
        ("Roof damage", "None", None, None),
    ],
)
def test_a_rows_own_grade(read, header, cell, severity, grade):
    [post] = read(f"notes,{header}\nSeen from the road,{cell}\n")
    assert (post.severity, post.fema_grade) == (severity, grade)


def test_placeholders_are_no_authors(read):
    names = ["N/A", "Anonymous", "[deleted]", "-", "unknown", "esri_anonymous", "Ana"]
    posts = read("text,Reported by\n" + "".join(f"a,{name}\n" for name in names))
    assert [post.author for post in posts] == [None] * 6 + ["Ana"]


@pytest.mark.parametrize(
    "encoding, text",
    [
        ("cp1252", "We can’t get out of Cataño"),
        ("cp932", "床上浸水しました。①助けて"),
        ("cp1251", "Дом затоплен"),
        ("cp1254", "Enkaz altındayız yardım edin"),
        ("cp1257", "Vanduo užliejo mūsų namą ir stogas nuplėštas"),
        ("cp1258", "Mưa to và cây đè lên nhà bên sông"),
        ("gbk", "房屋倒塌了"),
        ("utf-8", "é"),
    ],
)
def test_the_encoding_may_show_only_far_into_a_file(read, encoding, text):
    content = "text\n" + f"{'Roof gone ' * 1000}\n" * 70 + text
    assert read(content.encode(encoding))[-1].text == text


def test_a_row_in_another_encoding_garbles_no_other(read):
    content = "text\nCasa inundada en Cataño\n".encode() + "Café inondé\n".encode("cp1252")
    assert [post.text for post in read(content)] == ["Casa inundada en Cataño", "Café inondé"]


def test_two_stray_quotes_swallow_no_rows(read):
    first, *others = read('id,text\n1,"Never so high\n2,Roof gone\n3,The gauge reads 14"\n')
    assert "quote" in first.cause
    assert [post.text for post in others] == ["Roof gone", 'The gauge reads 14"']


def test_a_stray_cell_far_from_the_table_is_not_filled_up_to(read_path, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["id", "text", "date"])
    book.active.append([1, "Roof gone", HALF_PAST_TWO])
    book.active["CQ100000"] = "x"
    book.save(tmp_path / "posts.xlsx")
    monkeypatch.delattr("python_calamine.CalamineWorkbook")
    [post] = read_path(tmp_path / "posts.xlsx")
    assert (type(post), post.source_id, post.created_at) == (Post, "1", HALF_PAST_TWO)


def test_the_coordinates_show_which_mark_of_a_radius_is_decimal(read):
    posts = read("text;lat;lon;accuracy\na;29,76;-95,37;1.200\nb;29.76;-95.37;1.200\n")
    assert [post.point.radius_m for post in posts] == [1200, 1.2]


def test_the_summary_says_what_was_understood(cli, database_url, tmp_path):
    rows = "Roof,Señora inside,13/02/2024,29.76,-95.37,B\nTree,,01/02/2024,,,B\nWall,,,,,B\n"
    path = tmp_path / "a.csv"
    path.write_bytes(f"Title,Notes,Date reported,GPS Lat,GPS Long,Crew\n{rows}".encode("cp1252"))
    said = " ".join(cli("run", path, "-e", "storm", "--offline", "-a", "keywords").stdout.split())
    assert (
        "a.csv: title=Title, text=Notes, created_at=Date reported, latitude=GPS Lat, "
        "longitude=GPS Long unused: Crew the text is in Windows-1252; dates are day first "
        "of 3 posts, 1 without a time, 2 without a place, 3 without a photo"
    ) in said


@pytest.mark.parametrize(
    "row", ["Our roof is gone", "1,Our street is flooded,2017-08-27,29.7,-95.3"]
)
def test_a_file_without_a_header_does_not_lose_its_first_row(read, row):
    [rejected] = read(f"{row}\n{row.replace('Our', 'The')}\n")
    assert "--column text=" in rejected.cause


def test_kept_columns_and_a_grade_that_must_stand(tmp_path):
    (tmp_path / "a.csv").write_text("text,Crew,fema_grade\na,B,major\nb,,minor\nc,B,wrecked\n")
    file = LocalFile(tmp_path / "a.csv")
    file.keep, file.trusted = ["crew"], True
    first, second, rejected, _ = Plain().read(file)
    assert (first.kept, second.kept) == ({"Crew": "B"}, None)
    assert "'wrecked'" in rejected.cause

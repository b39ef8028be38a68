from xml.etree import ElementTree

import psycopg

from damagemap.engine import Engine, grant

STYLES = "SELECT stylename, useasdefault, styleqml::text, xmin::text FROM public.layer_styles"
OF_REPORTS = f"{STYLES} WHERE f_table_name = 'damage_reports' ORDER BY id"


def test_the_style_of_reports_takes_in_a_new_hazard_and_is_otherwise_left_alone(storm):
    before = storm.sql(STYLES)
    storm.aggregate("storm")
    assert storm.sql(STYLES) == before

    storm.sql("INSERT INTO damagemap.hazards VALUES ('hail & <o''snow>', '#123456')")
    storm.aggregate("storm")

    [(_, is_default, qml, _)] = storm.sql(OF_REPORTS)
    style = ElementTree.fromstring(qml)
    rule = style.find('.//rule[@label="hail & <o\'snow>"]')
    colour = style.find(f".//symbol[@name='{rule.get('symbol')}']//Option[@name='color']")
    assert is_default
    assert (rule.get("filter"), colour.get("value")) == ("hazard = 'hail & <o''snow>'", "#123456")


def test_a_shape_with_posts_but_no_report_is_not_painted(storm):
    [(_, _, qml, _)] = storm.sql(f"{STYLES} WHERE f_table_name = 'damage_cells'")
    style = ElementTree.fromstring(qml)

    def colours(score):
        return [
            style.find(f".//symbol[@name='{rule.get('symbol')}']//*[@name='color']").get("value")
            for rule in style.iter("rule")
            if storm.sql(f"SELECT FROM (SELECT {score} AS score) t WHERE {rule.get('filter')}")
        ]

    assert (colours(0), colours(0.001)) == (["0,0,0,0"], ["#ffffb2"])


def test_other_peoples_styles_stay_as_they_are_and_stay_the_default(storm):
    storm.sql(
        "UPDATE public.layer_styles SET styleqml = '<mine/>', description = 'edited', "
        "stylename = CASE f_table_name WHEN 'damage_reports' THEN 'mine' ELSE stylename END"
    )
    theirs = set(storm.sql(STYLES))

    storm.aggregate("storm")

    assert len(set(storm.sql(STYLES)) - theirs) == 1
    assert theirs < set(storm.sql(STYLES))
    assert [row[:2] for row in storm.sql(OF_REPORTS)] == [("mine", True), ("damagemap", False)]


def test_an_owner_who_may_not_touch_public_still_gets_layers_and_roles(server):
    url = server.create_database()
    owner = url.set(username=f"{url.database}_owner", password="secret")
    server.run(f"CREATE ROLE {owner.username} LOGIN CREATEROLE PASSWORD 'secret'")
    server.run(f"GRANT CREATE ON DATABASE {url.database} TO {owner.username}")
    with psycopg.connect(url.render_as_string(hide_password=False)) as administrator:
        administrator.execute("CREATE EXTENSION postgis")
    try:
        with Engine(database_url=owner.render_as_string(hide_password=False)) as engine:
            assert engine.aggregate(engine.save_event("storm")) == []
            reader, _ = grant(engine)
        with Engine(database_url=reader.url.render_as_string(hide_password=False)) as engine:
            query = "SELECT count(*), to_regclass('public.layer_styles') FROM damagemap.incidents"
            assert engine.sql(query) == [(0, None)]
    finally:
        server.drop_database(url)
        for role in ("reader", "reviewer", "owner"):
            server.run(f"DROP ROLE IF EXISTS {url.database}_{role}")

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from damagemap.engine import Engine, Shading, grant
from damagemap.models import Post


@pytest.fixture
def listed(ask, ids):
    names = {id: name for name, id in ids.items()}
    return lambda **parameters: [names[row["id"]] for row in ask("posts", **parameters)]


def test_status_accounts_for_every_post(storm, ask):
    storm.store("storm", [Post(source="late", source_id="1", text="flooded")])
    expected = {"posts": 10, "pending": 1, "failed": 1, "reports": 7, "needs_help": 1, "severe": 2}
    expected |= {"pinned": 5, "coarse": 1, "unlocated": 1, "unreviewed": 7, "rejected": 0}
    status = ask("status")
    assert {name: status[name] for name in expected} == expected
    assert status["newest_post_at"] == "2017-08-29T17:00:00Z"


def test_queues_put_calls_for_help_first_and_page_without_gaps(ask, listed):
    assert listed(queue="unreviewed")[:4] == ["help", "copy", "photo", "tree"]
    last = ask("posts", limit=5)[-1]
    rest = listed(after_urgency=last["urgency"], after_id=last["id"])
    assert listed(limit=5) + rest == listed()
    assert listed(queue="needs_help") == ["help"]
    assert listed(queue="unlocated") == ["nowhere"]
    assert listed(queue="unpinned") == ["nowhere", "town"]
    assert listed(queue="failed", hazard="wind") == ["broken"]


def test_filters(listed):
    assert listed(hazard="wind") == listed(damage_type="tree") == ["tree"]
    assert listed(severity=["severe", "minor"]) == ["copy", "photo", "tree"]
    assert listed(flag="needs_help", severity="unknown") == ["help"]
    assert listed(since="2017-08-27T03:10-05:00", until="2017-08-27T04:10-05:00") == ["help"]
    assert listed(language="en' OR true --") == listed(review="confirmed") == []


def test_counts_and_ranked_lists_follow_the_filters(storm, ask, listed, ids):
    storm.sql("UPDATE damage_reports SET flags='second_hand', language='es' WHERE hazard='wind'")
    [(houston,)] = storm.sql("SELECT locality_key FROM posts WHERE source_id = 'help'")
    for filters in ({"hazard": "wind"}, {"first_hand": False}, {"language": "es"}):
        status = ask("status", **filters)
        assert (status["reports"], status["unreviewed"], status["needs_help"]) == (1, 1, 0)
        assert listed(**filters) == ["tree"]
    assert len(listed(first_hand=True)) == ask("status", first_hand=True)["reports"] == 6
    in_houston = listed(place=houston)
    assert "help" in in_houston and "nowhere" not in in_houston
    [place] = ask("damage-places", kind="locality", help_status="open")
    assert (place["place_key"], place["matching"], place["needs_help"]) == (houston, 1, 1)
    assert place["reports"] == len(in_houston)
    [incident] = ask("incidents", help_status="open")
    assert (incident["rank"], incident["reports"], incident["matching"]) == (1, 2, 1)


def test_a_resolved_call_leaves_the_queue_the_count_and_the_announcement(client, ask, listed, ids):
    def state():
        return listed(queue="needs_help"), ask("status")["needs_help"], ask("calls")

    assert state() == (["help"], 1, [ids["help"]])
    client.patch(f"/api/posts/{ids['help']}/review", json={"help_status": "passed_on"})
    assert state() == (["help"], 1, [])
    client.patch(f"/api/posts/{ids['help']}/review", json={"help_status": "resolved"})
    assert state() == ([], 0, [])


def test_a_near_miss_can_be_promoted(client, listed, ids):
    assert listed(queue="near_misses", hazard="wind") == ["lunch"]
    assert listed(queue="near_misses", until="2017-08-27T00:00") == []
    client.patch(f"/api/posts/{ids['lunch']}/review", json={"verdict": "confirmed"})
    assert (listed(queue="near_misses"), listed(queue="confirmed")) == ([], ["lunch"])


def test_two_reviewers_are_given_different_posts_until_a_claim_lapses(storm, client, ids):
    def claim(session):
        wanted = {"session": session, "candidates": [99999, ids["help"], ids["tree"]]}
        post = client.post("/api/claims", json=wanted).json()
        return post and post["source_id"]

    assert [claim(session) for session in "abca"] == ["help", "tree", None, "help"]
    storm.sql("UPDATE damagemap.review_claims SET expires_at = now() WHERE session = 'b'")
    assert claim("c") == "tree"


def test_a_review_in_sql_reaches_the_layers_with_no_page_open(storm, client, ids, wait_until):
    storm.sql(f"INSERT INTO reviews (post_id, verdict) VALUES ({ids['tree']}, 'rejected')")
    wait_until(lambda: not storm.sql("SELECT FROM incidents WHERE hazard = 'wind'"))


def test_incidents_and_coarse_places_lead_to_their_reports(ask, listed):
    assert listed(incident=ask("incidents")[0]["id"]) == ["help", "photo"]
    [place] = ask("places")
    assert (place["reports"], listed(circle=place["key"])) == (1, ["town"])
    assert ask("places", hazard="wind") == []


def test_a_place_has_one_circle_which_shows_its_calls_for_help(storm, ask, listed):
    storm.sql("""
        UPDATE posts SET (place_name, location_precision, location_radius_m, geom) = (
            CASE source_id WHEN 'help' THEN 'Houston' ELSE 'Houston, TX' END, 'town',
            20000 + id, ST_Point(-95.36 + id / 100.0, 29.76, 4326)
        ) WHERE source_id IN ('help', 'tree', 'town')""")
    storm.sql("SELECT damagemap.merge_posts(ARRAY(SELECT id FROM posts))")
    [place] = ask("places")
    assert (place["place_name"], place["reports"], place["needs_help"]) == ("Houston", 3, 1)
    assert listed(circle=place["key"]) == ["help", "tree", "town"]
    assert not ask("setup")["is_mostly_coarse"]
    storm.sql("UPDATE damage_reports SET location_precision = 'town' WHERE source_id = 'copy'")
    assert ask("setup")["is_mostly_coarse"]


def test_timeline_is_in_the_events_zone_and_sets_strays_aside(storm, ask):
    storm.sql("UPDATE damagemap.damage_reports SET created_at = NULL WHERE source_id = 'town'")
    timeline = ask("timeline", hazard="wind")
    assert (timeline["hours_per_bar"], timeline["left_out"]) == (3, 1)
    first = {"since": "2017-08-26T05:00:00Z", "until": "2017-08-26T08:00:00Z"}
    assert timeline["bars"][0] == first | {"all": 1, "reports": 1, "severe": 0}
    assert [sum(bar[key] for bar in timeline["bars"]) for key in ("all", "reports")] == [6, 1]

    storm.sql("UPDATE damagemap.damage_reports SET created_at = '2009-01-01' WHERE hazard = 'wind'")
    assert ask("timeline")["left_out"] == 2


def test_a_post_comes_with_its_evidence_and_its_photos_history(client, ask, ids, stored_storm):
    post = ask(f"posts/{ids['copy']}")
    [photo], [finding] = post["photos"], post["findings"]
    assert (photo["copies"], photo["first_seen_at"]) == (2, "2017-08-27T09:10:00Z")
    assert (finding["analyzer"], finding["probability"], finding["decides"]) == ("blue", 0.9, True)
    assert str(stored_storm.home.parent) not in str(post)
    assert "no such file" in ask(f"posts/{ids['broken']}")["failures"][0]

    plain, tinted = (
        client.get(f"/api/photos/{photo['id']}.jpg", params=more).content
        for more in ({}, {"overlay": finding["id"]})
    )
    assert b"Jane" not in plain
    change = np.abs(
        np.subtract(*(np.array(Image.open(BytesIO(each)), int) for each in (plain, tinted)))
    )
    assert change[:, :60].mean() < 2 < 40 < change[:, -60:].mean()


def test_a_post_shows_its_kept_cells_unplaced_address_and_video_frame(storm, ask, ids):
    storm.sql("""UPDATE posts SET kept = '{"Team": "B"}', unplaced_address = '9 Elm St'""")
    storm.sql("UPDATE photo_links SET link = id || '.mp4#t=12.500'")
    post = ask(f"posts/{ids['photo']}")
    assert (post["kept"], post["unplaced_address"]) == ({"Team": "B"}, "9 Elm St")
    assert post["photos"][0]["frame_s"] == 12.5


def test_without_a_box_the_first_view_spans_the_antimeridian_and_leaves_out_a_stray(storm, ask):
    storm.sql("UPDATE damagemap.events SET box = NULL")
    storm.sql("""UPDATE damagemap.damage_reports SET geom = CASE source_id
                 WHEN 'tree' THEN ST_Point(-179.5, -17, 4326)
                 WHEN 'help' THEN ST_Point(20, 50, 4326)
                 ELSE ST_Point(179, -17, 4326) END""")
    west, south, east, north = ask("setup")["bounds"]
    assert [west % 360, south, east % 360, north] == pytest.approx([179, -17, 180.5, -17], abs=0.01)


def test_a_verdict_reaches_the_layers_by_the_time_the_server_stops(storm, ids, client_of):
    def counted():
        return storm.sql("SELECT sum(reports) FROM damagemap.incidents WHERE hazard = 'wind'")[0][0]

    assert counted() == 1
    with client_of(storm) as client:
        reply = client.patch(f"/api/posts/{ids['tree']}/review", json={"verdict": "rejected"})
        assert reply.json()["status"] == "no_damage"
    assert counted() is None


def test_a_failing_aggregator_is_reported(storm, ask, wait_until):
    storm.registry.aggregators["incidents"].sql = "SELECT nonsense"
    wait_until(lambda: "incidents failed" in (ask("status")["layers_error"] or ""))


def test_a_readers_map_shows_everything_and_only_a_reviewers_takes_verdicts(
    storm, server, ids, client_of
):
    roles = grant(storm)
    post = f"/api/posts/{ids['photo']}"
    reads = ["setup", "status", "incidents", "posts", "tiles/damage_cells/0/0/0.mvt"]
    reads += ["pulse", "calls", "places", "damage-places"]
    try:
        for role, status in zip(roles, (403, 200), strict=True):
            with Engine(database_url=role.url.render_as_string(hide_password=False)) as engine:
                engine.registry.analyzers = storm.registry.analyzers
                client = client_of(engine)
                for path in [post, *(f"/api/{each}?event=storm" for each in reads)]:
                    assert client.get(path).status_code == 200
                reply = client.patch(f"{post}/review", json={"verdict": "confirmed"})
                assert reply.status_code == status
                assert client.get("/api/search/texts?event=storm&q=tree").json()["rows"]
                assert client.get("/api/search/photos?event=storm&q=blue").is_success
                claim = {"session": role.name, "candidates": [ids["tree"]]}
                assert client.post("/api/claims", json=claim).json()["id"] == ids["tree"]
        assert storm.sql("SELECT reviewer FROM damagemap.reviews") == [(roles[1].name,)]
    finally:
        names = ", ".join(role.name for role in roles)
        storm.sql(f"DROP OWNED BY {names}")
        server.run(f"DROP ROLE {names}")


def test_an_empty_database_has_no_event(engine, client_of):
    with client_of(engine) as client:
        assert client.get("/api/setup").json()["event"] is None
        engine.save_event("new")
        assert client.get("/api/setup").json()["bounds"] is None
        assert client.get("/api/timeline?event=new").json()["bars"] == []
        assert client.get("/api/tiles/damage_cells/0/0/0.mvt?event=new").content == b""


def test_bad_requests_get_one_sentence(client, ids):
    review = f"/api/posts/{ids['tree']}/review"
    replies = [
        (client.get("/api/setup?event=calm"), 404, "calm"),
        (client.get("/api/posts?event=calm"), 404, "calm"),
        (client.get("/api/incidents?event=calm"), 404, "calm"),
        (client.get("/api/tiles/reports/0/0/0.mvt?event=calm"), 404, "calm"),
        (client.get("/api/places?event=storm&hazard=meteor"), 422, "choose from"),
        (client.get("/api/status?event=storm&damage_type=boat"), 422, "no damage type"),
        (client.get("/api/posts?event=storm&place=Oz"), 422, "no place"),
        (client.patch(review, json={"fema_grade": "major", "severity": "minor"}), 422, "means"),
        (client.get("/api/posts/99999"), 404, "no post 99999"),
        (client.get("/api/posts/99999999999"), 422, "post_id"),
        (client.get("/api/posts?event=storm&since=yesterday"), 422, "since"),
        (client.get("/api/photos/99999.jpg"), 404, "not stored"),
        (client.get("/api/tiles/secrets/0/0/0.mvt?event=storm"), 404, "no layer"),
        (client.get("/api/tiles/reports/1/2/0.mvt?event=storm"), 404, "no tile"),
        (client.patch(review, json={"hazard": "meteor"}), 422, "choose from"),
        (client.patch(review, json={"pin": {"longitude": 29, "latitude": -95}}), 422, "latitude"),
        (client.patch("/api/posts/99999/review", json={}), 404, "no post"),
    ]
    for reply, status, words in replies:
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert client.patch(review, json={"note": "x" * 100_000}).status_code == 413


def test_a_faulty_aggregator_does_not_keep_the_map_from_opening(storm, ask):
    layers = storm.registry.aggregators
    layers["damage_cells"].shading = Shading("misspelt", (1, 2))
    layers["damage_density"].shading = layers["damage_density"].shading._replace(breaks=())

    offered = {each["layer"] for each in ask("setup")["shadings"]}

    assert not offered & {"damage_cells", "damage_density"}

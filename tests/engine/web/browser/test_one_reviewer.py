import pytest
from playwright.sync_api import expect

from damagemap.models import Post

PARSE = """async (texts) => {
    const { parseCoordinates } = await import("./static/coordinates.js");
    return texts.map((text) => {
        try {
            const { latitude, longitude } = parseCoordinates(text);
            return [latitude, longitude].map((degrees) => Number(degrees.toFixed(4)));
        } catch {
            return null;
        }
    });
}"""
HOUSTON = ["29.76, -95.37", "(29.76 −95.37)", "29,76; -95,37", "29.76 N 95.37 W", "W95.37 N29.76"]
HOUSTON += ["29°45'36.0\"N 95°22'12.0\"W", "29.76° N, 95.37° W", "N 29.76 W 95.37", "29.76,-95.37"]
UNCLEAR = ["29,76", "0,0", "-95.37, 29.76", "29.76", "29.76N 95.37N", "29.76, -95.37, 12", "home"]


@pytest.fixture
def reviewed(storm):
    query = """SELECT source_id, verdict FROM damagemap.reviews
               JOIN damagemap.posts ON id = post_id WHERE verdict IS NOT NULL"""
    return lambda: dict(storm.sql(query))


def test_reviewing_by_keyboard_while_posts_come_and_go(storm, visit, result, reviewed):
    page = visit("tab=review")
    expect(page.locator("#rows .row")).to_have_count(7)
    page.keys("j")
    page.settled("flooded, help us")
    page.keys("p", "4", "c")
    page.settled("look at this too")
    page.saved()
    assert (result("help").fema_grade, result("help").help_status) == ("destroyed", "passed_on")
    assert "overlay=" in page.locator("#post img").get_attribute("src")
    page.says("#post figcaption", "In 2 posts · first seen 27 Aug 2017")

    page.button("Reject").dblclick()
    page.says("#counts", "5to review")
    expect(page.locator("#rows .row")).to_have_count(5)
    page.settled("look at this")
    assert reviewed() == {"help": "confirmed", "copy": "rejected"}
    page.keys("u")
    page.settled("look at this too")
    page.saved()
    assert reviewed() == {"help": "confirmed"}

    storm.purge(["photo"])
    page.keys("Escape", "j")
    page.settled("tree fell")
    page.keys("s", "h", "n", *"check", "Enter")
    page.saved()
    tree = result("tree")
    assert (tree.severity, tree.hazard, tree.note) == ("severe", "flood", "check")

    storm.store("storm", [Post(source="live", source_id="late", text="flooded, help, on the roof")])
    storm.analyze("storm")
    page.says("#notices", "1 new call for help")
    page.says("#rows", "on the roof")
    page.keys("j")
    page.settled("on the roof")
    expect(page.locator("#notices")).to_be_empty()
    storm.purge(["late"])
    page.says("#post", "not in the event any more")
    page.keys("j")
    page.settled("we are flooded")


def test_a_pin_is_saved_only_where_it_was_meant(ids, visit, result, wait_until):
    page = visit(f"post={ids['nowhere']}")
    page.settled("we are flooded")
    assert page.evaluate(PARSE, HOUSTON) == [[29.76, -95.37]] * len(HOUSTON)
    assert page.evaluate(PARSE, UNCLEAR) == [None] * len(UNCLEAR)

    page.keys("m", "Enter")
    page.says("#placing", "First choose the spot")
    page.mouse.dblclick(*page.on_screen(-95.4, 29.7))
    page.keys("Enter")
    page.says("#placing", "too far out")
    page.keyboard.type("29.76, 95.37\n\n")
    page.says("#placing", "km from the event's area")
    page.saved()
    assert result("nowhere").longitude is None
    page.button("Save 29.76000, -95.37000 instead").click()
    page.says("#post", "Placed by a reviewer")
    assert (result("nowhere").longitude, result("nowhere").latitude) == (-95.37, 29.76)

    page.keyboard.type("m30.0802, -95.1266\n")
    wait_until(lambda: result("nowhere").longitude == -95.1266)
    page.says("#post", "30.08020, -95.12660, within")
    page.keys("m")
    page.mouse.dblclick(*page.on_screen(-95.125, 30.081))
    page.keys("Enter")
    wait_until(lambda: result("nowhere").longitude != -95.1266)
    placed = result("nowhere").longitude, result("nowhere").latitude
    assert placed == pytest.approx((-95.125, 30.081), abs=0.0001)


def test_a_slow_link_and_a_stopped_server_lose_and_misapply_nothing(
    site, proxy, visit, result, reviewed, shows
):
    page = visit(proxy=proxy)
    page.live()
    page.keys("j")
    page.settled("flooded, help us")
    page.keys("c")
    page.settled("look at this too")
    page.saved()

    proxy.hold("/api/")
    page.keys("j", "x")
    page.says("#toast", "Not applied")
    page.says("#notices", "does not answer")
    proxy.release()
    page.settled("look at this")
    page.live()
    page.keys("x")
    page.settled("tree fell")
    page.saved()

    site.stop()
    page.keys("u")
    page.settled("look at this")
    page.keys("n", *"gone", "Enter")
    page.button("Filters").click()
    page.locator("#filters").get_by_text("Wind").click()
    page.says("#saving", "2 not saved")
    page.says("#freshness", "Out of date")
    site.start()
    page.saved()
    page.live()
    assert (reviewed(), result("photo").note) == ({"help": "confirmed"}, "gone")
    page.evaluate("location.hash = '#8/29.75/-95.4'")
    shows(page, "tree")

    page.keys("n", "End", *" now")
    proxy.hold(f"/{result('photo').id}/review")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("gone now")
    proxy.release()
    page.saved()
    assert result("photo").note == "gone now"

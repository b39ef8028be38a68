from io import BytesIO

from PIL import Image
from playwright.sync_api import expect

from damagemap.models import Point, Post


def test_exploring_the_map(storm, ids, visit, shows, wait_until):
    def labels(layer):
        return {each["name"] for each in page.drawn(layer)}

    page = visit()
    shows(page, "help", "photo", "tree", "markup")
    for layer in ("land", "shading", "leaders", "areas"):
        wait_until(lambda layer=layer: page.drawn(layer))
    page.says("#totals", "1 failed")

    page.mouse.click(*page.on_screen(-95.25, 29.62))
    page.settled("<script>ran()</script>")
    expect(page.locator("#post mark")).to_have_text("flooded")
    assert page.locator("#post img, #side img").count() == 0 and page.title() != "ran"
    page.keys("Escape")

    page.keys("/", *"lovely", "Enter")
    page.says("#rows", "lovely lunch")

    page.button("Filters").click()
    page.locator("#filters").get_by_text("Wind").click()
    shows(page, "tree")
    page.says("#counts", "1report")
    page.button("Clear filters").click()
    page.locator('.bars button[title^="28 Aug, 09:00"]').click()
    shows(page, "copy")
    page.button("Show all").click()

    point = Point(longitude=-95.35, latitude=29.7)
    storm.store("storm", [Post(source="live", source_id="late", text="flooded", point=point)])
    storm.analyze("storm")
    storm.save_event("second")
    ids["late"] = storm.sql("SELECT max(id) FROM damagemap.posts")[0][0]
    shows(page, "help", "photo", "tree", "markup", "late")
    page.says("#event", "second")

    wait_until(lambda: labels("towns") >= {"Houston"})
    page.locator("nav").get_by_text("Places").click()
    wait_until(lambda: page.drawn("places-label") and "Houston" not in labels("towns"))

    page.locator("nav").get_by_text("Incidents").click()
    quoted = page.locator("#incidents .words").first.inner_text()
    page.locator("#incidents .row").first.click()
    page.settled(quoted)


def test_a_link_holds_the_whole_view_and_a_wrong_one_says_so(storm, ids, visit, wait_until):
    storm.sql("""
        WITH pack AS (
            INSERT INTO gazetteers (name, features, digest, credits)
            VALUES ('pack', 1, '', '{© Mappers <b>}') RETURNING id
        )
        INSERT INTO gazetteer_features (gazetteer_id, name, kind, road_class, geom)
        SELECT id, 'Fannin Street', 'street', 'minor',
               'SRID=4326;LINESTRING(-95.41 29.699, -95.39 29.699)' FROM pack
    """)
    page = visit("event=nope")
    page.says("#obstacle", "nope")
    root = page.url.partition("?")[0]
    page.goto(f"{root}?tab=search&q=blue&in=photos#15/29.7/-95.4")
    wait_until(lambda: page.drawn("pack-street-names"))
    assert page.drawn("pack-streets")[0]["name"] == "Fannin Street"
    page.says("#map", "© Mappers <b>; GeoNames")

    page.mouse.click(*page.on_screen(-95.397, 29.702))
    page.says("#shape", "Reports")
    expect(page.locator("#shape")).not_to_contain_text("unknown")
    page.locator("#key summary").click()
    page.get_by_label("Shading").select_option("damage_density")
    expect(page.locator("#shape")).to_be_hidden()
    page.locator("#rows .row:has(img)").click()
    post = page.settled("look at this")

    storm.save_event("newer")
    page.reload()
    assert page.settled() == post
    expect(page.get_by_label("Shading")).to_have_value("damage_density")
    expect(page.locator("#rows .row img")).to_be_visible()

    page.goto(f"{root}docs")
    page.says(".opblock-patch", "/api/posts/{post_id}/review")


def test_a_phone_beyond_loopback_with_street_tiles_that_mostly_fail(
    site, visit, shows, result, photo_host, wait_until
):
    tile = BytesIO()
    Image.new("RGB", (256, 256), "grey").save(tile, "PNG")
    for z, x, y in [(9, 120, 211), (10, 240, 423)]:
        reply = (200, {"Access-Control-Allow-Origin": "*"}, tile.getvalue())
        photo_host.replies[f"/{z}/{x}/{y}.png"] = [reply]
    site.street_tiles = photo_host.url + "/{z}/{x}/{y}.png"
    site.start("0.0.0.0")
    page = visit(name=None, host="laptop.test", size=(375, 667), is_mobile=True, has_touch=True)
    shows(page, "help", "photo", "tree", "markup")
    wait_until(lambda: set(photo_host.requests) & set(photo_host.replies))
    page.live()
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.touchscreen.tap(*page.on_screen(-95.55, 29.75))
    page.settled("tree fell on the house")
    expect(page.button("Confirm")).to_be_in_viewport(ratio=1)
    page.button("Confirm").tap()
    page.get_by_label("Your name").fill("Zoë")
    page.button("Continue").tap()
    page.says("#post .standing", "Zoë")
    assert result("tree").review == "confirmed"

    page.set_viewport_size({"width": 740, "height": 340})
    page.button("Undo").tap()
    wait_until(lambda: result("tree").review is None)
    page.button("Next").tap()
    page.settled("we are flooded")
    page.button("Previous").tap()
    page.settled("tree fell")
    expect(page.button("Reject")).to_be_in_viewport(ratio=1)
    page.button("Close").tap()
    expect(page.locator('#rows .row:has-text("tree fell")')).to_be_attached()
    page.locator("#review").evaluate("(list) => list.scrollTo(0, 0)")
    expect(page.locator("#rows .row").nth(1)).to_be_in_viewport(ratio=0.9)

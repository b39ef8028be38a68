"""The page in real Chromium, which can resolve no name and so reaches only this test's servers."""

import shutil
import socket
import threading
from io import BytesIO

import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from damagemap.engine import create_app
from damagemap.models import Point, Post

MAP = "(await import('./static/map.js')).map"
DRAWN = f"""async (layer) => {{
    const map = {MAP};
    return map?.getLayer(layer) ? map.queryRenderedFeatures({{layers: [layer]}}).map(
        (feature) => ({{id: feature.id, ...feature.properties}})) : [];
}}"""
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    arguments = [
        "--enable-unsafe-swiftshader",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield browser
        browser.close()


@pytest.fixture
def visit(storm, browser):
    """Opens the map, and afterwards fails on any script error or request to elsewhere."""
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    started, faults = [], []

    def open_page(path="", street_tiles=None, size=(1000, 560), **device):
        app = create_app(storm, street_tiles=street_tiles)
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        viewport = {"width": size[0], "height": size[1]}
        page = browser.new_page(viewport=viewport, reduced_motion="reduce", **device)
        started.append((page, server, thread))
        page.set_default_timeout(PATIENCE_MS)
        own = ("http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(address + path)
        return page

    yield open_page
    for page, server, thread in started:
        page.close()
        server.should_exit = True
        thread.join()
    listener.close()
    assert not faults


@pytest.fixture
def shows(ids, wait_until):
    """Waits until exactly these posts have pins on the screen."""

    def wait(page, *names):
        wanted = {ids[name] for name in names}
        wait_until(lambda: {pin["id"] for pin in page.evaluate(DRAWN, "reports")} == wanted)

    return wait


def on_screen(page, longitude, latitude):
    point = page.evaluate(f"async (at) => ({{...{MAP}.project(at)}})", [longitude, latitude])
    box = page.locator("#map").bounding_box()
    return box["x"] + point["x"], box["y"] + point["y"]


def test_exploring_the_map(storm, ids, visit, shows, wait_until):
    page = visit()
    shows(page, "help", "photo", "tree", "markup")
    for layer in ("land", "shading", "leaders", "places"):
        wait_until(lambda layer=layer: page.evaluate(DRAWN, layer))
    assert page.evaluate(DRAWN, "places")[0]["label"] == "Toytown · 1 report"
    expect(page.locator("#freshness")).to_contain_text("1 failed")

    page.mouse.click(*on_screen(page, -95.25, 29.62))
    expect(page.locator("#post blockquote")).to_contain_text("<script>ran()</script>")
    expect(page.locator("#post mark")).to_have_text("flooded")
    assert page.locator("#post img, #side img").count() == 0 and page.title() != "ran"
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Filters").click()
    page.locator("#filters").get_by_role("button", name="Wind").click()
    shows(page, "tree")
    assert "hazard=wind" in page.url
    page.get_by_role("button", name="Clear filters").click()
    page.locator('.bars button[title^="28 Aug, 09:00"]').click()
    shows(page, "copy")

    point = Point(longitude=-95.35, latitude=29.7)
    late = Post(source="live", source_id="late", text="flooded", point=point)
    page.get_by_role("button", name="Show all").click()
    storm.store("storm", [late])
    storm.analyze("storm")
    ids["late"] = storm.sql("SELECT max(id) FROM damagemap.posts")[0][0]
    shows(page, "help", "photo", "tree", "markup", "late")


def test_reviewing_by_keyboard(visit, result, shows, wait_until):
    page = visit()
    quote = page.locator("#post blockquote")
    expect(page.locator("#rows .row")).to_have_count(7)

    def press(keys, then):
        for key in keys:
            page.keyboard.press(key)
        expect(quote).to_have_text(then)

    press("j", "flooded, help us @jane_doe")
    press("4c", "look at this too")
    assert (result("help").review, result("help").fema_grade) == ("confirmed", "destroyed")

    photo = page.locator("#post img")
    expect(photo).to_have_js_property("naturalWidth", 320)
    assert "overlay=" in photo.get_attribute("src")
    expect(page.locator("#post figcaption")).to_contain_text("In 2 posts · first seen 27 Aug 2017")
    press("x", "look at this")
    assert result("copy").status == "no_damage"
    press("u", "look at this too")
    assert (result("copy").status, result("copy").review) == ("damage", None)

    press("jj", "tree fell on the house")
    press(["s", "h", "n", *"check", "Enter"], "tree fell on the house")
    wait_until(lambda: result("tree").note == "check")
    assert (result("tree").severity, result("tree").hazard) == ("severe", "flood")

    press("j", "we are flooded")
    page.keyboard.press("m")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Choose the spot again")
    assert result("nowhere").longitude is None
    page.get_by_label("Latitude, longitude").fill("-95.41, 29.68")
    page.keyboard.press("Enter")
    expect(page.locator("#toast.error")).to_contain_text("latitude, then longitude")
    page.get_by_label("Latitude, longitude").fill("29.68, -95.41")
    page.keyboard.press("Enter")
    expect(page.locator("#post")).to_contain_text("29.68000, -95.41000")
    wait_until(
        lambda: any(pin["id"] == result("nowhere").id for pin in page.evaluate(DRAWN, "reports"))
    )

    page.keyboard.press("m")
    page.keyboard.press("ArrowRight")
    wait_until(lambda: page.evaluate(f"async () => {MAP}.getCenter().lng") > -95.409)
    page.keyboard.press("Enter")
    wait_until(lambda: result("nowhere").longitude > -95.409)
    assert result("nowhere").latitude == pytest.approx(29.68, abs=0.001)


def test_a_phone_with_street_tiles_that_mostly_fail(visit, shows, result, photo_host, wait_until):
    tile = BytesIO()
    Image.new("RGB", (256, 256), "grey").save(tile, "PNG")
    for z, x, y in [(9, 120, 211), (10, 240, 423)]:
        reply = (200, {"Access-Control-Allow-Origin": "*"}, tile.getvalue())
        photo_host.replies[f"/{z}/{x}/{y}.png"] = [reply]
    streets = photo_host.url + "/{z}/{x}/{y}.png"
    page = visit(street_tiles=streets, size=(375, 667), is_mobile=True, has_touch=True)
    shows(page, "help", "photo", "tree", "markup")
    wait_until(lambda: set(photo_host.requests) & set(photo_host.replies))
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(page.locator("#toast")).to_be_hidden()

    page.touchscreen.tap(*on_screen(page, -95.55, 29.75))
    expect(page.locator("#post blockquote")).to_have_text("tree fell on the house")
    confirm = page.get_by_role("button", name="Confirm")
    expect(confirm).to_be_in_viewport(ratio=1)
    confirm.tap()
    wait_until(lambda: result("tree").review == "confirmed")


def test_the_openapi_page_works_offline(visit):
    expect(visit("docs").locator(".opblock-patch")).to_contain_text("/api/posts/{post_id}/review")


def test_a_packs_streets_are_drawn_and_credited(storm, visit, wait_until):
    storm.sql("""
        WITH pack AS (
            INSERT INTO gazetteers (name, features, digest, credits)
            VALUES ('pack', 1, '', '{© Mappers <b>}') RETURNING id
        )
        INSERT INTO gazetteer_features (gazetteer_id, name, kind, road_class, geom)
        SELECT id, 'Fannin Street', 'street', 'minor',
               'SRID=4326;LINESTRING(-95.41 29.699, -95.39 29.699)' FROM pack
    """)

    page = visit("#15/29.7/-95.4")

    wait_until(lambda: page.evaluate(DRAWN, "pack-street-names"))
    assert page.evaluate(DRAWN, "pack-streets")[0]["name"] == "Fannin Street"
    expect(page.locator("#map")).to_contain_text("© Mappers <b>; GeoNames")

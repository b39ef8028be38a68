import random
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from damagemap.models import Post

SMALL = (900, 520)


def test_two_reviewers_share_a_queue_and_see_each_others_work(proxy, visit, result):
    ann, ben = visit(size=SMALL), visit(name="Ben", proxy=proxy, size=SMALL)
    for page in (ann, ben):
        page.live()
    for page in (ann, ben):
        page.keys("j")
    held = {page.settled(): page for page in (ann, ben)}
    assert set(held) == {result("help").id, result("copy").id}

    for page in (ann, ben):
        page.locator("#rows .row", has_text="tree fell").click()
        page.settled("tree fell")
    ben.says("#post", "Ann has this post open")
    proxy.hold("/api/")
    ann.keys("3", "n", *"roof", "Enter")
    ann.saved()
    ben.keys("x")
    proxy.release()
    ben.says("#notices", "Ann changed this review")
    assert (result("tree").review, result("tree").note) == ("confirmed", "roof")
    ben.button("Compare").click()
    ben.says("#post .conflict", "FEMA grade: major")
    ben.button("Save mine anyway").click()
    ann.says("#post .standing", "Ben")
    ann.says("#verdict", "Rejected")

    ann.keys("u", "u")
    ann.says("#post .conflict", "Not undone. Ben changed")
    assert (result("tree").review, result("tree").note) == ("rejected", None)


class Reviewer:
    """Acts at random through the page, and remembers each change that the page accepted."""

    def __init__(self, name, page, rng):
        self.name, self.page, self.rng, self.accepted = name, page, rng, []
        page.evaluate("async () => { window.outbox = await import('./static/outbox.js') }")

    def open(self, text):
        self.page.locator("#rows .row", has_text=text).click()
        return self.page.settled(text)

    def insists_until_saved(self):
        """Presses "Save mine anyway" or "Compare", so that every accepted change is due."""
        return self.page.evaluate("""() => {
            const find = (selector) => document.querySelector(selector);
            (find(".conflict button:last-child") ?? find("#notices button"))?.click();
            return outbox.unsaved().length === 0;
        }""")

    def act(self, post_id, number):
        is_blocked = self.page.evaluate("(id) => Boolean(outbox.refusalOf(id))", post_id)
        grade = self.rng.randrange(4)
        choice = self.rng.choice(["grade", "note", "call"])
        if is_blocked:
            return
        if choice == "note":
            self.page.get_by_label("Note").fill(f"note {number}")
            self.page.keys("Enter")
            self.accepted.append((post_id, "note", f"note {number}"))
            return
        field, value, key = {
            "grade": ("fema_grade", ["affected", "minor", "major", "destroyed"][grade], grade + 1),
            "call": ("help_status", *[("passed_on", "p"), ("resolved", "r")][grade % 2]),
        }[choice]
        # The page either takes a key into its outbox or says that it has not.
        is_taken = self.page.evaluate(
            """async (key) => {
                const before = outbox.unsaved().length;
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
                return outbox.unsaved().length > before;
            }""",
            str(key),
        )
        if is_taken:
            self.accepted.append((post_id, field, value))


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3, 4))]
)
def test_random_work_through_outages_leaves_every_accepted_change_once(
    storm, site, proxy, visit, wait_until, seed
):
    texts = [f"flooded, help, house {letter}" for letter in "AB"]
    storm.store("storm", [Post(source="live", source_id=text, text=text) for text in texts])
    storm.analyze("storm")
    rng = random.Random(seed)
    view = "tab=review&queue=all&shading=none"
    reviewers = [
        Reviewer(name, visit(view, name, proxy, size=SMALL), rng) for name in ("Ann", "Ben")
    ]
    for each in reviewers:
        for text in texts:
            each.open(text)
    faults = {
        "none": lambda: None,
        "stopped": site.stop,
        "frozen": lambda: proxy.hold("/api/"),
        "replies lost": lambda: setattr(proxy, "loses_replies", True),
    }
    for lap, fault in enumerate(rng.sample(list(faults), len(faults))):
        faults[fault]()
        for number in range(8):
            each = rng.choice(reviewers)
            each.page.evaluate("document.activeElement.blur()")
            is_moving = rng.random() < 0.3 and fault != "frozen"
            post_id = each.open(rng.choice(texts)) if is_moving else each.page.settled()
            each.act(post_id, f"{lap}.{number}")
        proxy.release()
        proxy.loses_replies = False
        if not site.is_running:
            site.start()
        for each in reviewers:
            wait_until(each.insists_until_saved)

    history = storm.sql("SELECT * FROM damagemap.review_history ORDER BY id")
    for each in reviewers:
        own = [change for change in history if change.reviewer == each.name]
        assert len(own) == len(each.accepted) >= 8
        for post_id in {change.post_id for change in own}:
            made = [(field, value) for post, field, value in each.accepted if post == post_id]
            kept = [change.after for change in own if change.post_id == post_id]
            assert [
                (field, after.get(field)) for (field, _), after in zip(made, kept, strict=True)
            ] == made
    for post_id, review in storm.sql("SELECT post_id, damagemap.review_json(r) FROM reviews r"):
        changes = [change for change in history if change.post_id == post_id]
        assert all(one.after == following.before for one, following in pairwise(changes))
        assert changes[-1].after == review
    for each in reviewers:
        expect(each.page.locator("#saving")).to_have_text("All saved")

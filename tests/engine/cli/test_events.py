import pytest

from damagemap.engine import DamagemapError
from damagemap.models import Post


@pytest.fixture
def run(cli, engine, toy_site, write_posts):
    sheet = write_posts({"id": 1, "text": "flooded"}, {"id": 2, "text": "also flooded"})
    return lambda event: cli("run", sheet, "--event", event, *toy_site)


def test_a_renamed_event_keeps_its_posts_and_its_purges(run, cli, engine, statuses):
    run("storm")
    engine.purge(["2"], event="storm")
    engine.save_event("taken")

    assert "already named" in cli("event", "storm", "--rename", "taken").output
    assert cli("event", "storm", "--rename", "harvey", "--area", "1,2,3").exit_code == 2
    assert cli("event", "storm", "--rename", "harvey").exit_code == 0

    assert "0 stored, 2 duplicate" in run("harvey").output
    assert statuses("harvey") == {"1": "damage"}


def test_a_deleted_event_bars_nothing(run, cli, engine):
    run("storm")
    engine.purge(["2"], event="storm")

    assert "--yes" in cli("event", "storm", "--delete").output
    assert "its 1 post" in cli("event", "storm", "--delete", "--yes").output

    assert engine.events() == []
    assert "2 stored" in run("storm").output


def test_a_purge_that_nobody_confirms_removes_nothing(run, cli, statuses):
    run("storm")

    asked = cli("purge", "--event", "storm")

    assert asked.exit_code == 1 and "Purge 2 posts?" in asked.output
    assert len(statuses()) == 2


def test_an_author_without_a_handle_is_purged_by_a_link(cli, engine, statuses):
    engine.save_event("storm")
    posts = [
        Post(source="site", source_id=str(n), author=author, url=f"https://site.example/{n}")
        for n, author in enumerate(["id:7", "id:7", "id:8", None])
    ]
    engine.store("storm", posts)

    assert "--author-of" in cli("purge", "--author", "ana", "--yes").stderr
    assert "No post with an author" in cli("purge", "--author-of", "3", "--yes").stderr
    assert "Purged 2" in cli("purge", "--author-of", "https://site.example/1", "--yes").stdout
    assert set(statuses()) == {"2", "3"}


def test_a_new_event_takes_the_zone_of_its_named_area(cli, engine):
    cli("event", "named", "--area", "Harris County, TX")
    cli("event", "named", "--area", "Jakarta")
    cli("event", "given", "--area", "Jakarta", "--timezone", "UTC")
    cli("event", "box", "--area", "-96,29,-95,30")

    assert [each.timezone.key for each in engine.events()] == ["America/Chicago", "UTC", "UTC"]


def test_a_run_that_finds_no_post_makes_no_event(cli, engine, toy_site, tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF\0")

    outcome = cli("run", tmp_path / "a.pdf", "--event", "storm", *toy_site)

    assert (outcome.exit_code, engine.events()) == (3, [])
    assert "not in a known format" in outcome.output


def test_an_event_remembers_its_analyzers(run_with, toys, write_posts):
    class Other(toys.ToyText):
        name = "other"

    both = [toys.ToyText(), Other()]
    run_with(both, write_posts({"text": "flooded"}), analyzers=["other"])

    assert run_with(both, write_posts({"text": "dry"})).work.analyzed == {"other": 1}
    assert run_with(both, profile="default").work.analyzed == {"toy-text": 2}


def test_choosing_a_text_analyzer_leaves_photo_reports_standing(run_with, toys, write_photo):
    both = [toys.ToyText(), toys.ToyPhoto()]
    run_with(both, write_photo("a.jpg", blue=True))

    assert run_with(both, analyzers=["toy-text"]).statuses == {"damage": 1}


def test_a_misspelt_option_is_named(engine):
    with pytest.raises(DamagemapError, match="trustd"):
        engine.run([], event="storm", trustd=True)

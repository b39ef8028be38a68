import pytest

from damagemap.engine.util.languages import language_of
from damagemap.models import Post

TEXTS = {
    "The storm has destroyed the roof of our house": ("damage", "en"),
    "Having a quiet lunch in the park with my sister": ("no_damage", "en"),
    "Enkaz altındayız yardım edin": ("unread", "tr"),
    "Dlo antre nan kay la, nou pèdi tout bagay": ("unread", "ht"),
    "家が浸水しました": ("unread", "ja"),
    "ok lol https://example.org/de/haus #größe": ("no_damage", None),
}


def test_a_language_that_no_decider_reads_is_unread(engine):
    engine.store(
        engine.save_event("e"), [Post(source="x", source_id=text, text=text) for text in TEXTS]
    )
    summary = engine.run(event="e", analyzers=["keywords"])
    rows = engine.sql("SELECT text, status, language, severity FROM post_results")
    assert {row.text: (row.status, row.language) for row in rows} == TEXTS
    assert {row.severity for row in rows if row.status == "unread"} == {None}
    assert summary.statuses["unread"] == 3
    for text, expected in TEXTS.items():
        [assessed] = engine.assess(text=text, analyzers=["keywords"])
        assert (assessed.status, assessed.language) == expected


@pytest.mark.parametrize(
    "text", ["", "\ud83d" * 40, "\x00" * 40, "12345 67890 12345 67890", "🙏" * 40]
)
def test_text_without_words_has_no_language(text):
    assert language_of(text) is None

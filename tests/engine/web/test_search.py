import numpy as np
import pytest

from damagemap.engine import Embedding
from damagemap.engine.queries import search
from damagemap.engine.queries.search import Search, index_batch, search_photos, search_texts
from damagemap.models import Post

TEXTS = {
    "Roof GONE on Rue de l'Église #HoustonFlood https://t.co/abcdef": [
        "roof gone",
        "eglise",
        "ÉGLISE",
        "#HoustonFlood",
        "houston flo",
    ],
    "İSKENDERUN'da enkaz altındayız": ["iskenderun", "ALTINDAYIZ", "altinda"],
    "Наводнение в Оренбурге, Straße": ["наводнен", "ОРЕНБУРГ", "strasse"],
    "熊本で家が浸水しました🆘": ["浸水", "熊本 家", "🆘"],
    "น้ำท่วมบ้านแล้ว": ["ท่วม"],
    "الفَيَضان دمر البيت": ["فيضان", "والبيت"],
    "घर में बाढ़। मदद": ["बाढ़", "मदद"],
    "홍수로 집이 침수": ["홍수"],
}


@pytest.fixture
def found(storm):
    def texts(words, **more):
        while index_batch(storm.database, "storm"):
            pass
        with storm.database.connect() as connection:
            result = search_texts(connection, Search(event="storm", q=words, **more))
        assert result.unindexed == 0
        return [row.text for row in result.rows]

    return texts


def test_texts_are_found_in_any_script_whatever_the_case_and_accents(storm, found):
    posts = [Post(source="x", source_id=str(n), text=text) for n, text in enumerate(TEXTS)]
    storm.store("storm", posts)
    storm.store(storm.save_event("other"), posts)
    assert index_batch(storm.database, "other")
    for text, queries in TEXTS.items():
        assert {query: found(query) for query in queries} == {query: [text] for query in queries}
    for query in ("abcdef", "水浸", "roof enkaz", "", "' | !q:* \\ & (", "%"):
        assert found(query) == []


@pytest.mark.parametrize("latest", [2, 20_000])
def test_a_search_pages_and_follows_filters_edits_and_purges(
    storm, ids, found, monkeypatch, latest
):
    monkeypatch.setattr(search, "LATEST_POSTS", latest)
    assert found("look", limit=1) == ["look at this too"]
    assert found("look", after_id=ids["copy"]) == ["look at this"]
    assert found("flooded", help_status=["open"]) == ["flooded, help us @jane_doe"]
    assert found("lunch") == ["lovely lunch"]
    storm.sql("UPDATE damagemap.posts SET text = 'lovely dinner' WHERE source_id = 'lunch'")
    assert (found("lunch"), found("dinner")) == ([], ["lovely dinner"])
    storm.purge(["lunch"])
    assert storm.sql("SELECT FROM damagemap.post_words WHERE words @@ 'dinner'") == []


def test_photos_are_ranked_by_their_stored_features_and_copies_come_once(storm, ids):
    def closest(*vector):
        with storm.database.connect() as connection:
            wanted = Embedding("colour", np.array(vector))
            return search_photos(connection, Search(event="storm", q=""), wanted).rows

    [water] = closest(0, 0, 1)
    assert water.id in (ids["photo"], ids["copy"])
    storm.sql(f"INSERT INTO reviews (post_id, verdict) VALUES ({ids['lunch']}, 'confirmed')")
    assert [row.id for row in closest(0, 0, 1)] == [water.id, ids["lunch"]]
    assert closest(1, 0, 0)[0].id == ids["lunch"]

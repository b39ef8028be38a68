import shlex

import pytest
from PIL import Image

from damagemap.engine import DamagemapError, Recipe, Selection, evaluate, read_examples, train
from damagemap.models import Post

WORD = {"word": "wall"}


def subjects(examples):
    return {example.subject for example in examples}


@pytest.fixture
def posts(sheet):
    rows = [
        [
            f"{'wall down' if i % 4 == 0 else 'all well'} {i}",
            int(i % 4 == 0),
            f"e{i // 20}",
            "train",
        ]
        for i in range(200)
    ]
    rows.append(["RT @someone: Wall fell! https://example.org/a", 1, "e0", "train"])
    rows += [["wall fell", 1, "late", "test"], ["sunny", 0, "late", "test"]]
    return sheet("text,damage,event,split", *rows)


def test_training_sees_neither_other_splits_nor_their_copies(new_engine, posts, trainings):
    train(new_engine(), Recipe("word", [posts], options=WORD))

    seen = subjects([*trainings[0].examples, *trainings[0].validation])
    assert len(seen) == 200
    assert not any("fell" in text or "sunny" in text for text in seen)


def test_validation_is_whole_events_and_evaluate_finds_it_again(new_engine, posts, trainings):
    train(new_engine(), Recipe("word", [posts], options=WORD))

    fitted, held = trainings[0].examples, trainings[0].validation
    assert len(held) == 20
    assert not {each.labels.event for each in held} & {each.labels.event for each in fitted}
    assert subjects(read_examples([posts], "text", Selection(["validation"]))) == subjects(held)


def test_a_class_from_one_source_is_in_both_parts(new_engine, sheet, trainings):
    rows = [[f"fine {i}", 0, f"e{i // 10}"] for i in range(200)]
    rows += [[f"wall {i}", 1, "only"] for i in range(20)]

    train(new_engine(), Recipe("word", [sheet("text,damage,source", *rows)], options=WORD))

    assert sum(each.labels.damage for each in trainings[0].validation) == 3
    assert sum(each.labels.damage for each in trainings[0].examples) == 17


def test_named_events_and_avoided_texts_stay_out(new_engine, posts, sheet, trainings):
    feed = sheet("id,text", [1, "Wall down 0"], name="feed.csv")
    selection = Selection(hold_out=["e3"])

    train(new_engine(), Recipe("word", [posts], selection, avoid=[feed], options=WORD))

    assert {each.labels.event for each in trainings[0].validation} == {"e3"}
    assert "wall down 0" not in subjects(trainings[0].examples)
    assert len(trainings[0].examples) == 179


def test_validation_can_be_waived(new_engine, posts):
    recipe = Recipe("word", [posts], Selection(hold_out=["none"]), options=WORD, score=["test"])

    trained = train(new_engine(), recipe)

    assert (trained.examples, trained.validation) == (200, 0)
    assert list(trained.result.splits) == ["test"]


def test_a_resized_test_photo_and_a_broken_one_are_not_trained_on(
    new_engine, photo, tmp_path, trainings, caplog
):
    photo("set/train/ash/own.png", 50)
    Image.open(photo("set/test/ash/a.png", 50)).resize((70, 70)).save(
        tmp_path / "set/train/ash/copy.jpg"
    )
    (tmp_path / "set/train/ash/broken.jpg").write_text("no picture")

    train(new_engine(), Recipe("ash", [tmp_path / "set"]))

    assert len(trainings[0].examples) == 1
    assert "broken.jpg" in caplog.text


def test_a_trained_hazard_is_the_default_from_then_on(new_engine, photo, tmp_path, trainings):
    for i in range(20):
        photo(f"examples/{i}.png", 60)
    for i in range(3):
        photo(f"check/ash/{i}.png", 60), photo(f"check/none/{i}.png", 200)
    before = new_engine().registry.analyzers["darkness:ash"].fingerprint

    trained = train(new_engine(), Recipe("ash", [tmp_path / "examples"]))

    assert (trained.examples, trained.validation, trained.replaces) == (20, 0, True)
    default = {each.name: each for each in new_engine().registry.choose_analyzers()}
    assert default["darkness:ash"].fingerprint != before
    evaluation = evaluate(new_engine(), [tmp_path / "check", tmp_path / "examples"], ["ash"])
    assert evaluation.trained_on == 20
    assert {name: r.overall.measures["f1"].value for name, r in evaluation.results.items()} == {
        "darkness:ash before training": 0,
        "darkness:ash": 1,
    }


def test_shipped_weights_stay_the_default(new_engine, posts):
    engine = new_engine()
    trained = train(engine, Recipe("word", [posts], options=WORD))

    assert trained.name == "my-word"
    assert "my-word" not in [each.name for each in new_engine().registry.choose_analyzers()]
    results = evaluate(engine, [posts], ["word", "my-word"]).results
    assert [result.overall.measures["recall"].value for result in results.values()] == [0, 1]


def test_verdicts_are_trained_on(new_engine, database_url, trainings):
    with new_engine() as engine:
        engine.save_event("storm")
        texts = ("wall down", "roof party", "not reviewed")
        engine.store("storm", [Post(source="sheet", text=text) for text in texts])
        engine.sql("""
            INSERT INTO damagemap.reviews (post_id, verdict)
            SELECT id, CASE text WHEN 'wall down' THEN 'confirmed' ELSE 'rejected' END
            FROM damagemap.posts WHERE text <> 'not reviewed'
        """)

        train(engine, Recipe("word", reviews=True, options=WORD))

    labels = {each.subject: each.labels.damage for each in trainings[0].examples}
    assert labels == {"wall down": True, "roof party": False}


def test_a_failed_training_keeps_the_earlier_model(new_engine, posts):
    trained = train(new_engine(), Recipe("word", [posts], name="mine", options=WORD))
    before = (trained.folder / "word.safetensors").read_bytes()

    with pytest.raises(KeyError):
        train(new_engine(), Recipe("word", [posts], name="mine"))

    assert (trained.folder / "word.safetensors").read_bytes() == before
    assert list(trained.folder.parent.iterdir()) == [trained.folder]


@pytest.mark.parametrize("name", ["../up", "ash", "darkness:ash"])
def test_unusable_names_are_refused(new_engine, posts, name):
    with pytest.raises(DamagemapError, match=r"[nN]ame"):
        train(new_engine(), Recipe("word", [posts], name=name, options=WORD))


def test_the_cards_command_rebuilds_the_same_model(new_engine, cli, posts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--option", "word=wall", "--terms", "CC BY 4.0", "--score", "test", "--seed", "3"]
    cli("train", "word", str(posts), "--out", "weights", "--where", "event!=e1", *options)
    card = (tmp_path / "weights/MODEL_CARD.md").read_text()
    (tmp_path / "weights").rename(tmp_path / "first")

    cli(*shlex.split(card.split("```sh")[1].split("```")[0].replace("\\\n", ""))[1:])

    assert (tmp_path / "weights/MODEL_CARD.md").read_text() == card
    assert "CC BY 4.0" in card
    assert "| Measure | test | validation |" in card
    assert "| e1 |" not in card
    assert str(tmp_path) not in card


def test_a_card_names_nested_data_from_one_folder(tmp_path):
    data = [tmp_path / "text/labels.csv", tmp_path / "text/feeds/storm.csv"]
    assert Recipe("text", data).command() == (
        "damagemap train text $DATA/text/labels.csv $DATA/text/feeds/storm.csv"
    )

import math

import pytest

from damagemap.engine import DamagemapError, Example, Training
from damagemap.models import Labels
from damagemap.plugins.text.reports.analyzers import Reports
from damagemap.plugins.text.reports.outputs import OUTPUTS
from damagemap.plugins.text.reports.training.lessons import lesson, relabelled

SLANG = [
    Example(f"the {thing} is {state}", Labels(damage=state == "munted"))
    for thing in ("shed", "wharf", "dairy", "bach", "hall", "marae", "pub", "woolshed")
    for state in ("munted", "choice")
]


def trained(folder, **options):
    Reports().train(Training(SLANG * 3, [], folder, options=options))
    analyzer = Reports()
    analyzer.weights = folder
    return analyzer


def test_the_word_model_learns_local_words(tmp_path):
    found = trained(tmp_path, passes="0").analyze(["our kura is munted", "our kura is choice"])
    assert [findings[0].is_damage for findings in found] == [True, False]
    assert "munted" in " ".join(found[0][0].evidence["words"])


@pytest.mark.slow
def test_the_encoder_can_be_trained(tmp_path):
    [[finding, *_]] = trained(tmp_path, passes="1").analyze(["our kura is munted"])
    assert finding.is_damage
    assert finding.evidence["stage"] == "encoder"


@pytest.mark.slow
def test_the_untrained_layers_are_those_of_the_published_model():
    import torch
    from transformers import AutoModel

    from damagemap.plugins.text.reports.backbone import BACKBONE, PADDING
    from damagemap.plugins.text.reports.network import LAYERS, Classifier

    tokens = torch.tensor([[0, 581, 900, 83, 2], [0, 70, 2, PADDING, PADDING]])
    real = tokens != PADDING
    published = AutoModel.from_pretrained(BACKBONE)(tokens, real, output_hidden_states=True)
    ours = Classifier(torch.arange(1000)).eval().states(tokens)
    torch.testing.assert_close(ours[real], published.hidden_states[LAYERS][real], atol=1e-4, rtol=0)


def test_an_unknown_option_is_refused(tmp_path):
    with pytest.raises(DamagemapError, match="labels, passes"):
        trained(tmp_path, epochs="2")


def test_what_a_sheet_does_not_label_is_not_taught():
    plain = lesson(Example("flooded", Labels(damage=True)))
    assert plain.targets[0] == 1
    assert all(map(math.isnan, plain.targets[1:]))
    labels = Labels(damage=True, hazard="flood", columns={"types": "tree", "flags": ""})
    targets = dict(zip(OUTPUTS, lesson(Example("flooded", labels)).targets, strict=True))
    assert {name for name, target in targets.items() if target} == {"damage", "flood", "tree"}


def test_a_misspelt_type_is_refused():
    with pytest.raises(DamagemapError, match="'tre' is no damage type"):
        lesson(Example("down", Labels(damage=True, columns={"types": "tre"})))


def test_labels_by_id_replace_drop_or_leave(tmp_path):
    sheet = tmp_path / "labels.csv"
    sheet.write_text("id,damage,split\n1,0,\n2,,\n4,1,validation\n")
    examples = [Example(key, Labels(damage=True, columns={"id": key})) for key in "1234"]
    kept = {each.subject: each.labels.damage for each in relabelled(examples, sheet)}
    assert kept == {"1": False, "3": True}


def test_adapters_of_any_rank_are_restored():
    import torch
    from safetensors.torch import load_file

    from damagemap.plugins.text.reports.network import restored

    shipped = load_file(Reports.weights / "encoder.safetensors")
    narrow = dict(shipped)
    for name in (name.removesuffix("up") for name in shipped if name.endswith(".up")):
        shipped[f"{name}up"][:, 16:] = 0
        narrow[f"{name}up"] = shipped[f"{name}up"][:, :16]
        narrow[f"{name}down"] = shipped[f"{name}down"][:16]
    tokens = torch.tensor([[0, 581, 900, 83, 2]])
    torch.testing.assert_close(restored(narrow)(tokens), restored(shipped)(tokens))

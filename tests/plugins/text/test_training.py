import math

import pytest
import torch

from damagemap.engine import DamagemapError, Example, Training
from damagemap.models import Labels
from damagemap.plugins.text.reports.analyzers import Reports
from damagemap.plugins.text.reports.backbone import BACKBONE, REVISION, embed
from damagemap.plugins.text.reports.network import Classifier
from damagemap.plugins.text.reports.outputs import OUTPUTS
from damagemap.plugins.text.reports.reader import FILE
from damagemap.plugins.text.reports.training.examples import with_targets

SLANG = [
    Example(f"the {thing} is {state}", Labels(damage=state == "pakaru"))
    for thing in ("shed", "wharf", "dairy", "bach", "hall", "marae", "pub", "woolshed")
    for state in ("pakaru", "choice")
]


def trained(folder, **options):
    Reports().train(Training(SLANG * 3, [], folder, options=options))
    analyzer = Reports()
    analyzer.weights = folder
    return analyzer


def test_it_learns_local_words_and_keeps_what_it_knew(tmp_path):
    texts = ["our kura is pakaru", "our kura is choice", "Se inundó mi casa"]
    assert Reports().analyze(texts)[0][0].probability < 0.7
    found = trained(tmp_path).analyze(texts)
    assert [findings[0].is_damage for findings in found] == [True, False, True]
    assert found[0][0].probability > 0.8
    assert "pakaru" in " ".join(found[0][0].evidence["words"])


def test_no_passes_fit_the_heads_alone(tmp_path):
    before = Classifier(Reports.weights / FILE).state_dict()
    after = Classifier(trained(tmp_path, passes="0").weights / FILE).state_dict()
    changed = {name for name in before if not torch.allclose(before[name], after[name], atol=1e-5)}
    stages = ("exits.0", "exits.1", "final")
    assert changed == {f"{a}.head.{b}" for a in stages for b in ("weight", "bias")}


def test_the_stages_together_are_the_published_model():
    from transformers import AutoModel

    embedded, mask = map(torch.from_numpy, embed([[0, 581, 900, 83, 2], [0, 70, 2]]))
    tokens = torch.tensor([[0, 581, 900, 83, 2], [0, 70, 2, 1, 1]])
    published = AutoModel.from_pretrained(BACKBONE, revision=REVISION)(tokens, mask)[0]
    classifier = Classifier().eval()
    ours = embedded
    for stage in (*classifier.exits, classifier.final):
        ours = stage.encode(ours, mask)
    torch.testing.assert_close(ours[mask > 0], published[mask > 0], atol=2e-3, rtol=0)


def test_an_unknown_option_is_refused(tmp_path):
    with pytest.raises(DamagemapError, match="start, passes"):
        trained(tmp_path, epochs="2")


def test_what_a_sheet_does_not_label_is_not_taught():
    plain = with_targets(Example("flooded", Labels(damage=True)))
    assert plain.targets[0] == 1
    assert all(map(math.isnan, plain.targets[1:]))
    labels = Labels(damage=True, hazard="flood", columns={"types": "road", "flags": ""})
    targets = dict(zip(OUTPUTS, with_targets(Example("flooded", labels)).targets, strict=True))
    taught = {name for name, target in targets.items() if target == 1}
    assert taught == {"damage", "flood", "road", "infrastructure"}


def test_a_misspelt_type_is_refused():
    with pytest.raises(DamagemapError, match="'tre' is no damage type"):
        with_targets(Example("down", Labels(damage=True, columns={"types": "tre"})))

import pytest
import torch
from safetensors.torch import load_file
from torchvision.models import vgg19

from damagemap.engine import DamagemapError, Example, Training
from damagemap.engine.ml import Normalize, trainer
from damagemap.engine.photos import pixels_of
from damagemap.models import Labels
from damagemap.plugins.image.ddm import vgg
from damagemap.plugins.image.ddm.analyzer import DamageDetectionMap
from damagemap.plugins.image.ddm.model import NETWORK_FILE


@pytest.fixture(autouse=True)
def no_saved_progress(tmp_path, monkeypatch):
    def cached(name, build):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
        return tmp_path / name

    monkeypatch.setattr(trainer, "cached", cached)


@pytest.fixture
def backwards(bundled):
    """Labels that no pretrained network would guess."""
    return [
        Example(bundled["forest_fire"], Labels(damage=False)),
        Example(bundled["arena_stage"], Labels(damage=True)),
    ]


def train(examples, folder, **options):
    return DamageDetectionMap().train(Training(examples, [], folder, options=options))


def chances(folder, examples):
    pixels = torch.tensor(pixels_of([example.subject for example in examples], 224))
    return vgg.load_vgg(folder / NETWORK_FILE)(Normalize()(pixels)).softmax(dim=1)[:, vgg.DAMAGE]


def test_the_last_block_learns_the_labels_and_only_changes_are_saved(backwards, tmp_path):
    card = train(backwards, tmp_path, epochs="4", rate="0.003")
    no, yes = chances(tmp_path, backwards)
    assert no < 0.3 and yes > 0.7
    saved = load_file(tmp_path / NETWORK_FILE)
    assert all(saved[f"features.{place}.up"].any() for place in (28, 30, 32, 34))
    assert (tmp_path / NETWORK_FILE).stat().st_size < 3e6
    assert "VGG16" in card.method


@pytest.mark.slow
@pytest.mark.parametrize("depth", ["last-block", "full"])
def test_true_vgg19_weights_are_trained_and_kept_whole(backwards, tmp_path, monkeypatch, depth):
    torch.manual_seed(0)
    start = vgg19().state_dict()
    torch.save(start, tmp_path / "vgg19.pth")
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path))
    monkeypatch.setattr(vgg, "hub_file", None)
    train(backwards, tmp_path, depth=depth, start=tmp_path / "vgg19.pth", epochs=3, rate=0.003)
    trained = vgg.load_vgg(tmp_path / NETWORK_FILE).state_dict()
    torch.testing.assert_close(
        trained["features.16.weight"], start["features.16.weight"], atol=1e-3, rtol=0
    )
    assert trained["features.0.bias"].any() == (depth == "full")
    assert trained["classifier.6.weight"].any()


def test_another_networks_checkpoint_is_refused(backwards, tmp_path):
    torch.save({"conv1.weight": torch.ones(1)}, tmp_path / "other.pth")
    with pytest.raises(DamagemapError, match=r"other\.pth is not a VGG19"):
        train(backwards, tmp_path, start=tmp_path / "other.pth")


def test_one_class_is_refused(backwards, tmp_path):
    with pytest.raises(DamagemapError, match="with damage and photos without"):
        train(backwards[:1], tmp_path)


def test_stopped_training_resumes_to_the_same_weights(backwards, monkeypatch):
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", -1)

    def run(key, steps):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(4, 2))
        supply = iter([torch.eye(2, 4)] * steps)
        optimizer = torch.optim.Adam(model.parameters(), 0.1)
        job = trainer.Trainer(
            model, optimizer, lambda _: model(next(supply)).square().sum(), lambda done: 1 - done
        )
        job.run([backwards] * 6, key)
        return model[1].weight

    with pytest.raises(StopIteration):
        run("stopped", steps=4)
    assert torch.equal(run("stopped", steps=2), run("unbroken", steps=6))

"""Fine-tunes the VGG19, then fits the DAV thresholds of each kind of map."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import FilePath, PositiveFloat, PositiveInt
from safetensors.numpy import save_file as save_arrays
from safetensors.torch import save_file
from torch import Tensor, nn

from damagemap.engine import (
    DamagemapError,
    Example,
    Int8,
    ModelCard,
    Network,
    Photo,
    Settings,
    Training,
    features_of,
    file_fingerprint,
    fingerprint_of,
)
from damagemap.engine.ml import Normalize, Trainer, read_checkpoint, torch_device
from damagemap.engine.photos import pixels_of

from . import vgg
from .adapters import CONVOLUTION_RANK, DENSE_RANK, AdaptedTop
from .maps import METHODS, CamHead
from .model import EXAMPLE, NETWORK_FILE, SIDE, THRESHOLDS_FILE, calibration_batches
from .severity import Thresholds, fit_thresholds

Examples = Sequence[Example[Photo]]
Inputs = Callable[[Examples], Tensor]

THRESHOLD_PHOTOS = 1000
CHANNELS_LAST = torch.channels_last
LIMITS = (
    "It knows damage from no damage, not the hazard. Its severity says how much of the photo "
    "looks damaged and how surely, which is only loosely how bad the damage is. The DAV's scale "
    "belongs to these weights, so compare DAVs only from the same model."
)


class Options(Settings):
    depth: Literal["last-block", "full"] = "last-block"
    """`full` is the paper's fine-tuning of every weight, which wants a GPU."""
    start: FilePath | None = None
    """An ImageNet VGG19 checkpoint from torchvision or timm."""
    photos: PositiveInt | None = None
    """Train on a seeded sample of this many."""
    epochs: PositiveInt = 2
    rate: PositiveFloat = 0.001


def train(training: Training[Photo]) -> ModelCard:
    options = training.options_as(Options)
    examples = _sample(training.examples, options.photos, training.seed)
    file = training.folder / NETWORK_FILE
    inputs = _tune(examples, options, training.seed, file)
    first_layer = 0 if options.depth == "full" else vgg.LAST_BLOCK
    thresholds = _thresholds(vgg.load_vgg(file), examples[:THRESHOLD_PHOTOS], inputs, first_layer)
    arrays = {method: np.array(pair) for method, pair in thresholds.items()}
    save_arrays(arrays, training.folder / THRESHOLDS_FILE)
    return ModelCard(_method(options, len(examples), thresholds), LIMITS)


def _sample(examples: Examples, count: int | None, seed: int) -> Examples:
    """Ordered by content, so that a larger sample holds a smaller one and its cached features."""
    labelled = sorted(
        (example for example in examples if example.labels.damage is not None),
        key=lambda example: hashlib.sha256(f"{seed}{example.subject.sha256}".encode()).digest(),
    )[:count]
    if len({example.labels.damage for example in labelled}) < 2:
        raise DamagemapError("Training ddm takes photos with damage and photos without.")
    return labelled


def _starting_network(checkpoint: Path | None) -> nn.Module:
    if checkpoint is None:
        return vgg.assemble(vgg.imagenet_weights())
    try:
        return vgg.assemble(vgg.torchvision_names(read_checkpoint(checkpoint)))
    except RuntimeError as error:
        raise DamagemapError(f"{checkpoint} is not a VGG19 without batch normalisation.") from error


def _tune(examples: Examples, options: Options, seed: int, file: Path) -> Inputs:
    """Writes the network to `file`, and returns what its tuned layers take."""
    torch.manual_seed(seed)
    model = _starting_network(options.start)
    origin = file_fingerprint(options.start) if options.start else "imagenet"
    full = options.depth == "full"
    trainer, inputs = (
        _all_layers(model, options.rate) if full else _last_block(model, options.rate, origin)
    )
    labels = [(example.subject.sha256, example.labels.damage) for example in examples]
    key = fingerprint_of(origin, options, seed, labels, str(trainer.model))
    trainer.run(_shuffled_batches(examples, options.epochs, 32 if full else 16), f"ddm-{key}")
    # Only the starting weights that the hub serves can be left out of the file.
    weights = model.state_dict() if full or options.start else {}
    weights |= {} if full else trainer.model.changes()
    halved = {name: each.detach().cpu().half().contiguous() for name, each in weights.items()}
    save_file(halved, file)
    return inputs


def _all_layers(model: nn.Module, rate: float) -> tuple[Trainer, Inputs]:
    normalize = Normalize().to(torch_device())

    def inputs(batch: Examples) -> Tensor:
        pixels = pixels_of([example.subject for example in batch], SIDE)
        return normalize(torch.tensor(pixels, device=torch_device()))

    model.requires_grad_(True).to(torch_device())
    optimizer = torch.optim.SGD(model.parameters(), rate)
    return Trainer(model, optimizer, _loss(model, inputs), lambda _: 1), inputs


def _last_block(model: nn.Module, rate: float, origin: str) -> tuple[Trainer, Inputs]:
    trunk = vgg.convolutions(model, vgg.LAST_BLOCK)
    network = Network(
        f"vgg19-four-blocks-{origin}", lambda: trunk, EXAMPLE, Int8(calibration_batches)
    )

    def compute(photos: Sequence[Photo]) -> np.ndarray:
        return network(pixels_of(photos, SIDE)).astype(np.float16)

    def inputs(batch: Examples) -> Tensor:
        features = features_of([example.subject for example in batch], network.key, compute)
        return torch.tensor(features).to(torch_device(), torch.float32, memory_format=CHANNELS_LAST)

    top = AdaptedTop(model).to(torch_device(), memory_format=CHANNELS_LAST)
    optimizer = torch.optim.Adam(top.parameter_groups(rate))
    return Trainer(
        top, optimizer, _loss(top, inputs), lambda done: min(10 * done, 1 - done)
    ), inputs


def _loss(model: nn.Module, inputs: Inputs) -> Callable[[Examples], Tensor]:
    def cross_entropy(batch: Examples) -> Tensor:
        classes = [vgg.DAMAGE if example.labels.damage else 1 - vgg.DAMAGE for example in batch]
        scores = model(inputs(batch))
        return nn.functional.cross_entropy(scores, torch.tensor(classes, device=scores.device))

    return cross_entropy


def _shuffled_batches(examples: Examples, epochs: int, size: int) -> list[Examples]:
    orders = [torch.randperm(len(examples)).split(size) for _ in range(epochs)]
    return [[examples[index] for index in batch.tolist()] for order in orders for batch in order]


@torch.no_grad()
def _thresholds(
    model: nn.Module, examples: Examples, inputs: Inputs, first_layer: int
) -> dict[str, Thresholds]:
    model.to(torch_device(), memory_format=CHANNELS_LAST)
    cam_heads = {method: CamHead(model.classifier, method) for method in METHODS}
    davs: dict[str, list[float]] = {method: [] for method in METHODS}
    for start in range(0, len(examples), 32):
        features = model.features[first_layer:-1](inputs(examples[start : start + 32]))
        for method, cam_head in cam_heads.items():
            davs[method] += cam_head(features)[1].mean(dim=(1, 2)).tolist()
    levels = [example.labels.severity if example.labels.damage else "none" for example in examples]
    return {method: fit_thresholds(np.array(values), levels) for method, values in davs.items()}


def _method(options: Options, photos: int, thresholds: dict[str, Thresholds]) -> str:
    start = (
        f"the checkpoint `{options.start.name}`"
        if options.start
        else f"ImageNet VGG16 (`{vgg.BACKBONE}`), with VGG19's three extra convolutions set to "
        "the identity, which computes the same function"
    )
    tuning = (
        "Every weight was tuned as in the paper, by gradient descent in batches of 32"
        if options.depth == "full"
        else "The first four blocks stayed frozen. The fifth block's four convolutions (rank "
        f"{CONVOLUTION_RANK}) and the two hidden dense layers (rank {DENSE_RANK}) got low-rank "
        "changes, trained with the new last layer by Adam in batches of 16"
    )
    passes = "one pass" if options.epochs == 1 else f"{options.epochs} passes"
    pairs = "; ".join(
        f"{name} {low:.4g} and {high:.4g}" for name, (low, high) in thresholds.items()
    )
    return (
        f"Torchvision's VGG19 with two outputs, after Li et al. (2018). It starts from {start}. "
        f"{tuning}, with dropout of 0.5 and a learning rate of {options.rate}, in "
        f"{passes} over {photos:,} of the photos below.\n\n"
        f"The DAV thresholds for minor and severe come from a grid search for the fewest errors "
        f"on {min(photos, THRESHOLD_PHOTOS):,} of those photos: {pairs}."
    )

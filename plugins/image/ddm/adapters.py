"""Low-rank changes to frozen layers, which tune a network and are small enough to ship."""

from torch import Tensor, nn
from torchvision.models import VGG

from .vgg import LAST_BLOCK, Weights, is_identity

CONVOLUTION_RANK = 32
DENSE_RANK = 16


class Adapter(nn.Module):
    def __init__(self, layer: nn.Conv2d | nn.Linear) -> None:
        super().__init__()
        self.layer = nn.Identity() if is_identity(layer) else layer
        outputs, inputs = layer.weight.shape[:2]
        if isinstance(layer, nn.Conv2d):
            self.down = nn.Conv2d(inputs, CONVOLUTION_RANK, 3, padding=1, bias=False)
            self.up = nn.Conv2d(CONVOLUTION_RANK, outputs, 1, bias=False)
        else:
            self.down = nn.Linear(inputs, DENSE_RANK, bias=False)
            self.up = nn.Linear(DENSE_RANK, outputs, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, values: Tensor) -> Tensor:
        return self.layer(values) + self.up(self.down(values))


class AdaptedTop(nn.Module):
    """The fifth block and the head of a VGG, with an adapter on each layer but the new last one."""

    def __init__(self, model: VGG) -> None:
        super().__init__()
        self.output = model.classifier[6].requires_grad_(True)
        named = [
            *((f"features.{n}", each) for n, each in enumerate(model.features) if n >= LAST_BLOCK),
            ("flatten", nn.Flatten()),
            *((f"classifier.{n}", each) for n, each in enumerate(model.classifier[:6])),
        ]
        self.adapters = {name: Adapter(each) for name, each in named if hasattr(each, "weight")}
        self.layers = nn.Sequential(*(self.adapters.get(name, each) for name, each in named))

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.layers(features))

    def parameter_groups(self, rate: float) -> list[dict[str, object]]:
        # Adam moves every weight alike, so a layer with more inputs needs a lower rate.
        downs = [adapter.down.weight for adapter in self.adapters.values()]
        ups = [adapter.up.weight for adapter in self.adapters.values()]
        return [
            {"params": [*ups, *self.output.parameters()], "lr": rate},
            *({"params": [down], "lr": rate * 1000 / down[0].numel()} for down in downs),
        ]

    def changes(self) -> Weights:
        """What `load_vgg` adds to the starting weights."""
        changes = self.output.state_dict(prefix="classifier.6.")
        for name, adapter in self.adapters.items():
            changes |= {f"{name}.down": adapter.down.weight, f"{name}.up": adapter.up.weight}
        return changes

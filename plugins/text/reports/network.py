"""The encoder in torch: the lower layers of a multilingual MiniLM, with low-rank adapters."""

from collections.abc import Mapping

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from .backbone import PADDING, backbone_file
from .outputs import OUTPUTS

LAYERS = 8
FROZEN_LAYERS = 1
RANK = 32
_WIDTH = 384
_HEADS = 12
_DROPOUT = 0.1

Tensors = Mapping[str, Tensor]


class _Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank change."""

    weight: Tensor

    def __init__(self, tensors: Tensors, *names: str) -> None:
        super().__init__()
        self.register_buffer("weight", torch.cat([tensors[f"{name}.weight"] for name in names]))
        self.bias = nn.Parameter(torch.cat([tensors[f"{name}.bias"] for name in names]))
        outputs, inputs = self.weight.shape
        self.down = nn.Parameter(torch.randn(RANK, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, states: Tensor) -> Tensor:
        plain = functional.linear(states, self.weight, self.bias)
        if not self.up.requires_grad:
            return plain
        return plain + functional.linear(functional.linear(states, self.down), self.up)

    def merge(self) -> None:
        self.requires_grad_(False)
        self.weight += self.up @ self.down


def _norm(tensors: Tensors, name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(_WIDTH, eps=1e-12)
    norm.load_state_dict({part: tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")})
    return norm


class _Layer(nn.Module):
    def __init__(self, tensors: Tensors, name: str) -> None:
        super().__init__()
        roles = (f"{name}.attention.self.{role}" for role in ("query", "key", "value"))
        self.attend = _Adapted(tensors, *roles)
        self.mix = _Adapted(tensors, f"{name}.attention.output.dense")
        self.mixed_norm = _norm(tensors, f"{name}.attention.output")
        self.widen = _Adapted(tensors, f"{name}.intermediate.dense")
        self.narrow = _Adapted(tensors, f"{name}.output.dense")
        self.norm = _norm(tensors, f"{name}.output")

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        roles = self.attend(states).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(roles[0], roles[1], roles[2], mask)
        states = self.mixed_norm(states + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class Classifier(nn.Module):
    """From padded token numbers to the logits of `OUTPUTS`. Its parameters are all that ships."""

    pieces: Tensor
    positions: Tensor

    def __init__(self, vocabulary: Tensor) -> None:
        super().__init__()
        with safe_open(backbone_file("model.safetensors"), "pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        pieces, positions, kinds = (
            tensors[f"embeddings.{part}_embeddings.weight"]
            for part in ("word", "position", "token_type")
        )
        self.register_buffer("pieces", pieces[vocabulary.long()])
        self.register_buffer("positions", positions + kinds[0])
        self.norm = _norm(tensors, "embeddings").requires_grad_(False)
        self.layers = nn.ModuleList(_Layer(tensors, f"encoder.layer.{n}") for n in range(LAYERS))
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.head = nn.Linear(2 * _WIDTH, len(OUTPUTS))

    def states(self, tokens: Tensor) -> Tensor:
        mask = (tokens == PADDING)[:, None, None, :] * -1e4
        states = functional.embedding(tokens, self.pieces) + self.positions[: tokens.shape[1]]
        states = functional.dropout(self.norm(states), _DROPOUT, self.training)
        for layer in self.layers:
            states = layer(states, mask)
        return states

    def forward(self, tokens: Tensor) -> Tensor:
        states, real = self.states(tokens), (tokens != PADDING)[:, :, None].float()
        mean = (states * real).sum(1) / real.sum(1)
        peak = (states + (real - 1) * 1e4).amax(1)
        pooled = torch.cat([mean, peak], 1)
        return self.head(functional.dropout(pooled, _DROPOUT, self.training))

    def trained(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}


def restored(tensors: Tensors) -> Classifier:
    """With the adapters added into the layers, where they cost no time."""
    classifier = Classifier(tensors["vocabulary"])
    with torch.no_grad():
        for name, parameter in classifier.trained().items():
            # The file decides the adapters' rank.
            parameter.data = tensors[name].float()
        for module in classifier.modules():
            if isinstance(module, _Adapted):
                module.merge()
    return classifier.eval()

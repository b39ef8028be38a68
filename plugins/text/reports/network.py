"""The classifier in torch: a multilingual MiniLM with an early exit."""

import copy
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from .backbone import backbone_file
from .outputs import OUTPUTS

EXIT_LAYER = 3
_MASKED = -1e4


def pretrained() -> BertModel:
    """Without its table of token embeddings, which is never tuned and is looked up in numpy."""
    config = BertConfig.from_json_file(backbone_file("config.json"))
    config.update({"vocab_size": 1, "attention_probs_dropout_prob": 0.0})
    config._attn_implementation = "sdpa"
    bert = BertModel(config, add_pooling_layer=False)
    del bert.embeddings.word_embeddings
    weights = load_file(backbone_file("model.safetensors"))
    bert.load_state_dict({name: weights[name] for name in bert.state_dict()})
    return bert


class _Layers(nn.Module):
    def __init__(self, bert: BertModel, layers: slice) -> None:
        super().__init__()
        self.encoder = copy.deepcopy(bert.encoder)
        self.encoder.layer = self.encoder.layer[layers]

    def encode(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(states, (1 - mask[:, None, None, :]) * _MASKED)[0]


class Lower(_Layers):
    """Scores each token as evidence of damage. The scores' log-sum-exp is the exit's logit."""

    def __init__(self, bert: BertModel) -> None:
        super().__init__(bert, slice(EXIT_LAYER))
        self.embeddings = bert.embeddings
        self.head = nn.Linear(bert.config.hidden_size, 1)
        nn.init.constant_(self.head.bias, -4)

    def forward(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encode(self.embeddings(inputs_embeds=embedded), mask)
        return states, self.head(states)[:, :, 0] + (1 - mask) * _MASKED


class Upper(_Layers):
    """From the lower layers' states to the logits of the outputs."""

    def __init__(self, bert: BertModel, outputs: int = len(OUTPUTS)) -> None:
        super().__init__(bert, slice(EXIT_LAYER, None))
        self.head = nn.Linear(2 * bert.config.hidden_size, outputs)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        states, real = self.encode(states, mask), mask[:, :, None]
        mean, peak = (states * real).sum(1) / real.sum(1), (states + (1 - real) * _MASKED).amax(1)
        return self.head(torch.cat([mean, peak], 1))


class Classifier(nn.Module):
    """Its file holds only the change from the pretrained weights, in 8 bits."""

    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        bert = pretrained()
        self.lower, self.upper = Lower(bert), Upper(bert)
        if file:
            saved = load_file(file)
            for name, weight in self.state_dict().items():
                weight.copy_(saved[name] * saved[f"{name}.scale"] + _origin(name, weight))

    def save(self, file: Path, extra: Mapping[str, Tensor]) -> None:
        tensors, start = dict(extra), Classifier().state_dict()
        for name, weight in self.state_dict().items():
            change = weight - _origin(name, start[name])
            scale = change.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
            tensors |= {name: (change / scale).round().to(torch.int8), f"{name}.scale": scale}
        save_file(tensors, file)


def _origin(name: str, weight: Tensor) -> Tensor | float:
    """The heads start at random, so they are saved whole."""
    return 0.0 if ".head." in name else weight

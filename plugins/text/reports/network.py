"""The classifier in torch: a multilingual MiniLM with two early exits."""

import copy
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from .backbone import backbone_file
from .outputs import EXIT_LAYERS, OUTPUTS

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


class Layers(nn.Module):
    """A run of the encoder's layers. The first run also takes the position embeddings."""

    def __init__(self, bert: BertModel, start: int, stop: int | None) -> None:
        super().__init__()
        self.embeddings = None if start else bert.embeddings
        self.encoder = copy.deepcopy(bert.encoder)
        self.encoder.layer = self.encoder.layer[start:stop]

    def encode(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.embeddings:
            states = self.embeddings(inputs_embeds=states)
        return self.encoder(states, (1 - mask[:, None, None, :]) * _MASKED)[0]


class Exit(Layers):
    """Scores each token as evidence of damage. The scores' log-sum-exp is the exit's logit."""

    def __init__(self, bert: BertModel, start: int, stop: int) -> None:
        super().__init__(bert, start, stop)
        self.head = nn.Linear(bert.config.hidden_size, 1)
        nn.init.constant_(self.head.bias, -5)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encode(states, mask)
        return states, self.head(states)[:, :, 0] + (1 - mask) * _MASKED


class Final(Layers):
    """The last layers, and the logits of the outputs."""

    def __init__(self, bert: BertModel, start: int, outputs: int) -> None:
        super().__init__(bert, start, None)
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
        self.exits = nn.ModuleList(Exit(bert, *span) for span in pairwise((0, *EXIT_LAYERS)))
        self.final = Final(bert, EXIT_LAYERS[-1], len(OUTPUTS))
        if file:
            saved = load_file(file)
            for name, weight in self.state_dict().items():
                weight.copy_(saved[name] * saved[f"{name}.scale"] + _origin(name, weight))

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """With every layer run: the logits of the outputs, and those of the exits."""
        early = []
        for stage in self.exits:
            states, token_scores = stage(states, mask)
            early.append(token_scores.logsumexp(1))
        return self.final(states, mask), torch.stack(early, 1)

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

"""A classifier that starts from what sentences say, and that labels then correct."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from . import storage

SIGLIP_SCALE = 100
"""About the factor by which SigLIP itself turns a cosine into a logit."""
DAMAGE_TEMPERATURE = 2
"""For telling damage from none, where several of a class's sentences fit a photo in part."""


def logsumexp(logits: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(logits, axis=1)


def softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - logsumexp(logits)[:, None])


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def _first_against_rest(logits: np.ndarray) -> np.ndarray:
    return logits[:, 0] - logsumexp(logits[:, 1:])


@dataclass(frozen=True)
class Head:
    """Its features start with the photo's embedding, and may go on with others."""

    sentences: Mapping[str, np.ndarray]
    """For each class, the embeddings of its sentences."""
    prior_weight: np.ndarray
    """The weight of the sentences."""
    weight: np.ndarray
    bias: np.ndarray
    temperature: float
    """Above 1, a class's score depends less on its best sentence and more on the rest."""

    @classmethod
    def from_sentences(cls, sentences: Mapping[str, np.ndarray], temperature: float = 1) -> Self:
        count = len(sentences)
        return cls(sentences, np.ones(1), np.zeros((0, count)), np.zeros(count), temperature)

    @property
    def classes(self) -> list[str]:
        return list(self.sentences)

    def prior(self, features: np.ndarray) -> np.ndarray:
        scale = SIGLIP_SCALE / self.temperature
        scores = [
            logsumexp(scale * (features[:, : rows.shape[1]] @ rows.T))
            for rows in self.sentences.values()
        ]
        stacked = np.stack(scores, axis=1)
        return stacked - stacked.mean(axis=1, keepdims=True)

    def logits(self, features: np.ndarray) -> np.ndarray:
        learned = features[:, : len(self.weight)] @ self.weight
        return self.prior_weight * self.prior(features) + learned + self.bias

    def odds(self, features: np.ndarray) -> np.ndarray:
        """The log odds of the first class against all the others."""
        return _first_against_rest(self.logits(features))

    def zero_shot_odds(self, features: np.ndarray) -> np.ndarray:
        """As `odds`, by the sentences alone."""
        return _first_against_rest(self.prior(features))

    def fitted(
        self,
        features: np.ndarray,
        allowed: np.ndarray,
        sample_weight: np.ndarray,
        penalty: float,
        prior_weight: float,
    ) -> Self:
        """`allowed` marks each example's possible classes: several, if its cause is unknown."""
        from scipy.optimize import minimize

        mean = features.mean(axis=0)
        design = np.column_stack([features - mean, np.ones(len(features), np.float32)])
        prior, shares = (
            prior_weight * self.prior(features),
            sample_weight[:, None] / sample_weight.sum(),
        )
        shape = design.shape[1], len(self.sentences)
        shrinkage = np.append(np.full(len(mean), penalty), penalty / 100)[:, None]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weight = flat.reshape(shape)
            logits = (prior + design @ weight.astype(np.float32)).astype(float)
            possible = np.where(allowed, logits, -np.inf)
            cross_entropy = shares[:, 0] @ (logsumexp(logits) - logsumexp(possible))
            errors = shares * (softmax(logits) - softmax(possible))
            gradient = design.T @ errors.astype(np.float32) + shrinkage * weight
            return cross_entropy + (shrinkage * weight**2).sum() / 2, gradient.ravel()

        start = np.zeros(shape).ravel()
        best = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-7).x.reshape(shape)
        weight, bias = best[:-1], best[-1] - mean @ best[:-1]
        return replace(self, prior_weight=np.array([prior_weight]), weight=weight, bias=bias)


def write_heads(file: Path, heads: Mapping[str, Head]) -> None:
    arrays: storage.Arrays = {}
    for name, head in heads.items():
        parts = {f"sentences/{label}": rows for label, rows in head.sentences.items()}
        parts |= {"trust": head.prior_weight, "weight": head.weight, "bias": head.bias}
        parts["temperature"] = np.array(head.temperature)
        arrays |= {f"{name}/{part}": values for part, values in parts.items()}
    storage.write(file, arrays, {name: head.classes for name, head in heads.items()})


def read_heads(file: Path) -> dict[str, Head]:
    arrays = storage.read_arrays(file)
    return {
        name: Head(
            {label: arrays[f"{name}/sentences/{label}"] for label in classes},
            arrays[f"{name}/trust"],
            arrays[f"{name}/weight"],
            arrays[f"{name}/bias"],
            float(arrays.get(f"{name}/temperature", 1)),
        )
        for name, classes in storage.read_names(file).items()
    }

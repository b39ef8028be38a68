"""The training loop, which takes up where it was stopped."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from damagemap.engine import DamagemapError, Example, Photo, cached

from .vgg import DAMAGE

SECONDS_BETWEEN_SAVES = 30

Examples = Sequence[Example[Photo]]
Inputs = Callable[[Examples], Tensor]

log = logging.getLogger(__name__)


@dataclass
class Descent:
    model: nn.Module
    optimizer: torch.optim.Optimizer
    inputs: Inputs
    pace: Callable[[float], float]
    """The factor on the learning rate, given the share of training that is done."""

    def run(self, batches: Sequence[Examples], key: str) -> None:
        """`key` names everything that decides the result."""
        file = cached(f"ddm-training/{key}", lambda _: None) / "state.pt"
        rates = [group["lr"] for group in self.optimizer.param_groups]
        steps = range(self._restore(file), len(batches))
        self.model.train()
        saved_at = monotonic()
        for step in track(steps, "Training ddm", console=Console(stderr=True), transient=True):
            for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * self.pace((step + 0.5) / len(batches))
            loss = self._step(batches[step])
            log.debug("Step %d of %d: loss %.3f", step + 1, len(batches), loss)
            if step == steps[-1] or monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                self._save(file, step + 1)
                saved_at = monotonic()

    @torch.enable_grad()
    def _step(self, batch: Examples) -> float:
        classes = [DAMAGE if example.labels.damage else 1 - DAMAGE for example in batch]
        scores = self.model(self.inputs(batch))
        loss = nn.functional.cross_entropy(scores, torch.tensor(classes, device=scores.device))
        if not loss.isfinite():
            raise DamagemapError("Training diverged. Give a lower `--option rate=`.")
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return float(loss.item())

    def _save(self, file: Path, steps: int) -> None:
        tuned = {name: each for name, each in self.model.named_parameters() if each.requires_grad}
        draft = file.with_suffix(".draft")
        torch.save((steps, tuned, self.optimizer.state_dict(), torch.get_rng_state()), draft)
        draft.replace(file)

    def _restore(self, file: Path) -> int:
        """The number of steps already taken."""
        if not file.exists():
            return 0
        steps, tuned, optimizer, chance = torch.load(file, "cpu", weights_only=True)
        self.model.load_state_dict(tuned, strict=False)
        self.optimizer.load_state_dict(optimizer)
        torch.set_rng_state(chance)
        return int(steps)


def shuffled_batches(examples: Examples, epochs: int, size: int) -> list[Examples]:
    orders = [torch.randperm(len(examples)).split(size) for _ in range(epochs)]
    return [[examples[index] for index in batch.tolist()] for order in orders for batch in order]

"""The training loop, which resumes from its last checkpoint. Importing this imports torch."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from rich.console import Console
from rich.progress import track

from ..util.atomic import atomic_path
from ..util.cache import cached
from ..util.errors import DamagemapError

SECONDS_BETWEEN_CHECKPOINTS = 60

log = logging.getLogger(__name__)


@dataclass
class Trainer:
    model: torch.nn.Module
    optimizer: torch.optim.Optimizer
    loss: Callable[[Any], torch.Tensor]
    """Of one batch."""
    lr_schedule: Callable[[float], float]
    """The factor on the learning rate, given the share of training that is done."""
    max_grad_norm: float | None = None

    def run(self, batches: Sequence[Any], key: str) -> None:
        """`key` names the checkpoint, so it must cover everything that decides the result."""
        file = cached(f"training/{key}", lambda _: None) / "checkpoint.pt"
        rates = [group["lr"] for group in self.optimizer.param_groups]
        steps = range(self._restore(file), len(batches))
        self.model.train()
        saved_at = monotonic()
        for step in track(steps, "Training", console=Console(stderr=True), transient=True):
            for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * self.lr_schedule((step + 0.5) / len(batches))
            loss = self._step(batches[step])
            if step == steps[-1] or monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                log.info("Step %d of %d: loss %.3f", step + 1, len(batches), loss)
                self._save(file, step + 1)
                saved_at = monotonic()

    @torch.enable_grad()
    def _step(self, batch: Any) -> float:
        loss = self.loss(batch)
        if not loss.isfinite():
            raise DamagemapError("Training diverged. Give a lower `--option rate=`.")
        loss.backward()
        if self.max_grad_norm:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.max_grad_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return float(loss.item())

    def _save(self, file: Path, steps: int) -> None:
        tuned = {name: each for name, each in self.model.named_parameters() if each.requires_grad}
        with atomic_path(file) as draft:
            torch.save((steps, tuned, self.optimizer.state_dict(), torch.get_rng_state()), draft)

    def _restore(self, file: Path) -> int:
        """The number of steps already taken."""
        if not file.exists():
            return 0
        steps, tuned, optimizer, rng_state = torch.load(file, "cpu", weights_only=True)
        self.model.load_state_dict(tuned, strict=False)
        self.optimizer.load_state_dict(optimizer)
        torch.set_rng_state(rng_state)
        return int(steps)

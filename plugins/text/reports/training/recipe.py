"""Chooses what each model learns from, and fits both."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from pydantic import NonNegativeInt
from safetensors.numpy import save_file

from damagemap.engine import ModelCard, Settings, Training

from .. import encoder, word_model
from ..backbone import BACKBONE
from ..word_model import Tensors, WordModel
from .lessons import Lesson, lesson, padding_alone, relabelled, varied, written_examples
from .words import fit_words

_VARIANTS = 2
_DETAILED_WEIGHT = 2.0
_UNLABELLED_WEIGHT = 0.3
_SURELY_NO_REPORT = -2.0
_DOUBTFUL_FROM = -2.0
"""Below where the reader dismisses a text, so that the encoder has seen that border."""
_PLAIN_PER_PASS = 5000
"""How many examples without detailed labels the encoder reads in one pass."""


class Options(Settings):
    labels: Path | None = None
    """A sheet of better labels for the examples, by `id`."""
    passes: NonNegativeInt = 4
    """Of the encoder over its examples. With none, the word model works alone."""


def train(training: Training[str]) -> ModelCard:
    options = training.options_as(Options)
    examples = training.examples
    if options.labels:
        examples = list(relabelled(examples, options.labels))
    given = list(map(lesson, examples))
    written = list(map(lesson, written_examples()))
    labelled = [each for each in given if each.is_labelled]
    chance = random.Random(training.seed)
    taught = written + [each for _ in range(_VARIANTS) for each in varied(written, chance)]
    tensors, doubtful = _fit_word_model(taught, labelled, given)
    save_file(tensors, training.folder / word_model.FILE)
    (training.folder / encoder.FILE).unlink(missing_ok=True)
    if options.passes:
        from .tuning import tune

        passes = list(_passes(options.passes, written, labelled, doubtful, chance))
        known = [each.text for each in taught + given]
        tune(passes, known, training.seed, training.folder / encoder.FILE)
    return _card(len(written), sum(each.detailed for each in labelled), options.passes)


def _fit_word_model(
    written: list[Lesson], labelled: list[Lesson], given: list[Lesson]
) -> tuple[Tensors, list[Lesson]]:
    """Also gives the plainly labelled examples that a model which never saw them cannot dismiss."""
    doubtful = []
    for half in (0, 1):
        model = WordModel(_fit(written, labelled[half::2]))
        doubtful += [
            each
            for each in labelled[1 - half :: 2]
            if not each.detailed
            and (each.is_damage or model.damage_logits(each.text)[1] > _DOUBTFUL_FROM)
        ]
    chatter = [
        replace(each, targets=(0.0, *each.targets[1:]))
        for each in given
        if not each.is_labelled and model.damage_logit(each.text) < _SURELY_NO_REPORT
    ]
    padding = padding_alone(len(written) // 2, random.Random(0))
    return _fit(written + padding, labelled, chatter), doubtful


def _fit(written: list[Lesson], labelled: list[Lesson], chatter: Sequence[Lesson] = ()) -> Tensors:
    weights = [1.0] * len(written)
    weights += [_DETAILED_WEIGHT if each.detailed else 1.0 for each in labelled]
    return fit_words([*written, *labelled, *chatter], weights + [_UNLABELLED_WEIGHT] * len(chatter))


def _passes(
    count: int,
    written: list[Lesson],
    labelled: list[Lesson],
    doubtful: list[Lesson],
    chance: random.Random,
) -> Iterator[list[Lesson]]:
    """Each pads the written posts anew, and takes the next of the doubtful examples."""
    detailed = [each for each in labelled if each.detailed]
    plain = cycle(chance.sample(doubtful, len(doubtful)))
    for _ in range(count):
        share = islice(plain, min(len(doubtful), _PLAIN_PER_PASS))
        yield [*detailed, *varied(written, chance), *share]


def _card(written: int, detailed: int, passes: int) -> ModelCard:
    method = (
        "A logistic regression on hashed words, word pairs and parts of words reads every text. "
        "It has one output for damage and one for each hazard, damage type, severity and flag."
    )
    if passes:
        method += (
            f" Texts that it cannot dismiss also go to the lower eight layers of `{BACKBONE}` "
            f"(Apache-2.0), tuned for the same outputs with low-rank adapters in {passes} passes."
        )
    method += (
        f"\n\nBesides the data below, training used {written:,} invented, model-written posts "
        f"(`data/written.csv`). Of the examples below, {detailed:,} had "
        "detailed labels; those in `data/labels.csv` are model-labelled, not the work of human "
        "annotators. Unlabelled texts that a first fit dismissed were taken as no damage."
    )
    limits = (
        "It judges what a text claims, not whether that is true. Sarcasm and rare figures of "
        "speech can pass, and reports in languages other than English and Spanish are often "
        "missed. `needs_help` is a hint for sorting: this is no dispatch tool."
    )
    return ModelCard(method, limits)

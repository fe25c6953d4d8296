"""Training a classifier: held pixels drive feature neurons, which drive output neurons.

Each class has a codeword, a row of a Hadamard matrix, and the answer is the codeword nearest the
outputs. Nothing feeds back, so the PLLs settle on what signs of sums give. The descent computes
the features' signs, and takes its gradient as if each were a tanh.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from pllonn.errors import require_within
from pllonn.memory.adam import Adam, Reals
from pllonn.memory.classify.examples import Examples
from pllonn.program.hidden import Hidden
from pllonn.runs.quantise import Rounding, Weights, weight_limit
from pllonn.types import Progress, Shape, Spins

MAX_NEURONS = 4096
BATCH = 256
# Each example is seen so often, within these bounds on the steps.
PASSES, STEP_BOUNDS = 64, (400, 16_000)
# Steps times couplings: this bounds the time that a large network takes.
WORK = 5e9
# A descent of fewer steps than this takes longer ones.
LEARNING_RATE, SHORT_STEPS = 0.004, 6000
# Couplings shrink by this share on each step, which keeps them from learning examples by heart.
DECAY = 2e-4
# The score of a class whose codeword the outputs match exactly.
TOP_SCORE = 7
# Codewords are this long if there is room, and as long as the classes need in any case.
OUTPUTS, OUTPUT_SHARE = 31, 0.25
MOST_BIASES = 4
# The share of what all examples have in common that the descent does not see. It would drown
# their differences.
CENTRING = 0.9
# Each copy of a picture takes this share of its pixels from one step aside. Pictures with a
# side under the second number take fewer, as a step is then further. Flat data are flipped.
SMUDGE, SMUDGED_SIDE, FLIPPED = 0.3, 14, 0.01
ROUNDED_SHARE = 0.2


def default_hidden(pixels: int) -> int:
    """Enough to fill the next multiple of 512 neurons, with at least 256."""
    return 256 + -(pixels + 256) % 512


def learn_classes(
    examples: Examples, shape: Shape, hidden: int, bits: int, seed: int, progress: Progress
) -> tuple[Weights, Hidden]:
    weight_limit(bits)  # Refuses a wrong width before the long work.
    pixels = examples.spins.shape[1]
    codewords = _codewords(int(examples.labels.max()) + 1, hidden)
    outputs = codewords.shape[1]
    require_within("the number of a classifier's pixels", pixels, 1, MAX_NEURONS - outputs - 2)
    what = f"the number of hidden neurons for {len(codewords)} classes and {pixels} pixels"
    require_within(what, hidden, outputs + 2, MAX_NEURONS - pixels)
    biases = min(MOST_BIASES, 1 + (hidden - outputs) // 16)
    sizes = pixels, biases, hidden - biases - outputs, outputs
    # One thread, so that the order of sums, and with it the result, is the same on every run.
    with threadpool_limits(1):
        first, second = _descend(examples, shape, codewords, sizes, bits, seed, progress)
    weights = np.zeros((pixels + hidden, pixels + hidden), np.int16)
    weights[pixels + biases : -outputs, : pixels + biases] = first
    weights[-outputs:, pixels:-outputs] = second
    return weights, Hidden(np.ones(hidden, np.int8), biases, None, codewords)


def _codewords(classes: int, hidden: int) -> Spins:
    from scipy.linalg import hadamard

    roomy = int(min(OUTPUTS, OUTPUT_SHARE * hidden)) + 1
    order = max(1 << (classes - 1).bit_length(), 1 << roomy.bit_length() - 1)
    # The first column is the same in every row.
    return hadamard(order, np.int8)[-classes:, 1:]


def _descend(
    examples: Examples,
    shape: Shape,
    codewords: Spins,
    sizes: tuple[int, int, int, int],
    bits: int,
    seed: int,
    progress: Progress,
) -> tuple[Reals, Reals]:
    """Whole weights to the features from pixels and biases, and to the outputs from the rest."""
    rng, (pixels, biases, features, outputs) = np.random.default_rng(seed), sizes
    mean = np.append(examples.spins.mean(axis=0), np.ones(biases)).astype(np.float32)
    common = mean / np.linalg.norm(mean)

    def centred(rows: Reals) -> Reals:
        return rows - np.outer(rows @ (CENTRING * common), common)

    first = rng.standard_normal((features, pixels + biases), np.float32)
    first /= np.sqrt((1 - mean**2).sum() + 1)
    second = rng.standard_normal((outputs, biases + features), np.float32) / features**0.5
    wanted = np.clip(PASSES * len(examples.labels) // BATCH, *STEP_BOUNDS)
    steps = int(min(wanted, WORK / (first.size + second.size)))
    rate = LEARNING_RATE * max(1, (SHORT_STEPS / steps) ** 0.5)
    adams = Adam(first, rate, steps), Adam(second, rate / 2, steps)
    scores = codewords.astype(np.float32) * (TOP_SCORE / outputs)
    inputs = np.ones((BATCH, pixels + biases), np.float32)
    middle = np.ones((BATCH, biases + features), np.float32)
    roundings: list[Rounding] = []
    for step, (copies, labels) in zip(range(steps), _batches(examples, shape, rng), strict=False):
        if step == int(steps * (1 - ROUNDED_SHARE)):
            roundings = [Rounding(centred(first), bits), Rounding(second, bits)]
        inputs[:, :pixels] = copies
        differences = centred(inputs)
        if roundings:
            fields, seen = inputs @ roundings[0].seen(centred(first)).T, roundings[1].seen(second)
        else:
            first *= 1 - DECAY
            second *= 1 - DECAY
            fields, seen = differences @ first.T, second
        np.sign(fields, out=middle[:, biases:])
        sums = middle @ seen.T
        by_sums = softmax_errors(np.tanh(sums) @ scores.T, labels) @ scores * _slopes(sums)
        by_fields = by_sums @ seen[:, biases:]
        by_fields *= _slopes(fields)
        adams[0].step(by_fields.T @ differences)
        adams[1].step(by_sums.T @ middle)
        progress(1 / steps)
    return roundings[0].whole(centred(first)), roundings[1].whole(second)


def softmax_errors(scores: Reals, labels: np.ndarray) -> Reals:
    """The gradient of the cross-entropy by each class's score."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    odds[np.arange(len(labels)), labels] -= 1
    return odds


def _slopes(fields: Reals) -> Reals:
    """Of tanh. The fields are used up."""
    np.square(np.tanh(fields, out=fields), out=fields)
    return np.subtract(1, fields, out=fields)


def _batches(
    examples: Examples, shape: Shape, rng: np.random.Generator
) -> Iterator[tuple[Spins, np.ndarray]]:
    """Slightly changed copies of the examples, and their labels, without end."""
    (height, width), pixels = shape, examples.spins.shape[1]
    places = np.pad(np.arange(pixels).reshape(shape), 1, "edge")
    windows = np.lib.stride_tricks.sliding_window_view(places, (height, width)).reshape(9, pixels)
    aside, share = np.delete(windows, 4, axis=0), SMUDGE * min(1, min(shape) / SMUDGED_SIDE)
    while True:
        rows = rng.integers(len(examples.labels), size=BATCH)
        copies, draws = examples.spins[rows], rng.random((BATCH, pixels), np.float32)
        if min(shape) > 1:
            moved = np.take_along_axis(copies, aside[rng.integers(8, size=BATCH)], axis=1)
            yield np.where(draws < share, moved, copies), examples.labels[rows]
        else:
            yield np.where(draws < FLIPPED, -copies, copies), examples.labels[rows]

"""The labelled pictures that a classifier learns from."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError, require_within
from pllonn.patterns import Patterns
from pllonn.types import Spins

MAX_CLASSES = 1024


@dataclass(frozen=True, eq=False)
class Examples:
    """A classifier keeps these, so that its baselines can learn from the same ones.

    Attributes:
        spins: (count, pixels) ±1.
        labels: (count,) The number of each one's class.
    """

    spins: Spins
    labels: NDArray[np.integer]

    def require_fit(self, pixels: int, classes: int) -> None:
        labels = self.labels
        whole = labels.ndim == 1 and labels.dtype.kind in "iu"
        if not (whole and np.array_equal(np.unique(labels), np.arange(classes))):
            raise InputError("there must be examples of each class, and of no other")
        if self.spins.shape != (len(labels), pixels):
            raise InputError(f"there must be an example of {pixels} values for each label")

    def typical(self) -> Spins:
        """(classes, pixels) The example that is most like the others of its class."""
        groups = (self.spins[self.labels == label] for label in range(self.labels.max() + 1))
        return np.array([group[(group @ group.mean(axis=0)).argmax()] for group in groups])


def as_examples(patterns: Patterns) -> tuple[Examples, tuple[str, ...]]:
    """The examples, and the names of their classes."""
    if None in patterns.classes:
        raise InputError(
            f"a classifier needs a class for every example, but "
            f"{patterns.names[patterns.classes.index(None)]!r} has none: put pictures in a folder "
            "for each class, head a table's column 'label', or give --labels"
        )
    names = tuple(sorted(set(map(str, patterns.classes)), key=natural_order))
    require_within("the number of classes", len(names), 2, MAX_CLASSES)
    numbers = {name: number for number, name in enumerate(names)}
    labels = np.array([numbers[str(each)] for each in patterns.classes], np.int16)
    return Examples(patterns.spins, labels), names


def natural_order(name: str) -> tuple[str, str]:
    """A key that sorts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name

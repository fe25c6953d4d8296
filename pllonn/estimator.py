"""A scikit-learn classifier whose answers come from PLLs. Needs the ``sklearn`` extra."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pllonn.engines import EngineChoice
from pllonn.errors import InputError, require_within
from pllonn.network import train
from pllonn.settings import Settings
from pllonn.types import Shape

# Features share about so many pixels, unless ``levels`` is given.
_PIXELS, _MOST_LEVELS = 256, 16


class PllClassifier(ClassifierMixin, BaseEstimator):
    """``train(..., classify=True)`` and ``Network.recall``, on real features.

    Args:
        hidden: Neurons that are not pixels.
        levels: Each feature becomes up to so many pixels, which say whether it is above each of
            its quantiles. A feature with two values is one pixel.
        shape: The (height, width) of a row, if it is a picture. Each feature is then one pixel,
            which is black above the middle of the picture's range.
        weight_bits, settings, engine: As in ``train`` and ``Network.recall``.

    Attributes:
        network_: The trained ``Network``, which can be saved and put on a board.
    """

    def __init__(
        self,
        hidden: int = 128,
        *,
        levels: int | None = None,
        shape: Shape | None = None,
        weight_bits: int = 5,
        settings: Settings | None = None,
        engine: EngineChoice = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.levels, self.shape, self.weight_bits = hidden, levels, shape, weight_bits
        self.settings, self.engine, self.random_state = settings, engine, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, targets = validate_data(self, X, y)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("a classifier needs examples of two classes, but there is one class")
        self.features_, self.thresholds_ = self._cuts(rows.astype(float))
        self.network_ = train(
            self.pixels(rows),
            classes=labels,
            classify=True,
            hidden=self.hidden,
            shape=self.shape,
            weight_bits=self.weight_bits,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        return self

    def _cuts(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        """For each pixel, its feature and the value above which it is black."""
        count = rows.shape[1]
        if self.shape:
            return np.arange(count), np.full(count, (rows.min() + rows.max()) / 2)
        levels = np.clip(_PIXELS // count, 1, _MOST_LEVELS) if self.levels is None else self.levels
        require_within("levels", levels, 1, 256)
        shares, cuts = np.arange(1, levels + 1) / (levels + 1), []
        for column in rows.T:
            # Nothing lies above the largest value, so it makes no cut.
            lower = column[column < column.max()] if np.ptp(column) else column
            cuts.append(
                np.unique(np.quantile(column, shares, method="lower").clip(None, lower.max()))
            )
        return np.repeat(np.arange(count), list(map(len, cuts))), np.concatenate(cuts)

    def pixels(self, X: ArrayLike) -> NDArray[np.bool_]:
        """The probes that the network is given for these rows."""
        return np.asarray(X)[:, self.features_] > self.thresholds_

    def predict(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        probes = self.pixels(validate_data(self, X, reset=False))
        recalls = self.network_.recall(probes, self.settings, engine=self.engine, detail=False)
        return self.classes_[recalls.nearest]

"""Probes of which some pixels are unknown. Users mark those with NaN or a mask; inside, it is 0."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.errors import InputError, require_within
from pllonn.patterns import Patterns, as_spins
from pllonn.types import Spins


def as_partial(values: ArrayLike | Patterns) -> Spins:
    """±1, and 0 for each value that is NaN or masked."""
    try:
        array = np.asarray(_mask_as_nan(values))
    except ValueError as error:
        raise InputError("probes must all have the same size") from error
    if array.dtype.kind != "f":
        return as_spins(array, "probes")
    unknown = np.isnan(array)
    return as_spins(np.where(unknown, 1, array), "probes") * ~unknown


def _mask_as_nan(values: Any) -> Any:
    """In lists too, where numpy would drop the mask and use what lies under it."""
    if isinstance(values, list | tuple):
        # Looking at the types first keeps long rows of plain numbers quick.
        if any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, values))):
            return list(map(_mask_as_nan, values))
    elif isinstance(values, np.ndarray) and hasattr(values, "mask") and values.mask.any():
        return np.where(values.mask, np.nan, np.asarray(values))
    return values


def with_nan(partial: Spins) -> NDArray:
    """Back in the form that users give."""
    return partial if partial.all() else np.where(partial == 0, np.float16("nan"), partial)


def hide(
    patterns: ArrayLike, share: float, rng: np.random.Generator | int | None = None
) -> NDArray:
    """Copies of the patterns, each with exactly ``round(share * pixels)`` pixels made NaN."""
    require_within("the share of unknown pixels", share, 0, 1)
    spins = as_partial(patterns)
    kept = np.ones_like(spins)
    kept[..., : round(share * spins.shape[-1])] = 0
    return with_nan(spins * np.random.default_rng(rng).permuted(kept, axis=-1))

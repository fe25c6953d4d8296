"""Sets of black-and-white patterns. Black is +1 and white is -1."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError, require_within
from pllonn.types import Bits, Shape, Spins

if TYPE_CHECKING:
    from pllonn.patterns.pictures import Fitting

Classes = tuple[str | None, ...]

# A network has a neuron for each pixel, and a weight for each pair of them.
MAX_PIXELS = 8192
SIZE_LIMITS = f"{MAX_PIXELS:,} neurons, or {MAX_NEURONS:,} if its weights are sparse"


def require_unmasked(what: str, values: object) -> None:
    """Refuse masked values, in lists too: numpy would drop the mask and use what lies under it."""
    if isinstance(values, list | tuple):
        # Looking at the types first keeps long rows of plain numbers quick.
        if any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, values))):
            for item in values:
                require_unmasked(what, item)
    elif isinstance(values, np.ndarray) and hasattr(values, "mask") and values.mask.any():
        raise InputError(
            f"{what} have masked values, but every value must be known; "
            "choose what stands there with the array's filled()"
        )


def as_classes(classes: Iterable[object] | None, count: int) -> Classes:
    """A class for each of ``count`` patterns: text, or ``None`` for a pattern that has none."""
    given = tuple(
        None if each is None else str(each) for each in (() if classes is None else classes)
    )
    if given and len(given) != count:
        raise InputError(f"there are {len(given)} classes for {count} patterns")
    return given or (None,) * count


def as_spins(values: ArrayLike, what: str = "patterns") -> Spins:
    """A ±1 copy of an array that holds ±1, 0/1 or booleans."""
    require_unmasked(what, values)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{what} must all have the same size") from error
    if array.dtype.kind not in "biuf":
        if array.size and isinstance(array.flat[0], str | PathLike):
            raise InputError(f"{what} must be numbers, not text; read_{what} reads them from files")
        if array.size and hasattr(array.flat[0], "nnz"):
            raise InputError(f"{what} must be dense, not scipy.sparse: call toarray() on them")
        raise InputError(f"{what} must be numbers, not {array.dtype.name}")
    black = array == 1
    if not ((black | (array == 0)).all() or (black | (array == -1)).all()):
        odd = array[~black & (array != 0) & (array != -1)]
        found = f"{odd[0]:g}" if odd.size else "both 0 and -1"
        found += "; only probes may have unknown pixels" * (found == "nan")
        raise InputError(f"{what} must hold only ±1 or only 0/1, not {found}")
    return black.astype(np.int8) * np.int8(2) - np.int8(1)


def describe_shape(shape: Shape) -> str:
    """Width by height, as pictures are measured."""
    return f"{shape[1]}x{shape[0]}" if shape[0] > 1 else f"{shape[1]} values"


@dataclass(frozen=True, eq=False)
class Patterns:
    """Named patterns of one size. It also serves as the array ``spins``.

    Attributes:
        spins: (count, neurons) ±1, each picture row after row.
        names: One for each pattern.
        shape: (height, width). Patterns that are not pictures have a height of 1.
        classes: The class of each pattern, or ``None`` for one that came without.
        notes: Where a file had two readings, which was taken and how to ask for the other.
        unknown: (count, neurons) True for each pixel of a probe that is not known, if any is not.
            In the array, these are NaN.
        fitting: How they were made from pictures, which a network then does to its probes too.
    """

    spins: Spins
    names: tuple[str, ...]
    shape: Shape
    classes: Classes = ()
    notes: tuple[str, ...] = ()
    unknown: Bits | None = None
    fitting: "Fitting | None" = None

    def __post_init__(self) -> None:
        require_unmasked("patterns", self.spins)
        object.__setattr__(self, "classes", as_classes(self.classes, len(self.spins)))

    @classmethod
    def of(
        cls,
        values: "ArrayLike | Patterns",
        *,
        names: Sequence[str] | None = None,
        shape: Shape | None = None,
        classes: Iterable[object] | None = None,
    ) -> "Patterns":
        """From an array of (neurons,), (count, neurons) or (count, height, width)."""
        fitting = None
        if isinstance(values, Patterns):
            names, shape = values.names if names is None else names, shape or values.shape
            classes = values.classes if classes is None else classes
            fitting = values.fitting if shape == values.shape else None
        spins = np.atleast_2d(as_spins(values))
        if spins.ndim > 3 or not spins.size:
            raise InputError(f"patterns must be (count, neurons), not {np.shape(values)}")
        if shape is None:
            shape = (spins.shape[1] if spins.ndim == 3 else 1, spins.shape[-1])
        spins = spins.reshape(len(spins), -1)
        if math.prod(shape) != spins.shape[1] or min(shape) < 1:
            raise InputError(f"patterns of {spins.shape[1]} values are not {describe_shape(shape)}")
        labels = tuple(map(str, range(1, len(spins) + 1) if names is None else names))
        if len(labels) != len(spins):
            raise InputError(f"there are {len(labels)} names for {len(spins)} patterns")
        return cls(spins, labels, shape, as_classes(classes, len(spins)), fitting=fitting)

    def by_class(self) -> dict[str, NDArray]:
        """The patterns of each class. One without a class stands under its name."""
        rows: dict[str, list[int]] = {}
        for row, (name, of) in enumerate(zip(self.names, self.classes, strict=True)):
            rows.setdefault(name if of is None else of, []).append(row)
        values = np.asarray(self)
        return {of: values[members] for of, members in rows.items()}

    def __len__(self) -> int:
        return len(self.spins)

    def __getitem__(self, name: str) -> NDArray:
        return np.asarray(self)[dict(zip(self.names, range(len(self)), strict=True))[name]]

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> NDArray:
        if self.unknown is not None:
            return np.array(np.where(self.unknown, np.float16("nan"), self.spins), dtype=dtype)
        return np.array(self.spins, dtype=dtype, copy=copy)


def flip(patterns: ArrayLike, share: float, rng: np.random.Generator | int | None = None) -> Spins:
    """Copies of the patterns, each with exactly ``round(share * neurons)`` pixels flipped."""
    require_within("the share of flipped pixels", share, 0, 1)
    spins = as_spins(patterns)
    signs = np.ones_like(spins)
    signs[..., : round(share * spins.shape[-1])] = -1
    return spins * np.random.default_rng(rng).permuted(signs, axis=-1)


def random_patterns(count: int, neurons: int, rng: np.random.Generator | int | None) -> Spins:
    """Patterns whose pixels are black or white with equal chance."""
    return as_spins(np.random.default_rng(rng).integers(0, 2, (count, neurons), dtype=np.int8))


def overlaps(states: Spins, patterns: Spins) -> NDArray[np.float32]:
    """(states, patterns) Pixels that agree less pixels that differ. Exact up to 2**24 neurons."""
    return states.astype(np.float32) @ patterns.astype(np.float32).T


def nearest(states: Spins, patterns: Spins) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Each state's nearest pattern or inverse of one, and the overlap, negative for an inverse."""
    index, overlap = np.empty(len(states), np.intp), np.empty(len(states), np.int64)
    step = max(1, 2**22 // max(patterns.shape))
    for start in range(0, len(states), step):
        part = slice(start, start + step)
        table = overlaps(states[part], patterns)
        # The half breaks a tie between a pattern and an inverse in favour of the pattern.
        index[part] = np.abs(table + 0.5).argmax(axis=1)
        overlap[part] = table[np.arange(len(table)), index[part]]
    return index, overlap

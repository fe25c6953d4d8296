"""One look for every figure, and one way to save it. No window or global state is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from pllonn.atomic import replacing
from pllonn.errors import InputError
from pllonn.types import FilePath

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"

_STYLE: dict = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # Users' names may hold dollar signs.
}


def check_picture_path(path: FilePath) -> None:
    """Refuse a file type that cannot be drawn. Call this before long work."""
    kinds = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}  # That one needs TeX.
    if Path(path).suffix[1:].lower() not in kinds:
        raise InputError(f"{path}: a plot's name must end in a type such as .png, .svg or .pdf")


@contextmanager
def figure(path: FilePath, *, width: float = 7, height: float = 4) -> Iterator[Figure]:
    """Give an empty figure, sized in inches, and save it to ``path`` when the block ends."""
    check_picture_path(path)
    with matplotlib.rc_context(_STYLE):
        drawing = Figure(figsize=(width, height), layout="constrained")
        yield drawing
        with replacing(path) as scratch:
            drawing.savefig(scratch, dpi=120, format=Path(path).suffix[1:].lower())

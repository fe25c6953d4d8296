"""The picture of resources and recall time against the number of neurons."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter

from pllonn.boards.resources.parts import LABELS, Part
from pllonn.design import Design
from pllonn.plots.style import GREY, figure

Fits = Mapping[Design, Mapping[str, Any]]
Times = Mapping[int, Mapping[str, float]]

_SERIES = (("event", "luts"), ("event", "brams"), ("parallel", "luts"))


def plot_scaling(path: Path, part: Part, fits: Fits, times: Times) -> None:
    """``times`` has, for each number of neurons, the microseconds of each contender."""
    with figure(path, width=8, height=3.8) as drawing:
        left, right = drawing.subplots(1, 2)
        _resources(left, part, fits)
        _times(right, times)
        for axes in (left, right):
            axes.set_xscale("log", base=2)
            axes.set(xlabel="Neurons")
            axes.yaxis.set_minor_locator(NullLocator())
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def _resources(axes: Axes, part: Part, fits: Fits) -> None:
    for array, resource in _SERIES:
        used = {d.neurons: fit[resource] for d, fit in fits.items() if d.array == array}
        shares = [100 * count / getattr(part.capacity, resource) for count in used.values()]
        axes.plot(list(used), shares, "o-", label=f"{LABELS[resource]}, {array} array")
    axes.axhline(100, color=GREY, linestyle=":")
    axes.set(title=f"Resources on the {part.name} (Yosys estimates)", ylabel="% of the part")


def _times(axes: Axes, times: Times) -> None:
    for name in next(iter(times.values())):
        style = "s--" if name.startswith("CPU") else "o-"
        axes.plot(list(times), [each[name] for each in times.values()], style, label=name)
    axes.set(title="One recall (core and UART computed)", ylabel="µs", yscale="log")

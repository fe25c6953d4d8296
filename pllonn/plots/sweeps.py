"""A sweep's recall, with its intervals: a curve for one axis, heat maps for more."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from pllonn.lab.axes import AXES, Value, grid
from pllonn.plots.style import figure
from pllonn.types import FilePath, Floats

RECALL_LABEL = "exact recall (%)"
_FIGURES = {"recall": "", "recall_low": "interval from", "recall_high": "interval to"}
_MOST_PANELS = 24
# Cells along a side that still leave room to print each one's interval.
_MOST_LABELLED = 16


def plot_sweep(
    path: FilePath, axes: Mapping[str, Sequence[Value]], rows: Sequence[Mapping[str, Any]]
) -> None:
    """The first axis runs across and the second up; each combination of the rest gets a map."""
    percent = 100 * np.array([[row[name] for name in _FIGURES] for row in rows])
    corrections = ", ".join(dict.fromkeys(row["correction"] for row in rows))
    title = f"{rows[0]['trials']} trials a point, 95 % intervals\ncorrection: {corrections}"
    if "periods" not in axes:
        periods = rows[0]["periods"]
        title += f"; read after {periods:g} periods" if periods else "; read at first lock"
    if len(axes) > 1:
        _heat_maps(path, axes, percent, title)
        return
    ((name, values),) = axes.items()
    with figure(path, width=6, height=3.6) as drawing:
        panel = drawing.subplots()
        numeric = all(isinstance(value, int | float) for value in values)
        places = np.array(values if numeric else [str(value) for value in values])
        order = np.argsort(places) if numeric else np.arange(len(places))
        recall, low, high = percent[order].T
        panel.errorbar(places[order], recall, (recall - low, high - recall), fmt="o-", capsize=2)
        panel.set(xlabel=AXES[name], ylabel=RECALL_LABEL, ylim=(-3, 103), title=title)


def _heat_maps(
    path: FilePath, axes: Mapping[str, Sequence[Value]], percent: Floats, title: str
) -> None:
    across, up, *rest = axes
    width, height = len(axes[across]), len(axes[up])
    slices = grid({name: axes[name] for name in rest})
    maps = percent.reshape(width, height, len(slices), 3).transpose(2, 3, 1, 0)
    labelled = max(width, height) <= _MOST_LABELLED
    # Where intervals cannot be printed in the cells, their two ends get maps of their own.
    panels = [(index, kind) for index in range(len(slices)) for kind in range(1 if labelled else 3)]
    if len(panels) > _MOST_PANELS:
        title += f" (the first {_MOST_PANELS} of {len(panels)} maps)"
        del panels[_MOST_PANELS:]
    columns = min(len(panels), 2 if labelled and width > 5 else 3)
    lines = math.ceil(len(panels) / columns)
    size = (max(2.6, 0.8 + 0.55 * width), 1 + 0.42 * height) if labelled else (3.6, 3)
    with figure(path, width=1 + size[0] * columns, height=0.6 + size[1] * lines) as drawing:
        for place, (index, kind) in enumerate(panels, 1):
            panel = drawing.add_subplot(lines, columns, place)
            image = _heat_map(panel, maps[index, kind], {name: axes[name] for name in (across, up)})
            words = [f"{name} = {value}" for name, value in slices[index].items()]
            panel.set_title(", ".join(filter(None, [*words, list(_FIGURES.values())[kind]])))
            if labelled:
                _label_cells(panel, *maps[index])
        drawing.colorbar(image, ax=drawing.axes, label=RECALL_LABEL, aspect=15 * lines)
        drawing.suptitle(title, fontsize=9)


def _heat_map(panel: Axes, percent: Floats, axes: Mapping[str, Sequence[Value]]) -> AxesImage:
    for side, (name, values) in zip((panel.xaxis, panel.yaxis), axes.items(), strict=True):
        step = 1 if len(values) <= _MOST_LABELLED else math.ceil(len(values) / 7)
        side.set_ticks(range(0, len(values), step), [str(value) for value in values[::step]])
        side.set_label_text(AXES[name])
    panel.grid(False)
    return panel.imshow(percent, vmin=0, vmax=100, origin="lower", aspect="auto", cmap="viridis")


def _label_cells(panel: Axes, recall: Floats, low: Floats, high: Floats) -> None:
    for (y, x), value in np.ndenumerate(recall):
        # Rounding must not make a near miss look perfect, nor an interval narrower.
        text = f"{math.floor(value + 1e-9)}\n{math.floor(low[y, x])}–{math.ceil(high[y, x])}"
        colour = "black" if value > 55 else "white"
        panel.text(x, y, text, ha="center", va="center", fontsize=7, color=colour)

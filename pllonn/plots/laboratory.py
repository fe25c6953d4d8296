"""Panels of the delay experiments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pllonn.plots.style import COLOURS, GREY
from pllonn.sim.theory.clusters import Clusters
from pllonn.types import Floats

_TIME = "time (periods)"
_THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.9}


def draw_phases(panel: Axes, periods: Floats, turns: Floats, groups: Clusters) -> None:
    """Each neuron's phase ahead of neuron 1, from (samples, neurons) turns."""
    degrees = ((turns - turns[:, :1]) * 360 + 90) % 360 - 90
    degrees[1:][abs(np.diff(degrees, axis=0)) > 180] = np.nan  # No stroke across the wrap.
    _draw_groups(panel, periods, degrees, groups)
    panel.set(ylabel="phase from neuron 1 (°)", ylim=(-90, 270), yticks=range(-90, 271, 90))


def draw_frequencies(
    panel: Axes, periods: Floats, frequencies: Floats, groups: Clusters, theory: Floats | None
) -> None:
    """Each neuron's offset from nominal, which a VCO's control voltage would show."""
    _draw_groups(panel, periods, 100 * (frequencies - 1), groups)
    if theory is not None:
        panel.plot(periods, 100 * (theory - 1), **_THEORY)[0].set_label("theory")
    panel.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    panel.set(ylabel="frequency offset (%)")


def _draw_groups(panel: Axes, periods: Floats, values: Floats, groups: Clusters) -> None:
    for number, (group, colour) in enumerate(zip(groups, COLOURS, strict=False), 1):
        # The first group is drawn wider, so that it shows where the second lies on it.
        width = 2.2 if number == 1 else 0.9
        lines = panel.plot(periods, values[:, group], color=colour, linewidth=width)
        lines[0].set_label(f"G{number}: {len(group)} neurons")
    panel.set(xlabel=_TIME)


def draw_matrix(panel: Axes, c: Floats, groups: Clusters) -> None:
    """Matrix C in figures, each row in its cluster's colour."""
    for group, colour in zip(groups, COLOURS, strict=False):
        for row in group:
            panel.axhspan(row + 0.55, row + 1.45, color=colour, alpha=0.15, linewidth=0)
    for (row, column), value in np.ndenumerate(c):
        shade = "black" if value else GREY
        panel.text(column + 1, row + 1, f"{value:g}", ha="center", va="center", color=shade, size=7)
    numbers, end = range(1, len(c) + 1), len(c) + 0.5
    panel.set(xlim=(0.5, end), ylim=(end, 0.5), xticks=numbers, yticks=numbers)
    panel.set(xlabel="from neuron", ylabel="to neuron")
    panel.tick_params(labelsize=7)
    panel.grid(False)


def draw_offsets(panel: Axes, measured: Floats, theory: Floats, groups: Clusters) -> None:
    """Each neuron's frequency, on the rows of ``draw_matrix``."""
    numbers = np.arange(1, len(measured) + 1)
    for group, colour in zip(groups, COLOURS, strict=False):
        panel.plot(100 * (measured[group] - 1), numbers[group], "o", color=colour)
    panel.plot(100 * (theory - 1), numbers, "k|", label="eq 12")
    panel.set(
        xlabel="frequency offset (%)", xlim=(115 * (min(measured.min(), theory.min()) - 1), 0)
    )
    panel.legend(loc="upper right")


def draw_edges(panel: Axes, signals: Mapping[str, tuple[Sequence[float], str]], end: float) -> None:
    """A timing diagram of signals that start low: each one's edges in degrees, and its colour."""
    for row, (edges, colour) in enumerate(signals.values()):
        times = [-end / 4, *(edge for edge in edges if edge < end), end]
        levels = np.minimum(np.arange(len(times)), len(times) - 2) % 2
        panel.step(times, 0.6 * levels - row - 0.3, where="post", color=colour)
    panel.set_yticks(-np.arange(len(signals)), list(signals))
    panel.set(xlabel="time after the outputs rise (°)", xlim=(-end / 4, end))
    panel.grid(False, axis="y")


def draw_margin(
    panel: Axes, rows: Sequence[Mapping[str, Any]], designs: Sequence[str], *, among_wires: bool
) -> None:
    """Recall against delay spread, with a band for each design's interval."""
    for design, colour, marker in zip(designs, COLOURS, "s^Dov", strict=False):
        if own := [row for row in rows if row["design"] == design]:
            spreads = [row["spread"] for row in own]
            recall, low, high = (
                [100 * row[name] for row in own] for name in ("recall", "recall_low", "recall_high")
            )
            panel.plot(spreads, recall, marker=marker, color=colour, markersize=4, label=design)
            panel.fill_between(spreads, low, high, color=colour, alpha=0.15, linewidth=0)
            if among_wires:
                right = [100 * row["right_at_end"] / row["trials"] for row in own]
                panel.plot(spreads, right, ":", color=colour)
    # A root scale gives room to the short delays, where three of the designs fail.
    panel.set_xscale("function", functions=(lambda x: np.sign(x) * abs(x) ** 0.5, np.square))
    label = "delay spread among wires (°)" if among_wires else "delay spread (°)"
    panel.set(xlabel=label, xlim=(0, 360), ylim=(-3, 103))
    panel.set_xticks([0, 7, 30, 60, 120, 180, 340])

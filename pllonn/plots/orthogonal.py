"""Pictures of orthogonal filters at work. Outputs are shares of full scale."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from pllonn.memory.intervals import wilson_interval
from pllonn.plots.style import COLOURS, GREY, figure
from pllonn.types import FilePath

_CHANNEL_COLOURS = (*COLOURS, GREY)


def plot_fm(
    path: FilePath, ticks: NDArray, sent: NDArray, received: NDArray, periods: NDArray, snr: NDArray
) -> None:
    """Each channel's message and what was received, beside the SNR against the tones' period."""
    with figure(path, width=8, height=3.6) as drawing:
        waves, quality = drawing.subplots(1, 2, width_ratios=(2, 1))
        shown, rows = ticks < 4000, np.arange(sent.shape[1]) + 1
        lines = waves.plot(ticks[shown], rows - 0.4 * sent[shown], color="#C8C8C8", linewidth=4)
        found = waves.plot(ticks[shown], rows - 0.4 * received[shown], color=COLOURS[0], lw=1)
        waves.set(xlabel="Tick", ylabel="Channel", yticks=rows, ylim=(rows[-1] + 0.6, 0.4))
        drawing.legend(
            [lines[0], found[0]], ["Sent", "Received"], ncols=2, loc="outside upper left"
        )
        quality.semilogx(periods, snr, "o-")
        quality.xaxis.set_major_formatter("{x:g}")
        quality.set(xlabel="Shortest tone period (ticks)", ylabel="SNR (dB)")


def plot_lock_ranges(
    path: FilePath, peaks: NDArray, counts: Mapping[str, NDArray], trials: int
) -> None:
    """The share of runs that lock, with 95 % intervals. Cases come in pairs: hold, then capture."""
    with figure(path, width=6, height=3.4) as drawing:
        axes = drawing.subplots()
        for index, (name, locked) in enumerate(counts.items()):
            colour, style = COLOURS[index // 2], ("-", "o--")[index % 2]
            low, high = np.transpose([wilson_interval(count, trials) for count in locked])
            width = 3 if index == 0 else 1.3
            axes.plot(peaks, locked / trials, style, color=colour, label=name, ms=4, lw=width)
            axes.fill_between(peaks, low, high, color=colour, alpha=0.12, linewidth=0)
        axes.axvline(1, color=GREY, linewidth=0.8)
        axes.set(xlabel="Largest output in lock (share of full scale)", ylabel="Share that lock")
        axes.legend(loc="lower left")


def plot_ring(
    path: FilePath,
    ticks: NDArray,
    switch: int,
    ring: tuple[NDArray, NDArray],
    listener: tuple[NDArray, NDArray],
    errors: Mapping[str, NDArray],
) -> None:
    """Outputs beside their exact values, for a ring and its listener, and each ring's error."""
    with figure(path, width=8, height=5) as drawing:
        panels = drawing.subplot_mosaic("ab;cc")
        _outputs(panels["a"], ticks, *ring, title="A ring of two blocks")
        _outputs(panels["b"], ticks, *listener, title="A listener with other weights")
        for name, error in errors.items():
            panels["c"].semilogy(ticks, error, label=name)
        panels["c"].set(ylabel="Largest error", title="Only the ring of two remembers")
        panels["c"].yaxis.set_major_formatter("{x:g}")
        panels["c"].legend(loc="center right", bbox_to_anchor=(1, 0.42), ncols=2)
        for axes in panels.values():
            axes.axvline(switch, color="black", linewidth=0.8, linestyle=":")
            axes.set_xlabel(f"Tick (the input goes at {switch})")


def _outputs(axes: Axes, ticks: NDArray, outputs: NDArray, exact: NDArray, title: str) -> None:
    for trace, value, colour in zip(outputs.T, exact, _CHANNEL_COLOURS, strict=True):
        axes.plot(ticks, trace, color=colour, linewidth=1)
        axes.plot(ticks[-1] * 1.02, value, "<", color=colour, markersize=5)
    axes.set(ylabel="Output (◀ exact)", title=title)

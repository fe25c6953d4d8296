"""A lattice's phases over time, and its order parameter."""

import math

import numpy as np

from pllonn.errors import InputError
from pllonn.plots.style import COLOURS, GREY, check_picture_path, figure
from pllonn.runs.results import Runs
from pllonn.types import FilePath, Shape

SNAPSHOTS = 6


def check_lattice(path: FilePath | None, probes: int) -> None:
    """Refuse what cannot be drawn. Call this before the run."""
    if path is not None:
        check_picture_path(path)
        if probes != 1:
            raise InputError(f"a lattice plot shows one probe, not {probes}")


def plot_lattice(path: FilePath, runs: Runs, shape: Shape, run: int = 0) -> None:
    """Draw one of the runs, made with ``trace_every``, as a lattice of this (height, width).

    A lattice gets evenly spaced snapshots. A single row gets every sample, with time across.
    """
    if (trace := runs.trace) is None or trace.order is None:
        raise InputError("only a run made with trace_every can be plotted")
    if math.prod(shape) != (pixels := runs.patterns.shape[1]):
        raise InputError(f"a lattice of shape {shape} does not hold {pixels} neurons")
    # A run that has stopped only repeats its last sample.
    times = np.minimum(trace.periods, runs.periods[run])
    times = times[: int(times.argmax()) + 1]
    turns = trace.turns[run, : len(times), :pixels]
    # Without the turning that all share, which would change every colour between snapshots.
    degrees = (turns - (turns - turns[0]).mean(axis=1, keepdims=True)) % 1 * 360
    colours = {"cmap": "twilight", "vmin": 0, "vmax": 360, "interpolation": "nearest"}
    with figure(path, width=10, height=3.8) as drawing:
        above, below = drawing.subfigures(2, squeeze=False)[:, 0]
        order = below.subplots()
        if 1 in shape:
            panels = above.subplots(squeeze=False)[0]
            extent = (0, times[-1], math.prod(shape) + 0.5, 0.5)
            image = panels[0].imshow(degrees.T, aspect="auto", extent=extent, **colours)
            panels[0].set(ylabel="neuron")
            panels[0].grid(False)
        else:
            samples = np.unique(np.linspace(0, len(times) - 1, SNAPSHOTS).round().astype(int))
            panels = above.subplots(1, len(samples), squeeze=False)[0]
            for panel, sample in zip(panels, samples, strict=True):
                image = panel.imshow(degrees[sample].reshape(shape), **colours)
                panel.set(xticks=[], yticks=[], title=f"{times[sample]:.3g} periods")
                panel.spines[:].set(visible=True, color=GREY)
        above.colorbar(image, ax=panels, ticks=range(0, 361, 90), label="phase (°)", pad=0.01)
        order.plot(times, trace.order[run, : len(times)], color=COLOURS[0])
        order.set(xlabel="time (periods)", ylabel="order parameter")
        order.set(xlim=(0, times[-1]), ylim=(0, 1.03))

"""A recall as it happens: phase and frequency against time, and the image settling."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from PIL import Image

from pllonn.atomic import replacing
from pllonn.errors import InputError
from pllonn.memory.recalls import Recalls
from pllonn.plots.style import COLOURS, GREY, check_picture_path, figure
from pllonn.settings import Settings
from pllonn.types import FilePath, Floats, Shape

MAX_PROBES = 32
MAX_LINES = 256
MAX_FRAMES = 120


def check_plots(paths: Iterable[FilePath], probes: int) -> None:
    """Refuse what cannot be drawn. Call this before the run."""
    for path in paths:
        if Path(path).suffix.lower() != ".gif":
            check_picture_path(path)
    if probes > MAX_PROBES:
        raise InputError(f"a plot shows up to {MAX_PROBES} probes, not {probes}")


def sample_time(settings: Settings) -> float:
    """A ``trace_every`` that shows the detail of a short run and bounds the size of a long one."""
    return max(1 / 8, (settings.periods or settings.timeout) / 800)


def plot_recalls(path: FilePath, recalls: Recalls, names: Sequence[str], shape: Shape) -> None:
    """Draw recalls made with ``trace_every``: an animation to a .gif, curves to anything else."""
    check_plots([path], len(recalls))
    if (trace := recalls.runs.trace) is None:
        raise InputError("only a recall made with trace_every can be plotted")
    # Each run's own samples: one that has stopped only repeats its last.
    times = np.minimum(trace.periods, recalls.runs.periods[:, None])
    if Path(path).suffix.lower() == ".gif":
        _animate(path, recalls, trace.turns[..., : recalls.probes.shape[1]], shape)
        return
    with figure(path, width=9, height=2.6 * len(recalls)) as drawing:
        for run, panel in enumerate(drawing.subfigures(len(recalls), squeeze=False)[:, 0]):
            used = slice(int(times[run].argmax()) + 1)
            panel.suptitle(f"{names[run]}: {recalls[run]}", fontsize=10)
            axes = panel.subplot_mosaic("apf;bpf", width_ratios=(1, 3, 3))
            _picture(axes["a"], "probe", recalls.probes[run].reshape(shape))
            _picture(axes["b"], "result", recalls[run].pattern.reshape(shape))
            black = recalls[run].pattern > 0
            if recalls.hidden is not None:
                black = np.append(black, recalls.hidden[run] > 0)
            _curves(axes["p"], axes["f"], times[run, used], trace.turns[run, used], black)


def _picture(axes: Axes, title: str, pixels: np.ndarray) -> None:
    axes.imshow(pixels, cmap="binary", vmin=-1, vmax=1, interpolation="nearest")
    axes.set(xticks=[], yticks=[], ylabel=title, aspect="equal" if len(pixels) > 1 else "auto")
    axes.spines[:].set(visible=True, color=GREY)


def _from_black(turns: Floats, answer: np.ndarray) -> Floats:
    """Turns from the phase that means black, which follows the network's common drift.

    Doubling the phases folds black and white together, so that their mean gives the axis. Which
    end of it is black is settled by the answer.
    """
    relative = turns - (turns - turns[0]).mean(axis=1, keepdims=True)
    axis = np.unwrap(np.angle(np.exp(4j * np.pi * relative).mean(axis=1))) / (4 * np.pi)
    relative = relative - axis[:, None]
    return relative + 0.5 * (np.cos(2 * np.pi * relative[-1]) @ answer < 0)


def _curves(phase: Axes, frequency: Axes, times: Floats, turns: Floats, black: np.ndarray) -> None:
    shown = slice(None, None, -(-len(black) // MAX_LINES))
    degrees = (_from_black(turns, 2.0 * black - 1)[:, shown] * 360 + 90) % 360 - 90
    degrees[1:][abs(np.diff(degrees, axis=0)) > 180] = np.nan  # No line across the wrap.
    # The detector's pulses come once a period, so frequency is the mean over the last period.
    before = np.searchsorted(times, times[1:] - 1 - 1e-9).clip(max=np.arange(len(times) - 1))
    rates = (turns[1:] - turns[before])[:, shown] / (times[1:] - times[before])[:, None]
    colours = np.where(black[shown], COLOURS[0], COLOURS[4]).tolist()
    for axes, at, values in ((phase, times, degrees), (frequency, times[1:], rates)):
        lines = [np.column_stack([at, column]) for column in values.T]
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.9, alpha=0.6))
        axes.autoscale_view()
        axes.set(xlabel="time, periods", xlim=(0, times[-1]))
    phase.set(ylabel="phase, degrees", ylim=(-90, 270), yticks=range(-90, 271, 90))
    frequency.set(ylabel="frequency, mean of a period")
    for colour, label in ((COLOURS[0], "ends black"), (COLOURS[4], "ends white")):
        frequency.plot([], [], color=colour, label=label)
    frequency.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0)


def _animate(path: FilePath, recalls: Recalls, turns: Floats, shape: Shape) -> None:
    """Each pixel's grey is the cosine of its phase. Runs stand side by side, eight to a row."""
    samples = np.unique(np.linspace(0, turns.shape[1] - 1, MAX_FRAMES).round().astype(int))
    columns = min(8, len(recalls))
    rows = -(-len(recalls) // columns)
    height, width = shape[0] + 1, shape[1] + 1
    sheet = np.full((len(samples), rows * height + 1, columns * width + 1), 200, np.uint8)
    for run, answer in enumerate(recalls.runs.patterns):
        greys = 127.5 * (1 - np.cos(2 * np.pi * _from_black(turns[run], answer)[samples]))
        top, left = run // columns * height + 1, run % columns * width + 1
        sheet[:, top : top + shape[0], left : left + shape[1]] = greys.round().reshape(-1, *shape)
    zoom = max(1, min(240 // height, 960 // sheet.shape[2]))
    first, *rest = (Image.fromarray(frame.repeat(zoom, 0).repeat(zoom, 1)) for frame in sheet)
    milliseconds = [100] * len(sheet)
    milliseconds[0] = milliseconds[-1] = 1200
    with replacing(path) as scratch:
        first.save(scratch, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)

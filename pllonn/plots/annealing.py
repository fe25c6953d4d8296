"""The best value against time, through an anneal."""

import numpy as np

from pllonn.optimise.solve import Solution
from pllonn.plots.style import COLOURS, GREY, figure
from pllonn.types import FilePath


def plot_history(solution: Solution, path: FilePath, *, quantity: str, title: str = "") -> None:
    """Draw the best and the median run of a traced solution, and the band that holds all."""
    times, history = solution.search.times, solution.history
    if times is None or history is None:
        raise ValueError("this solution has no history: solve with trace=True")
    rising = history[:, -1].mean() >= history[:, 0].mean()
    low, median, high = np.percentile(history, (0, 50, 100), axis=0)
    best = high if rising else low
    with figure(path, width=7, height=3.4) as drawing:
        axes = drawing.subplots()
        axes.fill_between(
            times, low, high, step="post", color=COLOURS[0], alpha=0.15, lw=0, label="all runs"
        )
        axes.step(times, median, where="post", color=GREY, label="median run")
        axes.step(times, best, where="post", label=f"best of {len(history)}: {best[-1]:.10g}")
        # The first leap from a random state would flatten all that follows.
        early = (low if rising else high)[len(times) // 20]
        if margin := (best[-1] - early) / 20:
            axes.set_ylim(*sorted((early - margin, best[-1] + margin)))
        rounded = " (by the rounded weights)" if solution.search.rounding else ""
        axes.set(xlabel="Time (periods)", ylabel=f"Best {quantity} so far{rounded}", title=title)
        axes.set_xlim(0, times[-1])
        axes.legend(loc="lower right" if rising else "upper right")

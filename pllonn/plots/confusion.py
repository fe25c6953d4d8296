"""Which answer each class was given."""

import numpy as np
from matplotlib.colors import PowerNorm

from pllonn.memory.evaluation import Evaluation
from pllonn.plots.style import figure
from pllonn.types import FilePath

MOST_NAMED, MOST_COUNTED = 100, 32
_NAME_LENGTH = 20


def plot_confusion(path: FilePath, evaluation: Evaluation) -> None:
    """A cell's shade is its share of its row, on a scale that shows rare mistakes too."""
    counts = evaluation.confusion_matrix()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    side = np.clip(2 + 0.35 * max(counts.shape), 4.5, 14)
    with figure(path, width=side, height=side) as drawing:
        axes = drawing.subplots()
        axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.4, 0, 1), interpolation="nearest")
        axes.grid(False)
        axes.set(xlabel="answer", ylabel="right answer", title=f"{evaluation.score} % right")
        answers = (*evaluation.network.names, "none")
        for axis, names in ((axes.xaxis, answers), (axes.yaxis, evaluation.classes)):
            if len(names) <= MOST_NAMED:
                axis.set_ticks(range(len(names)), [name[:_NAME_LENGTH] for name in names])
        if max(map(len, answers)) > len("none"):
            axes.tick_params("x", labelrotation=90)
        if max(counts.shape) <= MOST_COUNTED:
            for row, column in np.argwhere(counts):
                colour = "white" if shares[row, column] > 0.3 else "black"
                text = str(counts[row, column])
                axes.text(column, row, text, color=colour, ha="center", va="center", fontsize=8)

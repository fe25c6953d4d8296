"""Accuracy, time and memory of `pllonn filter` and `pllonn match`, beside numpy and scipy.

Every figure is of a whole process, start-up included.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from pllonn.files.signals import Layout, Piece, write_signal
from pllonn.files.table_output import markdown_table
from pllonn.scripts.benchmarks.support.processes import cost_of

RATE = 48000
# File, channels, frames, options.
FILTERS = (
    ("in.wav", 8, 100, ""),
    ("in.wav", 8, RATE, ""),
    ("in.wav", 8, 10 * RATE, ""),
    ("in.csv", 8, RATE, ""),
    ("in.csv", 8, 10 * RATE, ""),
    ("in.wav", 2, RATE, ""),
    ("in.wav", 64, RATE // 10, ""),
    ("in.wav", 8, RATE, "--weights 1,1,1,1,1,1,1,1"),
    ("in.wav", 8, RATE // 10, "--detector multiplier"),
    ("in.wav", 8, RATE // 10, "--engine rtl"),
)
# Samples of the signal and of the template.
SEARCHES = ((10_000, 8), (100_000, 8), (10_000, 64), (100_000, 64), (100_000, 640))

PLLONN = "from pllonn.scripts.cli import main; main()"
PRODUCT = """
import sys, numpy as np, soundfile
from pllonn.orthogonal.algebra import default_weights, spectrum
sound = sys.argv[1].endswith(".wav")
x = soundfile.read(sys.argv[1])[0] if sound else np.loadtxt(sys.argv[1], delimiter=",")
y = spectrum(default_weights(x.shape[1]), x)
soundfile.write("out.wav", y, 48000, "FLOAT") if sound else np.savetxt("out.csv", y, "%.7g", ",")
print("null")
"""
CORRELATION = """
import numpy as np
from scipy.signal import correlate, find_peaks
x, t = np.loadtxt("in.csv"), np.loadtxt("template.csv")
t, ones = t - t.mean(), np.ones(len(t))
energies = correlate(x * x, ones, "valid") - correlate(x, ones, "valid") ** 2 / len(t)
scores = correlate(x, t, "valid") / np.sqrt(energies * (t @ t))
find_peaks(scores, height=0.95, distance=len(t) / 2)
np.save("scores.npy", scores)
print("null")
"""


def plucked_strings(channels: int, frames: int) -> Iterator[Piece]:
    """A decaying harmonic note in each channel, over faint noise."""
    rng = np.random.default_rng(0)
    pitches = rng.uniform(80, 900, channels)
    # In short pieces, since a child's peak memory is never reported below its parent's.
    for first in range(0, frames, 1000):
        seconds = np.arange(first, min(first + 1000, frames))[:, None] / RATE
        notes = sum(np.sin(2 * np.pi * n * pitches * seconds) / n for n in range(1, 8))
        noise = rng.normal(0, 1e-3, (len(seconds), channels))
        yield Piece(0.4 * notes * np.exp(-8 * (seconds % 0.5)) + noise)


def measure(folder: Path, program: str, *words: str) -> tuple[Any, list[str]]:
    """The JSON that a Python program prints, and its CPU seconds and peak megabytes."""
    cost = cost_of("python", "-c", program, *words, cwd=folder)
    return json.loads(cost.printed), [f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}"]


def filter_rows(folder: Path) -> Iterator[list[object]]:
    for name, channels, frames, options in FILTERS:
        source, kind = folder / name, name.removeprefix("in.")
        write_signal(source, Layout(channels, frames, rate=RATE), plucked_strings(channels, frames))
        words = ["filter", name, "-o", f"out.{kind}", "--json", *options.split()]
        if "rtl" in words:
            measure(folder, PLLONN, *words)  # Compiles the core, if it has to be.
        report, cost = measure(folder, PLLONN, *words)
        case = [f"{frames:,} × {channels}, {kind.upper()}", options, report["ticks_per_frame"]]
        yield [*case, f"{report['snr_db']:.1f}", *cost, *measure(folder, PRODUCT, name)[1]]


def search_rows(folder: Path) -> Iterator[list[object]]:
    for samples, length in SEARCHES:
        write_signal(folder / "in.csv", Layout(1, samples), plucked_strings(1, samples))
        np.savetxt(folder / "template.csv", next(plucked_strings(1, 300 + length)).samples[300:])
        report, cost = measure(folder, PLLONN, "match", "in.csv", "template.csv", "--json")
        peer = measure(folder, CORRELATION)[1]
        exact, found = np.load(folder / "scores.npy"), report["matches"]
        error = max(abs(match["score"] - exact[match["sample"] - 1]) for match in found)
        yield [f"{samples:,}", length, len(found), f"{error:.4f}", *cost, *peer]


@click.command(help=__doc__)
def main() -> None:
    costs = ["CPU s", "MB", "Peer's CPU s", "Peer's MB"]
    with TemporaryDirectory() as folder:
        header = ["Frames × channels", "Options", "Ticks a frame", "SNR (dB)", *costs]
        click.echo(markdown_table(header, filter_rows(Path(folder))) + "\n")
        header = ["Samples", "Template", "Matches", "Largest score error", *costs]
        click.echo(markdown_table(header, search_rows(Path(folder))))


if __name__ == "__main__":
    main()

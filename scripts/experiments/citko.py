"""What Citko and Sienko (2014) claim for PLL networks: FM reception, lock and memory."""

from typing import Any, cast

import numpy as np

from pllonn.errors import InputError
from pllonn.files.table_output import write_csv
from pllonn.memory.intervals import wilson_interval
from pllonn.orthogonal.algebra import default_weights, loop_matrix, spectrum
from pllonn.orthogonal.design import FilterDesign
from pllonn.orthogonal.program import FilterEngine, FilterProgram, Readings, Stage
from pllonn.plots import orthogonal as plots
from pllonn.scripts.experiments import Bench
from pllonn.types import Floats

CHANNELS = 8
DAMPED, WALSH = default_weights(CHANNELS), np.ones(CHANNELS)
ANALYSER = np.array([3.0, -1, 1, 0, -2, 1, 1, -1])
VECTOR = np.array([800, -600, 400, 200, -900, 500, 0, -300]) / 2047


def _design(bench: Bench, blocks: int) -> FilterDesign:
    return cast(FilterEngine, bench.engine).design_for(CHANNELS, blocks)


def _run(
    bench: Bench, weights: Floats, inputs: Floats, stages: list[Stage], **options: Any
) -> tuple[Floats, Readings]:
    """Mean outputs, (runs, stages, blocks, channels). They and the inputs are in full scales.

    A weight of 4 would be the largest that the core holds: 0.0245 radians a tick for each 1.
    """
    design = _design(bench, len(weights))
    unit, full_scale = 1 << design.weight_bits - 3, design.detection.full_scale
    if design.detector != "table" or (weights * unit % 1).any():
        raise InputError("this experiment needs the table detector and weights of 4 bits or more")
    deviations = np.rint(inputs * unit * full_scale).astype(np.int64)
    program = FilterProgram(
        design, (weights * unit).astype(np.int64), deviations, tuple(stages), **options
    )
    readings = cast(FilterEngine, bench.engine).execute(program)
    windows = np.array([stage.window for stage in stages])[:, None, None]
    return readings.sums / windows / full_scale, readings


def fm(bench: Bench) -> dict[str, Any]:
    """Eight carriers, each modulated by its own tone, are read from the oscillators' controls."""
    rng, window, skipped = np.random.default_rng(bench.seed), 16, 16
    shortest = np.array([100, 300, 1000, 3000, 10000])
    ticks = window * np.arange(skipped + 1280)
    periods = shortest[:, None, None] * np.linspace(1, 2, CHANNELS)
    # At this depth no output can pass half of full scale.
    depth = 0.5 * (DAMPED @ DAMPED) / DAMPED.sum()
    sent = np.sin(2 * np.pi * (ticks[:, None] / periods + rng.random(CHANNELS)))
    outputs, readings = _run(bench, DAMPED[None], depth * sent, [Stage(0, window)] * len(ticks))
    received = outputs[:, :, 0] @ loop_matrix(DAMPED).T / depth
    noise = np.square(received - sent)[:, skipped:].mean(axis=(1, 2))
    snr = 10 * np.log10(np.square(sent[:, skipped:]).mean(axis=(1, 2)) / noise)

    shown = 2
    names = [f"{kind} {i + 1}" for kind in ("sent", "received") for i in range(CHANNELS)]
    rows = np.c_[ticks, sent[shown], received[shown]].round(5).tolist()
    write_csv(bench.path(".csv"), ["tick", *names], rows)
    plots.plot_fm(bench.path(".png"), ticks, sent[shown], received[shown], shortest, snr)
    return {
        "shortest_period_ticks": shortest,
        "snr_db": snr.round(1),
        "locked": bool(readings.locked[:, 2 * skipped + 1 :].all()),
    }


def hold_range(bench: Bench) -> dict[str, Any]:
    """The share of runs that lock, against the largest output that lock would take."""
    rng, trials = np.random.default_rng(bench.seed), bench.trials or 100
    peaks = np.r_[np.arange(2, 10) / 10, 0.95, 1.05, 1.1]
    directions = rng.uniform(-1, 1, (trials, CHANNELS))
    directions /= np.abs(directions).max(axis=1, keepdims=True)
    wanted = (peaks[:, None, None] * directions).reshape(-1, 1, CHANNELS)
    # One tick of a huge input throws every phase error to a random place.
    half_turn = 0.499 * 2 ** (_design(bench, 1).detection.headroom + 3)
    jolts = rng.uniform(-1, 1, wanted.shape) * half_turn / _design(bench, 1).detection.full_scale
    ramp, watch = np.linspace(0, 1, 33)[1:, None], Stage(4095, 1)

    counts = {}
    # Lightly damped weights need a lower gain.
    for name, weights in (("w0 = 3", DAMPED), ("w0 = 1", WALSH / 2)):
        inputs = wanted @ loop_matrix(weights).T
        starts = {
            "hold": (ramp * inputs, [Stage(31, 1)] * (len(ramp) - 1) + [watch]),
            "capture": (np.concatenate([jolts, inputs], axis=1), [Stage(0, 1), watch]),
        }
        for start, (steps, stages) in starts.items():
            _, readings = _run(bench, weights[None], steps, stages, lock_ticks=2048)
            counts[f"{start}, {name}"] = readings.locked[:, -1].reshape(-1, trials).sum(axis=1)
            bench.progress(1 / 4)
    rows = [
        [name, peak, count, trials, *wilson_interval(count, trials)]
        for name, locked in counts.items()
        for peak, count in zip(peaks.tolist(), locked.tolist(), strict=True)
    ]
    write_csv(bench.path(".csv"), ["case", "largest output", "locked", "runs", "low", "high"], rows)
    plots.plot_lock_ranges(bench.path(".png"), peaks, counts, trials)
    return {"largest_output": peaks, "runs": trials, "locked": counts}


def ring(bench: Bench) -> dict[str, Any]:
    """Load a vector, close the ring and silence the input, in rings of several lengths."""
    step, switch = 4, 512
    ticks = np.arange(0, 3 * switch, step)
    stages = [Stage(step - 1, 1, hold=bool(tick >= switch)) for tick in ticks]
    loaded = loop_matrix(DAMPED) @ VECTOR
    inputs = np.outer(ticks < switch, loaded)[None]

    def outputs(length: int, listeners: int = 0, **options: Any) -> Floats:
        weights = np.array([DAMPED] * length + [ANALYSER] * listeners)
        return _run(bench, weights, inputs, stages, ring=length, **options)[0][0]

    traces = {}
    # Longest first, so that one compiled core serves them all.
    for length in (8, 6, 4, 3):
        try:
            _design(bench, length)
        except InputError as error:
            bench.notes.append(f"left out the ring of {length}: {error}")
        else:
            traces[f"{length} blocks"] = outputs(length)[:, -1]
        bench.progress(1 / 5)
    traces["2 blocks, no quarter turn"] = outputs(2, straight_links=True)[:, -1]
    _, traces["2 blocks"], heard = outputs(2, listeners=1).swapaxes(0, 1)
    errors = {name: np.abs(traces[name] - VECTOR).max(axis=1) for name in sorted(traces)}

    names = [f"{kind} {i + 1}" for kind in ("ring", "listener") for i in range(CHANNELS)]
    rows = np.column_stack([ticks, traces["2 blocks"], heard, *errors.values()]).round(5).tolist()
    write_csv(bench.path(".csv"), ["tick", *names, *(f"error, {name}" for name in errors)], rows)
    exact = spectrum(ANALYSER, loaded)
    plots.plot_ring(
        bench.path(".png"), ticks, switch, (traces["2 blocks"], VECTOR), (heard, exact), errors
    )
    return {
        "final_error": {name: error[-1] for name, error in errors.items()},
        "listener_error": np.abs(heard[-128:].mean(axis=0) - exact).max(),
    }

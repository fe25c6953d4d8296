"""Running a network from pictures, and reading pictures or classes from its neurons."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pllonn.engines import EngineChoice, open_engine
from pllonn.memory.recalls import Recalls
from pllonn.memory.starts import needs_two_jobs, start, upright
from pllonn.runs.readout import nearer_polarity
from pllonn.runs.results import Runs, Trace
from pllonn.runs.running import checked_phases, run
from pllonn.settings import Settings
from pllonn.types import Progress, Spins, no_progress
from pllonn.wire_delays import WireDelays

if TYPE_CHECKING:
    from pllonn.network import Network


def recall(
    network: "Network",
    probes: Spins,
    settings: Settings,
    engine: EngineChoice,
    phases: ArrayLike | None,
    progress: Progress | None,
    **options: Any,
) -> Recalls:
    """From probes in which 0 is an unknown pixel. ``options`` are those of ``run``."""
    hidden, pixels, report = network.hidden, network.pixels, progress or no_progress
    given, probes = probes, upright(network, probes)
    apart = needs_two_jobs(network, probes, settings)
    degrees = checked_phases(phases, given) if hidden or apart else None
    inverted = (probes != given).any(axis=1)

    def run_rows(rows: np.ndarray | slice, opened: EngineChoice) -> Runs:
        begun, own = start(network, probes[rows], settings), phases
        if degrees is not None:
            turned = degrees[rows] + 180 * inverted[rows, None]
            own = np.hstack([turned, 180 * (begun.spins[:, pixels:] < 0)])
        share = len(begun.spins) / len(probes)
        return run(
            network.weights,
            begun.spins,
            settings,
            engine=opened,
            weight_bits=network.weight_bits,
            phases=own,
            held=begun.held,
            release=begun.release,
            progress=lambda done: report(done * share),
            **options,
        )

    if apart:
        whole = probes.all(axis=1)
        groups = np.flatnonzero(whole), np.flatnonzero(~whole)
        with open_engine(engine) as opened:
            parts = [run_rows(rows, opened) for rows in groups]
        runs = _joined(parts, np.argsort(np.concatenate(groups)))
    else:
        runs = run_rows(slice(None), engine)
    runs = replace(runs, notes=runs.notes + wiring_notes(network, settings))
    if hidden is None:
        return Recalls(network, probes, runs)
    if inverted.any():
        note = "probes that are negatives of the classifier's examples were inverted"
        runs = replace(runs, notes=(*runs.notes, note))
    states = nearer_polarity(runs.patterns > 0, probes > 0, probes != 0)
    return Recalls(network, probes, replace(runs, patterns=states[:, :pixels]), states[:, pixels:])


def wiring_notes(network: "Network", settings: Settings) -> tuple[str, ...]:
    if network.feedback is None or _on_its_own_wires(network, settings):
        return ()
    return ("these weights were trained for other wires than those of the delays given",)


def _on_its_own_wires(network: "Network", settings: Settings) -> bool:
    own, given = network.delay, settings.delay
    if own == given or not (isinstance(own, WireDelays) and isinstance(given, WireDelays)):
        return own == given
    wires = network.weights.nonzero()
    return np.allclose(own.at(*wires), given.fitted(network.weights).at(*wires))


def _joined(parts: list[Runs], order: np.ndarray) -> Runs:
    arrays: dict[str, Any] = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])[order]
        for field in fields(Runs)
        if isinstance(getattr(parts[0], field.name), np.ndarray)
    }
    if traces := [part.trace for part in parts if part.trace]:
        periods = max((trace.periods for trace in traces), key=lambda times: times[-1])
        turns = [trace.turns.take(np.arange(len(periods)), axis=1, mode="clip") for trace in traces]
        arrays["trace"] = Trace(periods, np.concatenate(turns)[order], None)
    return replace(parts[0], **arrays)

"""A ``Program`` of integers for a core, and planning one from physical settings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pllonn.design import (
    RELEASE_BITS,
    Block,
    Design,
)
from pllonn.errors import InputError, require_within
from pllonn.program.draws import Range, drawn_trims, run_seeds
from pllonn.program.fit import require_fit
from pllonn.program.register_values import registers_for
from pllonn.program.wiring import (
    Wiring,
    nearest,
    tap_delay,
    wiring_for,
)
from pllonn.registers import Mode, WireMode
from pllonn.settings import PerNeuron, Settings, Spread, extremes
from pllonn.state import TRIM_PHASE_BITS, oscillator_trims
from pllonn.types import Floats, Integers, Weights

__all__ = ["Program", "padded_weights", "plan", "registers_for"]


@dataclass(frozen=True)
class Program:
    """A batch of runs, as the values that a core is given.

    Attributes:
        registers: The value of each read-write register but ``seed``, the same for every run.
        probes: (runs, neurons) True for black.
        seeds: (runs,)
        trims: (runs, neurons) for each of ``trim_fields`` that the runs depend on.
        stops: Rising ticks at which to record; the last is ``tick_limit``.
        record_state: Record phases at each stop, and integrators at the last.
        held: (runs, neurons) True for the neurons that keep still, if the mode is HOLD.
        wire_delays: Ticks by which each stored entry of ``weights``, which is then a CSR array,
            is late. The sum then passes the neuron's tap.
    """

    design: Design
    weights: Weights
    registers: dict[str, int]
    probes: NDArray[np.bool_]
    seeds: NDArray[np.uint32]
    trims: dict[str, Integers]
    stops: tuple[int, ...]
    record_state: bool
    held: NDArray[np.bool_] | None = None
    wire_delays: Integers | None = None

    @property
    def mode(self) -> Mode:
        return Mode(self.registers["mode"])

    @property
    def anneals(self) -> bool:
        """Whether runs are scored and may restart: with dither, or in the phase domain."""
        return bool(self.mode & (Mode.ANNEAL | Mode.PHASE_DOMAIN))


def plan(
    weights: Weights | Wiring,
    probes: ArrayLike,
    settings: Settings,
    design: Design,
    phases: ArrayLike | None = None,
    *,
    held: ArrayLike | None = None,
    release: float | None = None,
) -> Program:
    """Plan runs from ±1 probes, or from initial phases in degrees, that record at their end.

    Neurons that are ``held`` keep still for ``release`` periods or, without it, for ever.
    Refuses whatever the design cannot do.
    """
    wiring, spins = wiring_for(weights, settings), np.atleast_2d(probes)
    if spins.shape[1:] != (neurons := wiring.weights.shape[0],):
        raise InputError(f"probes of shape {spins.shape} do not fit {neurons} neurons")
    pixels = spins > 0
    require_fit(wiring, settings, design, own_phases=phases is not None)
    registers = registers_for(settings, design, wiring.weights)
    if wiring.delays is not None:
        registers["wire_mode"] |= int(WireMode.UNEVEN)
    if wiring.feedback is not None:
        registers["wire_mode"] |= int(WireMode.OWN_FEEDBACK)
    if phases is not None:
        registers["mode"] |= Mode.OWN_PHASES
    if held is None and settings.correction_used == "stored":
        # Such weights count on every wire's phase, so the wires must first fill with the probe.
        held, release = True, (wiring.longest + design.lag) / settings.ticks
    if held is not None:
        registers["mode"] |= Mode.HOLD
    if held is not None and release is not None:
        latest = (2**RELEASE_BITS - 1) / settings.ticks
        require_within("the release, in periods,", release, 1 / settings.ticks, latest)
        registers["release"] = round(release * settings.ticks)
    nominal = registers["nominal"]
    given = _given_trims(settings, nominal, neurons)
    drawn = given | drawn_trims(settings.seed, len(pixels), neurons, trim_ranges(settings, nominal))
    black = registers["start_phase"] / 2**design.phase_bits
    turns = np.asarray(0.0) if phases is None else np.asarray(phases) / 360 + black
    trims = {
        "phase": nearest(turns % 1 * 2**TRIM_PHASE_BITS) % 2**TRIM_PHASE_BITS,
        "detune": drawn["detune"],
        "delay": drawn["delay"] + wiring.shared,
        "feedback": np.zeros(1, np.int64) if wiring.feedback is None else wiring.feedback,
    }
    highest = nearest(extremes(settings.detune)[1] * nominal)
    if design.has(Block.TRIMS) and highest >= 1 << design.phase_bits - 5:
        raise InputError(f"this much detuning needs more than {settings.ticks} ticks")
    return Program(
        design=design,
        weights=wiring.weights,
        wire_delays=wiring.delays,
        registers=registers,
        probes=pixels,
        seeds=run_seeds(settings.seed, *pixels.shape),
        trims={
            name: np.broadcast_to(trims[name], pixels.shape) for name in oscillator_trims(design)
        },
        stops=(registers["tick_limit"],),
        record_state=True,
        held=None if held is None else np.broadcast_to(np.asarray(held, bool), pixels.shape),
    )


def padded_weights(program: Program) -> NDArray[np.int16]:
    """The weights as a dense matrix of the core's size, with zeros for its spare neurons."""
    weights = program.weights
    dense = weights if isinstance(weights, np.ndarray) else weights.toarray()
    return np.pad(dense.astype(np.int16), (0, program.design.neurons - len(dense)))


def trim_ranges(settings: Settings, nominal: int) -> dict[str, Range]:
    """Of the trims that each run draws afresh."""
    return {
        name: Range.between(*scale(np.array(extremes(value))))
        for name, (value, scale) in _trim_settings(settings, nominal).items()
        if isinstance(value, Spread)
    }


def _given_trims(settings: Settings, nominal: int, neurons: int) -> dict[str, Integers]:
    trims = {}
    for name, (value, scale) in _trim_settings(settings, nominal).items():
        if isinstance(value, tuple) and len(value) != neurons:
            what = "delays" if name == "delay" else "detunings"
            raise InputError(f"{len(value)} {what} were given for {neurons} neurons")
        if not isinstance(value, Spread):
            trims[name] = nearest(scale(np.asarray(value, dtype=float)))
    return trims


def _trim_settings(
    settings: Settings, nominal: int
) -> dict[str, tuple[PerNeuron, Callable[[Floats], Floats]]]:
    """Each trim's setting, and what turns that into ticks or steps."""
    return {
        "delay": (tap_delay(settings), lambda degrees: degrees * settings.ticks / 360),
        "detune": (settings.detune, lambda shares: shares * nominal),
    }

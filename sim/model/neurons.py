"""A batch of PLL networks in numpy: the gateware's twin, integer for integer."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from pllonn.design import LOCK_LAG, NEURON_STRIDE, RATE_BITS, SCORE_LAG, SECTOR_BITS, Block
from pllonn.program import Program
from pllonn.registers import Mode, WireMode
from pllonn.sim.model import blocks
from pllonn.sim.model.blocks import DelayLine, Gains, Numbers, Pfd, Twins
from pllonn.sim.model.synapses import Synapses
from pllonn.sim.model.wires import DelayedSums, crossings
from pllonn.state import TRIM_PHASE_BITS, state_fields
from pllonn.types import Bits, Integers


class Neurons:
    """Some of a program's runs, stepped together. Arrays are (runs, neurons).

    Delay lines are only as long as the delays need, unless ``whole_state`` is set.
    """

    def __init__(
        self,
        program: Program,
        synapses: Synapses,
        runs: Integers,
        seeds: NDArray[np.uint32],
        twins: Twins,
        *,
        whole_state: bool = False,
    ) -> None:
        design, registers, mode = program.design, program.registers, program.mode
        self._design, self._registers = design, registers
        self._synapses, self._twins = synapses, twins
        self._gains = Gains(registers["kp"], registers["ki"], design.integrator_bits)
        self._multiplies = design.has(Block.MULTIPLIER)
        self._textbook, self._both_edges = Mode.TEXTBOOK in mode, Mode.BOTH_EDGES in mode
        self._samples, self._anneals = Mode.SAMPLED in mode, Mode.ANNEAL in mode
        self._half = 1 << design.phase_bits - 1
        self._dtype = np.int32 if design.phase_bits + design.turn_bits <= 32 else np.int64

        shape = (len(runs), program.probes.shape[1])
        trims = {name: values[runs] for name, values in program.trims.items()}
        salts = np.arange(shape[1], dtype=np.uint32) * np.uint32(NEURON_STRIDE)
        self.noise = blocks.xorshift(seeds[:, np.newaxis] + salts | 1)
        if Mode.OWN_PHASES in mode:
            phase = trims["phase"] << design.phase_bits - TRIM_PHASE_BITS
        else:
            black = self.noise >> 31 == 1 if self._anneals else program.probes[runs]
            phase = np.where(black, registers["start_phase"], registers["start_phase"] ^ self._half)
        self.ticks = 0
        self.phase: Numbers = phase.astype(self._dtype)
        self.integrator = np.zeros(shape, self._dtype)
        self.product = np.zeros(shape, self._dtype)
        self.dither = np.zeros(shape, synapses.dtype)
        self.dither_negative = np.zeros(shape, bool)
        self._detune = trims.get("detune", np.zeros(shape)).astype(self._dtype)
        self._free = None if program.held is None else ~program.held[runs]
        self._detuned = bool(self._detune.any())
        self._amplitude, self._geometric = registers["dither"], Mode.GEOMETRIC in mode

        output = self.sampled = self._output()
        self.pfd = Pfd(np.zeros(shape, bool), np.zeros(shape, bool), output, output)
        # outputs[k] is the output of k ticks ago.
        self.outputs = deque([output] * (design.lag + SCORE_LAG + 1), design.lag + SCORE_LAG + 1)
        self._sectors = deque([self._sector()] * design.lag, design.lag)
        self.levels = synapses.levels(synapses.spins(output))[np.newaxis]
        self._build_wires(program, trims, whole_state)
        self._build_delay_lines(trims.get("delay", np.zeros(shape, int)), mode, whole_state)

    def _build_wires(self, program: Program, trims: dict[str, Integers], whole_state: bool) -> None:
        """A neuron's ``crossing`` is how late its sum is expected to be."""
        design, output = self._design, self.outputs[0]
        mode = WireMode(self._registers.get("wire_mode", 0))
        self.crossing = trims.get("feedback", np.zeros(output.shape, np.int64))
        if Mode.CALIBRATED in program.mode and WireMode.OWN_FEEDBACK not in mode:
            self.crossing = self.crossing + crossings(program)
        self.doubt, self._wires = np.zeros(output.shape, np.int8), None
        if program.wire_delays is not None:
            self._wires = DelayedSums(program.weights, program.wire_delays, output)
            self._own_line = DelayLine(output, int(self.crossing.max()) + 1)
            self._own_line.set_delays(self.crossing)
        if whole_state:
            length = max(len(self.outputs), design.lag + design.tap_depth)
            self.outputs = deque([output] * length, length)

    def _build_delay_lines(self, delays: Integers, mode: Mode, whole_state: bool) -> None:
        depth = self._design.tap_depth if whole_state else int(delays.max()) + 1
        if Mode.CALIBRATED in mode:
            self.match = _calibrate(delays, depth)
        else:
            self.match = np.full_like(delays, self._registers["match"])
        self.match += self.crossing
        self.tap = DelayLine(self.product if self._multiplies else self.outputs[0], depth)
        self.tap.set_delays(delays)
        late = self._design.lag - 1
        self.feedback_line = DelayLine(self._local(), late + max(depth, int(self.match.max()) + 1))
        self.feedback_line.set_delays(self.match + late)

    def step(self) -> Bits:
        """Make one tick. Gives, for each neuron, whether its comparator opposes its output."""
        total, verdict, opposed = self._hear_wires(self._wires) if self._wires else self._hear()
        feedback = self.feedback_line.push(self._local())
        if self._multiplies:
            error = self.product
            total = self.tap.push(total.astype(self._dtype))
            self.product = np.where(feedback, total, -total)
        else:
            error = (self.pfd.up.view(np.int8) - self.pfd.down.view(np.int8)).astype(self._dtype)
            self._detect(self.tap.push(verdict), feedback)
        if self._free is not None:
            opposed = self._hold(self._free, opposed)
        self._oscillate(error)
        self._stir()
        self.ticks += 1
        return opposed

    def _hear(self) -> tuple[Numbers, Bits, Bits]:
        """The sums, if a multiplier needs them; the comparators' verdicts; and which oppose."""
        lag = self._design.lag
        if self.ticks % lag == 0:
            self._sum()
        level = self.levels[self.ticks % lag]
        verdict = level > self.dither if self._anneals else level > 0
        total = (level - self.spins[self.ticks % lag]) / 2 if self._multiplies else level
        return total, verdict, verdict != self.outputs[lag - 1]

    def _hear_wires(self, wires: DelayedSums) -> tuple[Numbers, Bits, Bits]:
        """Likewise for uneven wires, whose sums may disagree for a while but edges are restless."""
        own, before = self.outputs[self._design.lag - 1], self.outputs[self._design.lag]
        total, expected = wires.push(own), self._own_line.push(own)
        verdict = (total > 0) | (total == 0) & expected
        differs, tired = verdict != expected, self.doubt >= self._registers["quiet_ticks"] // 2
        self.doubt = (self.doubt + ~tired) * differs
        return total, verdict, differs & tired | (own != before)

    def _hold(self, free: Bits, opposed: Bits) -> Bits:
        """Silence the held neurons' detectors. No run is quiet while a release is to come."""
        release = self._registers["release"]
        if 0 < release <= self.ticks:
            self._free = None
            return opposed
        self.pfd = self.pfd._replace(up=self.pfd.up & free, down=self.pfd.down & free)
        if self._multiplies:
            self.product *= free
        return np.ones_like(opposed) if release else opposed & free

    def _sum(self) -> None:
        """The next ``lag`` ticks' sums, which depend only on outputs that are already known."""
        outputs = np.array(list(self.outputs)[self._design.lag :: -1])
        if self._anneals or self._multiplies:
            self.spins = self._synapses.spins(outputs[1:])
            self.levels = self._synapses.levels(self.spins)
        else:
            self.levels = self._synapses.levels_after(self.levels[-1], outputs)

    def _detect(self, reference: Bits, feedback: Bits) -> None:
        if self._samples:
            # The fast clock is as late as the sums, less the flop's own tick.
            self._sectors.appendleft(self._sector())
            fast_clock = (self._sectors[-1] != self._sectors[-2])[:, np.newaxis]
            reference, self.sampled = self.sampled, np.where(fast_clock, reference, self.sampled)
        modes = self._textbook, self._both_edges
        self.pfd = self._twins.detector(self.pfd, reference, feedback, *modes)

    def _oscillate(self, error: Numbers) -> None:
        rate = self._registers["leak_rate"]
        leak = self.ticks > 0 and self.ticks * rate % 2**RATE_BITS < rate
        self.integrator, step = self._twins.loop_filter(self.integrator, error, leak, self._gains)
        step = step + self._registers["nominal"]
        if self._detuned:
            step += self._detune
        if jitter := self._registers["jitter"]:
            step += (self.noise >> 16 & 1).astype(self._dtype) * (2 * jitter) - jitter
        self.phase += step if step.min() >= 0 else step.clip(0, None)
        self.outputs.appendleft(self._output())

    def _stir(self) -> None:
        draws = self._anneals and self.ticks % self._registers["redraw"] == 0
        if draws:
            size = (self.noise >> 24) * (self._amplitude >> RATE_BITS) >> 8
            self.dither_negative = self.noise & 1 << 23 != 0
            # Kept as the threshold that a level, which is twice a sum, has to pass.
            self.dither = size.astype(self.dither.dtype)
            self.dither *= self._synapses.spins(self.dither_negative)
            self.dither *= 2
            self._amplitude = blocks.cool(
                self._amplitude, self._registers["cooling"], self._geometric
            )
        if draws or self._registers["jitter"]:
            self.noise = blocks.xorshift(self.noise)

    def _output(self) -> Bits:
        return self.phase & self._half == 0

    def _local(self) -> Bits:
        """What the detector compares its input with: for a multiplier, a quarter turn early."""
        if self._multiplies:
            return self.phase + self._half // 2 & self._half == 0
        return self.outputs[0]

    def _sector(self) -> Numbers:
        """Which cycle of its fast clock neuron 1 is in."""
        coarse = self.phase[:, 0] >> self._design.phase_bits - SECTOR_BITS & 2**SECTOR_BITS - 1
        return coarse * self._registers["divide"] >> SECTOR_BITS

    def answer(self) -> Bits:
        """The outputs that the lock detector has just judged."""
        return self.outputs[self._design.lag + LOCK_LAG]

    def keep(self, runs: Bits) -> None:
        """Drop the other runs. Allowed when ``ticks`` is a multiple of the lag."""
        for name in (
            *("phase", "integrator", "product", "sampled", "match", "crossing", "doubt"),
            *("noise", "dither", "dither_negative", "_detune"),
        ):
            setattr(self, name, getattr(self, name).compress(runs, axis=0))
        if self._free is not None:
            self._free = self._free.compress(runs, axis=0)
        self.pfd = Pfd(*(bits.compress(runs, axis=0) for bits in self.pfd))
        for line in (self.outputs, self._sectors):
            line.extend([values.compress(runs, axis=0) for values in line])
        self.levels = self.levels[-1:].compress(runs, axis=1)
        if self._wires:
            self._wires.keep(runs)
            self._own_line.keep(runs)
        self.tap.keep(runs)
        self.feedback_line.keep(runs)

    def read(self, name: str, runs: Bits | slice = slice(None)) -> Integers:
        """A field of ``state_fields``, as the indexed port would give it."""
        field = state_fields(self._design)[name]
        if name == "history":
            values = np.stack(list(self.outputs)[1:], axis=-1)[..., : field.length]
        elif field.length:
            values = getattr(self, name).contents(field.length)
        elif name == "dither":
            values = abs(self.dither) / 2
        else:
            values = getattr(self.pfd if name in Pfd._fields else self, name)
        whole = values[runs].astype(np.int64)
        return whole if field.signed else whole & (1 << field.bits) - 1


def _calibrate(delays: Integers, depth: int) -> Integers:
    """Send an edge down each tap, and count the ticks until it comes out."""
    tap = DelayLine(np.zeros(delays.shape, bool), depth)
    tap.set_delays(delays)
    waited = np.zeros_like(delays)
    for _ in range(depth):
        waited += ~tap.push(np.ones(delays.shape, bool))
    return waited

"""The PLL neuron, as a step function from one state to the next."""

from dataclasses import dataclass
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import LOCK_LAG, SCORE_LAG, Block, Design
from pllonn.hdl.arithmetic import add_or_subtract
from pllonn.hdl.comparator import Comparator
from pllonn.hdl.crossing import Crossing
from pllonn.hdl.delay_tap import DelayTap
from pllonn.hdl.detectors import PFD_STATE, Detector, Pfd
from pllonn.hdl.layouts import controls_layout, state_layout, trim_layout
from pllonn.hdl.loop_filter import LoopFilter, PiFilter
from pllonn.hdl.nco import Nco
from pllonn.hdl.noise import Xorshift
from pllonn.hdl.phase_correction import SamplingFlop
from pllonn.state import TRIM_PHASE_BITS


@dataclass(frozen=True)
class Slots:
    """The blocks of a neuron that a user may replace."""

    loop_filter: type[LoopFilter] = PiFilter
    detector: type[Detector] = Pfd


def beat_members(design: Design) -> dict[str, Any]:
    """The members that a lane passes straight to and from its neuron."""
    return {
        "controls": In(controls_layout(design)),
        "total": In(signed(design.delivered_bits)),
        "held": In(1),
        "black": In(1),
        "salt": In(32 if design.has(Block.JITTER | Block.DITHER) else 0),
        "next_output": Out(1),
        "own": Out(1),
        "opposed": Out(1),
        "judged": Out(1),
    }


class Neuron(wiring.Component):
    """One tick of one neuron. A lane stores the states.

    The sum passes the comparator, the delay tap and the sampling flop to the detector, whose
    other input is the neuron's own output, delayed to match. The detector's output is stored,
    and steers the NCO through the loop filter on the next tick. The output is high in the first
    half of a turn.

    Combinational, except that ``next.phase`` and ``next_output`` come a cycle late if
    ``design.pipelined``.

    Members
    -------
    state : In(state_layout(design))
    trim : In(trim_layout(design))
    controls : In(controls_layout(design))
    total : In(signed(design.delivered_bits))
        The weighted sum of the outputs of ``design.lag`` ticks ago.
    held : In(1)
        Silence the detector, so that the oscillator runs free, and never be ``opposed``.
    black : In(1)
    salt : In(32)
        The probe's pixel and the noise's seed, read when initialising.
    next : Out(state_layout(design))
    next_output : Out(1)
    own : Out(1)
        This neuron's output, as late as ``total``.
    opposed : Out(1)
        The comparator disagrees with ``own``.
    judged : Out(1)
        ``own`` of the tick on which the lock detector, or the scorer, now rules.
    """

    state: Any
    trim: Any
    controls: Any
    total: Signal
    held: Signal
    black: Signal
    salt: Signal
    next: Any
    next_output: Signal
    own: Signal
    opposed: Signal
    judged: Signal

    # The fields of the state that hold the detector's output.
    ERROR: tuple[str, ...] = ("up", "down")

    def __init__(self, design: Design, slots: Slots) -> None:
        self._design, self._slots = design, slots
        if design.delays_wires:
            self._crossing = Crossing(depth=design.tap_depth)
        state = state_layout(design)
        super().__init__(
            {"state": In(state), "trim": In(trim_layout(design)), "next": Out(state)}
            | beat_members(design)
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, state = self._design, self.state
        history = Cat(self._output(state.phase), state.history)
        late = history[design.lag - 1 :]
        m.d.comb += [self.next.history.eq(history), self.own.eq(late[0])]
        m.d.comb += self.judged.eq(late[LOCK_LAG])
        if design.has(Block.DITHER):
            with m.If(self.controls.mode.anneal):
                m.d.comb += self.judged.eq(late[SCORE_LAG])

        reference = self._heard(self._compare(m, late))
        feedback: Value = self.own
        if design.has(Block.DELAY_TAPS):
            reference, feedback = self._delay(m, reference)
        if design.has(Block.SAMPLING_FLOP):
            reference = self._sample(m, reference)
        error = self._detect(m, reference, feedback)
        start = self._start_phase(self._make_noise(m))
        phase = self._oscillate(m, error, start)

        with m.If(self.held):
            m.d.comb += [self.opposed.eq(0), *(self.next[name].eq(0) for name in self.ERROR)]
        with m.If(self.controls.initialise):
            self._initialise(m, start)
        m.d.comb += [self.next.phase.eq(phase), self.next_output.eq(self._output(phase))]
        return m

    def _output(self, phase: Value) -> Value:
        return ~phase[self._design.phase_bits - 1]

    def _local(self, phase: Value) -> Value:
        """What the detector compares its input with."""
        return self._output(phase)

    def _heard(self, verdict: Value) -> Value:
        """The detector's input, before any delay."""
        return verdict

    def _heard_before(self, output: Value) -> Value:
        """Each bit of what was heard before the run began."""
        return output

    def _compare(self, m: Module, late: Value) -> Value:
        dithers = self._design.has(Block.DITHER)
        m.submodules.comparator = comparator = Comparator(
            sum_bits=len(self.total), dither_bits=len(self.state.dither) if dithers else 0
        )
        m.d.comb += [comparator.total.eq(self.total), comparator.own.eq(self.own)]
        if dithers:
            m.d.comb += [
                comparator.dither.eq(self.state.dither),
                comparator.dither_negative.eq(self.state.dither_negative),
            ]
        m.d.comb += self.opposed.eq(comparator.verdict != self.own)
        if self._design.delays_wires:
            self._allow_for_wires(m, comparator, late)
        return comparator.verdict

    def _allow_for_wires(self, m: Module, comparator: Comparator, late: Value) -> None:
        m.submodules.crossing = crossing = self._crossing
        state, controls = self.state, self.controls
        m.d.comb += [
            *(crossing.mode.eq(controls.wire_mode), crossing.quiet_ticks.eq(controls.quiet_ticks)),
            *(crossing.calibrate.eq(controls.calibrate), crossing.negative.eq(self.total[-1])),
            *(crossing.outputs.eq(late), crossing.verdict.eq(comparator.verdict)),
            *(crossing.ticks.eq(state.crossing), self.next.crossing.eq(crossing.next_ticks)),
            *(crossing.doubt.eq(state.doubt), self.next.doubt.eq(crossing.next_doubt)),
            *(comparator.own.eq(crossing.expected), self.opposed.eq(crossing.opposed)),
        ]

    def _delay(self, m: Module, signal: Value) -> tuple[Value, Value]:
        design, state, calibrate = self._design, self.state, self.controls.calibrate
        m.submodules.tap = tap = DelayTap(depth=design.tap_depth, width=len(signal))
        m.submodules.matching = matching = DelayTap(depth=design.tap_depth, least=design.lag - 1)
        m.d.comb += [
            tap.i.eq(Mux(calibrate, self._crossing.edge if design.delays_wires else 1, signal)),
            tap.line.eq(state.tap),
            tap.delay.eq(self.trim.delay),
            self.next.tap.eq(tap.next_line),
            # Calibration sees only what comes out of the tap, never its setting.
            self.next.match.eq(state.match + (calibrate & ~tap.o[0])),
            matching.i.eq(self._local(state.phase)),
            matching.line.eq(state.feedback_line),
            matching.delay.eq(state.match),
            self.next.feedback_line.eq(matching.next_line),
        ]
        return tap.o, matching.o

    def _sample(self, m: Module, reference: Value) -> Value:
        m.submodules.sampling_flop = flop = SamplingFlop()
        m.d.comb += [
            flop.i.eq(reference),
            flop.held.eq(self.state.sampled),
            flop.fast_clock.eq(self.controls.fast_clock),
            flop.enabled.eq(self.controls.mode.sampled),
            self.next.sampled.eq(flop.next_held),
        ]
        return flop.o

    def _detect(self, m: Module, reference: Value, feedback: Value) -> Value:
        m.submodules.detector = pfd = self._slots.detector()
        mode, state = self.controls.mode, self.state
        m.d.comb += [
            pfd.reference.eq(reference),
            pfd.feedback.eq(feedback),
            pfd.textbook.eq(mode.textbook if self._design.has(Block.TEXTBOOK_PFD) else 0),
            pfd.both_edges.eq(mode.both_edges),
        ]
        for name, _ in PFD_STATE:
            m.d.comb += [pfd.state[name].eq(state[name]), self.next[name].eq(pfd.next[name])]
        return Cat(state.up | state.down, state.down).as_signed()

    def _oscillate(self, m: Module, error: Value, start: Value) -> Value:
        design, state, controls = self._design, self.state, self.controls
        m.submodules.loop_filter = loop_filter = self._slots.loop_filter(design)
        m.submodules.nco = nco = Nco(
            phase_bits=design.phase_bits,
            turn_bits=design.turn_bits,
            forward_only=True,
            pipelined=design.pipelined,
        )
        centre = controls.nominal
        if design.has(Block.JITTER):
            nominal, jitter = (Cat(value, 0).as_signed() for value in (centre, controls.jitter))
            centre = add_or_subtract(nominal, jitter, ~state.noise[16])
        if design.has(Block.TRIMS):
            centre += self.trim.detune
        m.d.comb += [
            loop_filter.integrator.eq(state.integrator),
            loop_filter.error.eq(error),
            loop_filter.kp.eq(controls.kp),
            loop_filter.ki.eq(controls.ki),
            loop_filter.leak.eq(controls.leak),
            self.next.integrator.eq(loop_filter.next_integrator),
            nco.phase.eq(Mux(controls.initialise, start, state.phase)),
            nco.hold.eq(controls.initialise),
            nco.centre.eq(centre),
            nco.control.eq(loop_filter.control),
        ]
        return nco.next_phase

    def _make_noise(self, m: Module) -> Value:
        """Step the noise and the dither. Gives the pixel to start from: random when annealing."""
        design, state, controls = self._design, self.state, self.controls
        if not design.has(Block.JITTER | Block.DITHER):
            return self.black
        m.submodules.xorshift = xorshift = Xorshift()
        m.d.comb += [
            xorshift.i.eq(Mux(controls.initialise, self.salt | 1, state.noise)),
            self.next.noise.eq(Mux(controls.initialise | controls.stir, xorshift.o, state.noise)),
        ]
        if not design.has(Block.DITHER):
            return self.black
        size = (state.noise[24:] * controls.amplitude)[8:]
        m.d.comb += [
            self.next.dither.eq(Mux(controls.draw, size, state.dither)),
            self.next.dither_negative.eq(
                Mux(controls.draw, state.noise[23], state.dither_negative)
            ),
        ]
        return Mux(controls.mode.anneal, xorshift.o[-1], self.black)

    def _start_phase(self, black: Value) -> Value:
        common = self.controls.start_phase
        phase = Cat(common[:-1], common[-1] ^ ~black)
        if self._design.has(Block.TRIMS):
            own = Cat(Const(0, len(common) - TRIM_PHASE_BITS), self.trim.phase)
            return Mux(self.controls.mode.own_phases, own, phase)
        return phase

    def _initialise(self, m: Module, phase: Value) -> None:
        """Start as if the output had always been as it is now, and every sum had agreed."""
        design, controls, output = self._design, self.controls, self._output(phase)
        fills = dict.fromkeys(("history", "reference", "feedback", "sampled"), output)
        fills["feedback_line"] = self._local(phase)
        fills["tap"] = self._heard_before(output) & ~controls.calibrate
        for name, _ in state_layout(design):
            if name in fills:
                m.d.comb += self.next[name].eq(fills[name].as_signed())
            elif name in ("match", "crossing"):
                m.d.comb += self.next[name].eq(self._first_delay(str(name)))
            elif name not in ("phase", "noise"):
                m.d.comb += self.next[name].eq(0)

    def _first_delay(self, name: str) -> Value:
        """Calibration counts up from the ``feedback`` trim, and a run keeps what it found."""
        controls, wired = self.controls, self._design.delays_wires
        chosen = self.trim.feedback if wired else 0
        given = controls.match if name == "match" else 0
        measured = Mux(controls.calibrate, chosen, self.state[name])
        return Mux(controls.mode.calibrated, measured, given + chosen if wired else given)


class MultiplierNeuron(Neuron):
    """A neuron whose detector multiplies the whole sum by its own output, shifted 90° ahead."""

    ERROR = ("product",)

    def _local(self, phase: Value) -> Value:
        return self._output(phase) ^ phase[self._design.phase_bits - 2]

    def _heard(self, verdict: Value) -> Value:
        return self.total

    def _heard_before(self, output: Value) -> Value:
        return Const(0, 1)

    def _detect(self, m: Module, reference: Value, feedback: Value) -> Value:
        m.d.comb += self.next.product.eq(Mux(feedback, reference, -reference))
        return self.state.product

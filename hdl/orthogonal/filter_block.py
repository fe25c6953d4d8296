"""One orthogonal filter: a row of PLLs that share a matrix in their loops."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.hdl.arithmetic import sum_of
from pllonn.hdl.orthogonal.blocks import advanced
from pllonn.hdl.orthogonal.detector import SineDetector, filtered
from pllonn.orthogonal.algebra import loop_signs, partner_mask
from pllonn.orthogonal.design import FilterDesign


class FilterBlock(wiring.Component):
    """Detectors, the matrix ``A = w0 I - W`` and oscillators, stepped once on each ``en``.

    In lock, ``A`` times the mean of ``outputs`` is the references' step less the carrier.
    A phase error reaches ``outputs`` after ``detection.latency`` ticks, and ``phases`` two later.

    Members
    -------
    en : In(1)
    clear : In(1)
        Set the outputs to 0 and the phases to ``start_phase``.
    start_phase : In(phase_bits)
    weights : In(signed(weight_bits)).array(terms)
    references : In(phase_bits).array(channels)
        The phases to follow.
    phases : Out(phase_bits).array(channels)
    outputs : Out(signed(output_bits)).array(channels)
    far : Out(channels)
        The channels that are a quarter turn or more from their references.
    """

    en: Signal
    clear: Signal
    start_phase: Signal
    weights: Any
    references: Any
    phases: Any
    outputs: Any
    far: Signal

    def __init__(self, design: FilterDesign) -> None:
        self._design = design
        super().__init__(
            {
                "en": In(1),
                "clear": In(1),
                "start_phase": In(design.phase_bits),
                "weights": In(signed(design.weight_bits)).array(design.terms),
                "references": In(design.phase_bits).array(design.channels),
                "phases": Out(design.phase_bits).array(design.channels),
                "outputs": Out(signed(design.detection.output_bits)).array(design.channels),
                "far": Out(design.channels),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # A block RAM's output register has no reset, so it is masked until it has been read.
        sampled = Signal()
        m.d.sync += sampled.eq(~self.clear & (sampled | self.en))
        for channel in range(self._design.channels):
            self._detect(m, channel, sampled)
            self._oscillate(m, channel)
        return m

    def _register(
        self, m: Module, register: Signal, value: Value, cleared: Value | int = 0
    ) -> None:
        with m.If(self.clear):
            m.d.sync += register.eq(cleared)
        with m.Elif(self.en):
            m.d.sync += register.eq(value)

    def _detect(self, m: Module, channel: int, sampled: Signal) -> None:
        m.submodules[f"detector_{channel}"] = detector = SineDetector(self._design)
        m.d.comb += [
            detector.en.eq(self.en),
            detector.reference.eq(self.references[channel]),
            detector.local.eq(self.phases[channel]),
            self.far[channel].eq(detector.far),
        ]
        detection, output = self._design.detection, self.outputs[channel]
        product = Mux(sampled, detector.product, 0)
        if detection.filter_shift:
            self._register(m, output, filtered(detection, output, product))
        else:
            m.d.comb += output.eq(product)

    def _oscillate(self, m: Module, channel: int) -> None:
        design, phase = self._design, self.phases[channel]
        control = Signal(signed(design.phase_bits), name=f"control_{channel}")
        self._register(m, control, self._row_sum(channel))
        following = advanced(m, f"nco_{channel}", design, phase, control)
        self._register(m, phase, following, self.start_phase)

    def _row_sum(self, channel: int) -> Value:
        products: dict[int, list[Value]] = {1: [], -1: []}
        for term, sign in enumerate(loop_signs(self._design.channels)[channel]):
            products[sign].append(self.weights[term] * self.outputs[channel ^ partner_mask(term)])
        return sum_of(products[1]) - (sum_of(products[-1]) if products[-1] else 0)

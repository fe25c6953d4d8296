"""Keeping the best state that an annealing run has seen."""

import math

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import SCORE_LAG, Design
from pllonn.hdl.arithmetic import sum_of
from pllonn.hdl.core.beats import Beats, beat_signature, tick_begins, tick_ends


class Scorer(wiring.Component):
    """Work out s'Ws for every tick's sums, and keep the first outputs that score highest.

    The pipeline moves with the ticks, so a score counts exactly ``SCORE_LAG`` ticks after its
    sums. ``best`` follows a cycle after that tick ends.

    Members
    -------
    beats : In(beat_signature(design))
    forget : In(1)
        Drop the best so far. Restarts do not.
    totals : In(signed(design.sum_bits)).array(design.lanes)
    own : In(design.lanes)
        Each lane's sum, and its neuron's output in the vector that made the sum.
    judged : In(design.neurons)
        That vector, ``SCORE_LAG`` ticks on.
    score : Out(signed(design.score_bits))
    best : Out(design.neurons)
    """

    beats: Beats
    forget: Signal
    totals: list[Signal]
    own: Signal
    judged: Signal
    score: Signal
    best: Signal

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "beats": In(beat_signature(design)),
                "forget": In(1),
                "totals": In(signed(design.sum_bits)).array(design.lanes),
                "own": In(design.lanes),
                "judged": In(design.neurons),
                "score": Out(signed(design.score_bits)),
                "best": Out(design.neurons),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        beats = self.beats
        total = self._add_up(m, [self._accumulate(m, lane) for lane in range(len(self.totals))])
        filled, better, ended = Signal(SCORE_LAG), Signal(), Signal()
        improves = filled[-1] & (total > self.score)
        m.d.sync += ended.eq(tick_ends(beats))
        with m.If(beats.initialise):
            m.d.sync += filled.eq(0)
        with m.If(tick_begins(beats)):
            m.d.sync += [filled.eq(Cat(1, filled)), better.eq(improves)]
            with m.If(improves):
                m.d.sync += self.score.eq(total)
        with m.If(ended & better):
            m.d.sync += self.best.eq(self.judged)
        with m.If(self.forget):
            m.d.sync += self.score.eq(-1 << len(self.score) - 1)
        return m

    def _accumulate(self, m: Module, lane: int) -> Signal:
        design, total = self._design, self.totals[lane]
        part = Signal(signed(design.sum_bits + (design.fold - 1).bit_length()), name=f"part{lane}")
        negate = ~self.own[lane]
        with m.If(self.beats.advance):
            so_far = Mux(self.beats.first, 0, part)
            m.d.sync += part.eq(so_far + (total ^ negate.as_signed()) + negate)
        return part

    def _add_up(self, m: Module, terms: list[Signal]) -> Signal:
        for stages_left in range(SCORE_LAG - 1, 0, -1):
            ways = math.ceil(len(terms) ** (1 / stages_left))
            sums = [sum_of(terms[k : k + ways]) for k in range(0, len(terms), ways)]
            terms = [
                Signal(signed(min(len(value), len(self.score))), name=f"sum{stages_left}_{k}")
                for k, value in enumerate(sums)
            ]
            with m.If(tick_begins(self.beats)):
                m.d.sync += [term.eq(value) for term, value in zip(terms, sums, strict=True)]
        return terms[0]

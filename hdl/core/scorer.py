"""Scoring the states of an annealing run."""

import math

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import SCORE_LAG, Design
from pllonn.hdl.arithmetic import registered, sum_of
from pllonn.hdl.core.beats import Beats, beat_signature, delayed, tick_begins


class Scorer(wiring.Component):
    """Add up every tick's score, and say when it is the highest so far.

    The pipeline moves with the ticks, so a score counts exactly ``SCORE_LAG`` ticks after its
    sums.

    Members
    -------
    beats : In(beat_signature(design))
    forget : In(1)
        Drop the best so far. Restarts do not.
    terms : In(signed(design.sum_bits + 1)).array(design.lanes)
    own : In(design.lanes)
        As a ``Bank`` gives them.
    target : In(signed(design.score_bits))
    score : Out(signed(design.score_bits))
    better : Out(1)
        The vector of ``SCORE_LAG`` ticks ago has raised ``score``. Both follow the beats of a tick
        by ``latency`` cycles.
    reached : Out(1)
        ``score`` is at least ``target``, a cycle later.
    """

    beats: Beats
    forget: Signal
    terms: list[Signal]
    own: Signal
    score: Signal
    better: Signal
    target: Signal
    reached: Signal

    latency = 2

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "beats": In(beat_signature(design)),
                "forget": In(1),
                "terms": In(signed(design.sum_bits + 1)).array(design.lanes),
                "own": In(design.lanes),
                "score": Out(signed(design.score_bits)),
                "better": Out(1),
                "target": In(signed(design.score_bits)),
                "reached": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        beats = delayed(m, self.beats, self._design)
        parts = [self._accumulate(m, beats, lane) for lane in range(len(self.terms))]
        total, filled = self._add_up(m, beats, parts), Signal(SCORE_LAG)
        improves = filled[-1] & (total > self.score)
        m.d.sync += self.reached.eq(self.score >= self.target)
        with m.If(beats.initialise):
            m.d.sync += filled.eq(0)
        with m.If(tick_begins(beats)):
            m.d.sync += [filled.eq(Cat(1, filled)), self.better.eq(improves)]
            with m.If(improves):
                m.d.sync += self.score.eq(total)
        with m.If(self.forget):
            m.d.sync += self.score.eq(-1 << len(self.score) - 1)
        return m

    def _accumulate(self, m: Module, beats: Beats, lane: int) -> Signal:
        total, negate = self.terms[lane], ~self.own[lane]
        part = Signal(signed(len(total) + (self._design.fold - 1).bit_length()), name=f"part{lane}")
        # The lowest bit is the carry that completes a negation. Spare neurons may have old biases.
        term = Cat(negate, total ^ negate.as_signed()).as_signed()
        term = registered(m, Mux(self.beats.active[lane], term, 0))
        with m.If(beats.advance):
            so_far = Mux(beats.first, 0, part).as_signed()
            m.d.sync += part.eq((Cat(1, so_far).as_signed() + term)[1:])
        return part

    def _add_up(self, m: Module, beats: Beats, terms: list[Signal]) -> Signal:
        for stages_left in range(SCORE_LAG - 1, 0, -1):
            ways = math.ceil(len(terms) ** (1 / stages_left))
            sums = [sum_of(terms[k : k + ways]) for k in range(0, len(terms), ways)]
            terms = [
                Signal(signed(min(len(value), len(self.score))), name=f"sum{stages_left}_{k}")
                for k, value in enumerate(sums)
            ]
            with m.If(tick_begins(beats)):
                m.d.sync += [term.eq(value) for term, value in zip(terms, sums, strict=True)]
        return terms[0]

"""The guard that keeps a run from using half-written weights."""

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.hdl.bus import BUS, BusPort


class Upload(wiring.Component):
    """Pass the words of an upload to the array, and accept it only if all came, unharmed.

    Words outside an upload are dropped. Weights that are ``preloaded`` count as loaded until the
    first upload begins; no reset brings them back. If ``counted``, an upload's first word is not
    passed on, but says how many follow: from 1 to ``words``.

    Members
    -------
    window : In(BUS)
    begin : In(1)
        Pulse: the weights are no longer good, and an upload begins.
    commit : In(1)
    checksum : In(32)
        Pulse: the upload ends, and this should be the sum of its words.
    weights : Out(stream(32))
    loaded : Out(1)
    """

    window: BusPort
    begin: Signal
    commit: Signal
    checksum: Signal
    weights: stream.Interface
    loaded: Signal

    def __init__(self, *, words: int, counted: bool = False, preloaded: bool = False) -> None:
        self._words, self._counted, self._preloaded = words, counted, preloaded
        super().__init__(
            {
                "window": In(BUS),
                "begin": In(1),
                "commit": In(1),
                "checksum": In(32),
                "weights": Out(stream.Signature(32)),
                "loaded": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, weights = self.window, self.weights
        left, total = Signal(range(self._words + 1)), Signal(32)
        wanted, whole, taken = Signal(), Signal(), Signal()
        committed, untouched = Signal(), Signal(init=self._preloaded, reset_less=True)
        m.d.comb += self.loaded.eq(committed | untouched)
        m.d.comb += [weights.payload.eq(window.write_data), window.ready.eq(taken & weights.ready)]
        # The answer waits until the array has stored the word, so a commit is never early.
        with m.If(window.ready):
            m.d.sync += taken.eq(0)
        with m.Elif(window.valid & ~taken):
            m.d.comb += weights.valid.eq(wanted)
            with m.If(weights.ready):
                m.d.sync += [taken.eq(1), left.eq(left - 1), total.eq(total + window.write_data)]
                m.d.sync += [whole.eq(wanted & (left == 1)), wanted.eq(wanted & (left != 1))]
        if self._counted:
            self._take_count(m, left, wanted, whole)
        with m.If(self.begin):
            m.d.sync += [committed.eq(0), untouched.eq(0), wanted.eq(1), whole.eq(0)]
            m.d.sync += [left.eq(self._words), total.eq(0)]
        with m.If(self.commit):
            m.d.sync += [wanted.eq(0), whole.eq(0)]
            with m.If(whole & (total == self.checksum)):
                m.d.sync += committed.eq(1)
        return m

    def _take_count(self, m: Module, left: Signal, wanted: Signal, whole: Signal) -> None:
        first, count = Signal(), self.window.write_data
        with m.If(first):
            m.d.comb += self.weights.valid.eq(0)
            with m.If(self.window.ready):
                m.d.sync += [first.eq(0), left.eq(count), whole.eq(0)]
                m.d.sync += wanted.eq(count.any() & (count <= self._words))
        with m.If(self.begin | self.commit):
            m.d.sync += first.eq(self.begin)

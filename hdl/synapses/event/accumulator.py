"""One neuron's running sum in the event array."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.hdl.arithmetic import add_or_subtract, registered, tree_adders


class Accumulator(wiring.Component):
    """Add or subtract a weight from each of several columns every cycle.

    The weights meet in a tree, a level each cycle of ``advance``, and join ``total`` on the next.
    Each subtotal keeps the sign of its lowest column, so that an adder negates only one operand.

    Members
    -------
    advance : In(1)
    weights : In(signed(weight_bits)).array(columns)
    opposed : In(columns)
        Bit ``right``: the two columns of that adder differ in sign. Given ``level`` cycles later.
    subtract, double : In(1)
        Column 0 is subtracted; the weights count twice, as an edge from -1 to 1 does. Both are
        given after the tree's last level.
    clear : In(1)
    add : In(1)
        Only if ``gated``: this, and not ``advance``, lets the tree's result join ``total``.
    total : Out(signed(sum_bits))
    """

    advance: Signal
    weights: list[Signal]
    opposed: Signal
    subtract: Signal
    double: Signal
    clear: Signal
    add: Signal
    total: Signal

    def __init__(self, *, weight_bits: int, sum_bits: int, columns: int, gated: bool) -> None:
        self._gated = gated
        super().__init__(
            {
                **dict.fromkeys(("advance", "subtract", "double", "clear"), In(1)),
                "weights": In(signed(weight_bits)).array(columns),
                "opposed": In(columns),
                "total": Out(signed(sum_bits)),
            }
            | ({"add": In(1)} if gated else {})
        )

    @staticmethod
    def latency(columns: int) -> int:
        return 1 + ceil_log2(columns)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        subtotals: dict[int, Value] = dict(enumerate(self.weights))
        for now in range(ceil_log2(len(self.weights))):
            for level, left, right in tree_adders(len(self.weights)):
                if level == now:
                    a, b = subtotals[left], subtotals.pop(right)
                    both = add_or_subtract(a, b, self.opposed[right])
                    subtotals[left] = both[: len(a) + 1].as_signed()
            subtotals = {k: registered(m, value, self.advance) for k, value in subtotals.items()}

        step = Mux(self.double, Cat(0, subtotals[0]).as_signed(), subtotals[0])
        total = Signal.like(self.total, reset_less=True)
        m.d.comb += self.total.eq(total)
        with m.If(self.clear):
            m.d.sync += total.eq(0)
        with m.Elif(self.add if self._gated else self.advance):
            m.d.sync += total.eq(add_or_subtract(total, step, self.subtract))
        return m

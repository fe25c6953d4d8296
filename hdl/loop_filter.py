"""Loop filters."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import LEAK_SHIFT, Block, Design
from pllonn.hdl.arithmetic import add_or_subtract, saturated


class LoopFilter(wiring.Component):
    """One tick of a loop filter. Combinational. Subclass this to make your own.

    Members
    -------
    integrator : In(signed(design.integrator_bits))
        The filter's state, which the neuron stores. 0 at the start of a run.
    error : In(signed)
        The detector's output of a tick ago: -1, 0 or 1 from a PFD, or the multiplier's product.
    kp, ki : In
        The registers of those names.
    leak : In(1)
        High on ``leak_rate`` ticks in every 2**16.
    next_integrator : Out(signed(design.integrator_bits))
    control : Out(signed(design.phase_bits))
        Added to the NCO's step on this tick.
    """

    integrator: Signal
    error: Signal
    kp: Signal
    ki: Signal
    leak: Signal
    next_integrator: Signal
    control: Signal

    def __init__(self, design: Design) -> None:
        super().__init__(
            {
                "integrator": In(signed(design.integrator_bits)),
                "error": In(signed(design.sum_bits if design.has(Block.MULTIPLIER) else 2)),
                "kp": In(design.phase_bits - 2),
                "ki": In(design.integrator_bits - 1),
                "leak": In(1),
                "next_integrator": Out(signed(design.integrator_bits)),
                "control": Out(signed(design.phase_bits)),
            }
        )

    def plus_error_times(self, value: Value, gain: Value) -> Value:
        """``value + error * gain``, on one carry chain where the error is -1, 0 or 1."""
        if len(self.error) > 2:
            return value + self.error * gain
        return add_or_subtract(
            value, Cat(Mux(self.error[0], gain, 0), 0).as_signed(), self.error[1]
        )


class PiFilter(LoopFilter):
    """Proportional plus integral. The integrator saturates, and never wraps.

    Its lowest ``LEAK_SHIFT`` bits are a fraction of a step. A leak takes away just the number
    that it adds to the control, so nothing is left behind to offset the frequency.
    """

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        whole = self.integrator.shift_right(LEAK_SHIFT)
        m.d.comb += self.control.eq(self.plus_error_times(whole, self.kp))

        bits = len(self.integrator)
        total = Signal(signed(bits + len(self.error) - 1))
        leaked = (self.integrator - Mux(self.leak, whole, 0))[:bits].as_signed()
        m.d.comb += total.eq(self.plus_error_times(leaked, self.ki))
        m.d.comb += self.next_integrator.eq(saturated(total, bits))
        return m

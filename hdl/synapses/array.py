"""The interface that both synapse arrays have."""

from amaranth.hdl import Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design


class SynapseArray(wiring.Component):
    """Turn each vector of outputs into its weighted sums, in order.

    Neuron ``i`` gets the sum over ``j`` of ``w[i, j]``, negated where output ``j`` is low. Each
    vector taken from ``i`` comes out as ``design.fold`` beats; on beat ``b``, ``sums[lane]`` is for
    neuron ``b * design.lanes + lane``, and is 0 past the last neuron.

    The caller never has more than ``design.lag`` vectors inside, counting each until its last beat
    is taken, and the array always has room for that many: ``i`` has no ``ready``. At ``fold`` 1
    a vector may come on the cycle after a beat is taken, and then one on every cycle.

    Members
    -------
    weights : In(stream(32))
        An upload: for each ``j`` in turn, ``design.column_words`` words that hold ``w[0, j]``,
        ``w[1, j]`` and so on from the lowest bit up. All ``design.neurons`` columns are sent.
        ``ready`` is low while the array is still storing what it has taken.
    rewind : In(1)
        The next word begins column 0. An upload that was cut off is dropped.
    clear : In(1)
        Drop every vector inside; ``valid`` is low from the next cycle, on which a vector may come.
        Given before each run. What the array delivers after an upload and before this is undefined.
    i : In(stream(design.neurons, always_ready=True))
    valid : Out(1)
    ready : In(1)
        A beat is taken when both are high. Once high, ``valid`` stays so until then.
    sums : Out(signed(design.delivered_bits)).array(design.lanes)
        The sums, or their signs (-1, 0 or 1) where the design delivers only those.
    """

    weights: stream.Interface
    rewind: Signal
    clear: Signal
    i: stream.Interface
    valid: Signal
    ready: Signal
    sums: list[Signal]

    def __init__(self, design: Design) -> None:
        self.design = design
        super().__init__(
            {
                "weights": In(stream.Signature(32)),
                "rewind": In(1),
                "clear": In(1),
                "i": In(stream.Signature(design.neurons, always_ready=True)),
                "valid": Out(1),
                "ready": In(1),
                "sums": Out(signed(design.delivered_bits)).array(design.lanes),
            }
        )

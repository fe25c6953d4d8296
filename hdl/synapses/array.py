"""The interface that every synapse array has."""

from amaranth.hdl import Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.design import Design


def output_beats(design: Design) -> stream.Signature:
    """Neurons' outputs, a beat at a time. Bit ``lane`` is for neuron ``slot * lanes + lane``.

    A vector runs from slot 0 to the beat marked ``last``, which is the same for a whole run.
    ``levels`` are low where a neuron is not ``active``.
    """
    beat = {"levels": design.lanes, "active": design.lanes, "slot": range(design.fold), "last": 1}
    return stream.Signature(data.StructLayout(beat), always_ready=True)


class SynapseArray(wiring.Component):
    """Turn each vector of outputs into its weighted sums, in order.

    Neuron ``i`` gets the sum over the active ``j`` of ``w[i, j]``, negated where output ``j`` is
    low. The sums come out in as many beats as the vector came in, in the same lanes.

    The caller never has more than ``design.vectors`` vectors inside, counting each until its last
    beat is taken, and the array always has room for that many: ``i`` has no ``ready``. An output
    comes at least a cycle after the beat of sums that it replaces was taken.

    Members
    -------
    weights : In(stream(32))
        The words of ``ArrayKind.upload``. ``ready`` is low while the array is still storing what
        it has taken.
    rewind : In(1)
        The next word is an upload's first. An upload that was cut off is dropped.
    clear : In(1)
        Drop every vector inside; ``valid`` is low from the next cycle, on which a vector may come.
        Given before each run. What the array delivers after an upload and before this is undefined.
    forget : In(1)
        Only if ``design.carries_sums``. Other neurons may be active after the next ``clear``.
    calibrate : In(1)
        Only if ``design.delays_wires``. If it is high from a clear on, every output rises at once:
        the first vector is taken as low and gives no sums, all others as high, and weights count
        by their sizes.
    i : In(output_beats(design))
    valid : Out(1)
    ready : In(1)
        A beat is taken when both are high. Once high, ``valid`` stays so until then.
    sums : Out(signed(design.delivered_bits)).array(design.lanes)
        The sums, or their signs (-1, 0 or 1) where the design delivers only those.
    """

    weights: stream.Interface
    rewind: Signal
    clear: Signal
    forget: Signal
    calibrate: Signal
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
                "i": In(output_beats(design)),
                "valid": Out(1),
                "ready": In(1),
                "sums": Out(signed(design.delivered_bits)).array(design.lanes),
            }
            | ({"forget": In(1)} if design.carries_sums else {})
            | ({"calibrate": In(1)} if design.delays_wires else {})
        )

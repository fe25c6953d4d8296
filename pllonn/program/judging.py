"""The integer rule by which a run of fixed length is judged, here and in ``pllonn.hdl.trials``."""

from typing import NamedTuple

import numpy as np

from pllonn.types import Bits, Integers

# A phase is read to this many bits, counted from neuron 1's.
ANGLE_BITS = 8
_HALF_TURN = 1 << ANGLE_BITS - 1
# The cosine and sine of twice each angle of half a turn. Doubling brings opposed phases together.
_DOUBLED = np.arange(_HALF_TURN) * 2 * np.pi / _HALF_TURN
DIRECTIONS = np.rint(127 * np.stack([np.cos(_DOUBLED), np.sin(_DOUBLED)], axis=1)).astype(np.int8)


class Window(NamedTuple):
    """The last ``ticks`` of a run, in which no neuron may gain over ``allowance`` NCO steps."""

    ticks: int
    allowance: int

    def holds(self, spreads: Integers, least: Integers) -> Bits:
        """From the most less the least that any neuron advanced, and that least.

        Oscillators that a pure integrator has brought to a standstill are not locked.
        """
        return (spreads <= self.allowance) & (least > 0)


def sides(angles: Integers) -> Bits:
    """Split the last axis into two opposed groups; True is that of neuron 1, whose angle is 0.

    The dividing line is square to the first of the axes that fit the angles best, so no single
    neuron decides it.
    """
    leaning = np.stack([each[angles % _HALF_TURN].sum(axis=-1) for each in DIRECTIONS.T], axis=-1)
    axis = (leaning @ DIRECTIONS.T).argmax(axis=-1)[..., np.newaxis]
    side = (angles - axis + _HALF_TURN // 2) & _HALF_TURN
    return side == side[..., :1]

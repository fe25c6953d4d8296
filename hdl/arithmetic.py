"""Expressions that several blocks use, shaped to synthesise small."""

import operator
from collections.abc import Callable, Sequence

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2


def add_or_subtract(a: Value, b: Value, subtract: Value) -> Value:
    """``a + b`` or ``a - b``, both signed, on one carry chain."""
    # Yosys may swap the operands of an addition, but not of a subtraction. So `a` is the one that
    # a Xilinx carry chain takes directly, and the logic before `b` fits in the adder's own LUTs.
    add = ~subtract
    return (Cat(0, a).as_signed() - Cat(add, b ^ add.as_signed()).as_signed())[1:].as_signed()


def registered(m: Module, value: Value, enable: Value | bool = True) -> Signal:
    """A pipeline register, which needs no reset."""
    held = Signal(value.shape(), reset_less=True)
    with m.If(enable):
        m.d.sync += held.eq(value)
    return held


def narrowed(total: Value, bits: int) -> Value:
    """``total``, known to fit these bits; in only two, its sign (-1, 0 or 1)."""
    return Cat(total.any(), total[-1]).as_signed() if bits == 2 else total[:bits].as_signed()


def saturated(value: Value, bits: int) -> Value:
    """The nearest number to a signed value that fits these bits."""
    top, limit = value[bits - 1 :], Mux(value[-1], -1 << bits - 1, (1 << bits - 1) - 1)
    return Mux(top.all() | ~top.any(), value, limit)[:bits].as_signed()


def negated_if(negate: Value, value: Value) -> Value:
    """``value`` or ``-value``, which is never the most negative number of its width."""
    if len(value) == 2:
        return Cat(value[0], value[0] & (value[1] ^ negate)).as_signed()
    return (value ^ negate.as_signed()) + negate


def select(index: Value, values: Sequence[Value]) -> Value:
    """``values[index]``, as a tree of multiplexers. Past the end, any of the values."""
    if len(values) == 1:
        return values[0]
    bit = ceil_log2(len(values)) - 1
    return Mux(index[bit], select(index, values[1 << bit :]), select(index, values[: 1 << bit]))


def field_of(words: Sequence[Value], number: int, width: int) -> Value:
    """``Cat(words).word_select(number, width)``, touching only the words that it lies in.

    Slicing one very wide value for every neuron makes elaboration and simulation quadratic.
    """
    first, offset = divmod(number * width, len(words[0]))
    return Cat(words[first : first + 2])[offset : offset + width]


def tree(values: Sequence[Value], combine: Callable[[Value, Value], Value]) -> Value:
    """Combine values in pairs, so that depth grows with the logarithm of their number."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    return combine(tree(values[:half], combine), tree(values[half:], combine))


def any_of(values: Sequence[Value]) -> Value:
    """The bitwise OR of the values."""
    return tree(values, operator.or_)


def sum_of(values: Sequence[Value]) -> Value:
    return tree(values, operator.add)


def tree_adders(columns: int) -> list[tuple[int, int, int]]:
    """``(level, left, right)``: at that level, column ``right``'s subtotal joins ``left``'s."""
    return [
        (level, right - (1 << level), right)
        for level in range(ceil_log2(columns))
        for right in range(1 << level, columns, 2 << level)
    ]

"""The orthogonal-filter core: blocks, lock flags and a sequencer behind the register bus."""

from amaranth.build import Platform
from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.bus.register_file import RegisterFile
from pllonn.hdl.orthogonal.blocks import WINDOWS, Blocks
from pllonn.hdl.orthogonal.parallel_blocks import ParallelBlocks
from pllonn.hdl.orthogonal.serial_blocks import SerialBlocks
from pllonn.orthogonal.design import WORD_BITS, FilterDesign
from pllonn.orthogonal.registers import (
    LOCK_BITS,
    Command,
    Mode,
    Status,
    filter_registers,
    identification,
    reset_values,
)


class FilterCore(wiring.Component):
    """Run the blocks for ``settle`` ticks, then sum their outputs over ``window`` ticks.

    START resets the oscillators first and RESUME goes on from where they stand; both are ignored
    while the core is busy. STOP ends a run after the current tick. With ``Mode.ENDLESS`` a run
    stays in its settling until STOP, or until the flag is cleared.

    Members
    -------
    bus : In(BUS)
    done : Out(1)
        High from the end of a run until ACKNOWLEDGE or the next run.
    locked : Out(1)
        Every block in use has its lock flag up.
    outputs : Out(channels)
        The oscillators of the ring's last block, as square waves.
    """

    bus: BusPort
    done: Signal
    locked: Signal
    outputs: Signal

    def __init__(self, design: FilterDesign) -> None:
        self.design = design
        super().__init__(
            {"bus": In(BUS), "done": Out(1), "locked": Out(1), "outputs": Out(design.channels)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        design, init = self.design, reset_values(self.design)
        m.submodules.registers = file = RegisterFile(filter_registers(design), init=init)
        array = ParallelBlocks if design.array == "parallel" else SerialBlocks
        m.submodules.blocks = blocks = array(design)
        wiring.connect(m, wiring.flipped(self.bus), file.bus)
        for name in WINDOWS:
            wiring.connect(m, getattr(file.windows, name), getattr(blocks, name))
        for name, value in identification(design).items():
            m.d.comb += getattr(file.values, name).eq(value)
        m.d.comb += [
            blocks.hold.eq(_has(file.values.mode, Mode.HOLD)),
            blocks.straight_links.eq(_has(file.values.mode, Mode.STRAIGHT_LINKS)),
            blocks.ring.eq(file.values.ring),
            blocks.active_blocks.eq(file.values.active_blocks),
            blocks.active_channels.eq(file.values.active_channels),
            self.outputs.eq(blocks.outputs),
        ]
        self._sequence(m, file, blocks)
        self._flag_locks(m, file, blocks)
        return m

    def _sequence(self, m: Module, file: RegisterFile, blocks: Blocks) -> None:
        values = file.values
        left, stopping = Signal(WORD_BITS), Signal()
        endless = _has(values.mode, Mode.ENDLESS)

        def told(command: Command) -> Value:
            return file.written.command & _has(values.command, command)

        with m.If(told(Command.STOP)):
            m.d.sync += stopping.eq(1)
        with m.If(told(Command.ACKNOWLEDGE)):
            m.d.sync += self.done.eq(0)

        def finish_if(condition: Value) -> None:
            with m.If(blocks.ready & condition):
                m.d.sync += self.done.eq(1)
                m.next = "idle"

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.sync += [left.eq(values.settle), stopping.eq(0), blocks.accumulate.eq(0)]
                for command, state in ((Command.RESUME, "begin"), (Command.START, "clear")):
                    with m.If(told(command)):
                        m.d.sync += self.done.eq(0)
                        m.next = state
            with m.State("clear"):
                m.d.comb += blocks.clear.eq(1)
                with m.If(blocks.ready):
                    m.next = "begin"
            with m.State("begin"):
                m.next = "settle"
                with m.If((left == 0) & ~endless):
                    m.d.sync += left.eq(values.window)
                    m.next = "window"
            with m.State("settle"):
                m.d.comb += blocks.step.eq(1)
                with m.If(blocks.ready & ~endless):
                    m.d.sync += left.eq(left - 1)
                    with m.If(left[1:] == 0):
                        m.d.sync += left.eq(values.window)
                        m.next = "window"
                finish_if(stopping)
            with m.State("window"):
                m.d.comb += blocks.step.eq(1)
                with m.If(blocks.ready):
                    m.d.sync += [left.eq(left - 1), blocks.accumulate.eq(1)]
                finish_if(stopping | (left[1:] == 0))
        busy = ~fsm.ongoing("idle")
        m.d.comb += values.status.eq(busy * Status.BUSY.value | self.done * Status.DONE.value)

    def _flag_locks(self, m: Module, file: RegisterFile, blocks: Blocks) -> None:
        values = file.values
        missing = Signal(self.design.blocks)
        for block in range(self.design.blocks):
            quiet = Signal(LOCK_BITS, name=f"quiet_{block}")
            early, used = quiet < values.lock_ticks, values.active_blocks > block
            m.d.comb += [values.locks[block].eq(used & ~early), missing[block].eq(used & early)]
            with m.If(blocks.clear | blocks.step & blocks.ready & blocks.astray[block]):
                m.d.sync += quiet.eq(0)
            with m.Elif(blocks.step & blocks.ready & early):
                m.d.sync += quiet.eq(quiet + 1)
        m.d.sync += self.locked.eq(missing == 0)


def _has(register: Value, flag: Command | Mode) -> Value:
    return register[flag.bit_length() - 1]

"""A core with the block that draws, runs and judges recall trials with no word from a host."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.utils import exact_log2

from pllonn.hdl.arithmetic import registered
from pllonn.hdl.bus import BusPort
from pllonn.hdl.bus.arbiter import Arbiter, request_of
from pllonn.hdl.bus.register_file import RegisterFile
from pllonn.hdl.core import Core
from pllonn.hdl.core.neuron_bits import BitStore
from pllonn.hdl.trials.conductor import Conductor
from pllonn.hdl.trials.drawer import Drawer
from pllonn.hdl.trials.judge import Judge
from pllonn.hdl.trials.packer import Packer
from pllonn.program.trials import (
    ADDRESS_SPAN,
    FIRST_ADDRESS,
    IDENTITY,
    TICK_BITS,
    TrialMode,
    can_have_trials,
    trial_registers,
)

_MODE = data.StructLayout({str(flag.name).lower(): 1 for flag in TrialMode})
_PAGE_BITS = exact_log2(ADDRESS_SPAN)


class TrialCore(wiring.Component):
    """A ``Core`` that was made with ``side_port``, and the registers of ``trial_registers``.

    It has the core's other members, and behaves as the core does until a batch is started. Any
    write during a batch, or a read of the ``state`` window, waits until it has ended that batch.
    """

    bus: BusPort

    def __init__(self, core: Core) -> None:
        if not (hasattr(core, "side") and can_have_trials(core.design)):
            raise ValueError(f"the trial block needs a side port, and cannot serve {core.design}")
        self.design, self._core, self._map = core.design, core, trial_registers(core.design)
        members = core.signature.members
        super().__init__({name: members[name] for name in members if name != "side"})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.registers = registers = RegisterFile(self._map)
        m.submodules.conductor = conductor = Conductor(self.design)
        m.submodules.drawer = drawer = Drawer(self.design)
        m.submodules.judge = judge = Judge(self.design)
        m.submodules.packer = packer = Packer()
        values, side, scan = registers.values, core.side, core.side.scan
        mode: Any = data.View(_MODE, values.trial_mode)
        for name in ("done", "locked", "outputs"):
            m.d.comb += getattr(self, name).eq(getattr(core, name))
        for block, names in ((conductor, Conductor.REGISTERS), (drawer, ("flips", *Drawer.RANGES))):
            m.d.comb += [getattr(block, name).eq(getattr(values, name)) for name in names]
        active = registered(m, side.active)
        wiring.connect(m, packer.o, conductor.words)
        m.d.comb += [
            values.trial_identity.eq(IDENTITY),
            *(values.trial_busy.eq(conductor.busy), values.trials_done.eq(conductor.done)),
            *(block.active.eq(active) for block in (conductor, drawer, judge)),
            conductor.start.eq(registers.written.trial_start),
            *(conductor.held.eq(mode.held), conductor.keep_answers.eq(mode.keep_answers)),
            *(conductor.core_loaded.eq(side.loaded), conductor.core_idle.eq(side.idle)),
            *(conductor.drawn.eq(drawer.done), conductor.seed.eq(drawer.seed)),
            *(drawer.start.eq(conductor.draw), drawer.trial.eq(conductor.trial)),
            *(drawer.draw_delay.eq(mode.draw_delay), drawer.draw_detune.eq(mode.draw_detune)),
            drawer.key.eq(Cat(values.key_low, values.key_high)),
            *(judge.mark.eq(conductor.mark), judge.judge.eq(conductor.judge)),
            *(judge.allowance.eq(values.allowance), conductor.judging.eq(judge.busy)),
            *(judge.phase_valid.eq(scan.phase_valid), judge.phase.eq(scan.phase)),
            scan.rewind.eq(conductor.draw | conductor.mark | conductor.judge),
            *(scan.read.eq(judge.read), scan.leave.eq(judge.read | drawer.leave)),
            *(scan.trim_write.eq(drawer.trim_write), scan.trim_data.eq(drawer.trim_data)),
            packer.i.valid.eq(drawer.flipped.valid | judge.sides.valid),
            packer.i.payload.eq(
                Mux(judge.sides.valid, judge.sides.payload, drawer.flipped.payload)
            ),
        ]
        self._share_bus(m, registers, conductor)
        self._keep_patterns(m, registers.windows.patterns, conductor)
        self._keep_results(m, registers.windows, conductor, judge)
        return m

    def _share_bus(self, m: Module, registers: RegisterFile, conductor: Conductor) -> None:
        m.submodules.arbiter = arbiter = Arbiter()
        wiring.connect(m, conductor.bus, arbiter.block)
        wiring.connect(m, arbiter.bus, self._core.bus)
        bus, page, admitted = self.bus, self.bus.address[_PAGE_BITS:], Signal()
        ours = page == FIRST_ADDRESS >> _PAGE_BITS
        disturbs = bus.write | ~ours & page.any()
        m.d.sync += admitted.eq(bus.valid & ~bus.ready & (admitted | ~(disturbs & conductor.busy)))
        m.d.sync += conductor.abort.eq(bus.valid & disturbs & ~admitted)
        chosen = registered(m, ours)
        for port, addressed in ((registers.bus, chosen), (arbiter.host, ~chosen)):
            m.d.comb += [port.valid.eq(admitted & addressed), request_of(port).eq(request_of(bus))]
        m.d.comb += [
            bus.ready.eq(registers.bus.ready | arbiter.host.ready),
            bus.read_data.eq(Mux(chosen, registers.bus.read_data, arbiter.host.read_data)),
        ]

    def _store(self, m: Module, name: str, write: Value, at: Value, word: Value) -> BitStore:
        bits = 32 * (self._map[name].words or 0)
        m.submodules[name] = store = BitStore(bits=bits, write_bits=len(word), read_bits=32)
        m.d.comb += [store.write.eq(write), store.write_index.eq(at), store.write_data.eq(word)]
        m.d.comb += store.read.eq(1)
        return store

    def _keep_patterns(self, m: Module, window: BusPort, conductor: Conductor) -> None:
        store = self._store(m, "patterns", window.valid, window.address, window.write_data)
        m.d.comb += [window.ready.eq(1), store.read_index.eq(conductor.pattern_at)]
        m.d.comb += conductor.pattern.eq(registered(m, store.read_data))

    def _keep_results(self, m: Module, windows: Any, conductor: Conductor, judge: Judge) -> None:
        tick = conductor.lock_tick
        locked = Mux(conductor.held, judge.holds, tick.any())
        spread, high = Signal(32), Signal(32)
        m.d.comb += [spread.eq(judge.spread), high.eq(Cat(tick[TICK_BITS:], judge.spread[32:]))]
        results = {
            "verdicts": Cat(conductor.right, locked, tick[:TICK_BITS]),
            "spreads": spread,
            "high_bits": high,
            "trial_clocks": conductor.clocks,
        }
        writes = {name: (conductor.store, conductor.done, word) for name, word in results.items()}
        writes["wrong_answers"] = conductor.answer_write, conductor.answer_at, conductor.answer
        for name, write in writes.items():
            store, window = self._store(m, name, *write), getattr(windows, name)
            fetched = Signal(name=f"{name}_fetched")
            m.d.comb += store.read_index.eq(window.address)
            m.d.sync += [
                fetched.eq(window.valid & ~fetched & ~window.ready),
                window.ready.eq(fetched),
            ]
            m.d.sync += window.read_data.eq(store.read_data)

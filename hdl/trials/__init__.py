"""Cores with the block that draws, runs and judges recall trials with no word from a host."""

from operator import attrgetter
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.utils import exact_log2

from pllonn.hdl.arithmetic import registered, select
from pllonn.hdl.bus import BusPort
from pllonn.hdl.bus.arbiter import request_of
from pllonn.hdl.bus.register_file import RegisterFile
from pllonn.hdl.core import Core
from pllonn.hdl.core.neuron_bits import BitStore
from pllonn.hdl.trials.conductor import Conductor
from pllonn.hdl.trials.drawer import Drawer
from pllonn.hdl.trials.judge import Judge
from pllonn.hdl.trials.packer import Packer
from pllonn.hdl.trials.switch import Switch
from pllonn.program.trials import (
    ADDRESS_SPAN,
    EARLY_BITS,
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
    """Like ``Core``s that were made with ``side_port``, and the registers of ``trial_registers``.

    It has the first core's other members, and behaves as that core does until a batch is started.
    The others take the same writes, and serve only to share a batch. Any write during a batch, or
    a read of the ``state`` window, waits until it has ended that batch.
    """

    bus: BusPort

    def __init__(self, core: Core, *others: Core) -> None:
        self._cores = core, *others
        alike = all(hasattr(each, "side") and each.design == core.design for each in self._cores)
        if not (alike and can_have_trials(core.design)):
            raise ValueError(f"the trial block cannot serve these cores of {core.design}")
        self.design, self._map = core.design, trial_registers(core.design)
        members = core.signature.members
        super().__init__({name: members[name] for name in members if name != "side"})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        core, count = self._cores[0], len(self._cores)
        for number, each in enumerate(self._cores):
            m.submodules[f"core{number or ''}"] = each
        m.submodules.registers = registers = RegisterFile(self._map)
        m.submodules.conductor = conductor = Conductor(self.design, count)
        m.submodules.drawer = drawer = Drawer(self.design)
        m.submodules.judge = judge = Judge(self.design, count)
        m.submodules.packer = packer = Packer()
        values = registers.values
        mode: Any = data.View(_MODE, values.trial_mode)
        for name in ("done", "locked", "outputs"):
            m.d.comb += getattr(self, name).eq(getattr(core, name))
        for block, names in ((conductor, Conductor.REGISTERS), (drawer, ("flips", *Drawer.RANGES))):
            m.d.comb += [getattr(block, name).eq(getattr(values, name)) for name in names]
        active = registered(m, core.side.active)
        wiring.connect(m, packer.o, conductor.words)
        m.d.comb += [
            values.trial_identity.eq(IDENTITY),
            *(values.trial_busy.eq(conductor.busy), values.trials_done.eq(conductor.done)),
            *(block.active.eq(active) for block in (conductor, drawer, judge)),
            conductor.start.eq(registers.written.trial_start),
            *(conductor.held.eq(mode.held), conductor.keep_answers.eq(mode.keep_answers)),
            *(conductor.drawn.eq(drawer.done), conductor.seed.eq(drawer.seed)),
            *(drawer.start.eq(conductor.draw), drawer.trial.eq(conductor.trial)),
            *(drawer.draw_delay.eq(mode.draw_delay), drawer.draw_detune.eq(mode.draw_detune)),
            drawer.key.eq(Cat(values.key_low, values.key_high)),
            *(judge.mark.eq(conductor.mark), judge.judge.eq(conductor.judge)),
            *(judge.allowance.eq(values.allowance), conductor.judging.eq(judge.busy)),
            judge.core.eq(conductor.visited),
            packer.i.valid.eq(drawer.flipped.valid | judge.sides.valid),
            packer.i.payload.eq(
                Mux(judge.sides.valid, judge.sides.payload, drawer.flipped.payload)
            ),
        ]
        self._visit(m, conductor, drawer, judge)
        self._share_bus(m, registers, conductor)
        self._keep_patterns(m, registers.windows.patterns, conductor)
        self._keep_results(m, registers.windows, conductor, judge)
        return m

    def _visit(self, m: Module, conductor: Conductor, drawer: Drawer, judge: Judge) -> None:
        """Join the side port of the core that is visited, with registers for the distance."""
        sides = [core.side for core in self._cores]
        for number, side in enumerate(sides):
            scan, here = side.scan, conductor.visited == number
            m.d.sync += [
                scan.rewind.eq(conductor.draw | conductor.mark | conductor.judge),
                *(scan.read.eq(here & judge.read), scan.leave.eq(judge.read | drawer.leave)),
                scan.trim_write.eq(Mux(here, drawer.trim_write, 0)),
                scan.trim_data.eq(drawer.trim_data),
            ]
        for mine, path in (
            *((conductor.core_loaded, "loaded"), (conductor.core_idle, "idle")),
            *((judge.phase_valid, "scan.phase_valid"), (judge.phase, "scan.phase")),
        ):
            m.d.sync += mine.eq(select(conductor.visited, [*map(attrgetter(path), sides)]))

    def _share_bus(self, m: Module, registers: RegisterFile, conductor: Conductor) -> None:
        m.submodules.switch = switch = Switch(self.design, len(self._cores))
        wiring.connect(m, conductor.bus, switch.block)
        m.d.comb += switch.visited.eq(conductor.visited)
        for port, core in zip(switch.cores, self._cores, strict=True):
            wiring.connect(m, port, core.bus)
        bus, page, admitted = self.bus, self.bus.address[_PAGE_BITS:], Signal()
        ours = page == FIRST_ADDRESS >> _PAGE_BITS
        disturbs = bus.write | ~ours & page.any()
        m.d.sync += admitted.eq(bus.valid & ~bus.ready & (admitted | ~(disturbs & conductor.busy)))
        m.d.sync += conductor.abort.eq(bus.valid & disturbs & ~admitted)
        chosen = registered(m, ours)
        for port, addressed in ((registers.bus, chosen), (switch.host, ~chosen)):
            m.d.comb += [port.valid.eq(admitted & addressed), request_of(port).eq(request_of(bus))]
        m.d.comb += [
            bus.ready.eq(registers.bus.ready | switch.host.ready),
            bus.read_data.eq(Mux(chosen, registers.bus.read_data, switch.host.read_data)),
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
        in_byte = registered(m, tick.any() & ~tick[EARLY_BITS:].any())
        early, others = conductor.right & locked & in_byte, Signal.like(conductor.done)
        with m.If(~conductor.busy):
            m.d.sync += others.eq(0)
        with m.Elif(conductor.store & ~early):
            m.d.sync += others.eq(others + 1)
        results = {
            "early_locks": Mux(early, tick[:EARLY_BITS], 0),
            "spreads": spread,
            "high_bits": high,
            "trial_clocks": conductor.clocks,
        }
        writes = {name: (conductor.store, conductor.done, word) for name, word in results.items()}
        writes["verdicts"] = conductor.store, others, Cat(conductor.right, locked, tick[:TICK_BITS])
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

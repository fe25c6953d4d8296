"""A tiny core that notices any write that is lost, repeated or out of order."""

from pathlib import Path

import numpy as np
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from pllonn.bus import Read, Wait, Write
from pllonn.hdl.bus import BUS
from pllonn.sim.emulator import EmulatedBoard

WORDS = 512
DIGEST, TIMER = WORDS, WORDS + 1


def write(address, *words):
    return Write(address, np.array(words, np.uint32))


ON_PRESS = [
    write(TIMER, 5000),
    Wait(TIMER, 2**32 - 1, 0),
    write(4, 0xDEADBEEF, 2),
    write(TIMER, 10**9),
]


class ScratchCore(wiring.Component):
    """A memory, a digest of all writes, and a timer that counts down. It stalls at random."""

    bus: In(BUS)
    locked: Out(1)
    outputs: Out(8)

    def elaborate(self, platform):
        m = Module()
        bus = self.bus
        m.submodules.memory = memory = Memory(shape=32, depth=WORDS, init=[])
        store, fetch = memory.write_port(), memory.read_port()
        digest, timer, noise = Signal(32), Signal(32), Signal(7, init=1)
        m.d.sync += noise.eq(noise << 1 | noise[6] ^ noise[5])
        m.d.sync += bus.ready.eq(bus.valid & ~bus.ready & noise[0])
        m.d.comb += [store.addr.eq(bus.address), fetch.addr.eq(bus.address)]
        m.d.comb += [
            store.data.eq(bus.write_data),
            self.outputs.eq(digest),
            self.locked.eq(timer > 0),
        ]
        m.d.sync += timer.eq(timer - (timer > 0))
        with m.If(bus.ready & bus.write):
            m.d.comb += store.en.eq(bus.address < WORDS)
            m.d.sync += digest.eq(digest * 33 + bus.write_data + bus.address + 1)
            with m.If(bus.address == TIMER):
                m.d.sync += timer.eq(bus.write_data)
        with m.If(bus.ready):
            with m.If(bus.address == DIGEST):
                m.d.comb += bus.read_data.eq(digest)
            with m.Elif(bus.address == TIMER):
                m.d.comb += bus.read_data.eq(timer)
            with m.Else():
                m.d.comb += bus.read_data.eq(fetch.data)
        with m.Else():
            m.d.comb += bus.read_data.eq(~digest)
        return m


def emulate_scratch(baud_error=0):
    key = Path(__file__).read_text()
    return EmulatedBoard(key, ScratchCore, on_press=ON_PRESS, baud_error=baud_error)


class ScratchModel:
    """The ``Bus`` that the core should be, provided that the timer is read only after a wait."""

    def __init__(self):
        self.words = [0] * (WORDS + 2)

    def transact(self, operations):
        replies = []
        for operation in operations:
            if isinstance(operation, Read):
                replies.append(self.words[operation.address :][: operation.count])
            elif isinstance(operation, Write):
                for address, word in enumerate(operation.words.tolist(), operation.address):
                    self.words[DIGEST] = (self.words[DIGEST] * 33 + word + address + 1) % 2**32
                    if address < WORDS:
                        self.words[address] = word
        return replies


def random_operations(rng, count, longest):
    """Bursts rich in the bytes that need escapes, timed waits, and then a read of the digest."""
    operations = []
    for kind in rng.integers(3, size=count):
        size = int(rng.integers(1, longest + 1))
        address = int(rng.integers(WORDS - size + 1))
        octets = rng.choice([0x7E, 0x7D, 0x5E, 0x5D, 0, 255, *rng.integers(256, size=10)], 4 * size)
        operations += [
            [Write(address, octets.astype(np.uint8).view("<u4"))],
            [Read(address, size)],
            [write(TIMER, rng.integers(300)), Wait(TIMER, 2**32 - 1, 300), Read(TIMER)],
        ][kind]
    return [*operations, Read(DIGEST)]


def assert_agree(bus, model, operations):
    assert [words.tolist() for words in bus.transact(operations)] == model.transact(operations)


def exercise(bus, model, rng, until, most_rounds=2000):
    """Compare a few operations at a time, until something has happened often enough."""
    for _ in range(most_rounds):
        assert_agree(bus, model, random_operations(rng, 3, 4))
        if until():
            return
    raise AssertionError(f"it had not happened after {most_rounds} rounds")
